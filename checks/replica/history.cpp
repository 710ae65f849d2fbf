// Copies of a partition that have gone back in time, and those that they would cut.
#include "preflight/base/wording.hpp"
#include "preflight/rules/order.hpp"
#include "preflight/view/copies.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

/// The facts of a running broker and of its peers are of different moments.
bool is_a_stopped_broker(const Context& c) { return c.node.settings.broker && !c.node.running; }

/// Nothing for a copy that is missing or damaged: other rules report those.
std::optional<LogPosition> own_log(const Context& c, const Replica& replica) {
  const auto copy = c.node.copy_of(replica.topic->name, replica.state.index);
  if (!copy || damage_to(c.node, replica) != nullptr) return std::nullopt;
  return sound_part(c.node, replica, copy);
}

/// How many offsets the broker with the most has that this log lacks, and which broker that is.
using Lead = std::pair<std::int64_t, std::int32_t>;

/// A crash leaves such a tail too, so it proves no loss; but the checkpoint lags by seconds.
void warn_of_a_longer_tail(const Context& c, const Replica& replica, Lead most, Shortfalls& found) {
  auto order = order_for(c, replica);
  if (!order.irreversible) return;
  found.add(
      replica,
      fmt::format(
          "broker {} has {} that this log lacks, and those records may have been acknowledged",
          most.second, counted(most.first, "more offset")),
      {.consequence = std::move(order.consequence),
       .remedy = "If the brokers only crashed, you need to do nothing. "
                 "Take the next steps only if this disk was restored from an older copy. " +
                 order.remedy,
       .elects = order.elects});
}

Outcome older_copy_leads(const Context& c) {
  Shortfalls found(c);
  for (const auto& replica : c.assigned->replicas) {
    const auto own = c.cluster.has_peers() ? own_log(c, replica) : std::nullopt;
    if (!own) continue;
    Lead most;
    Lead longest;
    for (const auto id : replica.state.replicas) {
      const auto* broker = c.cluster.kafka_node(id);
      const auto other = broker == &c.node ? std::nullopt : sound_part(broker, replica);
      if (!other) continue;
      most = std::max(most, {offsets_lacking(*own, *other), id});
      if (other->epoch >= own->epoch)
        longest = std::max(longest, {other->end - common_end(*own, *other), id});
    }
    if (most.first == 0) {
      if (longest.first > 0) warn_of_a_longer_tail(c, replica, longest, found);
    } else if (auto order = order_for(c, replica); blocks(order.level)) {
      found.add(replica,
                fmt::format("broker {} has {} that this log lacks", most.second,
                            counted(most.first, "committed offset")),
                std::move(order));
    }
  }
  auto out = found.outcome();
  out.also_needs = Need::other_replicas;
  return out;
}

constexpr Rule older_copy_leads_rule{
    .id = "replica.older-copy-leads",
    .when = before_a_start_on_present_storage,
    .applies = is_a_stopped_broker,
    .needs = {Need::assignment, Need::every_partition, Need::positions},
    .draws_on = {Probe::logs},
    .check = older_copy_leads,
    .summary = "A replica that can become the leader lacks records that another broker has.",
    .why =
        "A disk that was restored from a snapshot looks healthy, and the controller still counts its replicas as complete. "
        "An unclean leader election can also choose a replica that lacks records. "
        "The other replicas then truncate their logs to match the leader's.",
    .example =
        "Broker 1 stops last, so it is the only member of the ISR of orders-0. "
        "You restore its disk from last night's snapshot and start it. "
        "It becomes the leader, and brokers 2 and 3 truncate today's records when they start.",
    .remedy =
        "First start the broker with the most complete replica, and let it become the leader.",
    .source = "PartitionChangeBuilder.electLeader; AbstractFetcherThread",
    .cause = Cause::corruption,
    .supersedes = {"replica.rolled-back"},
};

/// The running broker that this one will follow, or null.
const Node* leader_to_follow(const Context& c, const Replica& replica) {
  const auto& state = replica.state;
  const bool stays_eligible = has(state.eligible, c.node.id) && comes_back_clean(c.node, replica);
  const auto id = state.leader >= 0 || stays_eligible ? state.leader : state.last_leader;
  return id == c.node.id || is_down(c, id) ? nullptr : c.cluster.kafka_node(id);
}

Outcome copy_truncated(const Context& c) {
  Shortfalls found(c);
  for (const auto& replica : c.assigned->replicas) {
    const auto* leader = leader_to_follow(c, replica);
    const auto copy = leader == nullptr ? std::nullopt
                                        : leader->copy_of(replica.topic->name, replica.state.index);
    const auto own = copy ? sound_part(&c.node, replica) : std::nullopt;
    if (!own || copy->position.end < 0) continue;
    const auto& theirs = copy->position;
    // Only a later epoch shows that the leader's facts were taken after this broker's last records.
    if (replica.state.leader >= 0 && theirs.epoch <= own->epoch) continue;
    const auto lost = offsets_lacking(theirs, *own);
    if (lost == 0) continue;
    const bool has_moved_on = theirs.end > common_end(theirs, *own);
    found.add(
        replica,
        fmt::format("broker {} lacks {} of this log", leader->name(),
                    counted(lost, "committed offset")),
        {.level = Level::refuse,
         .consequence =
             "This broker would follow a leader that lacks committed records, and would truncate those records from its own log.",
         .remedy =
             has_moved_on
                 ? ""
                 : fmt::format(
                       "Stop broker {}, which has not yet accepted any new records for this partition. "
                       "Then take new facts, and ask again.",
                       leader->name()),
         .irreversible = true});
  }
  auto out = found.outcome();
  out.also_needs = Need::other_replicas;
  return out;
}

constexpr Rule copy_truncated_rule{
    .id = "replica.copy-truncated",
    .when = before_a_start_on_present_storage,
    .applies = is_a_stopped_broker,
    .needs = {Need::assignment, Need::every_partition, Need::positions},
    .draws_on = {Probe::logs},
    .check = copy_truncated,
    .summary = "This broker has committed records that the partition's leader lacks.",
    .why =
        "A replica with an empty or older log became the leader while this broker was down. "
        "A follower truncates its log to match the leader's.",
    .example =
        "While broker 1 is down, broker 2 starts with an empty disk and becomes the leader of orders-0. "
        "Broker 1 now has the only copy of the old records. "
        "When it starts, it truncates them.",
    .remedy =
        "Each log has records that the other lacks, and Kafka keeps the leader's log. "
        "Copy the partition's directory on this broker to a safe place outside the log directories, so that you can produce its records again. "
        "Then accept the loss with a waiver.",
    .source = "KIP-101; AbstractFetcherThread",
    .cause = Cause::corruption,
};

/// How many offsets a log had in the baseline, and has lost.
std::int64_t offsets_lost(const Copy& before, const Copy& now, const Replica* replica) {
  // A follower may truncate what was not committed, and then goes on in a later epoch.
  const bool is_sole = replica != nullptr && replica->state.replicas.size() == 1;
  if (before.topic->id != now.topic->id || now.position.end < 0) return 0;
  return (is_sole ? before.position.end : before.position.committed()) - now.position.end;
}

Outcome rolled_back(const Context& c) {
  const auto& earlier = *c.cluster.baseline_of(c.node);
  Shortfalls found(c);
  Tally unplaced;
  for (const auto& dir : c.dirs) {
    for (const auto& topic : dir.facts.kafka.topics) {
      for (const auto index : topic.partitions) {
        const auto before = earlier.copy_of(topic.name, index);
        const auto now = c.node.copy_of(topic.name, index);
        const auto* replica = c.assigned->find(topic.name, index);
        const auto lost = before && now ? offsets_lost(*before, *now, replica) : 0;
        if (lost <= 0) continue;
        auto detail =
            fmt::format("this log ends at offset {}, which is {} less than in the baseline",
                        now->position.end, lost);
        if (replica != nullptr && damage_to(c.node, *replica) == nullptr)
          found.add(*replica, detail);
        if (replica == nullptr && !c.assigned->complete)
          unplaced.add(fmt::format("{}-{}", topic.name, index), detail);
      }
    }
  }
  auto out = found.outcome();
  if (unplaced.count > 0)
    out.add(
           Level::unknown, unplaced,
           "This log has lost records, and the facts do not show whether this broker can be elected as leader.")
        .remedy = ask_for_the_replicas(c);
  return out;
}

/// No peer can show that such a log has gone back, so the report must ask for a baseline.
bool holds_a_sole_replica(const Context& c) {
  return std::ranges::any_of(c.assigned->replicas, [](const Replica& replica) {
    return replica.state.replicas.size() == 1;
  });
}

constexpr Rule rolled_back_rule{
    .id = "replica.rolled-back",
    .when = before_a_start_on_present_storage,
    .applies =
        [](const Context& c) {
          return is_a_stopped_broker(c) && (has_baselines(c) || holds_a_sole_replica(c));
        },
    .needs = {Need::baseline, Need::contents, Need::positions},
    .draws_on = {Probe::contents, Probe::positions},
    .check = rolled_back,
    .summary = "A partition's log ends earlier than it did in the baseline.",
    .why =
        "The disk was restored from a snapshot, or is an older disk of this node. "
        "If this broker becomes the leader, the later records are lost, and their offsets are used again.",
    .example =
        "orders-0 has one replica, which ends at offset 5000. "
        "You restore the disk from a snapshot that ends at offset 4000. "
        "Kafka starts normally, and gives offset 4000 to the next new record.",
    .remedy =
        "If you can, attach the newer disk. "
        "If that disk is lost, accept the loss with a waiver, and then take a new baseline.",
    .source = "kafka-preflight-start(1); LogLoader",
    .cause = Cause::corruption,
};

}  // namespace

Rules replica_history_rules() {
  return {older_copy_leads_rule, copy_truncated_rule, rolled_back_rule};
}

}  // namespace preflight
