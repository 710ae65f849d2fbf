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
               "its first line is not a bare number: ZooKeeper exits, even standalone");
  } else if (!settings.standalone && !present) {
    out.refuse(c.node.data_file("myid"),
               "it is missing, and a member of an ensemble does not start without it");
  } else if (!settings.standalone && !has(settings.servers, id)) {
    out.refuse(c.node.data_file("myid"),
               fmt::format("it says {}, but the servers are {}: ZooKeeper exits", id.value_or(0),
                           join(settings.servers)));
  }
  return out;
}

constexpr Rule bad_myid_rule{
    .id = "zookeeper.bad-myid",
    .nodes = zookeeper_nodes,
    .needs = {Need::database},
    .check = bad_myid,
    .summary = "myid is missing, malformed or not in the server list",
    .why = "The line is not trimmed, and a placeholder is fatal even on a standalone server.",
    .remedy =
        "write this server's own number from the server.N lines into myid, never a live peer's; if it has run before, first suspect a missing mount",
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
    out.refuse(c.node.data_file(fmt::format("version-2/{}", file)), state + ": ZooKeeper exits")
        .remedy = fmt::format(
        "with the server stopped, copy version-2 aside, then write {} into both epoch files; it rejoins as a follower",
        std::max({of_last_zxid, current.value_or(0), accepted.value_or(0)}));
  };
  if (!current || !accepted) {
    refuse(current ? "acceptedEpoch" : "currentEpoch", "it holds no number");
  } else if (current < of_last_zxid) {
    refuse("currentEpoch", fmt::format("it says {}, but the last transaction is of epoch {}",
                                       *current, of_last_zxid));
  } else if (accepted < current) {
    refuse("acceptedEpoch",
           fmt::format("it is {}, below the current epoch, {}", *accepted, *current));
  }
  return out;
}

constexpr Rule bad_epoch_rule{
    .id = "zookeeper.bad-epoch",
    .nodes = zookeeper_nodes,
    .applies = [](const Context& c) { return !c.node.zookeeper.standalone; },
    .needs = {Need::database},
    .check = bad_epoch,
    .summary = "the epoch files do not fit the data",
    .why =
        "In an ensemble, acceptedEpoch may not be below currentEpoch, nor that below the last transaction's epoch. "
        "A full disk can leave them empty.",
    .remedy =
        "with the server stopped, copy version-2 aside, then write the highest of the three epochs into both files",
    .cause = Cause::corruption,
    .log_lines = {"is older than the last zxid", "is less than the current epoch", "Found null in"},
};

Outcome already_running(const Context& c) {
  Outcome out;
  if (c.node.running) {
    out.refuse(
        c.node.config_subject(),
        fmt::format(
            "process {} already runs with this config, and ZooKeeper takes no lock on its files",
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
    .summary = "the server is already running",
    .why = "A second one would fail on its ports, and may write a snapshot first.",
    .remedy = "ask the restart gate",
    .cause = Cause::corruption,
};

Outcome no_fsync(const Context& c) {
  Outcome out;
  if (!c.node.zookeeper.force_sync)
    out.warn(c.node.config_subject(),
             "forceSync=no: a power cut loses writes that were acknowledged");
  return out;
}

constexpr Rule no_fsync_rule{
    .id = "zookeeper.no-fsync",
    .nodes = zookeeper_nodes,
    .needs = {Need::config},
    .check = no_fsync,
    .summary = "forceSync is off",
    .why = "Only the exact value no turns it off, and it silences the slow-fsync warning too.",
    .remedy = "remove forceSync=no",
};

Outcome no_autopurge(const Context& c) {
  Outcome out;
  if (c.node.zookeeper.purge_interval_hours <= 0) {
    out.warn(c.node.config_subject(),
             "autopurge is off: snapshots and logs pile up until the disk is full");
  }
  return out;
}

constexpr Rule no_autopurge_rule{
    .id = "zookeeper.no-autopurge",
    .nodes = zookeeper_nodes,
    .needs = {Need::config},
    .check = no_autopurge,
    .summary = "old snapshots and logs are never purged",
    .why = "That is the default, and a common way to a full disk.",
    .remedy = "set autopurge.purgeInterval=1, or waive this rule if a job of yours purges them",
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
  out.add(
      mistyped ? Level::warn : Level::note, c.node.config_subject(),
      fmt::format("4lw.commands.whitelist does not allow {}{}", join(blocked, " or "),
                  mistyped ? "; it takes lower-case words between commas, with no quotes" : ""));
  return out;
}

constexpr Rule blocked_command_rule{
    .id = "zookeeper.blocked-command",
    .nodes = zookeeper_nodes,
    .needs = {Need::config},
    .check = blocked_command,
    .summary = "monitoring commands are not on the whitelist",
    .why =
        "From 3.5.3 only srvr is allowed, and a health check that sends ruok takes a healthy server for dead.",
    .remedy = "if your monitoring uses them, set 4lw.commands.whitelist=ruok,mntr,srvr",
    .cause = Cause::blocked_command,
    .log_lines = {"is not executed because it is not in the whitelist", "is not in the whitelist"},
};

}  // namespace

Rules zookeeper_server_rules() {
  return {bad_myid_rule, bad_epoch_rule,    already_running_rule,
          no_fsync_rule, no_autopurge_rule, blocked_command_rule};
}

}  // namespace preflight
