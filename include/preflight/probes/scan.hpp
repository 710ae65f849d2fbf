#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "preflight/model/facts.hpp"
#include "preflight/model/text.hpp"
#include "preflight/probes/worker.hpp"

namespace preflight {

/// How much of the logs to read, and how hard.
struct ScanOptions {
  /// Every segment, and not only what the next start reads.
  bool deep = false;
  /// A gate leaves a larger recovery range unread.
  std::int64_t recovery_limit_bytes = 0;
  /// For each worker; 0 chooses by the processor.
  unsigned threads = 0;
  /// Over all workers; 0 for no limit.
  std::int64_t bytes_per_second = 0;
  Progress progress;
};

/// Checks every checksum under each path: a file, a partition, a log dir, or a ZooKeeper directory.
/// Throws UsageError for a path that is missing or holds nothing of the kind.
[[nodiscard]] std::vector<DirFacts> verify_paths(const Strings& paths, ScanOptions options,
                                                 std::chrono::milliseconds timeout);

}  // namespace preflight
