#include "preflight/view/assignment.hpp"

#include <unordered_set>

namespace preflight {
namespace {

bool has_evidence_for(const Node& broker, const Node* other) {
  return other != nullptr && other->metadata() != nullptr &&
         (!broker.stored_cluster_id || other->stored_cluster_id == broker.stored_cluster_id);
}

void add_those_of(const Node& broker, const Node& source, std::vector<Replica>& replicas) {
  for (const auto& topic : source.metadata()->topics) {
    for (auto partition : topic.partitions) {
      if (&source == &broker || has(partition.replicas, broker.id))
        replicas.push_back({&topic, std::move(partition), &source});
    }
  }
}

Assignment listed(const Node& broker, const Cluster& cluster, const Node* source) {
  const auto replicas = cluster.listed_for(*broker.id, source->is_zookeeper());
  return {{replicas.begin(), replicas.end()}, source, true};
}

Assignment pieced_together(const Node& broker, const Cluster& cluster) {
  Assignment found;
  for (const auto& peer : cluster.nodes()) {
    if (!peer.settings.broker || !has_evidence_for(broker, &peer)) continue;
    add_those_of(broker, peer, found.replicas);
    if (found.source == nullptr || peer.progress() > found.source->progress()) found.source = &peer;
  }
  std::ranges::sort(found.replicas, {}, &Replica::key);
  const auto repeats = std::ranges::unique(found.replicas, {}, &Replica::key);
  found.replicas.erase(repeats.begin(), repeats.end());
  return found;
}

/// The newest source that lists all of the broker's partitions.
Assignment from_metadata_logs(const Node& broker, const Cluster& cluster) {
  const Node* newest = nullptr;
  for (const auto* source : {&broker, cluster.lister(), cluster.baseline_of(broker)}) {
    if (has_evidence_for(broker, source) &&
        (source == cluster.lister() || source->id == broker.id) &&
        (newest == nullptr || source->progress() > newest->progress()))
      newest = source;
  }
  if (newest == nullptr) return pieced_together(broker, cluster);
  if (newest != &broker && newest == cluster.lister()) return listed(broker, cluster, newest);
  Assignment found{.source = newest, .complete = true};
  std::size_t count = 0;
  for (const auto& topic : newest->metadata()->topics) count += topic.partitions.size();
  found.replicas.reserve(count);
  add_those_of(broker, *newest, found.replicas);
  return found;
}

/// Each broker's facts list its own partitions, so the other replicas may know a later state.
void bring_up_to_date(const Node& broker, const Cluster& cluster, Replica& replica) {
  std::optional<Replica> later;
  auto progress = replica.source->progress();
  for (const auto id : replica.state.replicas) {
    const auto* peer = cluster.kafka_node(id);
    if (peer == nullptr || peer->progress() <= progress || !has_evidence_for(broker, peer))
      continue;
    auto [topic, state] = peer->assignment(replica.topic->name, replica.state.index);
    if (!state) continue;
    later = {topic, std::move(*state), peer};
    progress = peer->progress();
  }
  if (later) replica = std::move(*later);
}

bool is_the_newest(const Assignment& found, const Cluster& cluster) {
  return found.complete && cluster.authority() != nullptr &&
         found.source->progress() >= cluster.authority()->progress();
}

Assignment find_assignment(const Node& broker, const Cluster& cluster) {
  if (!broker.is_broker() || !broker.id) return {};
  const auto* znodes = cluster.znodes();
  const bool zookeeper_lists = znodes != nullptr && znodes->topics;
  if (broker.settings.zookeeper_mode && zookeeper_lists)
    return listed(broker, cluster, cluster.zookeeper());
  if (broker.settings.zookeeper_mode && !broker.settings.migration_enabled) return {};
  auto found = from_metadata_logs(broker, cluster);
  if (found.source == nullptr && zookeeper_lists && znodes->has_migration)
    return listed(broker, cluster, cluster.zookeeper());
  if (cluster.has_peers() && !is_the_newest(found, cluster)) {
    for (auto& replica : found.replicas) bring_up_to_date(broker, cluster, replica);
  }
  std::erase_if(found.replicas, [&](const Replica& replica) {
    return replica.source != &broker && !has(replica.state.replicas, broker.id);
  });
  return found;
}

}  // namespace

std::span<const Replica> Assignment::of_topic(std::string_view topic) const {
  return std::ranges::equal_range(replicas, topic, {},
                                  [](const Replica& each) { return each.key().first; });
}

const Replica* Assignment::find(std::string_view topic, std::int32_t partition) const {
  return partition_among(of_topic(topic), partition);
}

const Replica* partition_among(std::span<const Replica> replicas, std::int32_t partition) {
  const auto found = std::ranges::lower_bound(replicas, partition, {},
                                              [](const Replica& each) { return each.state.index; });
  return found == replicas.end() || found->state.index != partition ? nullptr : &*found;
}

Assignment assignment_of(const Node& broker, const Cluster& cluster) {
  auto found = find_assignment(broker, cluster);
  std::unordered_set<std::int32_t> brokers;
  for (const auto& replica : found.replicas) {
    for (const auto id : replica.state.replicas) {
      if (id != broker.id) brokers.insert(id);
    }
  }
  found.other_brokers.assign(brokers.begin(), brokers.end());
  std::ranges::sort(found.other_brokers);
  return found;
}

}  // namespace preflight
