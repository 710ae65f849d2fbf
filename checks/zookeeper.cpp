#include "families.hpp"
#include "preflight/model/paths.hpp"

namespace preflight {
namespace {

constexpr Set<NodeKind> servers{NodeKind::zookeeper};

std::string data_file(const Context& c, std::string_view name) {
  return path_join(c.node.dirs.front().facts.path, name);
}

const ZooKeeperFacts* database(const Context& c) {
  const auto& found = c.node.facts.zookeeper;
  return found && found->problem.empty() && !c.node.dirs.empty() ? &*found : nullptr;
}

Outcome unreadable(const Context& c) {
  Outcome out;
  if (const auto& found = c.node.facts.zookeeper; found && !found->problem.empty()) {
    out.unknown(c.node.config_subject(), "the database could not be examined: " + found->problem);
  }
  return out;
}

Outcome bad_myid(const Context& c) {
  const auto* found = database(c);
  if (found == nullptr) return not_applicable();
  const auto& [present, id] = found->myid;
  const auto& settings = c.node.zookeeper;
  Outcome out;
  if (present && !id) {
    out.refuse(data_file(c, "myid"),
               "its first line is not a bare number: ZooKeeper exits, even standalone");
  } else if (!settings.standalone && !present) {
    out.refuse(data_file(c, "myid"),
               "it is missing, and a member of an ensemble does not start without it");
  } else if (!settings.standalone && !has(settings.servers, id)) {
    out.refuse(data_file(c, "myid"),
               fmt::format("it says {}, but the servers are {}: ZooKeeper exits", id.value_or(0),
                           join(settings.servers)));
  }
  return out;
}

Outcome bad_epoch(const Context& c) {
  const auto* found = database(c);
  if (found == nullptr || c.node.zookeeper.standalone) return not_applicable();
  const auto of_last_zxid = found->last_zxid >> 32;
  auto current = found->current_epoch.present ? found->current_epoch.value : of_last_zxid;
  if (current && current < of_last_zxid && found->current_epoch_tmp.value)
    current = std::max(found->current_epoch_tmp.value, std::optional(of_last_zxid));
  const auto accepted = found->accepted_epoch.present ? found->accepted_epoch.value : of_last_zxid;
  Outcome out;
  const auto refuse = [&](std::string_view file, const std::string& state) {
    out.refuse(data_file(c, fmt::format("version-2/{}", file)), state + ": ZooKeeper exits")
        .remedy = fmt::format(
        "with the server stopped, copy version-2 aside, then write {} into both epoch files; it "
        "rejoins as a follower",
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

Outcome empty_database(const Context& c) {
  const auto* found = database(c);
  if (found == nullptr || c.request.new_cluster) return not_applicable();
  Outcome out;
  if (!found->empty) return out;
  const bool must_have_data = c.node.zookeeper.standalone && c.request.cluster_id;
  out.add(refuse_if(must_have_data), data_file(c, "version-2"),
          c.node.zookeeper.standalone ? "there is no snapshot and no log: the server starts empty, "
                                        "and brokers that knew it will find a new cluster"
                                      : "there is no snapshot and no log: the server starts empty, "
                                        "and depends on the others for its data")
      .irreversible = must_have_data;
  return out;
}

Outcome already_running(const Context& c) {
  Outcome out;
  if (c.node.running) {
    out.refuse(
        c.node.config_subject(),
        fmt::format(
            "process {} already runs with this config, and ZooKeeper takes no lock on its files",
            c.node.facts.service.pid));
  }
  return out;
}

Outcome no_fsync(const Context& c) {
  Outcome out;
  if (!c.node.zookeeper.force_sync)
    out.warn(c.node.config_subject(),
             "forceSync=no: a power cut loses writes that were acknowledged");
  return out;
}

Outcome no_autopurge(const Context& c) {
  Outcome out;
  if (c.node.zookeeper.purge_interval_hours <= 0) {
    out.warn(c.node.config_subject(),
             "autopurge is off: snapshots and logs pile up until the disk is full");
  }
  return out;
}

Outcome blocked_command(const Context& c) {
  const auto& values = c.node.facts.config.values;
  const auto allowed = list_items(setting(values, "4lw.commands.whitelist"));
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

}  // namespace

Rules zookeeper_rules() {
  return {
      {.id = "zookeeper.lost-transactions",
       .reports =
           [](const Damage& d) {
             return is_damage_to(Store::zookeeper_log, d) && d.fault != Fault::misplaced &&
                    d.effect == Effect::drops_records;
           },
       .nodes = servers,
       .summary = "the next start will silently lose transactions",
       .why = "ZooKeeper never checks that its logs are continuous. With a log missing, moved or "
              "broken off, it starts and serves an older or holed tree.",
       .remedy = "find the missing logs and put them into version-2 under dataLogDir. Failing "
                 "that, copy both directories aside; "
                 "then restore a backup, or accept the loss with the waiver",
       .log_lines = {"Digests are not matching"},
       .supersedes = {"zookeeper.damaged-snapshot", "zookeeper.bad-epoch"}},
      {.id = "zookeeper.damaged-log",
       .reports =
           [](const Damage& d) {
             return is_damage_to(Store::zookeeper_log, d) && d.fault != Fault::misplaced &&
                    d.effect != Effect::drops_records;
           },
       .nodes = servers,
       .summary = "a transaction log is damaged",
       .why = "A bad checksum or header in any log that the start opens is fatal, and the error "
              "names no file.",
       .remedy = "copy both directories aside. A newest log that is empty or all zeros holds "
                 "nothing: move it out. Any other must come from a "
                 "backup; in an ensemble, pass the others' facts with --peer to learn whether this "
                 "server may be rebuilt from them",
       .log_lines = {"CRC check failed", "has invalid magic number", "Unreasonable length",
                     "FileHeader.deserialize"},
       .supersedes = {"zookeeper.lost-transactions", "zookeeper.bad-epoch"}},
      {.id = "zookeeper.damaged-snapshot",
       .reports =
           [](const Damage& d) {
             return is_damage_to(Store::zookeeper_snapshot, d) && d.effect != Effect::fails;
           },
       .nodes = servers,
       .summary = "a snapshot is damaged, and an older one will serve",
       .why =
           "ZooKeeper falls back and replays more logs, so nothing is lost while those are kept.",
       .remedy = "purge nothing until the server has written a new snapshot"},
      {.id = "zookeeper.no-snapshot",
       .reports =
           [](const Damage& d) {
             return is_damage_to(Store::zookeeper_snapshot, d) && d.effect == Effect::fails;
           },
       .nodes = servers,
       .summary = "there is no intact snapshot",
       .why = "From 3.5 ZooKeeper does not start on logs alone. A lightly used 3.4 server may "
              "never have written a snapshot.",
       .remedy = "copy both directories aside, and look for the snapshots' volume. If the logs "
                 "reach back to the first transaction, move damaged "
                 "snapshots out and set snapshot.trust.empty=true for one start; ask again first, "
                 "and the gate says whether they do",
       .log_lines = {"No snapshot found, but there are log entries. Something is broken",
                     "Not able to find valid snapshots in"}},
      {.id = "zookeeper.misplaced-files",
       .reports =
           [](const Damage& d) {
             return is_damage_to(Store::zookeeper_log, d) && d.fault == Fault::misplaced;
           },
       .nodes = servers,
       .summary = "logs or snapshots are in each other's directory",
       .why = "ZooKeeper exits when dataLogDir was added and the old logs stayed, when the two are "
              "swapped, or when one is a link to the other.",
       .remedy = "move the log.* files into version-2 under dataLogDir, and the snapshots into "
                 "version-2 under dataDir; for one directory, leave dataLogDir unset",
       .log_lines = {"Log directory has snapshot files", "Snapshot directory has log files"},
       .supersedes = {"zookeeper.bad-epoch"}},
      {.id = "zookeeper.empty-database",
       .check = empty_database,
       .gates = before_a_start_without_format,
       .nodes = servers,
       .summary = "the server has no data",
       .why = "ZooKeeper creates missing directories, so a volume that did not mount starts as an "
              "empty server. It is refused where "
              "a cluster id or an earlier baseline shows that there was data.",
       .remedy = "if the server has run before, find its volume; for a first start, ask the format "
                 "gate or pass --new-cluster"},
      {.id = "zookeeper.bad-myid",
       .check = bad_myid,
       .nodes = servers,
       .summary = "myid is missing, malformed or not in the server list",
       .why = "The line is not trimmed, and a placeholder is fatal even on a standalone server.",
       .remedy = "write this server's own number from the server.N lines into myid, never a live "
                 "peer's; if it has run before, first suspect a missing mount",
       .log_lines = {"myid file is missing", "not in the peer list",
                     "IllegalArgumentException: serverid "}},
      {.id = "zookeeper.bad-epoch",
       .check = bad_epoch,
       .nodes = servers,
       .summary = "the epoch files do not fit the data",
       .why = "In an ensemble, acceptedEpoch may not be below currentEpoch, nor that below the "
              "last transaction's epoch. A full disk can leave them empty.",
       .remedy = "with the server stopped, copy version-2 aside, then write the highest of the "
                 "three epochs into both files",
       .log_lines = {"is older than the last zxid", "is less than the current epoch",
                     "Found null in"}},
      {.id = "zookeeper.unreadable",
       .check = unreadable,
       .gates = every_gate,
       .nodes = servers,
       .summary = "the database could not be examined",
       .why = "Its files are barred to the caller, or the disk stopped answering.",
       .remedy =
           "run it as root or as the service's user; if the storage is only slow, raise --timeout",
       .supersedes = {"quorum.unknown-state"}},
      {.id = "zookeeper.already-running",
       .check = already_running,
       .gates = {Gate::format, Gate::start},
       .nodes = servers,
       .summary = "the server is already running",
       .why = "A second one would fail on its ports, and may write a snapshot first.",
       .remedy = "ask the restart gate"},
      {.id = "zookeeper.no-fsync",
       .check = no_fsync,
       .nodes = servers,
       .summary = "forceSync is off",
       .why = "Only the exact value no turns it off, and it silences the slow-fsync warning too.",
       .remedy = "remove forceSync=no"},
      {.id = "zookeeper.no-autopurge",
       .check = no_autopurge,
       .nodes = servers,
       .summary = "old snapshots and logs are never purged",
       .why = "That is the default, and a common way to a full disk.",
       .remedy = "set autopurge.purgeInterval=1, or waive this rule if a job of yours purges them"},
      {.id = "zookeeper.blocked-command",
       .check = blocked_command,
       .nodes = servers,
       .summary = "monitoring commands are not on the whitelist",
       .why = "From 3.5.3 only srvr is allowed, and a health check that sends ruok takes a healthy "
              "server for dead.",
       .remedy = "if your monitoring uses them, set 4lw.commands.whitelist=ruok,mntr,srvr",
       .log_lines = {"is not executed because it is not in the whitelist",
                     "is not in the whitelist"}},
  };
}

}  // namespace preflight
