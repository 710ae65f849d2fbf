#pragma once

#include "preflight/probes/file.hpp"
#include "preflight/probes/log_dir.hpp"

// The steps of probe_directory.
namespace preflight {

struct Lock {
  LockState state = LockState::free;
  std::int32_t holder = 0;
};

/// Only asks. Taking the lock, even briefly, could fail a broker that is starting.
[[nodiscard]] Lock query_lock(const std::string& directory);

void walk_log_dir(DirFacts& dir, const Listing& listing, Heartbeat& heartbeat);

[[nodiscard]] std::vector<Neighbour> find_neighbours(const DirFacts& dir,
                                                     const DirProbeOptions& options,
                                                     Heartbeat& heartbeat);

}  // namespace preflight
