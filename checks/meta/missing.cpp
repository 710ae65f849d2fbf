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
  const auto& image = c.node.facts.config.image;
  const auto writing = image ? image->writes_identity : Writing::never;
  const bool is_formatted_first =
      writing == Writing::where_missing || (writing != Writing::never && c.node.is_blank());
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (!dir.unformatted()) continue;
    out.refuse(dir.facts.path,
               is_formatted_first
                   ? "This directory has no meta.properties. "
                     "The container image will format it as new storage, with version 1."
                   : "This directory has no meta.properties. "
                     "A KRaft node never formats itself, so Kafka will exit.")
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
    .summary = "A directory of a KRaft node is not formatted.",
    .why =
        "A volume that is not mounted, or a directory in /tmp that was cleaned, looks exactly like a new disk. "
        "If you format it, you hide the loss of the data.",
    .example =
        "After a reboot, the volume for /var/lib/kafka/data is not mounted, and Kafka exits with \"No readable meta.properties files found\". "
        "If you now format the empty mount point, the broker starts without its data.",
    .remedy =
        "If this node has run before, find its volume. "
        "If the disk is new, run kafka-preflight format to check whether it is safe to format.",
    .source = "KafkaRaftServer.initializeLogDirs; MetaPropertiesEnsemble.verify",
    .cause = Cause::identity,
    .log_lines = {"No readable meta.properties files found", "No `meta.properties` found in"},
    .supersedes = {"replica."},
};

Outcome orphaned_data(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (!dir.unformatted() || !dir.holds_data()) continue;
    const auto count = partition_count(dir.facts);
    const auto state = fmt::format("This directory holds {} but no meta.properties.",
                                   count > 0 ? counted(count, "partition") : "a metadata log");
    if (c.operation().formats || c.operation().edits) {
      out.refuse(
          dir.facts.path,
          state +
              " A format would assign this data to the node without any check. "
              "The next start would then discard the partitions that the cluster does not know.");
    } else if (!c.node.settings.zookeeper_mode) {
      out.refuse(dir.facts.path, state + " Kafka will exit.");
    } else if (!c.node.id) {
      out.refuse(dir.facts.path,
                 state +
                     " The config has no broker.id either. "
                     "This broker would take a new id, and would serve none of this data.");
    } else if (count > 0) {
      out.warn(
          dir.facts.path,
          state +
              " Kafka will use this data without checking which broker or cluster it belongs to.");
    }
  }
  return out;
}

constexpr Rule orphaned_data_rule{
    .id = "meta.orphaned-data",
    .when = before_a_start_or_edit,
    .needs = {Need::identity, Need::contents},
    .check = orphaned_data,
    .summary = "A directory holds partitions but no meta.properties.",
    .why =
        "Kafka treats every directory without that file as empty, even if it holds data. "
        "Kafka then cannot tell which node or cluster the data belongs to.",
    .example =
        "To get past a cluster id error, you delete meta.properties and format the directory with another cluster id. "
        "That cluster does not know the topics. "
        "At the next start, Kafka 3.6 deletes their partitions, and later releases rename them to end in -stray.",
    .remedy =
        "Restore meta.properties from a backup. "
        "If you do not want the data, move it out of the directory.",
    .source = "MetaPropertiesEnsemble.Loader; Formatter.doFormat; LogManager.isStrayKraftReplica",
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
      out.add(refuse_if(!other_cluster), dir.facts.path,
              fmt::format("This directory is blank, but {} holds the data of node {}{}. "
                          "This node would start without that data.",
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
    .summary =
        "A configured directory is blank, but a directory next to it holds this node's data.",
    .why =
        "The path in the config may be misspelled, or it may contain a host name that has changed. "
        "The node then looks new, although its data is still on the disk.",
    .example =
        "log.dirs contains the host name, which changes from kafka-a to kafka-b. "
        "The ZooKeeper-mode broker creates /data/kafka-b and starts empty. "
        "All its records are still in /data/kafka-a.",
    .remedy =
        "Point the config at the directory that holds the data. "
        "If you do not want that data, move it away.",
    .source = "LogManager.createAndValidateLogDirs",
    .cause = Cause::identity,
    .supersedes = {"meta.unformatted", "meta.version-blocks-rollback", "replica.", "quorum."},
};

}  // namespace

Rules meta_missing_rules() { return {unformatted_rule, orphaned_data_rule, data_elsewhere_rule}; }

}  // namespace preflight
