#pragma once

#include "preflight/config/config_file.hpp"
#include "preflight/probes/discovery.hpp"
#include "preflight/probes/node.hpp"

namespace preflight {

struct FoundNode {
  /// What the host knows of it.
  Service service;
  NodeConfig config;
};

/// Finds the node, and fills in its kind, config, Kafka version and the names of its directories.
[[nodiscard]] FoundNode read_node_config(const NodeQuery& query, Facts& facts);

}  // namespace preflight
