#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "preflight/base/text.hpp"
#include "preflight/model/facts.hpp"

namespace preflight {

/// Whether a key of zoo.cfg may appear in facts and reports.
[[nodiscard]] bool is_public_zookeeper_key(std::string_view key);
[[nodiscard]] Strings public_zookeeper_keys();
/// The key that a near miss was probably meant to be, or "".
[[nodiscard]] std::string meant_zookeeper_key(std::string_view key);

struct ZooKeeperSettings {
  std::string data_dir;
  std::string data_log_dir;
  std::vector<std::int64_t> servers;
  /// The servers that are not observers.
  std::vector<std::int64_t> voters;
  /// With group.N lines, a quorum is a majority of the groups, each by a majority of its weight.
  std::map<std::int64_t, std::int64_t> group_of;
  /// 1 for a server that has none here.
  std::map<std::int64_t, std::int64_t> weight_of;
  bool standalone = true;
  bool force_sync = true;
  bool trusts_empty_snapshot = false;
  std::int64_t purge_interval_hours = 0;
  std::int64_t preallocation_bytes = std::int64_t{64} << 20;
  std::optional<std::int64_t> fsync_warning_ms;
  /// Each value that makes ZooKeeper exit while it reads the config.
  Strings invalid;
};

[[nodiscard]] ZooKeeperSettings zookeeper_settings(const Settings& values);
[[nodiscard]] std::vector<DirFacts> zookeeper_directories(const ZooKeeperSettings& settings,
                                                          std::string_view working_dir);

}  // namespace preflight
