// Whether this broker, and what is known of it, keeps up with the cluster.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/majority.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

/// A leader writes its epoch to its disk after the controller has written it to ZooKeeper.
Outcome stale_znodes(const Context& c) {
  Tally ahead;
  for (const auto& replica : c.assigned->replicas) {
    const auto copy = c.node.copy_of(replica.topic->name, replica.state.index);
    if (copy && replica.state.leader_epoch >= 0 &&
        copy->position.epoch > replica.state.leader_epoch)
      ahead.add(replica.name(),
                fmt::format(
                    "the partition's leader epoch is {} on this disk, but {} in ZooKeeper's facts",
                    copy->position.epoch, replica.state.leader_epoch));
  }
  Outcome out = resting_on(Need::whole_assignment);
  if (ahead.count > 0) {
    auto& finding = out.add(
        Level::unknown, ahead,
        "ZooKeeper's facts are out of date, and do not show which replicas are in sync now.");
    finding.remedy = "Take new facts, and ask again.";
    finding.retryable = true;
  }
  return out;
}

Outcome stale_metadata(const Context& c) {
  if (c.node.settings.zookeeper_mode) return stale_znodes(c);
  if (c.node.metadata() == nullptr) return resting_on(Need::metadata);
  const auto age = c.node.metadata_age_ms();
  Outcome out;
  // With no majority nothing is written, so the old copy is the newest that there is.
  if (age > c.thresholds().metadata_stale_seconds * 1000 && !majority_without(c).is_down) {
    const bool silent = c.setting("metadata.max.idle.interval.ms") == "0";
    out.unknown(
           c.node.metadata_path(),
           fmt::format(
               "This node is running, but its last metadata record is {} old. {}",
               duration_text(age),
               silent
                   ? "With metadata.max.idle.interval.ms=0, that age does not show whether the node is behind."
                   : "The node is behind, or the quorum has no leader, or the clocks differ."))
        .retryable = true;
  }
  return out;
}

constexpr Rule stale_metadata_rule{
    .id = "replica.stale-metadata",
    .when = before_a_stop,
    .applies =
        [](const Context& c) {
          return c.node.running && (c.node.keeps_metadata() || c.node.settings.zookeeper_mode);
        },
    .needs = {Need::config},
    .draws_on = {Probe::contents, Probe::positions},
    .check = stale_metadata,
    .summary = "The metadata that is used to judge a running node is old.",
    .why =
        "A healthy KRaft quorum writes a record twice a second. "
        "Old metadata cannot show which replicas are in sync now.",
    .example =
        "Broker 1 lost its connection to the controllers five minutes ago. "
        "Its metadata log still shows broker 2 in the ISR of orders-0, although broker 2 has stopped since then.",
    .remedy =
        "Check that the quorum has a leader, and that the clocks of the hosts agree. "
        "To restart a node that is stuck, waive this rule.",
    .source = "KIP-835; QuorumController",
    .supersedes = {"replica.out-of-sync"},
};

Outcome out_of_sync_in_zookeeper(const Context& c, const KafkaZnodes& znodes) {
  Outcome out;
  if (!has(znodes.live_brokers, c.node.id) || has(znodes.lagging_brokers, c.node.id)) {
    out.warn(c.node.config_subject(),
             "This broker is not registered, or has replicas that are not in sync.")
        .retryable = !has_failed_directory(c.node);
  }
  return out;
}

Outcome out_of_sync(const Context& c) {
  const auto* source = c.assigned->source;
  if (source == nullptr || source->is_zookeeper())
    return out_of_sync_in_zookeeper(c, *c.cluster.znodes());
  const auto* metadata = source->metadata();
  Tally behind;
  bool mends_itself = true;
  for (const auto& replica : c.assigned->replicas) {
    if (has(replica.state.isr, c.node.id)) continue;
    behind.add(replica.name());
    mends_itself = mends_itself && !live_in_sync(c, replica).empty();
  }
  Outcome out;
  if (behind.count > 0) {
    auto& finding = out.add(Level::warn, behind, "This broker's replica is not in sync.");
    finding.retryable = mends_itself && !has_failed_directory(c.node);
    if (!mends_itself)
      finding.remedy =
          "A partition has no leader to fetch from. "
          "Start the brokers that were last in its ISR. "
          "If that was this broker, and its log directory was replaced, restart this broker once more.";
  } else if (has(metadata->fenced_brokers, c.node.id) || !has(metadata->brokers, c.node.id)) {
    out.warn(c.node.config_subject(), "This broker is not yet admitted to the cluster.").retryable =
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
    .summary = "This broker is still catching up.",
    .why =
        "It does no harm to stop this broker, but a rolling restart should not continue to the next broker yet.",
    .example =
        "Broker 1 was down for an hour and has just started. "
        "It is running, but it is still fetching that hour of orders-0, so the partition is under-replicated.",
    .remedy =
        "Each partition needs a leader, and this broker's log directories must work. "
        "Wait until the replicas are back in the ISR: kafka-preflight ready --wait 600",
    .source = "Partition.maybeExpandIsr",
};

Outcome not_running(const Context& c) {
  Outcome out;
  if (!c.node.running)
    out.warn(c.node.config_subject(),
             "This broker is not running, so a go does not mean that it is back in the cluster.");
  return out;
}

constexpr Rule not_running_rule{
    .id = "replica.not-running",
    .when = [](const Operation& it) { return it.stops && it.starts; },
    .applies = [](const Context& c) { return c.node.settings.broker && c.cluster.has_peers(); },
    .needs = {Need::contents},
    .check = not_running,
    .summary = "A broker that is to be restarted is not running.",
    .why =
        "In a rolling restart, a broker that failed as it started must not be counted as back in the cluster.",
    .example =
        "Broker 1 exits just after its restart. "
        "A script runs kafka-preflight restart there to check it, and gets go, because the restart of a stopped broker takes no replica away. "
        "The script then moves on to broker 2.",
    .remedy =
        "After each start, check that the broker is back before you stop another broker: kafka-preflight ready",
    .source = "kafka-preflight-ready(1)",
};

}  // namespace

Rules replica_lag_rules() { return {stale_metadata_rule, out_of_sync_rule, not_running_rule}; }

}  // namespace preflight
