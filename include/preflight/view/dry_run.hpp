// ZooKeeper's content, as a migration would meet it.
#pragma once

#include "preflight/view/context.hpp"

namespace preflight {

/// The copy to KRaft lies ahead, and this gate leads towards it.
[[nodiscard]] bool copy_is_ahead(const Context& c);
[[nodiscard]] bool begins_migration(const Context& c, const Node& node);
/// The controllers with the migration's flag that this gate answers for.
[[nodiscard]] std::vector<const Node*> migrating_controllers(const Context& c);

/// The first broker in ZooKeeper mode, or null.
[[nodiscard]] const Node* zookeeper_mode_broker(const Cluster& cluster);

inline constexpr const char* authorizer_key = "authorizer.class.name";
/// The first, or null.
[[nodiscard]] const Node* broker_with_authorizer(const Cluster& cluster);

/// Null where ZooKeeper holds none, or its facts do not say.
[[nodiscard]] const Tally* znodes_with(const Cluster& cluster, Content content);
/// The first that a broker or controller has, chroot included; "" where none has one.
[[nodiscard]] std::string zookeeper_connect(const Cluster& cluster);
/// A call of zookeeper-shell on a znode of this cluster. The path is without the chroot.
[[nodiscard]] std::string znode_command(const Cluster& cluster, std::string_view verb,
                                        std::string_view path);
/// The node's limit on a znode or a reply, where its JVM options set one.
[[nodiscard]] std::optional<std::int64_t> jute_limit(const Node& node);

}  // namespace preflight
