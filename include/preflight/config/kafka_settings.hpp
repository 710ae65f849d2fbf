#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "preflight/base/text.hpp"
#include "preflight/formats/index_files.hpp"
#include "preflight/model/facts.hpp"
#include "preflight/releases/kafka_version.hpp"

namespace preflight {

inline constexpr const char* migration_flag = "zookeeper.metadata.migration.enable";
inline constexpr const char* encoder_secret = "password.encoder.secret";
inline constexpr const char* token_secret = "delegation.token.secret.key";
inline constexpr const char* authorizer_flag = "allow.everyone.if.no.acl.found";
inline constexpr const char* remote_metadata_listener = "remote.log.metadata.manager.listener.name";
inline constexpr const char* remote_metadata_servers =
    "rlmm.config.remote.log.metadata.common.client.bootstrap.servers";
inline constexpr const char* remote_metadata_partitions =
    "rlmm.config.remote.log.metadata.topic.num.partitions";
inline constexpr const char* remote_metadata_replicas =
    "rlmm.config.remote.log.metadata.topic.replication.factor";

/// Whether a key of server.properties may appear in facts and reports.
[[nodiscard]] bool is_public_kafka_key(std::string_view key);
[[nodiscard]] Strings public_kafka_keys();

/// The values that the rules need, typed, with Kafka's defaults.
struct KafkaSettings {
  bool broker = true;
  bool controller = false;
  bool zookeeper_mode = true;
  bool migration_enabled = false;
  std::optional<std::int32_t> id;
  bool ids_conflict = false;
  /// As written, repeats included where the release keeps them.
  Strings log_dirs;
  std::string metadata_dir;
  std::vector<std::int32_t> static_voters;
  bool has_quorum_address = false;
  std::string zookeeper_connect;
  std::string inter_broker_listener;
  bool generates_ids = true;
  std::int64_t highest_manual_id = 1000;
  std::int64_t min_insync_replicas = 1;
  bool unclean_election = false;
  std::int64_t segment_bytes = std::int64_t{1} << 30;
  std::int64_t retention_bytes = -1;
  IndexSettings indexes;
  /// Each value that makes Kafka exit while it reads the config.
  Strings invalid;

  [[nodiscard]] bool broker_only() const { return broker && !controller; }
};

[[nodiscard]] KafkaSettings kafka_settings(const Settings& values, const KafkaTraits& kafka);

/// The segment.index.bytes with which a start loads a topic. Dynamic broker settings come too late
/// for that.
[[nodiscard]] std::int64_t index_limit(const KafkaSettings& settings,
                                       const std::optional<MetadataFacts>& metadata,
                                       std::string_view topic);

/// The value of a key, or "" where it is not set.
[[nodiscard]] std::string setting(const Settings& values, const std::string& key);

/// The node's directories with only their names and uses filled in.
[[nodiscard]] std::vector<DirFacts> kafka_directories(const KafkaSettings& settings,
                                                      std::string_view working_dir);

}  // namespace preflight
