#pragma once

#include "access_audit.hpp"
#include "data_logs.hpp"
#include "preflight/probes/directory.hpp"
#include "preflight/probes/file.hpp"

// The steps of probe_directory.
namespace preflight {

struct Lock {
  LockState state = LockState::free;
  Stated holder;
};

/// Only asks. Taking the lock, even briefly, could fail a broker that is starting.
[[nodiscard]] Lock query_lock(const std::string& directory);

void walk_log_dir(DirFacts& dir, const Listing& listing, AccessAudit& audit, DataLogs& logs);

/// False where they are larger than the options allow.
[[nodiscard]] bool read_coordinator_logs(DirFacts& dir, const Listing& listing, Reading& reading);

/// `existing` is the directory, or its nearest ancestor that exists.
void probe_volume(DirFacts& dir, const std::string& existing, const Account& user);
/// Reads the file's first block from the disk itself: a dead one answers from a warm cache for
/// long.
void read_past_the_cache(const std::string& path);
/// Writes to a file that has no name, and so leaves nothing behind.
[[nodiscard]] FsyncProbe time_fsync(const std::string& directory, Heartbeat& heartbeat);

[[nodiscard]] std::vector<Neighbour> find_neighbours(DirFacts& dir, const DirProbeOptions& options,
                                                     Heartbeat& heartbeat);

/// What a broker with tiered storage would exit on, in this log dir's remote-log-index-cache.
[[nodiscard]] Tally examine_remote_index_cache(Folder log_dir, Heartbeat& heartbeat);

}  // namespace preflight
