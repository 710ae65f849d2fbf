#include <map>

#include "families.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "replicas.hpp"

namespace preflight {
namespace {

constexpr Set<Gate> before_a_stop{Gate::stop, Gate::restart};

Ids others_in(const AssignedPartition& partition, std::optional<std::int32_t> self) {
  auto others = partition.isr;
  others.insert(others.end(), partition.eligible.begin(), partition.eligible.end());
  std::erase(others, self);
  return others;
}

const MetadataFacts* broker_metadata(const Context& c) {
  return c.node.settings.broker ? c.node.metadata() : nullptr;
}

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

/// Each replica on disk, by topic and partition.
class OnDisk {
 public:
  struct Copy {
    const Dir* dir;
    const TopicOnDisk* topic;
  };

  explicit OnDisk(const Node& node) {
    for (const auto& dir : node.dirs) {
      for (const auto& topic : dir.facts.kafka.topics)
        copies_.emplace(topic.name, Copy{&dir, &topic});
    }
  }

  [[nodiscard]] std::optional<Copy> find(std::string_view topic, std::int32_t index) const {
    const auto [first, last] = copies_.equal_range(topic);
    const auto found = std::find_if(first, last, [&](const auto& each) {
      return std::ranges::binary_search(each.second.topic->partitions, index);
    });
    return found == last ? std::nullopt : std::optional(found->second);
  }

 private:
  std::multimap<std::string_view, Copy> copies_;
};

/// Sorts the assigned replicas that `describe` objects to into last copies and others.
template <class Describe>
Outcome judge_assigned(const Context& c, Describe describe, std::string_view if_last,
                       std::string_view otherwise) {
  const auto* metadata = broker_metadata(c);
  const bool all_seen = std::ranges::all_of(
      c.node.dirs, [](const Dir& dir) { return dir.facts.presence == Presence::present; });
  if (metadata == nullptr || !all_seen) return not_applicable();
  const OnDisk on_disk(c.node);
  Tally last;
  Tally spare;
  for (const auto& topic : metadata->topics) {
    for (const auto& partition : topic.partitions) {
      auto detail = describe(*metadata, partition, on_disk.find(topic.name, partition.index));
      if (detail.empty()) continue;
      (others_in(partition, c.node.id).empty() ? last : spare)
          .add(fmt::format("{}-{}", topic.name, partition.index), std::move(detail));
    }
  }
  Outcome out;
  // A running broker may be creating the replica at this moment.
  if (last.count > 0)
    out.add(Level::refuse, last, fmt::format("{}{}", if_last, age_of_metadata(c))).retryable =
        c.node.running;
  if (spare.count > 0)
    out.add(Level::warn, spare, fmt::format("{}{}", otherwise, age_of_metadata(c)));
  return out;
}

std::string absent_directory(const Context& c, const MetadataFacts& metadata,
                             const AssignedPartition& partition) {
  const auto place = static_cast<std::size_t>(partition.directory);
  if (place >= metadata.directories.size()) return {};
  const auto id = Uuid::parse(metadata.directories[place]);
  const bool here = std::ranges::any_of(
      c.node.dirs, [&](const Dir& dir) { return dir.identity.directory_id == id; });
  return here ? "" : metadata.directories[place];
}

Outcome missing(const Context& c) {
  const auto describe = [&](const MetadataFacts& metadata, const AssignedPartition& partition,
                            const auto& copy) -> std::string {
    if (copy) return {};
    const auto directory = absent_directory(c, metadata, partition);
    return directory.empty()
               ? "it is assigned here, but is in none of the directories"
               : fmt::format("it is assigned to directory {}, which is gone or offline", directory);
  };
  return judge_assigned(c, describe, "this was its last in-sync copy",
                        "it will be fetched again from another broker");
}

Outcome wrong_directory(const Context& c) {
  if (!c.node.kafka.has_directory_ids) return not_applicable();
  const auto describe = [&](const MetadataFacts& metadata, const AssignedPartition& partition,
                            const auto& copy) -> std::string {
    const auto directory = copy ? absent_directory(c, metadata, partition) : "";
    return directory.empty() ? ""
                             : fmt::format("it is in {}, but is assigned to directory.id {}",
                                           copy->dir->facts.path, directory);
  };
  return judge_assigned(
      c, describe,
      "the controller takes its last in-sync copy for lost, and may leave it with no leader",
      "the controller takes this copy for lost until the broker reports it");
}

Outcome stray(const Context& c) {
  Outcome out;
  const auto* metadata = broker_metadata(c);
  const auto& stored = c.node.facts.metadata;
  const bool log_is_elsewhere = std::ranges::any_of(
      c.node.dirs, [](const Dir& dir) { return dir.facts.kafka.metadata_bytes > 0; });
  const bool lost_all = c.node.is_sole_voter() && !log_is_elsewhere && stored &&
                        stored->problem.empty() && stored->end_offset == 0 &&
                        c.node.kafka.metadata_is_replayable;
  if (metadata == nullptr && !lost_all) return not_applicable();
  const std::string_view fate =
      c.node.kafka.has_directory_ids ? "the start renames it to -stray" : "the start deletes it";
  Tally last;
  Tally leftover;
  for (const auto& dir : c.node.dirs) {
    for (const auto& topic : dir.facts.kafka.topics) {
      for (const auto index : topic.id.empty() ? Ids() : topic.partitions) {
        const auto [assigned_topic, assigned] = c.node.assignment(topic.name, index);
        if (assigned != nullptr && assigned_topic->id == topic.id) continue;
        const auto path = fmt::format("{}/{}-{}", dir.facts.path, topic.name, index);
        if (lost_all) {
          last.add(path, "the only voter's metadata log is gone, so the cluster knows no topic");
        } else if (assigned != nullptr && others_in(*assigned, c.node.id).empty()) {
          last.add(path, fmt::format(
                             "its topic id is not the cluster's, {}, and no other copy is in sync",
                             assigned_topic->id));
        } else {
          leftover.add(path, "it is not assigned to this broker");
        }
      }
    }
  }
  if (last.count > 0) out.add(Level::refuse, last, fate).irreversible = true;
  if (leftover.count > 0) {
    out.add(Level::warn, leftover, fmt::format("{}{}", fate, age_of_metadata(c))).remedy =
        "nothing, if the topic was deleted or moved away; otherwise copy the directory aside first";
  }
  return out;
}

}  // namespace

Ids other_complete_copies(const Context& c, std::string_view partition) {
  const auto name = parse_partition_name(partition);
  const auto* assigned = name ? c.node.assignment(name->topic, name->partition).second : nullptr;
  return assigned == nullptr ? Ids() : others_in(*assigned, c.node.id);
}

std::string age_of_metadata(const Context& c) {
  const auto* metadata = c.node.metadata();
  if (metadata == nullptr || c.node.running) return {};
  return fmt::format(" (as of {} ago)", duration_text(std::max<std::int64_t>(
                                            c.request.now_ms - metadata->last_record_at_ms, 0)));
}

Rules replica_rules() {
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
      {.id = "replica.missing",
       .check = missing,
       .gates = before_a_start_without_format,
       .summary = "a replica that is assigned here is not on the disks",
       .why = "A directory was dropped from log.dirs, failed or was emptied. The broker starts the "
              "replica empty, "
              "and if it leads, the others cut their copies to match.",
       .remedy = "bring back the directory that held it; if it is lost for good, waive this rule"},
      {.id = "replica.wrong-directory",
       .check = wrong_directory,
       .gates = before_a_start_without_format,
       .summary = "a replica is in another directory than the controller has recorded",
       .why = "From 3.7 the controller places replicas by directory.id. A rewritten "
              "meta.properties changes it.",
       .remedy = "put that directory.id back into the meta.properties of the directory that holds "
                 "the replica"},
      {.id = "replica.stray",
       .check = stray,
       .gates = before_a_start_without_format,
       .summary = "a partition on disk is not one that the cluster expects here",
       .why = "A KRaft broker knows partitions by topic id. It deletes the others as it starts, or "
              "from 3.7 sets them aside.",
       .remedy = "copy the directory aside; then restore the metadata log, or the "
                 "partition.metadata file with the cluster's topic id",
       .log_lines = {"Found stray log dir"}},
  };
}

}  // namespace preflight
