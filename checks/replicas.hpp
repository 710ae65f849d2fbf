#pragma once

#include "preflight/checks/rule.hpp"

namespace preflight {

/// Null unless the node is a broker whose copy of the metadata counts.
[[nodiscard]] const MetadataFacts* broker_metadata(const Context& c);

/// The replicas besides `self` that hold every committed record.
[[nodiscard]] Ids others_in(const AssignedPartition& partition, std::optional<std::int32_t> self);

/// The other brokers that this node's metadata shows to hold all of a partition, given as
/// `topic-N`.
[[nodiscard]] Ids other_complete_copies(const Context& c, std::string_view partition);
/// " (as of 3 h ago)" on a stopped node, whose copy of the metadata ages; otherwise "".
[[nodiscard]] std::string age_of_metadata(const Context& c);

}  // namespace preflight
