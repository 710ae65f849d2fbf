// What ZooKeeper's tree says of a Kafka cluster.
#pragma once

#include "preflight/model/metadata_facts.hpp"

namespace preflight {

/// The time in /brokers/ids/N, by that broker's own clock.
struct RegistrationTime {
  std::int32_t broker = 0;
  std::int64_t at_ms = 0;
};

/// What a migration's copy would meet, where that is anything but plain.
enum class Content : std::uint8_t {
  malformed_acl,
  acl_without_meaning,
  acl_becomes_denial,
  acl_not_json,
  acl_with_slash,
  malformed_config,
  malformed_name,
  malformed_credential,
  quota_not_a_number,
  unknown_quota,
  escaped_quota_name,
  default_quota,
  broker_without_id,
  encrypted_setting,
  delegation_token,
  malformed_token,
  malformed_topic,
  unknown_topic_setting,
  config_without_topic,
  pending_deletion,
  partition_without_state,
  running_reassignment,
  requested_reassignment,
  client_metrics,
  consumer_offsets,
  used_producer_ids,
  malformed_producer_ids,
};
constexpr auto names_of(Content /*tag*/) {
  return name_list("malformed-acl", "acl-without-meaning", "acl-becomes-denial", "acl-not-json",
                   "acl-with-slash", "malformed-config", "malformed-name", "malformed-credential",
                   "quota-not-a-number", "unknown-quota", "escaped-quota-name", "default-quota",
                   "broker-without-id", "encrypted-setting", "delegation-token", "malformed-token",
                   "malformed-topic", "unknown-topic-setting", "config-without-topic",
                   "pending-deletion", "partition-without-state", "running-reassignment",
                   "requested-reassignment", "client-metrics", "consumer-offsets",
                   "used-producer-ids", "malformed-producer-ids");
}

/// The paths are without the chroot. A detail is a key or an ACL's entry, and never a value.
struct ZnodeGroup {
  Content content = Content::malformed_acl;
  Tally znodes;
};

/// One reply of ZooKeeper's: a znode's data, or the list of its children.
struct Reply {
  std::string path;
  bool lists_children = false;
  std::int64_t bytes = 0;
};

/// Kafka's copy of ZooKeeper's content to KRaft, as it would go.
struct DryRun {
  std::vector<ZnodeGroup> groups;
  /// The largest few of those that the copy asks for.
  std::vector<Reply> large_replies;
};

/// One Kafka cluster's znodes.
struct KafkaZnodes {
  std::string chroot;
  std::string cluster_id;
  std::optional<std::int32_t> controller;
  /// As a KRaft controller leaves it; it blocks an election among the brokers.
  bool controller_is_persistent = false;
  std::int32_t controller_epoch = 0;
  /// The highest that any partition's state is stamped with.
  std::int32_t partition_controller_epoch = 0;
  bool has_migration = false;
  /// Nothing where /migration is empty or unreadable; -1 until the first copy is done.
  std::optional<std::int64_t> migration_offset;
  Ids live_brokers;
  /// Not for a topic that is being deleted.
  Ids assigned_brokers;
  /// Those with a replica that is not in sync.
  Ids lagging_brokers;
  Tally topics_without_id;
  std::vector<Exposure> exposures;
  std::optional<std::vector<AssignedTopic>> topics;
  std::vector<DynamicSettings> settings;
  std::optional<std::vector<StoredSetting>> stored_settings;
  std::vector<RegistrationTime> registration_times;
  std::optional<DryRun> dry_run;
  /// When the offset in /migration last changed, by the clock of ZooKeeper's leader.
  std::optional<std::int64_t> migration_advanced_at_ms;
  std::optional<Placement> placement;
};

/// Who uses a ZooKeeper besides its Kafka clusters.
struct Tenants {
  /// The topmost of those that are neither ZooKeeper's own nor a Kafka cluster's.
  Tally znodes;
  /// Of all clients, Kafka's too.
  std::int64_t sessions = 0;
};

}  // namespace preflight
