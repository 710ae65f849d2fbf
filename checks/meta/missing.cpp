// Directories with no meta.properties.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/command.hpp"

namespace preflight {
namespace {

Outcome unformatted(const Context& c) {
  // A rollback wipes its controllers, and never starts them again.
  const bool is_retired = c.operation().rolls_back && !c.node.settings.broker && c.node.is_blank();
  if (c.node.settings.zookeeper_mode || is_retired) return not_applicable();
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (!dir.unformatted()) continue;
    out.refuse(dir.facts.path,
               "it has no meta.properties, and a KRaft node never formats itself: Kafka exits")
        .command = c.node.is_blank() ? command_for(c, operations::format)
                                     : command_for(c, operations::format, {{"ignore-formatted"}});
  }
  return out;
}

constexpr Rule unformatted_rule{
    .id = "meta.unformatted",
    .when = before_a_start_on_present_storage,
    .needs = {Need::identity},
    .check = unformatted,
    .summary = "a KRaft node has a directory that was never formatted",
    .why =
        "An unmounted volume or a cleaned /tmp looks just like a new disk, and formatting would hide the loss.",
    .remedy =
        "if the node has run before, find its volume; if the disk is new, ask the format gate",
    .cause = Cause::identity,
    .log_lines = {"No readable meta.properties files found", "No `meta.properties` found in"},
    .supersedes = {"replica."},
};

Outcome orphaned_data(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (!dir.unformatted() || !dir.holds_data()) continue;
    const auto count = partition_count(dir.facts);
    const auto state = fmt::format("it holds {} but no meta.properties",
                                   count > 0 ? counted(count, "partition") : "a metadata log");
    if (c.operation().formats || c.operation().edits) {
      out.refuse(
          dir.facts.path,
          state +
              ": format would claim them unchecked, and the next start discards those that the cluster does not know");
    } else if (!c.node.settings.zookeeper_mode) {
      out.refuse(dir.facts.path, state + ": Kafka exits");
    } else if (!c.node.id) {
      out.refuse(
          dir.facts.path,
          state +
              ", and the config has no broker.id: the broker would take a new id and serve none of them");
    } else if (count > 0) {
      out.warn(dir.facts.path, state + ": Kafka will claim them without checking whose they are");
    }
  }
  return out;
}

constexpr Rule orphaned_data_rule{
    .id = "meta.orphaned-data",
    .when = before_a_start_or_edit,
    .needs = {Need::identity, Need::contents},
    .check = orphaned_data,
    .summary = "a directory holds partitions but no meta.properties",
    .why =
        "Kafka calls any directory without that file empty, whatever else is in it, and so cannot tell whose data it is.",
    .remedy =
        "restore meta.properties from a backup; if the data is unwanted, move it out of the directory",
    .cause = Cause::identity,
    .supersedes = {"meta.unformatted", "meta.version-blocks-rollback", "replica.", "quorum."},
};

Outcome data_elsewhere(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    for (const auto& neighbour : dir.facts.kafka.neighbours) {
      const auto found = identity_of(neighbour.meta, c.node.kafka);
      const bool same_node = c.node.id ? found.node_id == c.node.id : !neighbour.in_use;
      const bool is_configured =
          !neighbour.file_id.empty() && std::ranges::any_of(c.node.all_dirs, [&](const Dir& each) {
            return each.facts.file_id == neighbour.file_id;
          });
      if (!dir.unformatted() || !same_node || is_configured) continue;
      const auto cluster = c.cluster_id();
      const bool other_cluster = cluster && found.cluster_id && cluster != found.cluster_id;
      if (other_cluster && neighbour.in_use) continue;
      out.add(
          refuse_if(!other_cluster), dir.facts.path,
          fmt::format(
              "it is blank, while {} holds the data of node {}{}: the node would come up without that data",
              neighbour.path, found.node_id.value_or(-1),
              other_cluster ? " of another cluster" : ""));
    }
  }
  return out;
}

constexpr Rule data_elsewhere_rule{
    .id = "meta.data-elsewhere",
    .when = before_a_start_or_edit,
    .needs = {Need::identity, Need::contents},
    .check = data_elsewhere,
    .summary = "a blank directory lies beside one that holds this node's data",
    .why =
        "A path that follows the host name, or that the config misspells, makes the node look new while its data sits next door.",
    .remedy =
        "point the config at the directory with the data; if that data is unwanted, move it away",
    .cause = Cause::identity,
    .supersedes = {"meta.unformatted", "meta.version-blocks-rollback", "replica.", "quorum."},
};

}  // namespace

Rules meta_missing_rules() { return {unformatted_rule, orphaned_data_rule, data_elsewhere_rule}; }

}  // namespace preflight
