// How a controller joins a quorum, and leaves it.
#pragma once

#include "preflight/view/context.hpp"
#include "preflight/view/quorum.hpp"

namespace preflight {

inline constexpr const char* voters_key = "controller.quorum.voters";
inline constexpr const char* bootstrap_servers_key = "controller.quorum.bootstrap.servers";
inline constexpr const char* auto_join_key = "controller.quorum.auto.join.enable";

/// With its config it takes a seat by itself, whenever it runs without one.
[[nodiscard]] bool joins_by_itself(const Node& controller);
/// Whether `address`, a host:port in the config of `asker`, is this controller's or ZooKeeper
/// server's.
[[nodiscard]] bool is_address_of(const Node& node, std::string_view address, const Node& asker);
/// Where a Kafka node first looks for that kind of node: for ZooKeeper, or for the controllers.
[[nodiscard]] Strings first_addresses(const Node& asker, NodeKind kind);

[[nodiscard]] std::string remove_voter_command(const Voter& seat);
/// Gives the controller a seat, in place of the one that its id may have.
[[nodiscard]] std::string take_seat_command(const Node& controller, const Quorum& quorum);
/// "" where the cluster's metadata.version has no such request.
[[nodiscard]] std::string unregister_controller_command(const Cluster& cluster, std::int32_t id);
/// Asks the finalize gate about kraft.version 1, and raises it on a go.
[[nodiscard]] std::string make_dynamic_command(const Context& c);

}  // namespace preflight
