// Which meta.properties each mode and release accepts.
#include "preflight/rules/rule.hpp"
#include "preflight/view/command.hpp"
#include "preflight/view/migration.hpp"

namespace preflight {
namespace {

std::string_view fate_of_version_1(const Context& c) {
  if (!c.node.settings.zookeeper_mode) {
    return c.node.kafka.has_directory_ids
               ? "In a rollback, this broker will survive the first restart and crash on the second, when the KRaft controllers are already gone."
               : "In a rollback, this broker will crash on the first restart.";
  }
  return c.node.settings.migration_enabled && c.node.kafka.has_directory_ids
             ? "This broker can start now, but it will crash once a rollback removes zookeeper.metadata.migration.enable=true from its config."
             : "This broker will crash at every start.";
}

void judge_planned_version_1(const Context& c, Outcome& out) {
  const auto phase = c.phase.phase;
  if (!c.node.kafka.has_migration || phase == Phase::kraft) return;
  if (!phase && c.request.new_cluster) return;
  for (const auto& dir : c.dirs) {
    if (!dir.unformatted() || !dir.facts.use.partitions) continue;
    auto& finding = out.add(
        phase ? Level::refuse : Level::unknown, meta_path(dir.facts),
        phase
            ? fmt::format(
                  "kafka-storage format writes version=1, but ZooKeeper mode needs version=0. "
                  "The cluster is in phase {}, and this broker could not roll back to ZooKeeper.",
                  name_of(*phase))
            : "kafka-storage format writes version=1, so this broker could not roll back to ZooKeeper. "
              "Nothing on this node shows whether the cluster may still need to roll back.");
    finding.remedy =
        phase
            ? "Do not format this broker. "
              "Run this command instead. "
              "It writes meta.properties with version=0, which works in both ZooKeeper mode and KRaft mode."
            : "Ask again, and say which phase the cluster is in. "
              "Use --phase kraft if it no longer uses ZooKeeper, --phase dual-write if the migration is not finalized, or --new-cluster if it is new. "
              "You can also pass another node's facts with --peer instead.";
    if (!phase) continue;
    finding.command =
        command_for(c, operations::meta_init,
                    {{"cluster-id", c.cluster_id().value_or("CLUSTER_ID")}, {"apply"}});
  }
}

Outcome version_blocks_rollback(const Context& c) {
  const auto& settings = c.node.settings;
  if (!settings.broker_only() || !c.node.kafka.has_zookeeper_mode) return not_applicable();
  Outcome out;
  if (c.operation().formats) judge_planned_version_1(c, out);
  const bool goes_back = settings.zookeeper_mode || c.operation().changes_mode();
  if (!goes_back && c.phase.phase.value_or(Phase::kraft) == Phase::kraft) return out;
  for (const auto& dir : c.dirs) {
    if (!dir.identity.parsed() || dir.identity.version != 1 || !dir.facts.use.partitions) continue;
    auto& finding =
        out.add(refuse_if(goes_back), meta_path(dir.facts),
                fmt::format("This file has version=1, but ZooKeeper mode needs version=0. {}",
                            fate_of_version_1(c)));
    finding.remedy =
        "Stop this broker. "
        "Then run this command to convert the file to version 0. "
        "The command keeps all ids, and saves the old file.";
    finding.command = command_for(c, operations::meta_convert, {{"apply"}});
  }
  return out;
}

constexpr Rule version_blocks_rollback_rule{
    .id = "meta.version-blocks-rollback",
    .when = [](const Operation& it) { return it.starts && !it.finalizes && !it.edits; },
    .needs = {Need::identity},
    .draws_on_peers = cluster_state,
    .check = version_blocks_rollback,
    .summary = "A broker with version=1 in meta.properties cannot roll back to ZooKeeper.",
    .why =
        "kafka-storage format always writes version=1, and Kafka never changes the version later. "
        "A broker in ZooKeeper mode accepts only version=0. "
        "Kafka 3.7 to 3.9 skip this check while zookeeper.metadata.migration.enable=true is set. "
        "On these releases the broker crashes only at the second restart of a rollback, when the KRaft controllers are already gone.",
    .example =
        "During a migration on Kafka 3.9, you replace broker 3 and format its new disks. "
        "A week later you roll back, and the first rolling restart works. "
        "You remove the controllers and restart the brokers again, and broker 3 exits at every start with \"Found unexpected version\".",
    .remedy =
        "If the disks are still blank, run kafka-preflight meta init instead of kafka-storage format. "
        "If they are already formatted, stop the broker, and convert the file to version 0: kafka-preflight meta convert --to 0 --apply",
    .source = "KAFKA-20762; MetaPropertiesEnsemble.verify; KafkaServer.startup",
    .cause = Cause::identity,
    .log_lines = {"Found unexpected version in"},
    .supersedes = {"meta.inconsistent"},
};

Outcome version_unsupported(const Context& c) {
  if (c.node.settings.zookeeper_mode || c.node.kafka.kraft_accepts_version_0)
    return not_applicable();
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.identity.parsed() && dir.identity.version == 0) {
      out.refuse(
          meta_path(dir.facts),
          fmt::format(
              "This file has version 0. Kafka {} cannot read that version in KRaft mode, and will exit.",
              c.node.version.text()));
    }
  }
  return out;
}

constexpr Rule version_unsupported_rule{
    .id = "meta.version-unsupported",
    .when = [](const Operation& it) { return it.starts && !it.edits; },
    .needs = {Need::identity},
    .check = version_unsupported,
    .summary = "Before Kafka 3.4, a KRaft node cannot start with version 0 of meta.properties.",
    .why =
        "A broker in ZooKeeper mode writes version 0. "
        "KRaft mode can read that version only from Kafka 3.4, which added the migration from ZooKeeper.",
    .example =
        "You add process.roles=broker to a ZooKeeper-mode broker on Kafka 3.3, and keep its disks. "
        "The broker exits with \"Expected version 1, but got version 0\".",
    .remedy =
        "Run the broker with this storage in ZooKeeper mode. "
        "To move it to KRaft mode, upgrade Kafka and then migrate the cluster.",
    .source = "MetaPropertiesVersion; KafkaRaftServer.initializeLogDirs",
    .cause = Cause::identity,
    .log_lines = {"Expected version 1, but got"},
    .supersedes = {"meta.inconsistent", "meta.missing-id"},
};

Outcome inconsistent(const Context& c) {
  const bool compares_whole_files =
      c.node.settings.zookeeper_mode || !c.node.kafka.kraft_accepts_version_0;
  if (c.node.kafka.has_directory_ids || !compares_whole_files) return not_applicable();
  Outcome out;
  const DirFacts* first = nullptr;
  for (const auto& dir : c.dirs) {
    if (!dir.identity.parsed()) continue;
    if (first == nullptr) first = &dir.facts;
    const auto& file = dir.facts.kafka.meta;
    if (file.values == first->kafka.meta.values && file.other_keys == first->kafka.meta.other_keys)
      continue;
    out.refuse(c.node.config_subject(),
               fmt::format("{} differs from {} in its content. "
                           "Kafka {} will exit unless these files are the same in all directories.",
                           meta_path(dir.facts), meta_path(*first), c.node.version.text()));
  }
  return out;
}

constexpr Rule inconsistent_rule{
    .id = "meta.inconsistent",
    .needs = {Need::identity},
    .check = inconsistent,
    .summary =
        "The meta.properties files of one node differ, which Kafka before 3.7 does not accept.",
    .why =
        "These releases compare every key in the files. "
        "Kafka 3.7 and later give each directory its own directory.id, so this check also stops a downgrade from those releases.",
    .example =
        "A ZooKeeper-mode broker with two log directories ran Kafka 3.9 during a migration, and each directory got a directory.id. "
        "You downgrade to 3.6, and the broker exits with \"BrokerMetadata is not consistent across log.dirs\".",
    .remedy =
        "Make the files the same in all directories. "
        "Replace a damaged file with the one from another directory of this node. "
        "Then remove directory.id lines, and remove any key that only some of the files have.",
    .source = "KafkaServer.startup; KafkaRaftServer.initializeLogDirs",
    .cause = Cause::identity,
    .log_lines = {"BrokerMetadata is not consistent across log.dirs"},
};

}  // namespace

Rules meta_compatibility_rules() {
  return {version_blocks_rollback_rule, version_unsupported_rule, inconsistent_rule};
}

}  // namespace preflight
