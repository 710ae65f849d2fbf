// Whose storage meta.properties says this is.
#include <map>

#include "preflight/rules/rule.hpp"
#include "preflight/view/baseline.hpp"

namespace preflight {
namespace {

using State = Identity::State;

std::string_view fate_of_unusable(const Node& node, const Dir& dir) {
  const bool read_by_kraft = dir.facts.use.metadata_log && !node.settings.zookeeper_mode;
  const bool exits = dir.identity.state == State::invalid && !node.kafka.has_directory_ids;
  if (read_by_kraft || exits || node.dirs.size() == 1) return "Kafka will not start.";
  return dir.facts.use.partitions ? "Kafka will take this log directory offline." : "";
}

std::string cannot_be_read(std::string_view noun, std::string_view error) {
  return fmt::format("This {} cannot be read{}.", noun,
                     error.empty() ? "" : fmt::format(" ({})", error));
}

std::string fault_of_file(const Identity& identity) {
  return identity.state == State::invalid ? fmt::format("In this file, {}.", identity.problem)
                                          : cannot_be_read("file", identity.problem);
}

Outcome unusable(const Context& c, State state) {
  const auto& node = c.node;
  Outcome out;
  for (const auto& dir : c.dirs) {
    const bool dir_fails = dir.facts.presence == Presence::unreadable && state == State::unreadable;
    if (dir.identity.state != state && !dir_fails) continue;
    const auto fate = fate_of_unusable(node, dir);
    out.add(refuse_if(!fate.empty()), dir_fails ? dir.facts.path : meta_path(dir.facts),
            fmt::format("{} {}",
                        dir_fails ? cannot_be_read("directory", dir.facts.error)
                                  : fault_of_file(dir.identity),
                        fate.empty() ? "The controller will ignore this directory." : fate));
  }
  return out;
}

Outcome unreadable(const Context& c) {
  if (!c.operation().audits) return unusable(c, State::unreadable);
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.presence != Presence::present)
      out.unknown(dir.facts.path, cannot_be_read("directory", dir.facts.error));
  }
  return out;
}

constexpr Rule unreadable_rule{
    .id = "meta.unreadable",
    .when = [](const Operation& it) { return it.starts || it.edits || it.audits; },
    .nodes = every_node,
    .applies = [](const Context& c) { return c.node.is_kafka() || c.operation().audits; },
    .needs = {Need::presence},
    .draws_on = {Probe::identity},
    .check = unreadable,
    .summary = "A directory or its meta.properties file cannot be read.",
    .why =
        "Kafka takes such a directory offline. "
        "If it is the only directory, or if it holds the metadata log, Kafka does not start.",
    .example =
        "After a bad restore, /data/2/kafka/meta.properties is a directory and not a file. "
        "Broker 3 starts with its other log directory, but every replica in /data/2/kafka is offline.",
    .remedy =
        "Repair the disk or the file. "
        "If the directory is permanently lost, replace it with a blank one.",
    .source = "MetaPropertiesEnsemble.Loader; LogManager.createAndValidateLogDirs",
    .cause = Cause::unreadable_directory,
    .log_lines = {"Encountered I/O error in metadata log directory",
                  "Error while reading meta.properties", "Failed to read /", "could not be loaded"},
    .hints = {{"all log dirs in", Cause::directory_offline},
              {"none of the specified log dirs", Cause::directory_offline},
              {"Stopping serving logs in dir", Cause::directory_offline}},
    .supersedes = {"replica.", "log."},
};

Outcome invalid(const Context& c) { return unusable(c, State::invalid); }

constexpr Rule invalid_rule{
    .id = "meta.invalid",
    .when = before_a_start_or_edit,
    .needs = {Need::identity},
    .check = invalid,
    .summary = "meta.properties contains a value that Kafka rejects.",
    .why =
        "Kafka does not remove spaces from the ids in this file. "
        "Even one space after an id makes the file unusable.",
    .example =
        "You edit meta.properties by hand, and leave a space after node.id=3. "
        "Kafka cannot read \"3 \" as a number, and a broker with only this log directory does not start.",
    .remedy = "Correct that line, or restore the file from a backup. Do not change the ids.",
    .source = "MetaProperties.Builder; MetaPropertiesVersion",
    .cause = Cause::identity,
    .log_lines = {"property as an int", "as a base-10 number", "Unknown meta.properties version",
                  "Expected version 0 or 1", "Unable to read directory.id",
                  "Malformed \\uxxxx encoding"},
    .supersedes = {"replica."},
};

Outcome missing_id(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    const auto& identity = dir.identity;
    // A ZooKeeper-mode broker fills in what a version 0 file lacks.
    if (!identity.parsed() || (c.node.settings.zookeeper_mode && identity.version == 0)) continue;
    Strings missing;
    if (!identity.cluster_id) missing.emplace_back("cluster.id");
    if (!identity.node_id) missing.emplace_back(identity.version == 0 ? "broker.id" : "node.id");
    if (missing.empty()) continue;
    const bool other_key = identity.version == 0 && dir.facts.kafka.meta.values.contains("node.id");
    out.refuse(
        meta_path(dir.facts),
        fmt::format(
            "Kafka reads this file as version {} with no {}, and will exit.{}", identity.version,
            join(missing, " and no "),
            other_key ? " The node.id line counts only if the file also has a valid version=1 line."
                      : ""));
  }
  return out;
}

constexpr Rule missing_id_rule{
    .id = "meta.missing-id",
    .when = before_a_start_or_edit,
    .needs = {Need::identity},
    .check = missing_id,
    .summary = "meta.properties does not contain the cluster id or the node id.",
    .why =
        "Kafka reads an empty or overwritten file as version 0 with no ids. "
        "Only a broker in ZooKeeper mode adds the missing ids itself. "
        "The node id is called broker.id in version 0, and node.id in version 1.",
    .example =
        "You change version=1 to version=0 by hand, but do not rename node.id to broker.id. "
        "Kafka now ignores the node.id line, and the KRaft broker exits with \"node ID not found\".",
    .remedy = "Restore the file from a backup, or put the missing line back with its old value.",
    .source = "KafkaRaftServer.initializeLogDirs; MetaProperties.Builder",
    .cause = Cause::identity,
    .log_lines = {"ID not found in", "Failed to find required property", "Failed to find node.id",
                  "node.id was not found", "cluster.id was not found"},
    .supersedes = {"meta.inconsistent", "replica."},
};

/// Before 3.7, StorageTool stores a Uuid in its canonical spelling. Later it compares the text.
bool is_respelled(const Context& c, const std::string& given, const std::string& stored) {
  const auto id = Uuid::parse(given);
  const bool is_formatted_again = c.operation().formats || c.node.facts.config.image;
  return id && id->text() == stored && !(is_formatted_again && c.node.kafka.has_directory_ids);
}

Outcome cluster_id_mismatch(const Context& c) {
  const auto& given = c.request.cluster_id;
  const auto expected = given ? given : c.node.stored_cluster_id;
  // The directories can be held against each other, but all of them may be another cluster's.
  auto out = expected ? resting_on(Need::cluster_id) : Outcome();
  for (const auto& dir : c.dirs) {
    const auto& stored = dir.identity.cluster_id;
    if (!stored || !expected || stored == expected || (given && is_respelled(c, *given, *stored)))
      continue;
    out.refuse(
        meta_path(dir.facts),
        fmt::format(
            "cluster.id is \"{}\" in this file, but {} \"{}\". Kafka will not run with this storage.",
            *stored, given ? "the id of the cluster is" : "this node's other storage has",
            *expected));
  }
  return out;
}

constexpr Rule cluster_id_mismatch_rule{
    .id = "meta.cluster-id-mismatch",
    .when = before_a_start_or_edit,
    .needs = {Need::identity},
    .check = cluster_id_mismatch,
    .summary = "The storage belongs to another cluster.",
    .why =
        "Either the wrong disk is attached, or the cluster has lost its metadata and created a new id. "
        "If you edit the id in the file, the error disappears, but the cluster still does not know the topics on this disk.",
    .example =
        "You change zookeeper.connect from zk1:2181/kafka to zk1:2181 by mistake. "
        "The broker finds no cluster there, and creates a new cluster id. "
        "It then exits, because meta.properties has the old id.",
    .remedy =
        "Either attach the right disk, or connect the node to the cluster that this data belongs to. "
        "For the second case, check zookeeper.connect and its chroot path. "
        "Do not edit or remove meta.properties.",
    .source = "MetaPropertiesEnsemble.verify; ClusterControlManager.registerBroker",
    .cause = Cause::identity,
    .log_lines = {"doesn't match stored clusterId", "Invalid cluster.id in",
                  "INCONSISTENT_CLUSTER_ID", "InconsistentClusterIdException"},
    .supersedes = {"meta.inconsistent", "replica."},
};

Outcome node_id_mismatch(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    const auto stored = dir.identity.node_id;
    if (!stored || !c.node.id || stored == c.node.id) continue;
    out.refuse(
        meta_path(dir.facts),
        fmt::format(
            "This directory belongs to node {}, but {} that this is node {}. Kafka will exit.",
            *stored, c.node.settings.id ? "the config says" : "another directory says",
            *c.node.id));
  }
  return out;
}

constexpr Rule node_id_mismatch_rule{
    .id = "meta.node-id-mismatch",
    .when = before_a_start_or_edit,
    .needs = {Need::identity},
    .check = node_id_mismatch,
    .summary = "The storage belongs to another node.",
    .why =
        "Kafka assigns replicas by node id. "
        "A node cannot use data that was stored under another id.",
    .example =
        "You replace the machine of broker 3, and attach the old disk to it. "
        "Your automation gives the new machine node.id=7. "
        "Kafka exits, because meta.properties still says 3.",
    .remedy =
        "Either put the old id back in the config, or attach the right disk. "
        "Do not edit or remove meta.properties.",
    .source = "MetaPropertiesEnsemble.verify",
    .cause = Cause::identity,
    .log_lines = {"doesn't match stored broker.id", "doesn't match stored node.id",
                  "doesn't match previous node id"},
    .supersedes = {"meta.inconsistent", "replica.", "quorum."},
};

Outcome duplicate_directory_id(const Context& c) {
  if (!c.node.kafka.has_directory_ids) return not_applicable();
  Outcome out;
  std::map<Uuid, std::string> owners;
  for (const auto& dir : c.dirs) {
    if (!dir.identity.directory_id) continue;
    const auto [owner, first] = owners.emplace(*dir.identity.directory_id, dir.facts.path);
    if (first) continue;
    out.refuse(
        meta_path(dir.facts),
        fmt::format(
            "This directory and {} both have directory.id {} in meta.properties. Kafka will exit.",
            owner->second, owner->first.text()));
  }
  return out;
}

constexpr Rule duplicate_directory_id_rule{
    .id = "meta.duplicate-directory-id",
    .when = before_a_start_or_edit,
    .needs = {Need::identity},
    .check = duplicate_directory_id,
    .summary = "Two directories have the same directory.id.",
    .why =
        "This happens when meta.properties is copied to a new disk. "
        "The controller uses directory.id to record which directory holds each replica, so each id must be unique.",
    .example =
        "You add /data/2/kafka to log.dirs, and copy meta.properties from /data/1/kafka instead of formatting the new disk. "
        "The broker exits with \"Duplicate directory ID\".",
    .remedy =
        "Edit the file that was copied. "
        "If its directory had its own directory.id before, restore that id. "
        "If it is a new disk, remove just the directory.id line.",
    .source = "MetaPropertiesEnsemble.verify",
    .cause = Cause::identity,
    .log_lines = {"Duplicate directory ID"},
    .supersedes = {"replica."},
};

Outcome reserved_directory_id(const Context& c) {
  if (!c.node.kafka.has_directory_ids) return not_applicable();
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (const auto& id = dir.identity.directory_id; id && id->is_reserved()) {
      out.refuse(meta_path(dir.facts),
                 fmt::format("directory.id {} is reserved for Kafka's own use. Kafka will exit.",
                             id->text()));
    }
  }
  return out;
}

constexpr Rule reserved_directory_id_rule{
    .id = "meta.reserved-directory-id",
    .when = before_a_start_or_edit,
    .needs = {Need::identity},
    .check = reserved_directory_id,
    .summary = "directory.id has a value that Kafka reserves for its own use.",
    .why =
        "Kafka uses the first 100 values for special states, such as UNASSIGNED and LOST. "
        "A real directory cannot have one of them.",
    .example =
        "A provisioning script writes directory.id=AAAAAAAAAAAAAAAAAAAAAA as a placeholder. "
        "That is the id with the value 0, and Kafka 3.7 or later exits when it reads the file.",
    .remedy =
        "Restore the directory's own id. "
        "If the directory never had one, remove just the directory.id line.",
    .source = "DirectoryId.reserved; MetaPropertiesEnsemble.verify",
    .cause = Cause::identity,
    .log_lines = {"resrved directory ID", "reserved directory ID"},
    .supersedes = {"replica.", "quorum."},
};

Outcome identity_changed(const Context& c) {
  const auto& before = c.cluster.baseline_of(c.node)->facts;
  Outcome out;
  const auto& earlier = *c.cluster.baseline_of(c.node);
  const auto compare = [&](const std::string& subject, std::string_view what,
                           const std::string& was, const std::string& is) {
    if (!was.empty() && !is.empty() && was != is)
      out.refuse(subject,
                 fmt::format("The {} was {} in the baseline, but it is {} now.", what, was, is));
  };
  compare(c.node.config_subject(), "node id", earlier.id ? earlier.name() : "",
          c.node.id ? c.node.name() : "");
  compare(c.node.config_subject(), "cluster id", earlier.stored_cluster_id.value_or(""),
          c.node.stored_cluster_id.value_or(""));
  for (const auto& dir : c.node.facts.directories) {
    const auto* was = same_dir(before, dir);
    if (was != nullptr)
      compare(meta_path(dir), "directory id", setting(was->kafka.meta.values, "directory.id"),
              setting(dir.kafka.meta.values, "directory.id"));
  }
  return out;
}

constexpr Rule identity_changed_rule{
    .id = "meta.identity-changed",
    .nodes = server_nodes,
    .applies = has_baselines,
    .needs = {Need::baseline, Need::identity},
    .draws_on = {Probe::identity, Probe::database},
    .check = identity_changed,
    .summary = "The node id, the cluster id or a directory id has changed since the baseline.",
    .why =
        "These ids do not change in normal operation. "
        "The storage was formatted again, or it belongs to another node.",
    .example =
        "A start script formats the empty volume that replaced the disk of broker 3. "
        "The node id and the cluster id are correct, so Kafka starts. "
        "Only the new directory.id shows that this is not the old disk.",
    .remedy =
        "If you did not intend this change, attach the right disks. "
        "If you intended it, take a new baseline (kafka-preflight inspect -o json).",
    .source = "MetaProperties; kafka-preflight-inspect(1)",
    .cause = Cause::identity,
};

}  // namespace

Rules meta_identity_rules() {
  return {unreadable_rule,
          invalid_rule,
          missing_id_rule,
          cluster_id_mismatch_rule,
          node_id_mismatch_rule,
          duplicate_directory_id_rule,
          reserved_directory_id_rule,
          identity_changed_rule};
}

}  // namespace preflight
