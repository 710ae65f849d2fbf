// Directories that changed since the baseline.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/baseline.hpp"
#include "preflight/view/tiering.hpp"

namespace preflight {
namespace {

Outcome dir_dropped(const Context& c) {
  const auto& before = c.cluster.baseline_of(c.node)->facts;
  Outcome out;
  for (const auto& dir : before.directories) {
    const auto lost = same_dir(c.node.facts, dir) == nullptr ? partitions_lost(c, dir) : 0;
    if (lost > 0)
      out.refuse(dir.path, fmt::format("This log directory is no longer in the config. "
                                       "It held {} that this broker has in no other directory.",
                                       counted(lost, "partition")));
  }
  return out;
}

constexpr Rule dir_dropped_rule{
    .id = "layout.dir-dropped",
    .applies = has_baselines,
    .needs = {Need::baseline, Need::every_partition},
    .draws_on = {Probe::contents},
    .check = dir_dropped,
    .summary = "A log directory was removed from the config while it still held data.",
    .why = "Kafka does not report the missing directory. It starts those replicas with empty logs.",
    .example =
        "A config template shortens log.dirs from two entries to one. "
        "The second directory held the only replica of orders-0. "
        "The broker starts, and serves orders-0 with no records.",
    .remedy =
        "This directory is still needed, so put it back into log.dirs. "
        "Move its replicas away before you remove it. "
        "This command shows the steps: kafka-preflight retire --log-dir PATH",
    .source = "LogManager.loadLogs",
    .cause = Cause::layout,
};

Outcome metadata_moved(const Context& c) {
  const auto& before = c.cluster.baseline_of(c.node)->facts;
  Outcome out;
  const auto& earlier = *c.cluster.baseline_of(c.node);
  const auto* was = earlier.metadata_home();
  const auto* is = c.node.metadata_home();
  if (was == nullptr || is == nullptr || c.node.settings.zookeeper_mode ||
      same_dir(before, is->facts) == &was->facts)
    return out;
  if (was->facts.kafka.metadata_bytes == 0 || is->facts.kafka.metadata_bytes > 0) return out;
  out.add(refuse_if(c.node.settings.controller), is->facts.path,
          fmt::format("The metadata log was in {} when the baseline was taken. "
                      "This node would start with an empty metadata log here.",
                      was->facts.path));
  return out;
}

constexpr Rule metadata_dir_moved_rule{
    .id = "layout.metadata-dir-moved",
    .applies = has_baselines,
    .needs = {Need::baseline, Need::every_partition},
    .draws_on = {Probe::contents},
    .check = metadata_moved,
    .summary = "The metadata directory has changed since the baseline.",
    .why =
        "If metadata.log.dir is not set, the metadata directory is the first entry of log.dirs. "
        "It changes when you remove that entry or change the order.",
    .example =
        "You remove /data/1/kafka, the first entry, from log.dirs. "
        "The node does not report the missing metadata log. "
        "It starts a new, empty one in the next directory.",
    .remedy = "Restore the old order of log.dirs, or set metadata.log.dir to the old directory.",
    .source = "KafkaConfig.metadataLogDir",
    .cause = Cause::layout,
};

Outcome dir_emptied(const Context& c) {
  const auto& before = c.cluster.baseline_of(c.node)->facts;
  Outcome out;
  for (const auto& dir : c.node.facts.directories) {
    const auto* was = same_dir(before, dir);
    if (was == nullptr || (dir.presence != Presence::present && dir.presence != Presence::missing))
      continue;
    const auto lost = dir.kafka.topics.empty() ? partitions_lost(c, *was) : 0;
    const bool lost_files = c.node.is_zookeeper() && was->file_count > 0 && dir.file_count == 0;
    if (lost == 0 && !lost_files) continue;
    // With its own meta.properties still there, it may just have been drained.
    const bool same_identity = dir.kafka.meta.presence == Presence::present &&
                               dir.kafka.meta.values == was->kafka.meta.values;
    auto& finding = out.add(
        refuse_if(!same_identity && !c.operation().formats), dir.path,
        fmt::format("This directory held {} when the baseline was taken, but it is empty now.",
                    lost_files ? counted(was->file_count, "file") : counted(lost, "partition")));
    if (has_tiering(c.node))
      finding.remedy =
          "First find the volume that was there. "
          "If it is lost, do not start this broker yet. "
          "If a tiered partition becomes the leader with an empty log, Kafka deletes its remote segments. "
          "Take a new baseline, and ask again with the facts of the other nodes (--peer).";
  }
  return out;
}

constexpr Rule dir_emptied_rule{
    .id = "layout.dir-emptied",
    .nodes = server_nodes,
    .applies = has_baselines,
    .needs = {Need::baseline, Need::every_partition},
    .draws_on = {Probe::contents},
    .check = dir_emptied,
    .summary = "A directory that held data is now empty.",
    .why =
        "An emptied directory looks exactly like a new one. "
        "Only the baseline shows that data is missing.",
    .example =
        "A cloud instance is stopped and started, and gets a new, empty local disk. "
        "Its ZooKeeper-mode broker starts without an error, but has none of its 120 partitions.",
    .remedy =
        "First find the volume that was there. "
        "If you already know that the data is lost, take a new baseline (kafka-preflight inspect -o json).",
    .source = "LogManager.createAndValidateLogDirs; kafka-preflight-inspect(1)",
    .cause = Cause::layout,
    .supersedes = {"meta.unformatted", "zookeeper.empty-database", "replica.missing"},
};

}  // namespace

Rules layout_history_rules() {
  return {dir_dropped_rule, metadata_dir_moved_rule, dir_emptied_rule};
}

}  // namespace preflight
