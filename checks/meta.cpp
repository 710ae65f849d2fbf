#include <map>

#include "families.hpp"
#include "preflight/model/unicode.hpp"
#include "preflight/model/wording.hpp"

namespace preflight {
namespace {

using State = Identity::State;

std::string_view fate_of_unusable(const Node& node, const Dir& dir) {
  const bool read_by_kraft = dir.facts.use.metadata_log && !node.settings.zookeeper_mode;
  const bool exits = dir.identity.state == State::invalid && !node.kafka.has_directory_ids;
  if (read_by_kraft || exits || node.dirs.size() == 1) return "Kafka does not start";
  return dir.facts.use.partitions ? "Kafka takes the directory offline" : "";
}

Outcome unusable(const Node& node, State state) {
  Outcome out;
  for (const auto& dir : node.dirs) {
    const bool dir_fails = dir.facts.presence == Presence::unreadable && state == State::unreadable;
    if (dir.identity.state != state && !dir_fails) continue;
    const auto fate = fate_of_unusable(node, dir);
    out.add(refuse_if(!fate.empty()), dir_fails ? dir.facts.path : meta_path(dir.facts),
            fmt::format("{}: {}", dir_fails ? dir.facts.error : dir.identity.problem,
                        fate.empty() ? "the controller ignores the directory" : fate));
  }
  return out;
}

Outcome unreadable(const Context& c) { return unusable(c.node, State::unreadable); }
Outcome invalid(const Context& c) { return unusable(c.node, State::invalid); }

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
  for (const auto& dir : c.node.dirs) {
    if (!dir.unformatted() || !dir.facts.use.partitions) continue;
    auto& finding = out.add(
        phase ? Level::refuse : Level::unknown, meta_path(dir.facts),
        phase
            ? fmt::format("kafka-storage format writes version=1, and the cluster is in phase {}: "
                          "this broker could not roll back to ZooKeeper",
                          name_of(*phase))
            : "kafka-storage format writes version=1, which cannot roll back to ZooKeeper, and "
              "nothing here shows whether the cluster still might");
    finding.remedy = phase ? "write version 0 instead of formatting; it runs in both modes"
                           : "say where the cluster is: --phase kraft, --phase dual-write, "
                             "--new-cluster, or --peer with another node's facts";
    if (!phase) continue;
    const auto id = c.cluster_id();
    finding.command =
        c.node.command("meta init", "-t " + (id ? shell_word(*id) : "CLUSTER_ID") + " --apply");
  }
}

Outcome version_blocks_rollback(const Context& c) {
  const auto& settings = c.node.settings;
  if (!settings.broker_only() || !c.node.kafka.has_zookeeper_mode) return not_applicable();
  Outcome out;
  if (c.gate() == Gate::format) judge_planned_version_1(c, out);
  const bool goes_back =
      settings.zookeeper_mode || c.gate() == Gate::migrate || c.gate() == Gate::rollback;
  if (!goes_back && c.phase.phase.value_or(Phase::kraft) == Phase::kraft) return out;
  for (const auto& dir : c.node.dirs) {
    if (!dir.identity.parsed() || dir.identity.version != 1 || !dir.facts.use.partitions) continue;
    out.add(refuse_if(goes_back), meta_path(dir.facts),
            fmt::format("version=1: {}", fate_of_version_1(c)))
        .command = c.node.command("meta convert --to 0", "--apply");
  }
  return out;
}

Outcome version_unsupported(const Context& c) {
  if (c.node.settings.zookeeper_mode || c.node.kafka.kraft_accepts_version_0)
    return not_applicable();
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (dir.identity.parsed() && dir.identity.version == 0) {
      out.refuse(meta_path(dir.facts),
                 "version 0: Kafka " + c.node.version.text() + " exits on it in KRaft mode");
    }
  }
  return out;
}

Outcome missing_id(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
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

Outcome cluster_id_mismatch(const Context& c) {
  const auto& given = c.request.cluster_id;
  const auto expected = given ? given : c.node.stored_cluster_id;
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    const auto& stored = dir.identity.cluster_id;
    if (!stored || !expected || stored == expected) continue;
    out.refuse(meta_path(dir.facts),
               fmt::format("cluster.id is \"{}\", but {} \"{}\": Kafka will not run on it", *stored,
                           given ? "the cluster is" : "this node's other storage says", *expected));
  }
  return out;
}

Outcome node_id_mismatch(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    const auto stored = dir.identity.node_id;
    if (!stored || !c.node.id || stored == c.node.id) continue;
    out.refuse(
        meta_path(dir.facts),
        fmt::format("it belongs to node {}, but {} {}: Kafka exits", *stored,
                    c.node.settings.id ? "the config says" : "another directory says", *c.node.id));
  }
  return out;
}

Outcome duplicate_directory_id(const Context& c) {
  if (!c.node.kafka.has_directory_ids) return not_applicable();
  Outcome out;
  std::map<Uuid, std::string> owners;
  for (const auto& dir : c.node.dirs) {
    if (!dir.identity.directory_id) continue;
    const auto [owner, first] = owners.emplace(*dir.identity.directory_id, dir.facts.path);
    if (first) continue;
    out.refuse(meta_path(dir.facts), fmt::format("directory.id {} is also that of {}: Kafka exits",
                                                 owner->first.text(), owner->second));
  }
  return out;
}

Outcome reserved_directory_id(const Context& c) {
  if (!c.node.kafka.has_directory_ids) return not_applicable();
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (const auto& id = dir.identity.directory_id; id && id->is_reserved()) {
      out.refuse(meta_path(dir.facts), "directory.id " + id->text() + " is reserved: Kafka exits");
    }
  }
  return out;
}

Outcome inconsistent(const Context& c) {
  const bool compares_whole_files =
      c.node.settings.zookeeper_mode || !c.node.kafka.kraft_accepts_version_0;
  if (c.node.kafka.has_directory_ids || !compares_whole_files) return not_applicable();
  Outcome out;
  const DirFacts* first = nullptr;
  for (const auto& dir : c.node.dirs) {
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

Outcome unformatted(const Context& c) {
  if (c.node.settings.zookeeper_mode) return not_applicable();
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (!dir.unformatted()) continue;
    out.refuse(dir.facts.path,
               "it has no meta.properties, and a KRaft node never formats itself: Kafka exits")
        .command = c.node.command("format", c.node.is_blank() ? "" : "-g");
  }
  return out;
}

Outcome orphaned_data(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (!dir.unformatted() || !dir.holds_data()) continue;
    const auto count = partition_count(dir.facts);
    const auto state = fmt::format("it holds {} but no meta.properties",
                                   count > 0 ? counted(count, "partition") : "a metadata log");
    if (c.gate() == Gate::format) {
      out.refuse(dir.facts.path, state +
                                     ": format would claim them unchecked, and the next start "
                                     "discards those that the cluster does not know");
    } else if (!c.node.settings.zookeeper_mode) {
      out.refuse(dir.facts.path, state + ": Kafka exits");
    } else if (!c.node.id) {
      out.refuse(dir.facts.path, state +
                                     ", and the config has no broker.id: the broker would take "
                                     "a new id and serve none of them");
    } else if (count > 0) {
      out.warn(dir.facts.path, state + ": Kafka will claim them without checking whose they are");
    }
  }
  return out;
}

Outcome data_elsewhere(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    for (const auto& neighbour : dir.facts.kafka.neighbours) {
      const auto found = identity_of(neighbour.meta, c.node.kafka);
      const bool same_node = c.node.id ? found.node_id == c.node.id : !neighbour.in_use;
      if (!dir.unformatted() || !same_node) continue;
      const auto cluster = c.cluster_id();
      const bool other_cluster = cluster && found.cluster_id && cluster != found.cluster_id;
      if (other_cluster && neighbour.in_use) continue;
      out.add(
          refuse_if(!other_cluster), dir.facts.path,
          fmt::format("it is blank, while {} holds the data of node {}{}: the node would come up "
                      "without that data",
                      neighbour.path, found.node_id.value_or(-1),
                      other_cluster ? " of another cluster" : ""));
    }
  }
  return out;
}

}  // namespace

Rules meta_rules() {
  return {
      {.id = "meta.version-blocks-rollback",
       .check = version_blocks_rollback,
       .gates = {Gate::format, Gate::start, Gate::restart, Gate::migrate, Gate::rollback},
       .summary = "version 1 meta.properties on a broker that may need to roll back",
       .why =
           "kafka-storage format writes only version 1, no release ever rewrites it, and a plain "
           "ZooKeeper-mode broker accepts only version 0 (KAFKA-20762). On 3.7 to 3.9 the crash "
           "comes at the second rollback restart, when the controllers are already gone.",
       .remedy = "stop the broker, then convert the file to version 0",
       .log_lines = {"Found unexpected version in"},
       .supersedes = {"meta.inconsistent"}},
      {.id = "meta.version-unsupported",
       .check = version_unsupported,
       .summary = "version 0 meta.properties on a KRaft node before 3.4",
       .why = "KRaft mode learned to read version 0 in Kafka 3.4, with the migration.",
       .remedy = "run this storage in ZooKeeper mode, or upgrade and migrate",
       .log_lines = {"Expected version 1, but got"},
       .supersedes = {"meta.inconsistent", "meta.missing-id"}},
      {.id = "meta.unreadable",
       .check = unreadable,
       .summary = "a directory or its meta.properties cannot be read",
       .why = "Kafka takes such a directory offline, and does not start if it is the only one or "
              "holds the metadata log.",
       .remedy = "repair the disk or the file; a directory that is lost for good is replaced with "
                 "a blank one",
       .log_lines = {"Encountered I/O error in metadata log directory",
                     "Error while reading meta.properties", "Failed to read /",
                     "could not be loaded"},
       .supersedes = {"replica.", "log."}},
      {.id = "meta.invalid",
       .check = invalid,
       .summary = "meta.properties holds a value that Kafka rejects",
       .why =
           "Values are not trimmed, so even a trailing space after an id makes the file unusable.",
       .remedy = "correct that line, or restore the file from a backup; keep the ids as they were",
       .log_lines = {"property as an int", "as a base-10 number", "Unknown meta.properties version",
                     "Expected version 0 or 1", "Unable to read directory.id",
                     "Malformed \\uxxxx encoding"},
       .supersedes = {"replica."}},
      {.id = "meta.missing-id",
       .check = missing_id,
       .summary = "meta.properties lacks the cluster id or the node id",
       .why = "An empty or overwritten file reads as version 0 with no ids. Only a ZooKeeper-mode "
              "broker fills them in. Version 0 names the node in broker.id, version 1 in node.id.",
       .remedy = "restore the file from a backup, or put the missing line back with its old value",
       .log_lines = {"ID not found in", "Failed to find required property",
                     "Failed to find node.id", "node.id was not found", "cluster.id was not found"},
       .supersedes = {"meta.inconsistent", "replica."}},
      {.id = "meta.cluster-id-mismatch",
       .check = cluster_id_mismatch,
       .summary = "the storage belongs to another cluster",
       .why =
           "Either the disk is the wrong one, or the cluster has lost its metadata and made a new "
           "id. Editing the file only silences the guard: the topics stay unknown to the cluster.",
       .remedy =
           "attach the right disk, or point the node at the cluster that this data belongs to "
           "(check zookeeper.connect and its chroot); leave meta.properties as it is",
       .log_lines = {"doesn't match stored clusterId", "Invalid cluster.id in",
                     "INCONSISTENT_CLUSTER_ID", "InconsistentClusterIdException"},
       .supersedes = {"meta.inconsistent", "replica."}},
      {.id = "meta.node-id-mismatch",
       .check = node_id_mismatch,
       .summary = "the storage belongs to another node",
       .why =
           "Replicas are assigned by node id, so data under another id is of no use to this node.",
       .remedy = "put the old id back in the config, or attach the right disk; leave "
                 "meta.properties as it is",
       .log_lines = {"doesn't match stored broker.id", "doesn't match stored node.id",
                     "doesn't match previous node id"},
       .supersedes = {"meta.inconsistent", "replica.", "quorum."}},
      {.id = "meta.duplicate-directory-id",
       .check = duplicate_directory_id,
       .summary = "two directories have one directory.id",
       .why =
           "It happens when meta.properties is copied to a new disk. The controller records each "
           "replica's place by this id.",
       .remedy =
           "in the copied file, restore the directory's own id, or remove just the directory.id "
           "line if it is a new disk",
       .log_lines = {"Duplicate directory ID"},
       .supersedes = {"replica."}},
      {.id = "meta.reserved-directory-id",
       .check = reserved_directory_id,
       .summary = "directory.id is one that Kafka reserves",
       .why = "The first hundred values stand for states such as unassigned and lost.",
       .remedy = "restore the directory's own id, or remove just the directory.id line if it never "
                 "had one",
       .log_lines = {"resrved directory ID", "reserved directory ID"},
       .supersedes = {"replica.", "quorum."}},
      {.id = "meta.inconsistent",
       .check = inconsistent,
       .summary = "the directories' meta.properties differ, before Kafka 3.7",
       .why = "These releases compare the files whole. The directory ids that 3.7 and later add "
              "differ by design, so this also stops a downgrade.",
       .remedy = "make the files alike: restore a damaged one from its sibling, and remove "
                 "directory.id lines and any key that only some have",
       .log_lines = {"BrokerMetadata is not consistent across log.dirs"}},
      {.id = "meta.unformatted",
       .check = unformatted,
       .gates = before_a_start_without_format,
       .summary = "a KRaft node has a directory that was never formatted",
       .why = "An unmounted volume or a cleaned /tmp looks just like a new disk, and formatting "
              "would hide the loss.",
       .remedy =
           "if the node has run before, find its volume; if the disk is new, ask the format gate",
       .log_lines = {"No readable meta.properties files found", "No `meta.properties` found in"},
       .supersedes = {"replica."}},
      {.id = "meta.orphaned-data",
       .check = orphaned_data,
       .summary = "a directory holds partitions but no meta.properties",
       .why = "Kafka calls any directory without that file empty, whatever else is in it, and so "
              "cannot tell whose data it is.",
       .remedy = "restore meta.properties from a backup; if the data is unwanted, move it out of "
                 "the directory",
       .supersedes = {"meta.unformatted", "meta.version-blocks-rollback", "replica.", "quorum."}},
      {.id = "meta.data-elsewhere",
       .check = data_elsewhere,
       .summary = "a blank directory lies beside one that holds this node's data",
       .why =
           "A path that follows the host name, or that the config misspells, makes the node look "
           "new while its data sits next door.",
       .remedy = "point the config at the directory with the data; if that data is unwanted, move "
                 "it away",
       .supersedes = {"meta.unformatted", "meta.version-blocks-rollback", "replica.", "quorum."}},
  };
}

}  // namespace preflight
