#include "preflight/view/migration.hpp"

namespace preflight {

bool will_run_flagged(const Context& c) {
  const auto& settings = c.node.settings;
  return settings.zookeeper_mode && c.node.kafka.has_migration &&
         (settings.migration_enabled || c.operation().migrates);
}

int protocol_level(const Node& node) {
  const auto newest = node.kafka.newest_metadata_level.value_or(0);
  return std::min(
      metadata_level_of(setting(node.facts.config.values, protocol_key)).value_or(newest), newest);
}

int planned_level(const Context& c) {
  if (const auto& stored = c.node.facts.metadata; stored && stored->bootstrap_level)
    return *stored->bootstrap_level;
  const auto asked =
      c.request.format_flags ? setting(*c.request.format_flags, "release-version") : "";
  return metadata_level_of(asked).value_or(protocol_level(c.node));
}

Stated quorum_level(const Context& c) {
  if (const auto* metadata = freshest_metadata(c)) return metadata->metadata_level();
  for (const auto* controller : c.cluster.controllers()) {
    if (const auto& stored = controller->facts.metadata; stored && stored->bootstrap_level)
      return stored->bootstrap_level;
  }
  // A ZooKeeper-mode broker's copy may be an earlier attempt's, but not when it is asked to roll
  // back.
  const auto& own = c.node.facts.metadata;
  return own && c.operation().rolls_back && c.node.settings.migration_enabled
             ? own->metadata_level()
             : Stated();
}

Ids planned_voters(const Context& c) {
  auto voters = c.node.settings.static_voters;
  for (const auto* controller : c.cluster.controllers())
    voters.push_back(controller->id.value_or(-1));
  return voters;
}

const MetadataFacts* freshest_metadata(const Context& c) {
  return c.cluster.authority() == nullptr ? nullptr : c.cluster.authority()->metadata();
}

std::string protocol_of(const Node& node, std::string_view listener) {
  return protocol_in(node.facts.config.values, listener);
}

}  // namespace preflight
