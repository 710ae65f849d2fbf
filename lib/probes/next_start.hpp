#pragma once

#include "preflight/config/config_file.hpp"
#include "preflight/probes/discovery.hpp"
#include "preflight/probes/node.hpp"

// What the server's command brings to its next start. A file that the caller may not read leaves
// that unknown.
namespace preflight {

[[nodiscard]] std::optional<Settings> find_java_properties(const NodeQuery& query,
                                                           const Service& service);
[[nodiscard]] std::optional<std::string> find_zookeeper_version(const NodeQuery& query,
                                                                const Service& service,
                                                                const ConfigFacts& config);
/// Fills in the unit and the paths, which are yet to be tried.
void list_needed_paths(const NodeQuery& query, const Service& service, const NodeConfig& config,
                       ServiceFacts& facts);

}  // namespace preflight
