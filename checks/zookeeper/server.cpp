// A ZooKeeper server's identity, epochs and settings.

#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

Outcome bad_myid(const Context& c) {
  const auto* found = c.node.database();
  const auto& [present, id] = found->myid;
  const auto& settings = c.node.zookeeper;
  Outcome out;
  // 3.4 opens the file only for an ensemble.
  if (settings.standalone && !settings.release.has_dynamic_config) return out;
  if (present && !id) {
    out.refuse(c.node.data_file("myid"),
               "The first line of this file must be a number and nothing else. "
               "ZooKeeper will exit, even as a standalone server.");
  } else if (!settings.standalone && !present) {
    out.refuse(c.node.data_file("myid"),
               "This file is missing. A member of an ensemble does not start without it.");
  } else if (!settings.standalone && !has(settings.servers, id)) {
    out.refuse(
        c.node.data_file("myid"),
        fmt::format(
            "This file has the id {}, but the server.N lines list only {} as members. ZooKeeper will exit.",
            id.value_or(0), join(settings.servers)));
  }
  return out;
}

constexpr Rule bad_myid_rule{
    .id = "zookeeper.bad-myid",
    .nodes = zookeeper_nodes,
    .needs = {Need::database},
    .check = bad_myid,
    .summary = "The myid file is missing or malformed, or its id is not in the server list.",
    .why =
        "ZooKeeper reads its own id from the first line of myid, and does not trim spaces. "
        "Text that is not a number, such as a package's placeholder, stops even a standalone server.",
    .example =
        "A script writes 30 into myid, but zoo.cfg lists server.1 to server.3. "
        "ZooKeeper exits with the error: My id 30 not in the peer list.",
    .remedy =
        "If this server has run before, first check whether its volume is mounted. "
        "Write this server's own number from the server.N lines into myid. "
        "Never use the number of another live server.",
    .source = "QuorumPeerConfig.setupMyId",
    .cause = Cause::identity,
    .log_lines = {"myid file is missing", "not in the peer list",
                  "IllegalArgumentException: serverid "},
};

Outcome bad_epoch(const Context& c) {
  const auto* found = c.node.database();
  const auto of_last_zxid = found->last_zxid >> 32;
  auto current = found->current_epoch.present ? found->current_epoch.value : of_last_zxid;
  if (current && current < of_last_zxid) {
    const auto& release = c.node.zookeeper.release;
    if (release.adopts_temporary_epoch && found->current_epoch_tmp.value)
      current = std::max(found->current_epoch_tmp.value, std::optional(of_last_zxid));
    if (release.heeds_updating_epoch && found->start && found->start->is_updating_epoch)
      current = of_last_zxid;
  }
  const auto accepted = found->accepted_epoch.present ? found->accepted_epoch.value : of_last_zxid;
  Outcome out;
  const auto refuse = [&](std::string_view file, const std::string& state) {
    out.refuse(c.node.data_file(fmt::format("version-2/{}", file)), state + " ZooKeeper will exit.")
        .remedy = fmt::format(
        "While the server is stopped, copy the version-2 directory to a safe place. "
        "Then write {} into both epoch files, currentEpoch and acceptedEpoch. "
        "The server will rejoin as a follower.",
        std::max({of_last_zxid, current.value_or(0), accepted.value_or(0)}));
  };
  if (!current || !accepted) {
    refuse(current ? "acceptedEpoch" : "currentEpoch", "This file does not contain a number.");
  } else if (current < of_last_zxid) {
    refuse("currentEpoch",
           fmt::format("currentEpoch is {}, but the last transaction is from epoch {}.", *current,
                       of_last_zxid));
  } else if (accepted < current) {
    refuse("acceptedEpoch",
           fmt::format("acceptedEpoch is {}, which is lower than currentEpoch ({}).", *accepted,
                       *current));
  }
  return out;
}

constexpr Rule bad_epoch_rule{
    .id = "zookeeper.bad-epoch",
    .nodes = zookeeper_nodes,
    .applies = [](const Context& c) { return !c.node.zookeeper.standalone; },
    .needs = {Need::database},
    .check = bad_epoch,
    .summary = "ZooKeeper's epoch files do not match its data.",
    .why =
        "In an ensemble, acceptedEpoch must not be lower than currentEpoch, and currentEpoch must not be lower than the epoch of the last transaction. "
        "A full disk can leave these files empty.",
    .example =
        "You restore snapshots and logs from epoch 3, but currentEpoch still contains 1. "
        "ZooKeeper exits with the error: The current epoch, 1, is older than the last zxid.",
    .remedy =
        "While the server is stopped, copy the version-2 directory to a safe place. "
        "Take the highest of currentEpoch, acceptedEpoch and the epoch of the last transaction. "
        "Write that number into both epoch files.",
    .source = "QuorumPeer.loadDataBase",
    .cause = Cause::corruption,
    .log_lines = {"is older than the last zxid", "is less than the current epoch", "Found null in"},
};

Outcome already_running(const Context& c) {
  Outcome out;
  if (c.node.running) {
    out.refuse(
        c.node.config_subject(),
        fmt::format("Process {} is already running with this config. "
                    "ZooKeeper does not lock its files, so a second server could write to them.",
                    c.node.facts.service.pid.value_or(0)));
  }
  return out;
}

constexpr Rule already_running_rule{
    .id = "zookeeper.already-running",
    .when = [](const Operation& it) { return it.expects_stopped; },
    .nodes = zookeeper_nodes,
    .needs = {Need::config},
    .check = already_running,
    .summary = "The ZooKeeper server is already running.",
    .why =
        "A second server would fail because its ports are in use. "
        "Before it fails, it may write a snapshot into the directory of the running server.",
    .example =
        "ZooKeeper runs under systemd, and you also run zookeeper-server-start.sh with the same config. "
        "Nothing keeps the second process out of the data directory. "
        "It fails only because port 2181 is in use.",
    .remedy =
        "If you want to restart this server, ask the restart gate instead: kafka-preflight restart",
    .source = "ZooKeeperServerMain; FileTxnSnapLog",
    .cause = Cause::corruption,
};

Outcome no_fsync(const Context& c) {
  Outcome out;
  if (!c.node.zookeeper.force_sync)
    out.warn(c.node.config_subject(),
             "This server has forceSync=no. "
             "A power failure can lose writes that ZooKeeper has already acknowledged.");
  return out;
}

constexpr Rule no_fsync_rule{
    .id = "zookeeper.no-fsync",
    .nodes = zookeeper_nodes,
    .needs = {Need::config},
    .check = no_fsync,
    .summary = "ZooKeeper does not fsync its transaction log, because forceSync is off.",
    .why =
        "With forceSync=no, ZooKeeper acknowledges a write before it is on the disk. "
        "The setting also turns off the warning about slow fsyncs. "
        "Only the exact value no has this effect.",
    .example =
        "You set forceSync=no to get rid of warnings about slow fsyncs. "
        "Later all three servers lose power, and a topic that was created just before is missing from ZooKeeper.",
    .remedy =
        "Remove forceSync=no from the config, or -Dzookeeper.forceSync=no from the JVM options.",
    .source = "FileTxnLog",
};

Outcome no_autopurge(const Context& c) {
  Outcome out;
  if (c.node.zookeeper.purge_interval_hours <= 0) {
    out.warn(c.node.config_subject(),
             "Automatic purging is off. "
             "Old snapshots and transaction logs will collect until the disk is full.");
  }
  return out;
}

constexpr Rule no_autopurge_rule{
    .id = "zookeeper.no-autopurge",
    .nodes = zookeeper_nodes,
    .needs = {Need::config},
    .check = no_autopurge,
    .summary = "ZooKeeper never deletes its old snapshots and transaction logs.",
    .why =
        "autopurge.purgeInterval is 0 by default, which turns purging off. "
        "This is a common cause of a full disk.",
    .example =
        "A server runs with Kafka's sample zookeeper.properties, which does not set autopurge.purgeInterval. "
        "After many months, old files fill /var/lib/zookeeper, and ZooKeeper can no longer write.",
    .remedy =
        "Set autopurge.purgeInterval=1 in the config. "
        "If your own job purges these files, waive this rule instead.",
    .source = "DatadirCleanupManager",
};

Outcome blocked_command(const Context& c) {
  auto list = c.setting("4lw.commands.whitelist");
  if (const auto& options = c.node.facts.service.java_properties; list.empty() && options)
    list = setting(*options, "zookeeper.4lw.commands.whitelist");
  if (list.empty() && !c.node.zookeeper.release.allows_only_srvr) return {};
  const auto allowed = list_items(list);
  Strings blocked;
  for (const char* word : {"ruok", "mntr"}) {
    if (!has(allowed, word) && !has(allowed, "*")) blocked.emplace_back(word);
  }
  Outcome out;
  if (blocked.empty()) return out;
  const bool mistyped = std::ranges::any_of(allowed, [](const std::string& item) {
    return item.size() != 4 || item != lower_case(item);
  });
  out.add(mistyped ? Level::warn : Level::note, c.node.config_subject(),
          fmt::format(
              "4lw.commands.whitelist does not allow {}.{}", join(blocked, " or "),
              mistyped ? " Its value must be lower-case words, separated by commas, with no quotes."
                       : ""));
  return out;
}

constexpr Rule blocked_command_rule{
    .id = "zookeeper.blocked-command",
    .nodes = zookeeper_nodes,
    .needs = {Need::config},
    .check = blocked_command,
    .summary = "The monitoring commands ruok and mntr are not both in 4lw.commands.whitelist.",
    .why =
        "From ZooKeeper 3.5.3, only srvr is allowed by default. "
        "A health check that sends ruok then reports a healthy server as down.",
    .example =
        "After an upgrade from ZooKeeper 3.4, a liveness probe still sends ruok. "
        "It no longer gets the answer imok, so Kubernetes keeps restarting a healthy server.",
    .remedy =
        "If your monitoring uses these commands, set 4lw.commands.whitelist=ruok,mntr,srvr in the config.",
    .source = "FourLetterCommands",
    .cause = Cause::blocked_command,
    .log_lines = {"is not executed because it is not in the whitelist", "is not in the whitelist"},
};

}  // namespace

Rules zookeeper_server_rules() {
  return {bad_myid_rule, bad_epoch_rule,    already_running_rule,
          no_fsync_rule, no_autopurge_rule, blocked_command_rule};
}

}  // namespace preflight
