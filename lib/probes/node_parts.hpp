// The steps of collect_facts, and what verify_paths shares with it.
#pragma once

#include "preflight/probes/host.hpp"
#include "preflight/probes/node.hpp"

namespace preflight {

/// With the time, the host and our release.
[[nodiscard]] Facts blank_facts();

/// Calls `take` with a worker's text. Where there is none, the facts say why, and it returns false.
bool take_result(const JobResult& result, const std::string& subject, IoFaults& faults,
                 Facts& facts, const std::function<void(std::string_view)>& take);

/// Nothing is known of the directory but its name, and what kept it from answering.
void mark_unexamined(DirFacts& dir, const Facts& facts);

/// Fills in the config and the service, in a worker: their files too may be on a volume that hangs.
void probe_service(const NodeQuery& query, Facts& facts, Reapers& finished);

/// Adds the mount, the disks and their state to each directory.
void probe_mounts_and_devices(const HostTables& host, const Patience& patience, Facts& facts);

/// Tries each of the service's paths, and resolves the links in its sandbox. Runs in a worker.
[[nodiscard]] ServiceFacts try_paths(ServiceFacts service, Heartbeat& heartbeat);

}  // namespace preflight
