#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "preflight/base/text.hpp"
#include "preflight/model/facts.hpp"
#include "preflight/probes/worker.hpp"

namespace preflight {

/// How much of the logs to read, and how hard.
struct ScanOptions {
  /// Every segment, and not only what the next start reads.
  bool deep = false;
  /// The facts are for other nodes too, so a controller's list every partition.
  bool for_peers = false;
  /// How much of the segments that the next start reads whole is read, in each directory.
  std::int64_t recovery_limit_bytes = 0;
  /// The logs of a directory's coordinators are read only if they are no larger than this.
  std::int64_t coordinator_limit_bytes = 0;
  /// No segment is read after it.
  std::optional<std::chrono::steady_clock::time_point> deadline;
  /// For each worker; 0 chooses by the processor.
  unsigned threads = 0;
  /// Over all workers; 0 for no limit.
  std::int64_t bytes_per_second = 0;
  Progress progress;
};

/// Checks every checksum under each path: a file, a partition, a log dir, or a ZooKeeper directory.
/// Throws UsageError for a path that is missing or holds nothing of the kind.
[[nodiscard]] Facts verify_paths(const Strings& paths, ScanOptions options,
                                 const Patience& patience);

}  // namespace preflight
