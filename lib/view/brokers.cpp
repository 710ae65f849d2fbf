#include "preflight/view/brokers.hpp"

#include <set>

#include "preflight/base/unicode.hpp"

namespace preflight {
namespace {

// In dual-write each of the two knows only some of the brokers.
const MetadataFacts* registry_in_kraft(const Context& c) {
  const auto* authority = c.cluster.authority();
  return authority != nullptr && c.phase.copy_is_done() ? authority->metadata() : nullptr;
}

const KafkaZnodes* registry_in_zookeeper(const Context& c) {
  return c.phase.phase == Phase::kraft ? nullptr : c.cluster.znodes();
}

const Placement* placement_in(const auto* registry) {
  return registry != nullptr && registry->placement ? &*registry->placement : nullptr;
}

}  // namespace

const Placement* placement_of(const Context& c) {
  const auto* source = c.assigned->source;
  if (source != nullptr && source->is_zookeeper()) return placement_in(c.cluster.znodes());
  const auto* authority = c.cluster.authority();
  return authority == nullptr ? nullptr : placement_in(authority->metadata());
}

const Reassignment* reassignment_of(const Context& c, const Replica& replica) {
  const auto* placement = replica.source->is_zookeeper() ? placement_in(c.cluster.znodes())
                                                         : placement_in(replica.source->metadata());
  if (placement == nullptr) return nullptr;
  const auto found = std::ranges::equal_range(
      placement->reassignments, replica.key(), {}, [](const Reassignment& each) {
        return std::pair<std::string_view, std::int32_t>(each.topic, each.partition);
      });
  return found.empty() ? nullptr : &found.front();
}

bool is_leaving(const Context& c, std::int32_t broker) {
  const auto name = std::to_string(broker);
  return c.cluster.is_absent(name) ||
         (c.operation().retires_node && (broker == c.node.id || c.stops_with(name)));
}

bool is_stopped(const Context& c, std::int32_t id) {
  const auto* node = c.cluster.kafka_node(id);
  return c.cluster.is_absent(std::to_string(id)) ||
         (node != nullptr && !node->running && node->facts.probed.contains(Probe::config));
}

bool is_live(const Context& c, std::int32_t broker) {
  if (is_stopped(c, broker)) return false;
  const auto* log = registry_in_kraft(c);
  const auto* znodes = registry_in_zookeeper(c);
  return (log != nullptr && has(log->brokers, broker) && !has(log->fenced_brokers, broker)) ||
         (znodes != nullptr && has(znodes->live_brokers, broker));
}

Ids remaining_brokers(const Context& c) {
  std::set<std::int32_t> known;
  const auto add = [&](const Ids& ids) { known.insert(ids.begin(), ids.end()); };
  if (const auto* log = registry_in_kraft(c)) add(log->brokers);
  if (const auto* znodes = registry_in_zookeeper(c)) {
    add(znodes->live_brokers);
    add(znodes->assigned_brokers);
  }
  Ids remaining;
  std::ranges::copy_if(known, std::back_inserter(remaining),
                       [&](std::int32_t id) { return !is_leaving(c, id); });
  return remaining;
}

std::string rack_of(const Context& c, std::int32_t broker) {
  for (const auto* placement :
       {placement_in(registry_in_kraft(c)), placement_in(registry_in_zookeeper(c))}) {
    if (placement == nullptr) continue;
    const auto found = std::ranges::equal_range(placement->racks, broker, {}, &BrokerRack::broker);
    if (!found.empty()) return found.front().rack;
  }
  const auto* node = c.cluster.kafka_node(broker);
  return node == nullptr ? "" : node->facts.config.rack.value_or("");
}

const Cordon* dynamic_cordon(const Context& c, std::optional<std::int32_t> broker) {
  const auto* placement = placement_of(c);
  if (placement == nullptr) return nullptr;
  const auto found = std::ranges::find(placement->cordons, broker, &Cordon::broker);
  return found == placement->cordons.end() ? nullptr : &*found;
}

Strings cordoned_paths(const Context& c, std::int32_t broker) {
  if (const auto* dynamic = dynamic_cordon(c, broker)) return dynamic->paths;
  const auto* node = c.cluster.kafka_node(broker);
  return node == nullptr || !node->kafka.has_cordons
             ? Strings()
             : list_items(setting(node->facts.config.values, cordon_key));
}

bool is_cordoned(const Context& c, const Node& broker, const Dir& dir) {
  const auto paths = cordoned_paths(c, broker.id.value_or(-1));
  return has(paths, every_directory) || has(paths, dir.facts.configured);
}

std::string cordon_command(const Context& c, const Strings& paths) {
  return fmt::format("kafka-configs.sh {} --alter --entity-type brokers --entity-name {} {}",
                     c.node.running ? R"(--bootstrap-server "$BROKER")"
                                    : R"(--bootstrap-controller "$CONTROLLER")",
                     c.node.name(),
                     paths.empty() ? fmt::format("--delete-config {}", cordon_key)
                                   : "--add-config " + shell_word(fmt::format("{}=[{}]", cordon_key,
                                                                              join(paths, ","))));
}

std::string unregister_broker_command(std::int32_t broker) {
  return fmt::format(R"(kafka-cluster.sh unregister --bootstrap-server "$BROKER" --id {})", broker);
}

}  // namespace preflight
