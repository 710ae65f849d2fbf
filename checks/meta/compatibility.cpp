// Which meta.properties each mode and release accepts.
#include "preflight/rules/rule.hpp"
#include "preflight/view/command.hpp"
#include "preflight/view/migration.hpp"

namespace preflight {
namespace {

std::string_view fate_of_version_1(const Context& c) {
  if (!c.node.settings.zookeeper_mode) {
    return c.node.kafka.has_directory_ids
               ? "this broker will survive the first rollback restart and crash on the second"
               : "this broker will crash on the first rollback restart";
  }
  return c.node.settings.migration_enabled && c.node.kafka.has_directory_ids
             ? "this broker starts now, but will crash once a rollback removes the migration flag"
             : "a ZooKeeper-mode broker crashes on it at every start";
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
                  "kafka-storage format writes version=1, and the cluster is in phase {}: this broker could not roll back to ZooKeeper",
                  name_of(*phase))
            : "kafka-storage format writes version=1, which cannot roll back to ZooKeeper, and nothing here shows whether the cluster still might");
    finding.remedy =
        phase
            ? "write version 0 instead of formatting; it runs in both modes"
            : "say where the cluster is: --phase kraft, --phase dual-write, --new-cluster, or --peer with another node's facts";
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
    out.add(refuse_if(goes_back), meta_path(dir.facts),
            fmt::format("version=1: {}", fate_of_version_1(c)))
        .command = command_for(c, operations::meta_convert, {{"apply"}});
  }
  return out;
}

constexpr Rule version_blocks_rollback_rule{
    .id = "meta.version-blocks-rollback",
    .when = [](const Operation& it) { return it.starts && !it.finalizes && !it.edits; },
    .needs = {Need::identity},
    .draws_on_peers = cluster_state,
    .check = version_blocks_rollback,
    .summary = "version 1 meta.properties on a broker that may need to roll back",
    .why =
        "kafka-storage format writes only version 1, no release ever rewrites it, and a plain ZooKeeper-mode broker accepts only version 0 (KAFKA-20762). "
        "On 3.7 to 3.9 the crash comes at the second rollback restart, when the controllers are already gone.",
    .remedy = "stop the broker, then convert the file to version 0",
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
      out.refuse(meta_path(dir.facts),
                 "version 0: Kafka " + c.node.version.text() + " exits on it in KRaft mode");
    }
  }
  return out;
}

constexpr Rule version_unsupported_rule{
    .id = "meta.version-unsupported",
    .when = [](const Operation& it) { return it.starts && !it.edits; },
    .needs = {Need::identity},
    .check = version_unsupported,
    .summary = "version 0 meta.properties on a KRaft node before 3.4",
    .why = "KRaft mode learned to read version 0 in Kafka 3.4, with the migration.",
    .remedy = "run this storage in ZooKeeper mode, or upgrade and migrate",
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
               fmt::format("{} differs from {}: Kafka {} exits unless all are alike",
                           meta_path(dir.facts), meta_path(*first), c.node.version.text()));
  }
  return out;
}

constexpr Rule inconsistent_rule{
    .id = "meta.inconsistent",
    .needs = {Need::identity},
    .check = inconsistent,
    .summary = "the directories' meta.properties differ, before Kafka 3.7",
    .why =
        "These releases compare the files whole. "
        "The directory ids that 3.7 and later add differ by design, so this also stops a downgrade.",
    .remedy =
        "make the files alike: restore a damaged one from its sibling, and remove directory.id lines and any key that only some have",
    .cause = Cause::identity,
    .log_lines = {"BrokerMetadata is not consistent across log.dirs"},
};

}  // namespace

Rules meta_compatibility_rules() {
  return {version_blocks_rollback_rule, version_unsupported_rule, inconsistent_rule};
}

}  // namespace preflight
