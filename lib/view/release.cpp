#include "preflight/view/release.hpp"

#include "preflight/view/migration.hpp"

namespace preflight {

Objection objection_to(const Node& node, Scope scope, std::string_view key,
                       std::string_view value) {
  Objection objection;
  bool is_taken = false;
  for (const auto& release : node.releases) {
    const auto* setting = find_setting(release, scope, key);
    if (setting == nullptr) continue;
    auto demand = unmet_demand(*setting, release, value);
    is_taken = is_taken || demand.empty();
    if (!demand.empty()) objection.demand = std::move(demand);
  }
  objection.is_certain = objection.demand.empty() || !is_taken;
  return objection;
}

bool lacks_setting(const Node& node, Scope scope, std::string_view key) {
  return std::ranges::none_of(node.releases, [&](const KnownRelease& release) {
    return find_setting(release, scope, key) != nullptr;
  });
}

Settings judged_values(const Node& node) {
  const auto& config = node.facts.config;
  auto values = config.other_values.value_or(Settings());
  values.insert(config.values.begin(), config.values.end());
  std::erase_if(values, [&](const auto& entry) {
    return has(config.unresolved, entry.first) || has(config.other_unresolved, entry.first);
  });
  return values;
}

const KafkaAnswer* kafkas_answer(const Node& node) {
  const auto& answer = node.facts.config.kafka_answer;
  if (!answer) return nullptr;
  // With no jars there was no answer, whichever release is inferred afterwards.
  if (!answer->problem.empty() && !node.release_is_stated) return &*answer;
  const auto asked = KafkaVersion::parse(answer->release).value_or(KafkaVersion{0, 0, 0});
  return node.version == asked || node.version == asked.line() ? &*answer : nullptr;
}

bool runs_previews(const Node& node) {
  const auto& values = node.facts.config.other_values;
  return values && std::ranges::any_of(*values, [](const auto& entry) {
           return entry.first.starts_with("unstable.") && parse_flag(entry.second).value_or(false);
         });
}

ClusterSettings cluster_settings(const Context& c) {
  if (c.node.settings.zookeeper_mode) {
    const auto* znodes = c.cluster.znodes();
    if (znodes == nullptr || !znodes->stored_settings) return {};
    return {c.cluster.zookeeper(), *znodes->stored_settings};
  }
  const auto* metadata = freshest_metadata(c);
  if (metadata == nullptr || !metadata->demands) return {};
  return {c.cluster.authority(), metadata->demands->settings};
}

}  // namespace preflight
