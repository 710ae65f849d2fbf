// Whether the partitions can spare this broker now.
#include <set>

#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/batches.hpp"
#include "preflight/view/majority.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

/// Restarting a node that is down takes nothing away.
bool stops_a_broker(const Context& c) {
  return c.node.settings.broker && (c.node.running || c.operation().leaves_stopped());
}

enum class Fate : std::uint8_t { fine, sole_replica, never_survives, offline, below_minimum };

bool is_avoidable(Fate fate) { return fate == Fate::offline || fate == Fate::below_minimum; }

Fate fate_of(std::int64_t replicas, std::int64_t left_in_sync, std::int64_t least) {
  if (left_in_sync < must_stay_in_sync(replicas, least))
    return left_in_sync == 0 ? Fate::offline : Fate::below_minimum;
  if (replicas == 1) return Fate::sole_replica;
  return replicas <= least ? Fate::never_survives : Fate::fine;
}

/// A broker with no facts here may be starting.
bool may_catch_up(const Context& c, const Replica& replica, std::int32_t id) {
  if (id == c.node.id || is_down(c, id)) return false;
  const auto* broker = c.cluster.kafka_node(id);
  if (broker == nullptr || has(replica.state.isr, id)) return true;
  const auto copy = broker->copy_of(replica.topic->name, replica.state.index);
  return copy ? !copy->dir->has_failed() : !has_failed_directory(*broker);
}

struct Affected {
  Tally partitions;
  bool mends_itself = true;
  /// Another of its in-sync replicas stops at the same time.
  bool for_the_company = false;
  /// The other brokers that have these partitions, and do not count as in sync.
  std::set<std::int32_t> missed;
};

Affected affected_by_a_stop(const Context& c, Fate fate) {
  Affected hit;
  const bool is_frozen = c.node.running && majority_without(c).is_down;
  for (const auto& replica : c.assigned->replicas) {
    const auto& state = replica.state;
    if (!has(state.isr, c.node.id) || (is_frozen && !serves_as_it_stands(c, replica))) continue;
    const auto left = live_in_sync(c, replica);
    const auto least = min_insync(c, replica, left.empty() ? *c.node.id : left.front());
    const auto replicas = std::ssize(state.replicas);
    if (fate_of(replicas, std::ssize(left), least) != fate) continue;
    hit.partitions.add(replica.name());
    for (const auto id : state.replicas) {
      if (id != c.node.id && !has(left, id)) hit.missed.insert(id);
    }
    const auto hoped = std::ranges::count_if(
        state.replicas, [&](std::int32_t id) { return may_catch_up(c, replica, id); });
    if (is_avoidable(fate_of(replicas, hoped, least))) hit.mends_itself = false;
    if (std::ranges::any_of(state.isr, [&](auto id) { return c.stops_with(std::to_string(id)); }))
      hit.for_the_company = true;
  }
  return hit;
}

/// For facts of ZooKeeper that only count the partitions.
Affected counted_in_zookeeper(const Context& c, Fate fate) {
  Affected hit;
  for (const auto& group : c.cluster.znodes()->exposures) {
    const auto least = group.min_insync ? *group.min_insync : c.node.settings.min_insync_replicas;
    if (group.broker == c.node.id && fate_of(group.replicas, group.in_sync - 1, least) == fate)
      hit.partitions.add(group.example, {}, group.partitions);
  }
  return hit;
}

std::string account_of(const Context& c, const std::set<std::int32_t>& brokers) {
  std::string account;
  for (const auto id : brokers) {
    std::string_view state = serves_nothing(c, id) ? "has only just started" : "is not in sync";
    if (is_down(c, id)) state = "is not running";
    account += fmt::format(" Broker {} {}.", id, state);
  }
  return account;
}

struct Explanation {
  /// Follows the name of the partition. The progress line of --wait shows little more than this.
  std::string_view state;
  std::string_view consequence;
};

Outcome judge_stop(const Context& c, Fate fate, Explanation explanation) {
  const bool listed = c.assigned->complete;
  const auto hit = listed ? affected_by_a_stop(c, fate) : counted_in_zookeeper(c, fate);
  Outcome out;
  if (hit.partitions.count == 0) return out;
  const bool avoidable = is_avoidable(fate);
  const auto* source = listed ? c.assigned->source : c.cluster.zookeeper();
  const bool for_the_company = avoidable && hit.for_the_company;
  if (for_the_company) {
    explanation =
        fate == Fate::offline
            ? Explanation{"has all its in-sync replicas on the nodes that stop together",
                          "It will be offline while they are stopped."}
            : Explanation{
                  "has several in-sync replicas on the nodes that stop together",
                  "Their stop takes it below min.insync.replicas, and acks=all writes fail."};
  }
  auto& finding =
      out.add(refuse_if(avoidable), hit.partitions,
              fmt::format("{} {}{}. {}{}", hit.partitions.first().path, explanation.state,
                          according_to(c, *source), explanation.consequence,
                          avoidable && !for_the_company ? account_of(c, hit.missed) : ""));
  finding.retryable = avoidable && hit.mends_itself;
  if (for_the_company) finding.remedy = smaller_batch;
  return out;
}

Outcome goes_offline(const Context& c) {
  return judge_stop(c, Fate::offline,
                    {"has its only in-sync replica on this broker",
                     "It will be offline while this broker is stopped."});
}
Outcome below_min_isr(const Context& c) {
  return judge_stop(
      c, Fate::below_minimum,
      {"needs this broker to meet min.insync.replicas",
       "A stop of this broker takes it below min.insync.replicas, and acks=all writes fail."});
}
Outcome not_redundant(const Context& c) {
  auto out = judge_stop(c, Fate::sole_replica,
                        {"has one replica", "It will be offline while this broker is stopped."});
  std::ranges::move(judge_stop(c, Fate::never_survives,
                               {"has too few replicas to keep min.insync.replicas during a stop",
                                "It will reject acks=all writes while this broker is stopped."})
                        .findings,
                    std::back_inserter(out.findings));
  return out;
}

constexpr std::string_view restore_the_isr =
    "Start each broker that has a replica of this partition and is not running. "
    "Before each start, run kafka-preflight start on that broker with the same --host or --peer options, and continue only if it says go. "
    "Then wait until those brokers are in the ISR. "
    "While they are running, --wait 600 makes this gate wait for that.";

constexpr Rule goes_offline_rule{
    .id = "replica.goes-offline",
    .when = before_a_stop,
    .applies = stops_a_broker,
    .needs = {Need::in_sync_replicas},
    .draws_on_peers = {Probe::config, Probe::service, Probe::metadata, Probe::contents},
    .check = goes_offline,
    .summary = "A stop of this broker would take a partition offline.",
    .why =
        "The other replicas of the partition are down or out of sync, so none of them can become the leader.",
    .example =
        "orders-0 has replicas on brokers 1 and 2, and broker 2 is still catching up after its restart. "
        "You stop broker 1. "
        "Clients can neither read nor write orders-0 until broker 1 is back.",
    .remedy = restore_the_isr,
    .source = "PartitionChangeBuilder.electLeader",
};

constexpr Rule below_min_isr_rule{
    .id = "replica.below-min-isr",
    .when = before_a_stop,
    .applies = stops_a_broker,
    .needs = {Need::in_sync_replicas},
    .draws_on_peers = {Probe::config, Probe::service, Probe::metadata, Probe::contents},
    .check = below_min_isr,
    .summary = "A stop of this broker would take a partition below min.insync.replicas.",
    .why = "The leader rejects writes with acks=all until enough replicas are back in the ISR.",
    .example =
        "orders-0 has three replicas and min.insync.replicas=2, and broker 3 is down. "
        "You stop broker 1. "
        "Producers with acks=all get NotEnoughReplicasException.",
    .remedy = restore_the_isr,
    .source = "Partition.appendRecordsToLeader",
};

constexpr Rule not_redundant_rule{
    .id = "replica.not-redundant",
    .when = before_a_stop,
    .applies = stops_a_broker,
    .needs = {Need::in_sync_replicas},
    .check = not_redundant,
    .summary =
        "A partition has too few replicas to stay available while one of its brokers is stopped.",
    .why =
        "The partition has one replica, or no more replicas than min.insync.replicas. "
        "Waiting does not help, so this rule only warns.",
    .example =
        "orders-0 has two replicas and min.insync.replicas=2. "
        "Both are in sync, but acks=all writes fail during the restart of either broker.",
    .remedy =
        "Expect an interruption, or first raise the replication factor with kafka-reassign-partitions.sh.",
    .source = "Partition.appendRecordsToLeader",
};

Outcome unknown_state(const Context& c) {
  // Mere counts of the partitions do not show which brokers share one.
  const bool has_company = c.request.together.size() > 1;
  const auto gap = gap_in(c, has_company ? Need::whole_assignment : Need::in_sync_replicas);
  if (!gap || !c.must_see_the_others()) return resting_on(Need::in_sync_replicas);
  Outcome out;
  auto& finding = out.unknown(
      c.node.config_subject(),
      fmt::format("The facts do not show the in-sync replicas. Reason: {}.", gap->reason));
  if (!c.node.settings.zookeeper_mode)
    finding.remedy =
        "Check the replicas yourself, through another broker, with kafka-topics.sh --bootstrap-server HOST:PORT --describe --at-min-isr-partitions. "
        "Then waive this rule.";
  return out;
}

constexpr Rule unknown_state_rule{
    .id = "replica.unknown-state",
    .when = before_a_stop,
    .applies = stops_a_broker,
    .needs = {Need::config},
    .check = unknown_state,
    .summary = "No facts show which replicas are in sync.",
    .why =
        "A KRaft broker has the ISR of each partition in its own copy of the metadata log. "
        "In ZooKeeper mode, only ZooKeeper has it.",
    .example =
        "You run kafka-preflight stop on broker 1 in ZooKeeper mode, with no other facts. "
        "Broker 1 may be the only in-sync replica of orders-0, and its disk does not show that.",
    .remedy =
        "Pass a ZooKeeper server's facts with --host or --peer. "
        "Or check the replicas yourself, and then waive this rule.",
    .source = "kafka-preflight-stop(1)",
};

}  // namespace

Rules replica_availability_rules() {
  return {goes_offline_rule, below_min_isr_rule, not_redundant_rule, unknown_state_rule};
}

}  // namespace preflight
