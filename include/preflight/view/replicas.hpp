// The state of a broker's partitions, and the settings that count for them.
#pragma once

#include "preflight/view/context.hpp"

namespace preflight {

/// It is --absent, its facts show it stopped, or it stops together with this node. It then holds no
/// replica, whatever an ISR says.
[[nodiscard]] bool is_down(const Context& c, std::int32_t broker);
/// It is down, or an ISR can name it only for a process that has since been killed.
[[nodiscard]] bool serves_nothing(const Context& c, std::int32_t broker);
[[nodiscard]] bool has_failed_directory(const Node& broker);
/// The ISR's other members that serve, in the order in which Kafka elects them.
[[nodiscard]] Ids live_in_sync(const Context& c, const Replica& replica);
/// With no quorum to change the ISR: this broker leads, or follows in an ISR of which none is down.
[[nodiscard]] bool serves_as_it_stands(const Context& c, const Replica& replica);
/// The value that this broker would apply as the partition's leader.
[[nodiscard]] std::int64_t min_insync(const Context& c, const Replica& replica,
                                      std::int32_t leader);
/// How many in-sync replicas a stop must leave to a partition. One that can never keep its
/// min.insync.replicas through a stop must still keep a leader.
[[nodiscard]] constexpr std::int64_t must_stay_in_sync(std::int64_t replicas, std::int64_t least) {
  return std::min(replicas - 1, replicas > least ? std::max<std::int64_t>(least, 1) : 1);
}
[[nodiscard]] bool allows_unclean_election(const Context& c, const Replica& replica);
/// The id of the directory that the controller has recorded for this node's replica, if known.
[[nodiscard]] std::optional<Uuid> assigned_directory(const Node& broker, const Replica& replica);

/// By the name of its directory. Null unless it is known to be assigned to this broker.
[[nodiscard]] const Replica* replica_in(const Context& c, std::string_view directory);
/// Whether the partition's directory is one that clients are served from, now or from the next
/// start on: not a -delete or -stray one, nor a -future one that is still to be filled.
[[nodiscard]] bool is_the_replica(const Context& c, const Dir& dir, std::string_view partition);

/// "the metadata log of node 100, 3 s old".
[[nodiscard]] std::string describe_source(const Context& c, const Node& source);
/// The same in brackets, for a message; "" where it is this node's own, and the node runs.
[[nodiscard]] std::string according_to(const Context& c, const Node& source);

}  // namespace preflight
