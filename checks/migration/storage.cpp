// What a broker's directories need for KRaft mode.
#include "preflight/base/paths.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/command.hpp"

namespace preflight {
namespace {

constexpr bool leads_forward(const Operation& it) {
  return it.starts && !it.formats && !it.rolls_back && !it.finalizes;
}

/// The copy then begins before ZooKeeper's controller has given the broker its topic ids.
bool may_be_the_last_to_register(const Context& c) {
  return c.node.settings.migration_enabled && !c.phase.copy_is_done() &&
         std::ranges::none_of(c.cluster.nodes(), [](const Node& node) {
           return node.is_broker() && node.settings.zookeeper_mode &&
                  !node.settings.migration_enabled;
         });
}

void refuse_before_the_copy(const Context& c, const LogDirContent& content, Outcome& out) {
  constexpr std::string_view sentences =
      "This partition has no partition.metadata file. "
      "If the KRaft controller takes over before the broker has written that file, "
      "the broker will serve none of its partitions.";
  if (content.records_without_topic_id.count > 0)
    out.add(Level::refuse, content.records_without_topic_id, sentences);
  // A running broker may have created the partition a moment ago.
  if (content.empty_without_topic_id.count > 0)
    out.add(refuse_if(!c.node.running), content.empty_without_topic_id, sentences);
}

Outcome missing_topic_id(const Context& c) {
  const auto& kafka = c.node.kafka;
  const bool handover_needs_them = !c.phase.copy_is_done() && kafka.handover_needs_topic_ids;
  if (!c.node.settings.zookeeper_mode || !(handover_needs_them || kafka.needs_topic_ids))
    return not_applicable();
  Outcome out;
  for (const auto& dir : c.dirs) {
    const auto& content = dir.facts.kafka;
    if (handover_needs_them) {
      refuse_before_the_copy(c, content, out);
    } else if (content.records_without_topic_id.count > 0) {
      out.add(
             Level::refuse, content.records_without_topic_id,
             "This partition has no partition.metadata file. "
             "In KRaft mode, the broker will rename its directory as a stray and start with an empty replica.")
          .remedy =
          "Restart the broker once more in ZooKeeper mode, with the same settings. Then run this check again. "
          "If the file is still missing, and kafka-topics.sh --describe does not list this broker as a replica of the partition, "
          "stop the broker and move the partition's directory out of the log directory.";
    }
  }
  return out;
}

constexpr Rule missing_topic_id_rule{
    .id = "migration.missing-topic-id",
    .when = leads_forward,
    .applies =
        [](const Context& c) { return c.operation().migrates || may_be_the_last_to_register(c); },
    .needs = {Need::contents},
    .check = missing_topic_id,
    .summary = "A partition has no topic id on disk.",
    .why =
        "ZooKeeper mode works without the topic id, and a broker writes it when a controller assigns the partition. "
        "Until then, the broker rejects the first request of the KRaft controller as a whole. "
        "KRaft mode treats such a partition as a stray.",
    .example =
        "orders-0 on broker 2 has no partition.metadata file. "
        "Broker 2 is the last one that you restart in migration mode, so the KRaft controller takes over at once. "
        "Broker 2 then serves no partition until you restart it again.",
    .remedy =
        "Restart the broker once outside migration mode, which means without zookeeper.metadata.migration.enable, "
        "controller.listener.names and controller.quorum.voters. "
        "It needs inter.broker.protocol.version at 2.8 or later. Then run this check again. "
        "If the file is still missing, and kafka-topics.sh --describe does not list this broker as a replica of the partition, "
        "stop the broker and move the partition's directory out of the log directory.",
    .source = "LogManager.findStrayReplicas; LogManager.isStrayKraftReplica",
};

Outcome no_room(const Context& c) {
  constexpr std::int64_t least_bytes = 1 << 20;
  constexpr std::int64_t bytes_per_partition = 200;
  const auto* dir = c.node.metadata_home();
  if (dir == nullptr || c.phase.copy_is_done()) return not_applicable();
  if (!dir->facts.space) return {};
  const auto available = dir->facts.space->available_bytes;
  std::int64_t first_copy = least_bytes;
  for (const auto& each : c.dirs) first_copy += partition_count(each.facts) * bytes_per_partition;
  Outcome out;
  if (available < std::max(first_copy, c.thresholds().metadata_room_bytes)) {
    out.add(refuse_if(available < first_copy), dir->facts.path,
            fmt::format(
                "Only {} is free where the metadata log will be stored. That log can grow to {}.",
                byte_size(available), byte_size(c.thresholds().metadata_room_bytes)));
  }
  return out;
}

constexpr Rule no_room_rule{
    .id = "migration.no-room",
    .when = before_a_migration,
    .needs = {Need::space},
    .check = no_room,
    .summary = "There is little free space for the metadata log.",
    .why =
        "Every broker stores a replica of the metadata log, and stops if it cannot write to it. "
        "Retention deletes only complete segments of 1 GiB.",
    .example =
        "The disk of /var/lib/kafka/data, the first entry of log.dirs, has 36 KiB free. "
        "You restart the broker in migration mode. "
        "It cannot write __cluster_metadata-0 there, and stops.",
    .remedy =
        "Free some space on this disk, or set metadata.log.dir to a directory on another disk.",
    .source = "KafkaMetadataLog; KRaftConfigs",
    .supersedes = {"space.nearly-full", "space.low-headroom"},
};

Outcome unformatted_metadata_dir(const Context& c) {
  const auto* dir = c.node.metadata_home();
  if (!c.node.settings.zookeeper_mode || dir == nullptr || dir->facts.use.partitions ||
      c.node.kafka.migrating_broker_formats_metadata_dir)
    return not_applicable();
  Outcome out;
  if (dir->unformatted()) {
    out.refuse(dir->facts.path,
               "Kafka " + c.node.version.text() +
                   " never formats a separate metadata.log.dir. "
                   "In KRaft mode, this broker will exit because the directory is not formatted.")
        .command = command_for(c, operations::meta_init, {{"apply"}});
  }
  return out;
}

constexpr Rule unformatted_metadata_dir_rule{
    .id = "migration.unformatted-metadata-dir",
    .when = before_a_migration,
    .needs = {Need::identity},
    .check = unformatted_metadata_dir,
    .summary = "A separate metadata.log.dir would not be formatted during the migration.",
    .why =
        "A broker in migration mode writes meta.properties into that directory only in Kafka 3.8 and later.",
    .example =
        "On Kafka 3.6.2 you add metadata.log.dir=/var/lib/kafka/metadata to a broker. "
        "The broker runs in migration mode. "
        "At its first start in KRaft mode, it finds no meta.properties there and exits.",
    .remedy =
        "Stop the broker. Then write a meta.properties file with version 0 into this directory.",
    .source = "KafkaServer.startup; KafkaRaftServer.initializeLogDirs",
};

/// QuorumState.initialize keeps the stored epoch and leader, and the broker then ignores any leader
/// of an epoch that is not later.
bool remembers_another_leader(const Context& c) {
  const auto* authority = c.cluster.authority();
  const auto& own = c.node.facts.metadata;
  if (authority == nullptr || !authority->running || !own || !own->quorum_state) return false;
  const auto& present = authority->metadata()->quorum_state;
  const auto& stored = *own->quorum_state;
  return present && present->leader >= 0 &&
         (stored.epoch > present->epoch || (stored.epoch == present->epoch && stored.leader >= 0 &&
                                            stored.leader != present->leader));
}

Outcome leftover_log(const Context& c) {
  if (!c.node.settings.zookeeper_mode) return not_applicable();
  Outcome out;
  for (const auto& dir : c.node.facts.directories) {
    if (dir.kafka.metadata_log.empty()) continue;
    const auto path = path_join(dir.path, dir.kafka.metadata_log);
    const bool is_kept = dir.use.metadata_log && !c.node.kafka.deletes_leftover_metadata_log;
    const bool is_in_use = c.node.running && c.node.settings.migration_enabled;
    if (is_kept && !is_in_use && remembers_another_leader(c)) {
      out.refuse(
          path,
          "An earlier attempt to migrate left this metadata log. "
          "It has a later epoch or a different leader than the new quorum. Kafka " +
              c.node.version.text() +
              " keeps it, so this broker would not follow the active controller and would stay fenced.");
    } else if (c.operation().migrates && !dir.use.metadata_log) {
      out.refuse(path,
                 "This metadata log is outside the metadata directory. "
                 "In KRaft mode, the broker will exit because of it.");
    } else if (is_kept && !c.node.settings.migration_enabled) {
      out.warn(path, "An earlier attempt to migrate left this metadata log. Kafka " +
                         c.node.version.text() +
                         " does not delete it before this broker joins the new quorum.");
    }
  }
  return out;
}

constexpr Rule leftover_log_rule{
    .id = "migration.leftover-log",
    .when = leads_forward,
    .applies =
        [](const Context& c) {
          return c.operation().migrates ||
                 (c.node.settings.migration_enabled && c.phase.phase == Phase::pre_migration);
        },
    .needs = {Need::contents},
    .draws_on_peers = {Probe::config, Probe::metadata},
    .check = leftover_log,
    .summary = "An earlier attempt to migrate left a metadata log on this broker.",
    .why =
        "Since Kafka 3.7.1, a broker in migration mode deletes the old log in its metadata directory. "
        "It does not delete one in any other directory.",
    .example =
        "After a rollback you change the order of log.dirs, so the old __cluster_metadata-0 is now in the second directory. "
        "In the next attempt, the broker exits at its first start in KRaft mode.",
    .remedy = "Stop the broker. Then move __cluster_metadata-0 out of the log directories.",
    .source =
        "KafkaRaftManager.maybeDeleteMetadataLogDir; KafkaRaftServer.initializeLogDirs; QuorumState.initialize",
};

}  // namespace

Rules migration_storage_rules() {
  return {missing_topic_id_rule, no_room_rule, unformatted_metadata_dir_rule, leftover_log_rule};
}

}  // namespace preflight
