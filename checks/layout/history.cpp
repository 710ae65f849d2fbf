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
      out.refuse(dir.path,
                 fmt::format("it is no longer in the config, and held {} found nowhere else",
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
    .summary = "a log dir was taken out of the config while it held data",
    .why = "Kafka does not miss it, and starts those replicas empty.",
    .remedy = "put it back, and move its replicas away first",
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
          fmt::format("the metadata log was in {}, and the node would start an empty one here",
                      was->facts.path));
  return out;
}

constexpr Rule metadata_dir_moved_rule{
    .id = "layout.metadata-dir-moved",
    .applies = has_baselines,
    .needs = {Need::baseline, Need::every_partition},
    .draws_on = {Probe::contents},
    .check = metadata_moved,
    .summary = "the metadata directory is another than before",
    .why = "It is the first of log.dirs unless set, so dropping or reordering entries moves it.",
    .remedy = "restore the order, or set metadata.log.dir to the old directory",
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
        fmt::format("it held {}, and is empty now",
                    lost_files ? counted(was->file_count, "file") : counted(lost, "partition")));
    if (has_tiering(c.node))
      finding.remedy =
          "find the volume that was there. If it is lost, do not start yet: a tiered partition that leads with an empty log deletes its remote segments. "
          "Take a new baseline, and ask again with the facts of the other nodes (--peer)";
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
    .summary = "a directory that held data is empty",
    .why = "Without a baseline it looks like a new one.",
    .remedy = "find the volume that was there; if the loss is known, take a new baseline",
    .cause = Cause::layout,
    .supersedes = {"meta.unformatted", "zookeeper.empty-database", "replica.missing"},
};

}  // namespace

Rules layout_history_rules() {
  return {dir_dropped_rule, metadata_dir_moved_rule, dir_emptied_rule};
}

}  // namespace preflight
