// Mirrors the paths in Kafka's ZkData.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace preflight {

enum class ZnodeKind : std::uint8_t {
  /// One of the few whose data is kept as it is.
  plain,
  topic,
  topic_config,
  partition_state,
  deletion,
  acl,
  /// Below the znode of a resource, or of no type of resource that Kafka knows.
  misplaced_acl,
  user,
  user_client,
  client,
  ip,
  token,
  client_metrics,
  consumer_offsets,
};

struct KafkaPath {
  ZnodeKind kind = ZnodeKind::plain;
  /// Without the chroot.
  std::string_view path;
  /// Of the topic, resource or entity.
  std::string_view name;
  std::int32_t partition = -1;
};

/// Nothing for a path that means nothing to a Kafka cluster whose chroot is just before it.
[[nodiscard]] std::optional<KafkaPath> kafka_path(std::string_view path);

}  // namespace preflight
