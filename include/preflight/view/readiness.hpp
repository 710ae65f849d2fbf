// How far a node has come since its start. What an earlier process left behind does not count.
#pragma once

#include "preflight/model/report.hpp"
#include "preflight/view/context.hpp"

namespace preflight {

// Each says what the running node still lacks, or gives "" where it lacks nothing.

[[nodiscard]] std::string lag_of_controller(const Context& c);
/// REQUIRES: in ZooKeeper mode, there are znodes.
[[nodiscard]] std::string lack_of_admission(const Context& c);
/// REQUIRES: it is a ZooKeeper server with a database.
[[nodiscard]] std::string lag_in_ensemble(const Context& c);

/// Of any broker: it has just started, and what shows it in sync was left by the process before.
[[nodiscard]] bool is_mistaken_for_its_predecessor(const Cluster& cluster, const Node& broker);
/// The same, of a voter's copy of the quorum's data.
[[nodiscard]] bool has_not_rejoined_its_quorum(const Node& voter);

/// This broker is in the ISR, and the partition has a leader.
[[nodiscard]] bool is_in_sync(const Context& c, const Replica& replica);
/// Nothing unless it is a running broker whose partitions are all known.
[[nodiscard]] std::optional<ReplicaCount> count_replicas(const Context& c);

}  // namespace preflight
