#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "preflight/base/text.hpp"
#include "preflight/model/facts.hpp"
#include "preflight/releases/zookeeper_version.hpp"

namespace preflight {

/// Whether a key of zoo.cfg may appear in facts and reports.
[[nodiscard]] bool is_public_zookeeper_key(std::string_view key);
[[nodiscard]] Strings public_zookeeper_keys();
/// The key that a near miss was probably meant to be, or "".
[[nodiscard]] std::string meant_zookeeper_key(std::string_view key);

/// Adds the lines of the dynamic file that are not among the values yet, and how all are written.
void note_member_lines(const Settings& main_file, std::string_view dynamic_file,
                       ConfigFacts& facts);

/// How long a transaction, or a field of a snapshot, may be. Mirrors BinaryInputArchive.
struct RecordLimit {
  std::int64_t max_buffer = 0xfffff;
  std::int64_t extra_size = 0xfffff;
  /// The sum does not fit an int, and this release then reads nothing at all.
  bool overflows = false;

  [[nodiscard]] std::int64_t bytes() const { return max_buffer + extra_size; }
};

struct ZooKeeperSettings {
  /// Nothing where no jar shows it. The traits are then those of the default release.
  std::optional<ZooKeeperVersion> version;
  ZooKeeperTraits release = zookeeper_traits({});
  /// Otherwise the -D options are not known, and are taken to be absent.
  bool command_is_known = false;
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
  /// It starts on logs alone.
  bool trusts_empty_snapshot = false;
  bool creates_directories = true;
  /// It expects the last zxid in a snapshot where others have their digest.
  bool misreads_digests = false;
  RecordLimit record_limit;
  std::int64_t purge_interval_hours = 0;
  std::int64_t preallocation_bytes = std::int64_t{64} << 20;
  std::optional<std::int64_t> fsync_warning_ms;
  /// Each value that makes ZooKeeper exit while it reads the config.
  Strings invalid;
  /// The same, where that depends on a release or a command that is not known.
  Strings doubtful;
};

[[nodiscard]] ZooKeeperSettings zookeeper_settings(const Facts& facts);
/// With nothing known but the values.
[[nodiscard]] ZooKeeperSettings zookeeper_settings(const Settings& values);
[[nodiscard]] std::vector<DirFacts> zookeeper_directories(const ZooKeeperSettings& settings,
                                                          std::string_view working_dir);

}  // namespace preflight
