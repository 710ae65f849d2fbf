// Whether the partitions can spare this broker now.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

/// Restarting a node that is down takes nothing away.
bool stops_a_broker(const Context& c) {
  return c.node.settings.broker && (c.node.running || c.operation().leaves_stopped());
}

enum class Fate : std::uint8_t { fine, never_survives, offline, below_minimum };

Fate fate_of(const Context& c, const Exposure& group) {
  const auto least = group.min_insync ? *group.min_insync : c.node.settings.min_insync_replicas;
  if (group.replicas > 1 && group.in_sync == 1) return Fate::offline;
  if (group.replicas <= std::max<std::int64_t>(least, 1)) return Fate::never_survives;
  return group.in_sync <= least ? Fate::below_minimum : Fate::fine;
}

Outcome judge_stop(const Context& c, Fate fate, std::string_view consequence) {
  const auto groups = exposures(c);
  Tally hit;
  for (const auto& group : *groups) {
    if (fate_of(c, group) != fate) continue;
    hit.add(group.example, {}, group.partitions);
  }
  Outcome out;
  if (hit.count == 0) return out;
  const bool avoidable = fate != Fate::never_survives;
  out.add(refuse_if(avoidable), hit, fmt::format("{}{}", consequence, age_of_metadata(c)))
      .retryable = avoidable;
  return out;
}

Outcome goes_offline(const Context& c) {
  return judge_stop(c, Fate::offline,
                    "this broker is its only in-sync replica: a stop takes it offline");
}
Outcome below_min_isr(const Context& c) {
  return judge_stop(c, Fate::below_minimum,
                    "a stop takes it below min.insync.replicas, and acks=all writes fail");
}
Outcome not_redundant(const Context& c) {
  return judge_stop(c, Fate::never_survives,
                    "it has too few replicas to take writes through any stop");
}

constexpr Rule goes_offline_rule{
    .id = "replica.goes-offline",
    .when = before_a_stop,
    .applies = stops_a_broker,
    .needs = {Need::in_sync_replicas},
    .check = goes_offline,
    .summary = "a stop would take a partition offline",
    .why = "Its other replicas are down or behind, so none can take over.",
    .remedy = "bring the other replicas back, and wait until they are in sync",
};

constexpr Rule below_min_isr_rule{
    .id = "replica.below-min-isr",
    .when = before_a_stop,
    .applies = stops_a_broker,
    .needs = {Need::in_sync_replicas},
    .check = below_min_isr,
    .summary = "a stop would take a partition below min.insync.replicas",
    .why = "Producers that ask for acks=all are turned away until a replica returns.",
    .remedy = "bring the other replicas back, and wait until they are in sync",
};

constexpr Rule not_redundant_rule{
    .id = "replica.not-redundant",
    .when = before_a_stop,
    .applies = stops_a_broker,
    .needs = {Need::in_sync_replicas},
    .check = not_redundant,
    .summary = "a partition can never survive a stop",
    .why =
        "With one replica, or no more than min.insync.replicas, waiting does not help. So it only warns.",
    .remedy = "expect an interruption, or raise the replication factor first",
};

Outcome unknown_state(const Context& c) {
  const auto gap = gap_in(c, Need::in_sync_replicas);
  if (!gap || !c.operation().leaves_stopped()) return resting_on(Need::in_sync_replicas);
  Outcome out;
  auto& finding =
      out.unknown(c.node.config_subject(), "nothing shows the in-sync replicas: " + gap->reason);
  if (!c.node.settings.zookeeper_mode)
    finding.remedy =
        "check the replicas yourself with kafka-topics --describe --at-min-isr-partitions, through another broker, and waive this rule";
  return out;
}

constexpr Rule unknown_state_rule{
    .id = "replica.unknown-state",
    .when = before_a_stop,
    .applies = stops_a_broker,
    .needs = {Need::config},
    .check = unknown_state,
    .summary = "nothing shows the in-sync replicas",
    .why =
        "A KRaft broker has them in its own copy of the metadata log. In ZooKeeper mode only ZooKeeper does.",
    .remedy =
        "pass a ZooKeeper server's facts with --peer, or check the replicas yourself and waive this rule",
};

Outcome stale_metadata(const Context& c) {
  const auto* metadata = c.node.metadata();

  const auto age = c.node.facts.taken_at_ms - metadata->last_record_at_ms;
  Outcome out;
  if (age > c.thresholds().metadata_stale_seconds * 1000) {
    const bool silent = c.setting("metadata.max.idle.interval.ms") == "0";
    out.unknown(c.node.metadata_path(),
                fmt::format(
                    "the node is running, but its last metadata record is {} old: {}",
                    duration_text(age),
                    silent ? "with metadata.max.idle.interval.ms=0 that proves nothing either way"
                           : "it lags, the quorum has no leader, or the clocks differ"))
        .retryable = true;
  }
  return out;
}

constexpr Rule stale_metadata_rule{
    .id = "replica.stale-metadata",
    .when = before_a_stop,
    .applies = [](const Context& c) { return c.node.running && c.node.keeps_metadata(); },
    .needs = {Need::metadata},
    .check = stale_metadata,
    .summary = "a running node's copy of the metadata is old",
    .why =
        "A healthy quorum writes a record twice a second. An old copy cannot show who is in sync now.",
    .remedy = "check the quorum and the clocks; to restart a node that is stuck, waive this rule",
    .supersedes = {"replica.out-of-sync"},
};

Outcome out_of_sync_in_zookeeper(const Context& c, const KafkaZnodes& znodes) {
  Outcome out;
  if (!has(znodes.live_brokers, c.node.id) || has(znodes.lagging_brokers, c.node.id)) {
    out.warn(c.node.config_subject(),
             "this broker is not registered, or has replicas that are not in sync")
        .retryable = true;
  }
  return out;
}

Outcome out_of_sync(const Context& c) {
  if (c.node.settings.zookeeper_mode) return out_of_sync_in_zookeeper(c, *c.cluster.znodes());
  const auto* metadata = c.node.metadata();
  Tally behind;
  for (const auto& topic : metadata->topics) {
    for (const auto& partition : topic.partitions) {
      if (!has(partition.isr, c.node.id))
        behind.add(fmt::format("{}-{}", topic.name, partition.index));
    }
  }
  Outcome out;
  if (behind.count > 0) {
    out.add(Level::warn, behind, "this broker's replica is not in sync").retryable = true;
  } else if (has(metadata->fenced_brokers, c.node.id) || !has(metadata->brokers, c.node.id)) {
    out.warn(c.node.config_subject(), "this broker is not yet admitted to the cluster").retryable =
        true;
  }
  return out;
}

constexpr Rule out_of_sync_rule{
    .id = "replica.out-of-sync",
    .when = before_a_stop,
    .applies = [](const Context& c) { return c.node.running && c.node.settings.broker; },
    .needs = {Need::in_sync_replicas},
    .check = out_of_sync,
    .summary = "this broker is still catching up",
    .why = "Stopping it does no harm, but a rolling restart should not move on yet.",
    .remedy = "wait",
};

}  // namespace

Rules replica_availability_rules() {
  return {goes_offline_rule,  below_min_isr_rule,  not_redundant_rule,
          unknown_state_rule, stale_metadata_rule, out_of_sync_rule};
}

}  // namespace preflight
