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
  if (read_by_kraft || exits || node.dirs.size() == 1) return "Kafka does not start";
  return dir.facts.use.partitions ? "Kafka takes the directory offline" : "";
}

Outcome unusable(const Context& c, State state) {
  const auto& node = c.node;
  Outcome out;
  for (const auto& dir : c.dirs) {
    const bool dir_fails = dir.facts.presence == Presence::unreadable && state == State::unreadable;
    if (dir.identity.state != state && !dir_fails) continue;
    const auto fate = fate_of_unusable(node, dir);
    out.add(refuse_if(!fate.empty()), dir_fails ? dir.facts.path : meta_path(dir.facts),
            fmt::format("{}: {}", dir_fails ? dir.facts.error : dir.identity.problem,
                        fate.empty() ? "the controller ignores the directory" : fate));
  }
  return out;
}

Outcome unreadable(const Context& c) {
  if (!c.operation().audits) return unusable(c, State::unreadable);
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.presence != Presence::present) out.unknown(dir.facts.path, dir.facts.error);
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
    .summary = "a directory or its meta.properties cannot be read",
    .why =
        "Kafka takes such a directory offline, and does not start if it is the only one or holds the metadata log.",
    .remedy =
        "repair the disk or the file; a directory that is lost for good is replaced with a blank one",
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
    .summary = "meta.properties holds a value that Kafka rejects",
    .why = "Values are not trimmed, so even a trailing space after an id makes the file unusable.",
    .remedy = "correct that line, or restore the file from a backup; keep the ids as they were",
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
    out.refuse(meta_path(dir.facts),
               fmt::format("it reads as version {} with no {}{}: Kafka exits", identity.version,
                           join(missing, " and no "),
                           other_key ? " (node.id counts only after a clean version=1 line)" : ""));
  }
  return out;
}

constexpr Rule missing_id_rule{
    .id = "meta.missing-id",
    .when = before_a_start_or_edit,
    .needs = {Need::identity},
    .check = missing_id,
    .summary = "meta.properties lacks the cluster id or the node id",
    .why =
        "An empty or overwritten file reads as version 0 with no ids. "
        "Only a ZooKeeper-mode broker fills them in. "
        "Version 0 names the node in broker.id, version 1 in node.id.",
    .remedy = "restore the file from a backup, or put the missing line back with its old value",
    .cause = Cause::identity,
    .log_lines = {"ID not found in", "Failed to find required property", "Failed to find node.id",
                  "node.id was not found", "cluster.id was not found"},
    .supersedes = {"meta.inconsistent", "replica."},
};

Outcome cluster_id_mismatch(const Context& c) {
  const auto& given = c.request.cluster_id;
  const auto expected = given ? given : c.node.stored_cluster_id;
  // The directories can be held against each other, but all of them may be another cluster's.
  auto out = expected ? resting_on(Need::cluster_id) : Outcome();
  for (const auto& dir : c.dirs) {
    const auto& stored = dir.identity.cluster_id;
    if (!stored || !expected || stored == expected) continue;
    out.refuse(meta_path(dir.facts),
               fmt::format("cluster.id is \"{}\", but {} \"{}\": Kafka will not run on it", *stored,
                           given ? "the cluster is" : "this node's other storage says", *expected));
  }
  return out;
}

constexpr Rule cluster_id_mismatch_rule{
    .id = "meta.cluster-id-mismatch",
    .when = before_a_start_or_edit,
    .needs = {Need::identity},
    .check = cluster_id_mismatch,
    .summary = "the storage belongs to another cluster",
    .why =
        "Either the disk is the wrong one, or the cluster has lost its metadata and made a new id. "
        "Editing the file only silences the guard: the topics stay unknown to the cluster.",
    .remedy =
        "attach the right disk, or point the node at the cluster that this data belongs to (check zookeeper.connect and its chroot); leave meta.properties as it is",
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
        fmt::format("it belongs to node {}, but {} {}: Kafka exits", *stored,
                    c.node.settings.id ? "the config says" : "another directory says", *c.node.id));
  }
  return out;
}

constexpr Rule node_id_mismatch_rule{
    .id = "meta.node-id-mismatch",
    .when = before_a_start_or_edit,
    .needs = {Need::identity},
    .check = node_id_mismatch,
    .summary = "the storage belongs to another node",
    .why = "Replicas are assigned by node id, so data under another id is of no use to this node.",
    .remedy =
        "put the old id back in the config, or attach the right disk; leave meta.properties as it is",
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
    out.refuse(meta_path(dir.facts), fmt::format("directory.id {} is also that of {}: Kafka exits",
                                                 owner->first.text(), owner->second));
  }
  return out;
}

constexpr Rule duplicate_directory_id_rule{
    .id = "meta.duplicate-directory-id",
    .when = before_a_start_or_edit,
    .needs = {Need::identity},
    .check = duplicate_directory_id,
    .summary = "two directories have one directory.id",
    .why =
        "It happens when meta.properties is copied to a new disk. "
        "The controller records each replica's place by this id.",
    .remedy =
        "in the copied file, restore the directory's own id, or remove just the directory.id line if it is a new disk",
    .cause = Cause::identity,
    .log_lines = {"Duplicate directory ID"},
    .supersedes = {"replica."},
};

Outcome reserved_directory_id(const Context& c) {
  if (!c.node.kafka.has_directory_ids) return not_applicable();
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (const auto& id = dir.identity.directory_id; id && id->is_reserved()) {
      out.refuse(meta_path(dir.facts), "directory.id " + id->text() + " is reserved: Kafka exits");
    }
  }
  return out;
}

constexpr Rule reserved_directory_id_rule{
    .id = "meta.reserved-directory-id",
    .when = before_a_start_or_edit,
    .needs = {Need::identity},
    .check = reserved_directory_id,
    .summary = "directory.id is one that Kafka reserves",
    .why = "The first hundred values stand for states such as unassigned and lost.",
    .remedy =
        "restore the directory's own id, or remove just the directory.id line if it never had one",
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
      out.refuse(subject, fmt::format("the {} was {}, and is {} now", what, was, is));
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
    .summary = "a node's or directory's ids are not what they were",
    .why = "The storage was formatted again, or is another node's.",
    .remedy = "attach the right disks; if the change is meant, take a new baseline",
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
