#include "preflight/view/replicas.hpp"

#include "preflight/base/wording.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/view/brokers.hpp"
#include "preflight/view/readiness.hpp"

namespace preflight {
namespace {

DynamicSettings dynamic_settings(const Context& c, const Node& source,
                                 std::optional<std::int32_t> node) {
  const auto& all =
      source.is_zookeeper() ? c.cluster.znodes()->settings : source.metadata()->settings;
  const auto found = std::ranges::find(all, node, &DynamicSettings::node);
  return found == all.end() ? DynamicSettings() : *found;
}

}  // namespace

bool has_failed_directory(const Node& broker) {
  return std::ranges::any_of(broker.dirs, &Dir::has_failed);
}

bool is_down(const Context& c, std::int32_t broker) {
  return is_stopped(c, broker) || c.stops_with(std::to_string(broker));
}

bool serves_nothing(const Context& c, std::int32_t broker) {
  const auto* node = c.cluster.kafka_node(broker);
  return is_down(c, broker) ||
         (node != nullptr && is_mistaken_for_its_predecessor(c.cluster, *node));
}

Ids live_in_sync(const Context& c, const Replica& replica) {
  Ids live;
  for (const auto id : replica.state.replicas) {
    if (id == c.node.id || !has(replica.state.isr, id) || serves_nothing(c, id)) continue;
    live.insert(id == replica.state.leader ? live.begin() : live.end(), id);
  }
  return live;
}

bool serves_as_it_stands(const Context& c, const Replica& replica) {
  const auto& state = replica.state;
  return state.leader == c.node.id || (state.leader >= 0 && has(state.isr, c.node.id) &&
                                       live_in_sync(c, replica).size() + 1 == state.isr.size());
}

std::int64_t min_insync(const Context& c, const Replica& replica, std::int32_t leader) {
  const auto& source = *replica.source;
  // The facts of release 1.0 have only the default that counts on the node that they are from.
  const bool has_one_default = !source.is_zookeeper() && source.metadata()->settings.empty();
  for (const auto stated :
       {replica.topic->min_insync, dynamic_settings(c, source, leader).min_insync,
        dynamic_settings(c, source, std::nullopt).min_insync,
        has_one_default ? source.metadata()->default_min_insync : Stated()}) {
    if (stated) return *stated;
  }
  const auto* node = c.cluster.kafka_node(leader);
  const bool has_its_file = node != nullptr && node->facts.config.knows("min.insync.replicas");
  return (has_its_file ? *node : c.node).settings.min_insync_replicas;
}

bool allows_unclean_election(const Context& c, const Replica& replica) {
  if (replica.topic->unclean_election) return *replica.topic->unclean_election;
  const auto everywhere = dynamic_settings(c, *replica.source, std::nullopt).unclean_election;
  const auto allows = [&](const Node* node) {
    return node != nullptr &&
           dynamic_settings(c, *replica.source, node->id.value_or(-1))
               .unclean_election.value_or(everywhere.value_or(node->settings.unclean_election));
  };
  // The active controller's setting counts, and in ZooKeeper mode any broker may be that.
  if (!replica.source->is_zookeeper() && !c.cluster.controllers().empty())
    return std::ranges::any_of(c.cluster.controllers(), allows);
  return std::ranges::any_of(replica.state.replicas,
                             [&](std::int32_t id) { return allows(c.cluster.kafka_node(id)); });
}

std::optional<Uuid> assigned_directory(const Node& broker, const Replica& replica) {
  // Only the broker itself asks for a change of directory, so its own copy is not out of date.
  auto directory = replica.state.directory;
  if (replica.source != &broker) {
    const auto own = broker.assignment(replica.topic->name, replica.state.index).second;
    if (!own) return std::nullopt;
    directory = own->directory;
  }
  const auto& directories = broker.metadata()->directories;
  const auto place = static_cast<std::size_t>(directory);
  return place < directories.size() ? Uuid::parse(directories[place]) : std::nullopt;
}

const Replica* replica_in(const Context& c, std::string_view directory) {
  const auto name = parse_partition_name(directory);
  return name ? c.assigned->find(name->topic, name->partition) : nullptr;
}

bool is_the_replica(const Context& c, const Dir& dir, std::string_view partition) {
  const auto name = parse_partition_name(partition);
  if (!name || name->state == PartitionName::State::current) return true;
  if (name->state != PartitionName::State::future || !c.node.kafka.promotes_assigned_future_logs)
    return false;
  const auto* replica = replica_in(c, partition);
  const auto assigned = replica == nullptr ? std::nullopt : assigned_directory(c.node, *replica);
  return assigned && assigned == dir.identity.directory_id;
}

std::string describe_source(const Context& c, const Node& source) {
  auto age = c.request.now_ms - source.facts.taken_at_ms;
  std::string whose = "the facts of ZooKeeper server " + source.name();
  if (!source.is_zookeeper()) {
    age += source.metadata_age_ms();
    whose = "the metadata log of node " + source.name();
    if (&source == &c.node) whose = "this node's metadata log";
    if (&source == c.cluster.baseline_of(c.node)) whose = "the metadata log in the baseline";
  }
  return fmt::format("{}, {} old", whose, duration_text(std::max<std::int64_t>(age, 0)));
}

std::string according_to(const Context& c, const Node& source) {
  return &source == &c.node && source.running
             ? ""
             : fmt::format(" (from {})", describe_source(c, source));
}

}  // namespace preflight
