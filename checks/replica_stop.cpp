// Whether the partitions can spare this broker now.
#include "families.hpp"
#include "preflight/model/wording.hpp"
#include "replicas.hpp"

namespace preflight {
namespace {

constexpr Set<Gate> before_a_stop{Gate::stop, Gate::restart};

/// Restarting a node that is down takes nothing away.
bool stops_a_broker(const Context& c) {
  return c.node.settings.broker && (c.node.running || c.gate() == Gate::stop);
}

std::optional<std::vector<Exposure>> exposures(const Context& c) {
  const auto* metadata = broker_metadata(c);
  if (metadata == nullptr) {
    const auto* znodes = c.cluster.znodes();
    if (znodes == nullptr || !c.node.settings.zookeeper_mode) return std::nullopt;
    auto groups = znodes->exposures;
    std::erase_if(groups, [&](const Exposure& group) { return group.broker != c.node.id; });
    return groups;
  }
  std::map<std::tuple<std::size_t, std::size_t, std::int32_t>, Exposure> groups;
  for (const auto& topic : metadata->topics) {
    const auto least = topic.min_insync > 0 ? topic.min_insync : metadata->default_min_insync;
    for (const auto& partition : topic.partitions) {
      if (!has(partition.isr, c.node.id)) continue;
      auto& group = groups[{partition.replicas.size(), partition.isr.size(), least}];
      if (group.partitions++ > 0) continue;
      group = {0,
               static_cast<std::int32_t>(partition.replicas.size()),
               static_cast<std::int32_t>(partition.isr.size()),
               least,
               1,
               fmt::format("{}-{}", topic.name, partition.index)};
    }
  }
  std::vector<Exposure> all;
  all.reserve(groups.size());
  for (auto& [key, group] : groups) all.push_back(std::move(group));
  return all;
}

enum class Fate : std::uint8_t { fine, never_survives, offline, below_minimum };

Fate fate_of(const Context& c, const Exposure& group) {
  const auto least = group.min_insync > 0 ? group.min_insync : c.node.settings.min_insync_replicas;
  if (group.replicas > 1 && group.in_sync == 1) return Fate::offline;
  if (group.replicas <= std::max<std::int64_t>(least, 1)) return Fate::never_survives;
  return group.in_sync <= least ? Fate::below_minimum : Fate::fine;
}

Outcome judge_stop(const Context& c, Fate fate, std::string_view consequence) {
  const auto groups = stops_a_broker(c) ? exposures(c) : std::nullopt;
  if (!groups) return not_applicable();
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

Outcome unknown_state(const Context& c) {
  if (!stops_a_broker(c)) return not_applicable();
  Outcome out;
  if (exposures(c)) return out;
  const std::string need = c.node.settings.zookeeper_mode
                               ? "needs a ZooKeeper server's facts (--peer)"
                               : "needs this node's copy of the metadata log, from Kafka 3.3";
  if (c.gate() != Gate::stop) return not_examined(need);
  out.unknown(c.node.config_subject(), "nothing shows the in-sync replicas; that " + need);
  return out;
}

Outcome stale_metadata(const Context& c) {
  const auto* metadata = c.node.metadata();
  if (metadata == nullptr || !c.node.running) return not_applicable();
  const auto age = c.node.facts.taken_at_ms - metadata->last_record_at_ms;
  Outcome out;
  if (age > c.thresholds().metadata_stale_seconds * 1000) {
    const bool silent = setting(c.node.facts.config.values, "metadata.max.idle.interval.ms") == "0";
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
  if (const auto* znodes = c.cluster.znodes();
      znodes != nullptr && c.node.running && c.node.settings.zookeeper_mode) {
    return out_of_sync_in_zookeeper(c, *znodes);
  }
  const auto* metadata = broker_metadata(c);
  if (metadata == nullptr || !c.node.running) return not_applicable();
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

}  // namespace

Rules replica_stop_rules() {
  return {
      {.id = "replica.goes-offline",
       .check = goes_offline,
       .gates = before_a_stop,
       .summary = "a stop would take a partition offline",
       .why = "Its other replicas are down or behind, so none can take over.",
       .remedy = "bring the other replicas back, and wait until they are in sync"},
      {.id = "replica.below-min-isr",
       .check = below_min_isr,
       .gates = before_a_stop,
       .summary = "a stop would take a partition below min.insync.replicas",
       .why = "Producers that ask for acks=all are turned away until a replica returns.",
       .remedy = "bring the other replicas back, and wait until they are in sync"},
      {.id = "replica.not-redundant",
       .check = not_redundant,
       .gates = before_a_stop,
       .summary = "a partition can never survive a stop",
       .why = "With one replica, or no more than min.insync.replicas, waiting does not help. So it "
              "only warns.",
       .remedy = "expect an interruption, or raise the replication factor first"},
      {.id = "replica.unknown-state",
       .check = unknown_state,
       .gates = before_a_stop,
       .summary = "nothing shows the in-sync replicas",
       .why = "A KRaft broker has them in its own copy of the metadata log. In ZooKeeper mode only "
              "ZooKeeper does.",
       .remedy = "pass a ZooKeeper server's facts with --peer, or check the replicas yourself and "
                 "waive this rule"},
      {.id = "replica.stale-metadata",
       .check = stale_metadata,
       .gates = before_a_stop,
       .summary = "a running node's copy of the metadata is old",
       .why = "A healthy quorum writes a record twice a second. An old copy cannot show who is in "
              "sync now.",
       .remedy =
           "check the quorum and the clocks; to restart a node that is stuck, waive this rule",
       .supersedes = {"replica.out-of-sync"}},
      {.id = "replica.out-of-sync",
       .check = out_of_sync,
       .gates = before_a_stop,
       .summary = "this broker is still catching up",
       .why = "Stopping it does no harm, but a rolling restart should not move on yet.",
       .remedy = "wait"},
  };
}

}  // namespace preflight
