// Damage to ZooKeeper's snapshots and transaction logs.

#include "preflight/base/wording.hpp"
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
    .summary = "ZooKeeper will silently lose transactions at the next start.",
    .why =
        "ZooKeeper does not check that its transaction logs are continuous. "
        "If a log is missing, moved or cut short, ZooKeeper still starts. "
        "It then serves data that is old or incomplete.",
    .example =
        "You set dataLogDir=/var/lib/zookeeper/txn and move the log.* files there, but not into its version-2 subdirectory. "
        "ZooKeeper starts from its last snapshot without a warning, and every later change is missing.",
    .remedy =
        "Find the missing logs, and put them into version-2 under dataLogDir. "
        "If you cannot find them, copy dataDir and dataLogDir to a safe place. "
        "Then restore a backup, or accept the loss with a waiver.",
    .source = "FileTxnSnapLog.restore; FileTxnLog",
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
    .summary = "A ZooKeeper transaction log is damaged.",
    .why =
        "ZooKeeper exits if a log that it opens at the start has a bad checksum or a bad header. "
        "Its error message does not name the file.",
    .example =
        "The disk fills up just as ZooKeeper creates a new transaction log, so the file stays empty. "
        "ZooKeeper 3.8 then exits with an EOFException at every start.",
    .remedy =
        "First copy dataDir and dataLogDir to a safe place. "
        "If the newest log is empty or all zeros, it holds no transactions, so move it out of the directory. "
        "Any other damaged log must be restored from a backup. "
        "In an ensemble, pass the facts of the other servers with --peer to learn whether this server can be rebuilt from them.",
    .source = "FileTxnLog",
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
    .summary = "A ZooKeeper snapshot is damaged, and ZooKeeper will use an older one.",
    .why =
        "ZooKeeper loads an older snapshot and replays more transaction logs. "
        "Nothing is lost as long as that snapshot and those logs are kept.",
    .example =
        "A power failure cuts the newest snapshot short. "
        "ZooKeeper starts from the snapshot before it with all its data. "
        "If a cleanup job had deleted the older logs, the changes in them would be lost.",
    .remedy =
        "Do not purge any snapshot or transaction log until the server has written a new snapshot.",
    .source = "FileSnap.deserialize",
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
    .summary = "ZooKeeper has no intact snapshot.",
    .why =
        "ZooKeeper 3.5.3 and later do not start with transaction logs alone. "
        "The setting snapshot.trust.empty allows it, but only from 3.5.6. "
        "A lightly used 3.4 server may never have written a snapshot.",
    .example =
        "A small ZooKeeper 3.4 server has only the file log.1 when you upgrade it to 3.8. "
        "It exits with the error: No snapshot found, but there are log entries.",
    .remedy =
        "First copy dataDir and dataLogDir to a safe place, and look for the volume that holds the snapshots. "
        "If the logs go back to the first transaction, move the damaged snapshots out and set snapshot.trust.empty=true for one start. "
        "Run the gate again before that start. "
        "It tells you whether the logs go back far enough.",
    .source = "FileTxnSnapLog.restore; FileSnap.deserialize",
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
    .summary = "Transaction logs are in dataDir, or snapshots are in dataLogDir.",
    .why =
        "ZooKeeper exits if it finds these files in the wrong directory. "
        "This happens when you add dataLogDir and leave the old logs in dataDir, when the two directories are swapped, or when one is a link to the other.",
    .example =
        "You add dataLogDir=/var/lib/zookeeper/txn to zoo.cfg and restart, but the old log.* files are still under dataDir. "
        "ZooKeeper exits with the error: Snapshot directory has log files.",
    .remedy =
        "Move the log.* files into version-2 under dataLogDir, and the snapshots into version-2 under dataDir. "
        "If you want one directory for both, do not set dataLogDir.",
    .source = "FileTxnSnapLog.checkLogDir; FileTxnSnapLog.checkSnapDir",
    .cause = Cause::layout,
    .log_lines = {"Log directory has snapshot files", "Snapshot directory has log files"},
    .supersedes = {"zookeeper.bad-epoch"},
};

Outcome empty_database(const Context& c) {
  const auto* found = c.node.database();
  if (found->start && !found->start->missing_folder.empty() &&
      !c.node.zookeeper.creates_directories) {
    Outcome out;
    out.refuse(
           found->start->missing_folder,
           "This directory is missing. "
           "With zookeeper.datadir.autocreate=false, ZooKeeper will not create it and will exit.")
        .remedy =
        "If this server has run before, find its volume. "
        "If this is its first start, create the directory as the service's user.";
    return out;
  }
  if (!found->empty || c.request.new_cluster) return {};
  // Only the cluster id shows that a standalone server must have data.
  auto out = c.node.zookeeper.standalone ? resting_on(Need::cluster_id) : Outcome();
  const bool must_have_data = c.node.zookeeper.standalone && c.request.cluster_id;
  out.add(
         refuse_if(must_have_data), c.node.data_file("version-2"),
         c.node.zookeeper.standalone
             ? "There is no snapshot and no transaction log. "
               "This server will start empty, and the brokers that used it will find a new cluster."
             : "There is no snapshot and no transaction log. "
               "This server will start empty, and it depends on the other servers for its data.")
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
    .summary = "The ZooKeeper server has no data.",
    .why =
        "ZooKeeper creates its directories if they are missing. "
        "So if its volume is not mounted, it starts as an empty server. "
        "The gate refuses if a cluster id or an earlier baseline shows that the server had data.",
    .example =
        "The container of a standalone ZooKeeper server is recreated without its volume, and ZooKeeper starts empty. "
        "At their next start, the brokers get a new cluster id from it and exit with InconsistentClusterIdException.",
    .remedy =
        "If this server has run before, find its volume. "
        "If this is its first start, pass --new-cluster, or use the format gate: kafka-preflight format",
    .source = "FileTxnSnapLog",
    .cause = Cause::corruption,
    .log_lines = {"automatic data directory creation is disabled"},
};

Outcome rolled_back(const Context& c) {
  const auto* before = c.cluster.baseline_of(c.node)->database();
  const auto& now = *c.node.database();
  Outcome out;
  if (before == nullptr || now.empty || now.last_zxid >= before->last_zxid) return out;
  const bool is_alone = c.node.zookeeper.voters.size() <= 1;
  auto& finding = out.add(
      refuse_if(is_alone), c.node.data_file("version-2"),
      fmt::format(
          "The database ends at zxid {:#x}, but it had already reached {:#x} earlier. {}",
          now.last_zxid, before->last_zxid,
          is_alone
              ? "No other server has the later transactions."
              : "The server gets the rest from the leader, unless it forms a majority with servers that are behind too."));
  finding.irreversible = is_alone;
  if (!is_alone)
    finding.remedy =
        "Start this server only while the other servers have a leader. If several were restored, start the one with the newest data first.";
  return out;
}

constexpr Rule rolled_back_rule{
    .id = "zookeeper.rolled-back",
    .when = before_a_start_on_present_storage,
    .nodes = zookeeper_nodes,
    .applies = [](const Context& c) { return has_baselines(c) && !c.node.running; },
    .needs = {Need::baseline, Need::database},
    .draws_on = {Probe::database},
    .check = rolled_back,
    .summary = "ZooKeeper's database ends at an earlier transaction than in the baseline.",
    .why =
        "The disk was restored from an older disk snapshot. "
        "The topics, settings and controller epochs that were written later are gone. "
        "ZooKeeper rejects a client that has seen them.",
    .example =
        "The machine of a standalone ZooKeeper server is restored from last night's disk snapshot. "
        "ZooKeeper no longer knows the topics that were created today, and it rejects the running brokers when they reconnect.",
    .remedy =
        "Attach the newer disk. "
        "If that disk is lost, accept the loss with a waiver, and restart every broker.",
    .source = "ZooKeeperServer.processConnectRequest",
    .cause = Cause::corruption,
    .log_lines = {"client must try another server"},
};

Outcome unreadable(const Context& c) {
  Outcome out;
  if (const auto& found = c.node.facts.zookeeper; found && !found->problem.empty()) {
    out.unknown(c.node.config_subject(),
                as_sentence("ZooKeeper's database could not be examined: " + found->problem));
  }
  return out;
}

constexpr Rule unreadable_rule{
    .id = "zookeeper.unreadable",
    .when = before_a_start_or_stop,
    .nodes = zookeeper_nodes,
    .needs = {Need::database_probe},
    .check = unreadable,
    .summary = "ZooKeeper's database could not be examined.",
    .why =
        "The user who runs kafka-preflight has no permission to read the files, or the disk stopped responding.",
    .example =
        "You run the gate as your own user, but only the user zookeeper can read the files in /var/lib/zookeeper/version-2. "
        "The gate cannot tell whether the snapshots and logs are intact.",
    .remedy =
        "Run kafka-preflight as root or as the service's user. "
        "If the storage is only slow, raise --timeout.",
    .source = "kafka-preflight(1)",
    .cause = Cause::corruption,
    .supersedes = {"quorum.unknown-state"},
};

}  // namespace

Rules zookeeper_database_rules() {
  return {lost_transactions_rule, damaged_log_rule,    damaged_snapshot_rule, no_snapshot_rule,
          misplaced_files_rule,   empty_database_rule, rolled_back_rule,      unreadable_rule};
}

}  // namespace preflight
