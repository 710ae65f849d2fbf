// What the probes got to see, and what stood in their way.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "preflight/base/names.hpp"
#include "preflight/base/set.hpp"

namespace preflight {

/// A fact means something only if its probe ran: without that, it is just a field's default.
enum class Probe : std::uint8_t {
  // Of a node.
  config,
  service,
  host,
  metadata,
  database,
  // Of a directory.
  presence,
  identity,
  contents,
  access,
  mount,
  space,
  fsync,
  /// What the next start reads of the logs.
  logs,
  /// Transaction indexes, and the sizes of the others.
  indexes,
  all_segments,
  /// Where each replica's log ends.
  positions,
  /// The kinds of records in __consumer_offsets and __transaction_state.
  coordinator_records,
  /// How far back the leader epochs reach, and the cache of remote indexes.
  tiering,
  /// The state and health of the devices below it, thin pools and quotas.
  devices,
  /// Of a node again: its unit, and the other paths that the server needs.
  paths,
};
constexpr auto names_of(Probe /*tag*/) {
  return name_list("config", "service", "host", "metadata", "database", "presence", "identity",
                   "contents", "access", "mount", "space", "fsync", "logs", "indexes",
                   "all-segments", "positions", "coordinator-records", "tiering", "devices",
                   "paths");
}
using Probes = Set<Probe>;

/// A system call that storage failed.
struct IoFault {
  std::string path;
  /// With as many links resolved as could be.
  std::string real_path;
  std::string error;
  /// The mount point of the filesystem that the path is on; empty where that is not known.
  std::string mount;
  /// It was met in the search for data beside a blank directory.
  bool beside = false;
};

struct IoFaults {
  static constexpr std::size_t most_listed = 20;

  std::int64_t count = 0;
  std::vector<IoFault> listed;
};

/// A worker that brought no answer.
struct ProbeFailure {
  enum class Kind : std::uint8_t { own, silent };

  /// The directory or file that it was to examine.
  std::string subject;
  Kind kind = Kind::own;
  std::string detail;
};
constexpr auto names_of(ProbeFailure::Kind /*tag*/) { return name_list("own", "silent"); }

}  // namespace preflight
