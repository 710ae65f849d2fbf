// A blank broker that takes the place of another.
#include <map>

#include "preflight/base/wording.hpp"
#include "preflight/rules/order.hpp"

namespace preflight {
namespace {

bool is_a_blank_broker(const Context& c) {
  return c.node.is_kafka() && c.node.settings.broker && c.node.id && c.node.is_blank();
}

bool replaces_a_broker(const Context& c) { return is_a_blank_broker(c) && c.cluster.has_peers(); }

bool may_replace_a_broker(const Context& c) {
  return is_a_blank_broker(c) &&
         (c.cluster.has_peers() || !(c.request.new_cluster || c.node.is_sole_voter()));
}

Outcome id_in_use(const Context& c) {
  const bool runs_elsewhere =
      std::ranges::any_of(c.cluster.nodes_called(c.node.name()),
                          [&](const Node* other) { return other != &c.node && other->running; });
  bool live = runs_elsewhere;
  const auto* authority = c.cluster.authority();
  // Before a migration's copy, the controller fences nobody.
  if (authority != nullptr && authority->running &&
      authority->migration_state() != MigrationState::pre_migration) {
    live = live || (has(authority->metadata()->brokers, c.node.id) &&
                    !has(authority->metadata()->fenced_brokers, c.node.id));
  }
  if (const auto* znodes = c.cluster.znodes(); znodes != nullptr && c.cluster.zookeeper()->running)
    live = live || has(znodes->live_brokers, c.node.id);
  Outcome out;
  if (live)
    out.refuse(c.node.config_subject(),
               fmt::format("Another broker with id {} is still live in the cluster. "
                           "This blank broker cannot register with the same id.",
                           c.node.name()))
        .retryable = !runs_elsewhere;
  return out;
}

constexpr Rule id_in_use_rule{
    .id = "cluster.id-in-use",
    .applies = replaces_a_broker,
    .needs = {Need::identity},
    .draws_on_peers = {Probe::config, Probe::metadata, Probe::database, Probe::contents},
    .check = id_in_use,
    .summary = "A blank broker has the id of a broker that is still live.",
    .why =
        "Only one broker can be registered with an id. "
        "The two brokers would compete for the registration.",
    .example =
        "You prepare a new machine with node.id=3 while the old broker 3 still runs. "
        "The controller rejects the new broker. "
        "If the old broker restarts, the blank broker can take its place.",
    .remedy =
        "First stop the old broker, and wait until its session expires. Or give this broker another id.",
    .source = "ClusterControlManager.registerBroker; KafkaZkClient.registerBroker",
    .cause = Cause::identity,
};

/// Where no facts list every partition, they still count those that have one complete copy.
Tally counted_last_copies(const Context& c) {
  const auto* authority = c.cluster.authority();
  const bool in_kraft = authority != nullptr && c.phase.copy_is_done();
  const auto* znodes = c.cluster.znodes();
  Tally lost;
  if (!in_kraft && znodes == nullptr) return lost;
  for (const auto& group : in_kraft ? authority->metadata()->sole_copies : znodes->exposures) {
    const bool is_listed = group.replicas > 1 && c.assigned->source != nullptr;
    if (group.broker == c.node.id && group.in_sync == 1 && !is_listed)
      lost.add(group.example, {}, group.partitions);
  }
  return lost;
}

Outcome replaces_last_copy(const Context& c) {
  Shortfalls found(c);
  const bool id_is_live = !id_in_use(c).findings.empty();
  for (const auto& replica : c.assigned->replicas) {
    if (c.node.copy_of(replica.topic->name, replica.state.index)) continue;
    // That a live broker is still in the ISR goes without saying.
    if (auto order = order_for(c, replica); blocks(order.level) && !(order.retryable && id_is_live))
      found.add(replica, "the replica was on the broker that this blank broker replaces",
                std::move(order));
  }
  auto out = found.outcome();
  if (const auto lost = c.assigned->complete ? Tally() : counted_last_copies(c); lost.count > 0) {
    auto& finding = out.add(
        Level::refuse, lost,
        "The broker that this blank broker replaces had the only in-sync replica of this partition. "
        "This broker would become the leader with an empty log.");
    finding.irreversible = true;
    finding.remedy =
        "If you can, bring the old disks back. If they are lost, check the other replicas. " +
        ask_for_the_replicas(c);
  }
  return out;
}

constexpr Rule replaces_last_copy_rule{
    .id = "cluster.replaces-last-copy",
    .applies = may_replace_a_broker,
    .needs = {Need::identity, Need::cluster_metadata},
    .check = replaces_last_copy,
    .summary = "A blank broker replaces a replica that Kafka can elect as the leader.",
    .why =
        "Kafka knows a replica by its broker id. "
        "The blank broker can become the leader with an empty log, and the other replicas then truncate their logs to match it.",
    .example =
        "Broker 3 is the last member of the ISR of orders-0 when its machine fails. "
        "A new broker 3 starts with empty disks and becomes the leader. "
        "Brokers 1 and 2 then truncate orders-0 and lose its records.",
    .remedy =
        "If you can, bring the old disks back. "
        "If they are permanently lost, accept the loss with a waiver for the format. "
        "The start gate then names a rule before the first start, and you need another waiver for that rule. "
        "If a partition has no leader after that start, restart the broker once more.",
    .source = "PartitionChangeBuilder; AbstractFetcherThread",
    .cause = Cause::identity,
};

/// Each partition counts once, at the average size that a peer's copy of its topic has.
std::int64_t bytes_assigned_to(const Context& c) {
  std::map<std::pair<std::string_view, std::int32_t>, std::int64_t> sizes;
  for (const auto& peer : c.cluster.nodes()) {
    for (const auto& dir : peer.facts.directories) {
      for (const auto& topic : dir.kafka.topics) {
        for (const auto index : topic.partitions) {
          const auto assigned = peer.assignment(topic.name, index).second;
          const bool ours =
              peer.id == c.node.id || (assigned && has(assigned->replicas, c.node.id));
          if (ours && peer.is_kafka())
            sizes[{topic.name, index}] = topic.bytes / std::ssize(topic.partitions);
        }
      }
    }
  }
  double total = 0;
  for (const auto& [partition, bytes] : sizes) total += static_cast<double>(bytes);
  return static_cast<std::int64_t>(std::clamp(total, 0.0, 1e18));
}

Outcome too_small(const Context& c) {
  std::map<std::string, std::int64_t> volumes;
  for (const auto& dir : c.dirs) {
    if (dir.facts.use.partitions && dir.facts.space)
      volumes[dir.facts.mount.device] = dir.facts.space->available_bytes;
  }
  std::int64_t room = 0;
  for (const auto& [device, bytes] : volumes) room += bytes;
  Outcome out;
  if (const auto needed = bytes_assigned_to(c); needed > room) {
    out.warn(
        c.node.config_subject(),
        fmt::format(
            "This broker will fetch about {} for its replicas, but its disks have only {} free.",
            byte_size(needed), byte_size(room)));
  }
  return out;
}

constexpr Rule replacement_too_small_rule{
    .id = "cluster.replacement-too-small",
    .applies = replaces_a_broker,
    .needs = {Need::identity, Need::space},
    .draws_on_peers = {Probe::config, Probe::metadata, Probe::database, Probe::contents},
    .check = too_small,
    .summary =
        "The disks of a blank broker are too small for the replicas that are assigned to it.",
    .why =
        "A replacement broker fetches every replica that is assigned to its id. "
        "The size is estimated from the replicas on the other brokers.",
    .example =
        "Broker 3 held 800 GiB and is replaced by a machine with a 500 GiB disk. "
        "The disk fills up while the broker catches up, and the log directory goes offline.",
    .remedy =
        "Use larger disks, or first move some replicas to other brokers with kafka-reassign-partitions.sh.",
    .source = "ReplicaFetcherThread",
    .cause = Cause::identity,
};

}  // namespace

Rules cluster_replacement_rules() {
  return {id_in_use_rule, replaces_last_copy_rule, replacement_too_small_rule};
}

}  // namespace preflight
