#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "preflight/base/text.hpp"
#include "preflight/config/container_image.hpp"
#include "preflight/config/launch.hpp"
#include "preflight/model/facts.hpp"
#include "preflight/probes/installation.hpp"
#include "preflight/probes/scan.hpp"
#include "preflight/releases/kafka_version.hpp"

namespace preflight {

/// Which node to look at, and how.
struct NodeQuery {
  std::string config_path;
  Strings overrides;
  /// With its suffix.
  std::string unit;
  /// Otherwise a running server is judged with the user that it has now.
  bool of_next_start = true;
  bool from_environment = false;
  std::optional<ContainerImage> image;
  /// What follows `--`, where that may be an image's entry point.
  Strings entry_point;
  /// With these, there is no config.
  Strings directories;
  Settings environment;
  std::optional<Account> user;
  /// The Kafka command that is about to run. It stands in for the one that discovery finds.
  std::optional<Launch> launch;
  /// Who would run it, for where nothing else shows the service's user.
  std::optional<Account> fallback_user;
  /// The server will start from this very process, or under the same unit.
  bool shares_callers_limits = false;
  std::optional<KafkaVersion> version;
  /// For where nothing on the node shows its release.
  std::optional<KafkaVersion> peers_version;
  /// The release that the binaries change to, and its jars where those were named.
  std::optional<KafkaVersion> target;
  Installation target_jars;
  bool ask_kafka = false;
  std::string sysroot;
  bool time_fsync = false;
  ScanOptions scan;
  Patience patience;
};

/// Reads a node without changing it. What fails or hangs is in the facts. Throws UsageError where
/// its config cannot be used.
[[nodiscard]] Facts collect_facts(const NodeQuery& query);

[[nodiscard]] std::int64_t now_ms();

}  // namespace preflight
