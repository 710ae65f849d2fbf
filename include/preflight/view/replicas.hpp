#pragma once

#include "preflight/view/context.hpp"

namespace preflight {

/// Null unless the node is a broker whose copy of the metadata counts.
[[nodiscard]] const MetadataFacts* broker_metadata(const Context& c);

/// The partitions in which this broker is in sync; nothing where no evidence shows them.
[[nodiscard]] std::optional<std::vector<Exposure>> exposures(const Context& c);

/// The other brokers that this node's metadata shows to hold all of a partition, given as
/// `topic-N`.
[[nodiscard]] Ids other_complete_copies(const Context& c, std::string_view partition);
/// Whether the partition's directory is one that clients are served from, now or from the next
/// start on: not a -delete or -stray one, nor a -future one that is still to be filled.
[[nodiscard]] bool is_the_replica(const Context& c, const Dir& dir, std::string_view partition);
/// " (as of 3 h ago)" on a stopped node, whose copy of the metadata ages; otherwise "".
[[nodiscard]] std::string age_of_metadata(const Context& c);

}  // namespace preflight
