#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace preflight {

struct ZooKeeperVersion {
  /// By default the release that Kafka 3.6.2 to 3.9 bring with them.
  int major = 3;
  int minor = 8;
  int patch = 4;

  /// X.Y.Z.
  [[nodiscard]] static std::optional<ZooKeeperVersion> parse(std::string_view text);
  /// Of `zookeeper-X.Y.Z.jar`. A vendor's build has a longer name, and may have any later fix.
  [[nodiscard]] static std::optional<ZooKeeperVersion> of_jar(std::string_view file_name);
  [[nodiscard]] std::string text() const;

  auto operator<=>(const ZooKeeperVersion&) const = default;
};

/// What differs between ZooKeeper releases. zookeeper_traits names the source of each.
struct ZooKeeperTraits {
  /// dynamicConfigFile, standaloneEnabled, and a client port in a server line.
  bool has_dynamic_config = false;
  bool has_multi_address = false;
  /// Before, a word other than true counted as false.
  bool rejects_bad_booleans = false;
  bool has_one_election_algorithm = false;
  /// The backlog, observer master and pause monitor settings.
  bool has_settings_of_3_6 = false;
  bool has_oracle = false;
  /// Before, a client port of 0 counted as not set.
  bool takes_port_zero = false;
  bool checks_sasl_settings = false;
  bool allows_only_srvr = false;
  bool rejects_misplaced_files = false;
  bool may_not_create_directories = false;
  bool needs_a_snapshot = false;
  bool can_trust_empty_snapshot = false;
  bool reads_compressed_snapshots = false;
  /// A snapshot ends with the last zxid, after its digest.
  bool reads_last_zxid = false;
  bool deletes_empty_newest_log = false;
  /// Before, a record could exceed jute.maxbuffer by 1024 bytes.
  bool has_extra_buffer = false;
  /// Before, the sum of jute.maxbuffer and the extra size could overflow.
  bool caps_buffer_sum = false;
  bool heeds_updating_epoch = false;
  bool adopts_temporary_epoch = false;
};

[[nodiscard]] ZooKeeperTraits zookeeper_traits(ZooKeeperVersion version);

}  // namespace preflight
