#include "preflight/view/migration.hpp"

namespace preflight {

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
  const auto& values = node.facts.config.values;
  const auto map = list_items(setting(values, "listener.security.protocol.map"));
  for (const auto& entry : map) {
    const auto [name, protocol] = cut(entry, ':');
    if (lower_case(trim(name)) == lower_case(listener)) return std::string(trim(protocol));
  }
  if (!map.empty()) return {};
  for (const auto protocol : security_protocols) {
    if (lower_case(protocol) == lower_case(listener)) return std::string(protocol);
  }
  const bool is_for_the_quorum = has(
      list_items(lower_case(setting(values, "controller.listener.names"))), lower_case(listener));
  return is_for_the_quorum ? "PLAINTEXT" : "";
}

Strings listener_names(std::string_view list) {
  Strings names;
  for (const auto& item : list_items(lower_case(list)))
    names.emplace_back(trim(cut(item, ':').first));
  return names;
}

}  // namespace preflight
