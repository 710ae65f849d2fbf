// Damage to ZooKeeper's snapshots and transaction logs.

#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

constexpr Rule lost_transactions_rule{
    .id = "zookeeper.lost-transactions",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::zookeeper_files},
    .reports =
        [](const Damage& d) {
          return is_damage_to(Store::zookeeper_log, d) && d.fault != Fault::misplaced &&
                 d.effect == Effect::drops_records;
        },
    .summary = "the next start will silently lose transactions",
    .why =
        "ZooKeeper never checks that its logs are continuous. "
        "With a log missing, moved or broken off, it starts and serves an older or holed tree.",
    .remedy =
        "find the missing logs and put them into version-2 under dataLogDir. "
        "Failing that, copy both directories aside; then restore a backup, or accept the loss with the waiver",
    .cause = Cause::corruption,
    .log_lines = {"Digests are not matching"},
    .supersedes = {"zookeeper.damaged-snapshot", "zookeeper.bad-epoch"},
};

constexpr Rule damaged_log_rule{
    .id = "zookeeper.damaged-log",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::zookeeper_files},
    .reports =
        [](const Damage& d) {
          return is_damage_to(Store::zookeeper_log, d) && d.fault != Fault::misplaced &&
                 d.effect != Effect::drops_records;
        },
    .summary = "a transaction log is damaged",
    .why =
        "A bad checksum or header in any log that the start opens is fatal, and the error names no file.",
    .remedy =
        "copy both directories aside. "
        "A newest log that is empty or all zeros holds nothing: move it out. "
        "Any other must come from a backup; in an ensemble, pass the others' facts with --peer to learn whether this server may be rebuilt from them",
    .cause = Cause::corruption,
    .log_lines = {"CRC check failed", "has invalid magic number", "Unreasonable length",
                  "FileHeader.deserialize"},
    .hints = {{"Unable to load database on disk", Cause::corruption},
              {"Util.readTxnBytes", Cause::corruption}},
    .supersedes = {"zookeeper.lost-transactions", "zookeeper.bad-epoch"},
};

constexpr Rule damaged_snapshot_rule{
    .id = "zookeeper.damaged-snapshot",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::zookeeper_files},
    .reports =
        [](const Damage& d) {
          return is_damage_to(Store::zookeeper_snapshot, d) && d.effect != Effect::fails;
        },
    .summary = "a snapshot is damaged, and an older one will serve",
    .why = "ZooKeeper falls back and replays more logs, so nothing is lost while those are kept.",
    .remedy = "purge nothing until the server has written a new snapshot",
    .cause = Cause::corruption,
};

constexpr Rule no_snapshot_rule{
    .id = "zookeeper.no-snapshot",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::zookeeper_files},
    .reports =
        [](const Damage& d) {
          return is_damage_to(Store::zookeeper_snapshot, d) && d.effect == Effect::fails;
        },
    .summary = "there is no intact snapshot",
    .why =
        "From 3.5.3 ZooKeeper does not start on logs alone, and snapshot.trust.empty needs 3.5.6. "
        "A lightly used 3.4 server may never have written a snapshot.",
    .remedy =
        "copy both directories aside, and look for the snapshots' volume. "
        "If the logs reach back to the first transaction, move damaged snapshots out and set snapshot.trust.empty=true for one start; ask again first, and the gate says whether they do",
    .cause = Cause::corruption,
    .log_lines = {"No snapshot found, but there are log entries. Something is broken",
                  "Not able to find valid snapshots in"},
};

constexpr Rule misplaced_files_rule{
    .id = "zookeeper.misplaced-files",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::zookeeper_files},
    .reports =
        [](const Damage& d) {
          return is_damage_to(Store::zookeeper_log, d) && d.fault == Fault::misplaced;
        },
    .summary = "logs or snapshots are in each other's directory",
    .why =
        "ZooKeeper exits when dataLogDir was added and the old logs stayed, when the two are swapped, or when one is a link to the other.",
    .remedy =
        "move the log.* files into version-2 under dataLogDir, and the snapshots into version-2 under dataDir; for one directory, leave dataLogDir unset",
    .cause = Cause::layout,
    .log_lines = {"Log directory has snapshot files", "Snapshot directory has log files"},
    .supersedes = {"zookeeper.bad-epoch"},
};

Outcome empty_database(const Context& c) {
  const auto* found = c.node.database();
  if (found->start && !found->start->missing_folder.empty() &&
      !c.node.zookeeper.creates_directories) {
    Outcome out;
    out.refuse(found->start->missing_folder,
               "it is missing, and with zookeeper.datadir.autocreate=false ZooKeeper exits")
        .remedy =
        "if the server has run before, find its volume; for a first start, create the directory as the service's user";
    return out;
  }
  if (!found->empty || c.request.new_cluster) return {};
  // Only the cluster id shows that a standalone server must have data.
  auto out = c.node.zookeeper.standalone ? resting_on(Need::cluster_id) : Outcome();
  const bool must_have_data = c.node.zookeeper.standalone && c.request.cluster_id;
  out.add(
         refuse_if(must_have_data), c.node.data_file("version-2"),
         c.node.zookeeper.standalone
             ? "there is no snapshot and no log: the server starts empty, and brokers that knew it will find a new cluster"
             : "there is no snapshot and no log: the server starts empty, and depends on the others for its data")
      .irreversible = must_have_data;
  return out;
}

constexpr Rule empty_database_rule{
    .id = "zookeeper.empty-database",
    .when = before_a_start_on_present_storage,
    .nodes = zookeeper_nodes,
    .applies =
        [](const Context& c) {
          return !c.request.new_cluster || !c.node.zookeeper.creates_directories;
        },
    .needs = {Need::database},
    .check = empty_database,
    .summary = "the server has no data",
    .why =
        "ZooKeeper creates missing directories, so a volume that did not mount starts as an empty server. "
        "It is refused where a cluster id or an earlier baseline shows that there was data.",
    .remedy =
        "if the server has run before, find its volume; for a first start, ask the format gate or pass --new-cluster",
    .cause = Cause::corruption,
    .log_lines = {"automatic data directory creation is disabled"},
};

Outcome unreadable(const Context& c) {
  Outcome out;
  if (const auto& found = c.node.facts.zookeeper; found && !found->problem.empty()) {
    out.unknown(c.node.config_subject(), "the database could not be examined: " + found->problem);
  }
  return out;
}

constexpr Rule unreadable_rule{
    .id = "zookeeper.unreadable",
    .when = before_a_start_or_stop,
    .nodes = zookeeper_nodes,
    .needs = {Need::database_probe},
    .check = unreadable,
    .summary = "the database could not be examined",
    .why = "Its files are barred to the caller, or the disk stopped answering.",
    .remedy =
        "run it as root or as the service's user; if the storage is only slow, raise --timeout",
    .cause = Cause::corruption,
    .supersedes = {"quorum.unknown-state"},
};

}  // namespace

Rules zookeeper_database_rules() {
  return {lost_transactions_rule, damaged_log_rule,    damaged_snapshot_rule, no_snapshot_rule,
          misplaced_files_rule,   empty_database_rule, unreadable_rule};
}

}  // namespace preflight
