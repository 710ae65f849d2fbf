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

bool has_failed_directory(const Node& broker) {
  return std::ranges::any_of(broker.dirs, &Dir::has_failed);
}

/// A broker with no facts here may be starting.
bool may_catch_up(const Context& c, const Replica& replica, std::int32_t id) {
  if (id == c.node.id || is_down(c, id)) return false;
  const auto* broker = c.cluster.kafka_node(id);
  if (broker == nullptr || has(replica.state->isr, id)) return true;
  const auto copy = broker->copy_of(replica.topic->name, replica.state->index);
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
    const auto& state = *replica.state;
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
    account += fmt::format("; broker {} {}", id, state);
  }
  return account;
}

Outcome judge_stop(const Context& c, Fate fate, std::string_view consequence) {
  const bool listed = c.assigned->complete;
  const auto hit = listed ? affected_by_a_stop(c, fate) : counted_in_zookeeper(c, fate);
  Outcome out;
  if (hit.partitions.count == 0) return out;
  const bool avoidable = is_avoidable(fate);
  const auto* source = listed ? c.assigned->source : c.cluster.zookeeper();
  const bool for_the_company = avoidable && hit.for_the_company;
  if (for_the_company) {
    consequence =
        fate == Fate::offline
            ? "all its in-sync replicas are on the nodes that stop together, so it goes offline"
            : "several of its in-sync replicas stop together, so it falls below min.insync.replicas, and acks=all writes fail";
  }
  auto& finding =
      out.add(refuse_if(avoidable), hit.partitions,
              fmt::format("{}{}{}", consequence, according_to(c, *source),
                          avoidable && !for_the_company ? account_of(c, hit.missed) : ""));
  finding.retryable = avoidable && hit.mends_itself;
  if (for_the_company) finding.remedy = smaller_batch;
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
  auto out = judge_stop(c, Fate::sole_replica,
                        "it has one replica, so it will be offline while this broker is stopped");
  std::ranges::move(
      judge_stop(
          c, Fate::never_survives,
          "it has too few replicas for its min.insync.replicas, so it takes no acks=all writes while this broker is stopped")
          .findings,
      std::back_inserter(out.findings));
  return out;
}

constexpr Rule goes_offline_rule{
    .id = "replica.goes-offline",
    .when = before_a_stop,
    .applies = stops_a_broker,
    .needs = {Need::in_sync_replicas},
    .draws_on_peers = {Probe::config, Probe::service, Probe::metadata, Probe::contents},
    .check = goes_offline,
    .summary = "a stop would take a partition offline",
    .why = "Its other replicas are down or behind, so none can take over.",
    .remedy =
        "start each of those brokers that is not running, once its own start gate says go with the same hosts or peers. Then wait until they are in the ISR; while they run, --wait 600 does the waiting",
};

constexpr Rule below_min_isr_rule{
    .id = "replica.below-min-isr",
    .when = before_a_stop,
    .applies = stops_a_broker,
    .needs = {Need::in_sync_replicas},
    .draws_on_peers = {Probe::config, Probe::service, Probe::metadata, Probe::contents},
    .check = below_min_isr,
    .summary = "a stop would take a partition below min.insync.replicas",
    .why = "Producers that ask for acks=all are turned away until a replica returns.",
    .remedy =
        "start each of those brokers that is not running, once its own start gate says go with the same hosts or peers. Then wait until they are in the ISR; while they run, --wait 600 does the waiting",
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
  // Mere counts of the partitions do not show which brokers share one.
  const bool has_company = c.request.together.size() > 1;
  const auto gap = gap_in(c, has_company ? Need::whole_assignment : Need::in_sync_replicas);
  if (!gap || !c.must_see_the_others()) return resting_on(Need::in_sync_replicas);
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
        "pass a ZooKeeper server's facts with --host or --peer, or check the replicas yourself and waive this rule",
};

/// A leader writes its epoch to its disk after the controller has written it to ZooKeeper.
Outcome stale_znodes(const Context& c) {
  Tally ahead;
  for (const auto& replica : c.assigned->replicas) {
    const auto copy = c.node.copy_of(replica.topic->name, replica.state->index);
    if (copy && replica.state->leader_epoch >= 0 &&
        copy->position.epoch > replica.state->leader_epoch)
      ahead.add(replica.name(),
                fmt::format("its leader epoch is {} on this disk, and {} in ZooKeeper's facts",
                            copy->position.epoch, replica.state->leader_epoch));
  }
  Outcome out = resting_on(Need::whole_assignment);
  if (ahead.count > 0) {
    auto& finding = out.add(Level::unknown, ahead,
                            "those facts are out of date, and do not show who is in sync now");
    finding.remedy = "take the facts again, and ask again";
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
    .applies =
        [](const Context& c) {
          return c.node.running && (c.node.keeps_metadata() || c.node.settings.zookeeper_mode);
        },
    .needs = {Need::config},
    .draws_on = {Probe::contents, Probe::positions},
    .check = stale_metadata,
    .summary = "the metadata that a running node is judged by is old",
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
    if (has(replica.state->isr, c.node.id)) continue;
    behind.add(replica.name());
    mends_itself = mends_itself && !live_in_sync(c, replica).empty();
  }
  Outcome out;
  if (behind.count > 0) {
    auto& finding = out.add(Level::warn, behind, "this broker's replica is not in sync");
    finding.retryable = mends_itself && !has_failed_directory(c.node);
    if (!mends_itself)
      finding.remedy =
          "a partition has no leader to fetch from: start the brokers that were last in sync. If that was this one, and its directory was replaced, restart it once more";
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
    .remedy =
        "wait until its replicas are back in the ISR, with `kafka-preflight ready --wait 600`. That needs a leader for each, and working directories",
};

Outcome not_running(const Context& c) {
  Outcome out;
  if (!c.node.running)
    out.warn(c.node.config_subject(),
             "this broker is not running, so a go does not mean that it is back in the cluster");
  return out;
}

constexpr Rule not_running_rule{
    .id = "replica.not-running",
    .when = [](const Operation& it) { return it.stops && it.starts; },
    .applies = [](const Context& c) { return c.node.settings.broker && c.cluster.has_peers(); },
    .needs = {Need::contents},
    .check = not_running,
    .summary = "a broker that is to be restarted is not running",
    .why =
        "In a rolling restart, a broker that died as it started must not be taken for one that is back.",
    .remedy = "after each start, ask `kafka-preflight ready` before you stop another broker",
};

}  // namespace

Rules replica_availability_rules() {
  return {goes_offline_rule,   below_min_isr_rule, not_redundant_rule, unknown_state_rule,
          stale_metadata_rule, out_of_sync_rule,   not_running_rule};
}

}  // namespace preflight
