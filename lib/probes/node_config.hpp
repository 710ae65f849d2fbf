#pragma once

#include "preflight/probes/discovery.hpp"
#include "preflight/probes/node.hpp"

namespace preflight {

/// Finds the node, and fills in its kind, config, Kafka version and the names of its directories.
/// Returns what the host knows of its service.
[[nodiscard]] Service read_node_config(const NodeQuery& query, Facts& facts);

}  // namespace preflight
