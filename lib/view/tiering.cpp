#include "preflight/view/tiering.hpp"

#include "preflight/base/unicode.hpp"

namespace preflight {

std::optional<std::string> other_setting(const Node& node, const std::string& key) {
  const auto& config = node.facts.config;
  if (!config.other_values || !config.other_values->contains(key) ||
      has(config.other_unresolved, key))
    return std::nullopt;
  return config.other_values->at(key);
}

bool has_had_tiering(const Node& node) {
  return std::ranges::any_of(node.dirs,
                             [](const Dir& dir) { return dir.facts.kafka.has_remote_index_cache; });
}

bool has_tiering(const Node& node) {
  if (!node.is_broker() || !node.kafka.has_tiered_storage) return false;
  const auto& config = node.facts.config;
  if (!config.other_values || has(config.other_unresolved, tiering_flag))
    return has_had_tiering(node);
  return parse_flag(setting(*config.other_values, tiering_flag)).value_or(false);
}

const AssignedTopic* assigned_topic(const Context& c, std::string_view topic) {
  const auto& replicas = c.assigned->replicas;
  const auto found = std::ranges::lower_bound(replicas, topic, {},
                                              [](const Replica& each) { return each.key().first; });
  return found != replicas.end() && found->topic->name == topic ? found->topic : nullptr;
}

std::optional<bool> is_tiered(const Context& c, std::string_view topic) {
  // UnifiedLog.isRemoteLogEnabled.
  constexpr auto internal = name_list("__consumer_offsets", "__transaction_state",
                                      "__share_group_state", remote_metadata_topic);
  if (has(internal, topic)) return false;
  const auto* assigned = assigned_topic(c, topic);
  if (assigned != nullptr && assigned->tiered) return assigned->tiered;
  const bool is_a_stray = assigned == nullptr && c.assigned->complete;
  return is_a_stray || !has_tiering(c.node) ? std::optional(false) : std::nullopt;
}

std::int64_t local_retention_bytes(const Context& c, std::string_view topic) {
  // It stands for the value of retention.bytes.
  constexpr std::int64_t inherited = -2;
  const auto whole = c.node.settings.retention_bytes;
  const auto tiered = has_tiering(c.node) ? is_tiered(c, topic) : false;
  if (tiered == false) return whole;
  if (!tiered) return -1;
  const auto of_broker =
      parse_java_long(other_setting(c.node, "log.local.retention.bytes").value_or(""));
  const auto local =
      assigned_topic(c, topic)->local_retention_bytes.value_or(of_broker.value_or(inherited));
  return local == inherited ? whole : local;
}

}  // namespace preflight
