// What a broker's directories need for KRaft mode.
#include "preflight/base/paths.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/command.hpp"
#include "preflight/view/migration.hpp"

namespace preflight {
namespace {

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
  return {no_room_rule, unformatted_metadata_dir_rule, leftover_log_rule};
}

}  // namespace preflight
