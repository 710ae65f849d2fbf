#pragma once

#include <string>

#include "preflight/base/text.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/model/facts.hpp"
#include "preflight/probes/scan.hpp"
#include "preflight/probes/worker.hpp"

namespace preflight {

struct DirProbeOptions {
  NodeKind kind = NodeKind::kafka;
  Account user;
  /// This process has the user's rights, so the kernel can be asked.
  bool as_user = true;
  bool time_fsync = false;
  ScanOptions scan;
  Patience patience;
  KafkaTraits kafka;
  KafkaSettings settings;
  bool process_runs = false;
  std::string metadata_dir;
  /// The node's other directories, which are never a neighbour.
  Strings configured_paths;
  /// Paths that the config probably meant to name.
  Strings intended_paths;
};

/// Examines a directory whose path and use are set. Runs in a worker. Of the facts that it returns,
/// only the one directory and the metadata in it are set.
[[nodiscard]] Facts probe_directory(DirFacts dir, const DirProbeOptions& options,
                                    Heartbeat& heartbeat);

[[nodiscard]] MetaFile read_meta_file(const std::string& directory);

}  // namespace preflight
