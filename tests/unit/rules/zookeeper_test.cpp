#include "harness.hpp"

namespace preflight::test {
namespace {

Case& standalone(Case& c) { return c.unset("server.1").unset("server.2").unset("server.3"); }

Case& in_log(Case& c, Fault fault, Effect effect) {
  return c.damage(Store::zookeeper_log, fault, effect);
}

Case& in_snapshot(Case& c, Effect effect) {
  return c.damage(Store::zookeeper_snapshot, Fault::checksum, effect);
}

}  // namespace

RuleTests zookeeper_tests() {
  return {
      {"zookeeper.lost-transactions",
       Case(zookeeper_server()),
       {Probe::logs},
       {refuses_irreversible("silently drops",
                             [](Case& c) { in_log(c, Fault::gap, Effect::drops_records); }),
        refuses("silently drops",
                [](Case& c) {
                  in_log(c, Fault::gap, Effect::drops_records)
                      .with(running(zookeeper_server(2)))
                      .with(running(zookeeper_server(3)));
                }),
        warns("silently drops",
              [](Case& c) { in_log(c, Fault::incomplete, Effect::drops_records); }),
        refuses_irreversible(
            "silently drops",
            [](Case& c) { in_log(standalone(c), Fault::incomplete, Effect::drops_records); })}},
      {"zookeeper.damaged-log",
       Case(zookeeper_server()),
       {Probe::logs},
       {refuses("the next start fails", [](Case& c) { in_log(c, Fault::checksum, Effect::fails); }),
        warns("does nothing about it",
              [](Case& c) { in_log(c, Fault::checksum, Effect::nothing); })}},
      {"zookeeper.damaged-snapshot",
       Case(zookeeper_server()),
       {Probe::logs},
       {warns("snapshot.0", [](Case& c) { in_snapshot(c, Effect::nothing); }),
        refuses_irreversible("snapshot.0",
                             [](Case& c) { in_snapshot(c, Effect::drops_records); })}},
      {"zookeeper.no-snapshot",
       Case(zookeeper_server()),
       {Probe::logs},
       {refuses("the next start fails", [](Case& c) { in_snapshot(c, Effect::fails); })}},
      {"zookeeper.misplaced-files",
       Case(zookeeper_server()),
       {Probe::logs},
       {refuses("the next start fails",
                [](Case& c) { in_log(c, Fault::misplaced, Effect::fails); })}},
      {"zookeeper.empty-database",
       Case(zookeeper_server()),
       {Probe::database},
       {warns("depends on the others", [](Case& c) { c.wipe(0); }),
        warns("will find a new cluster", [](Case& c) { standalone(c).wipe(0); }),
        refuses_irreversible("will find a new cluster",
                             [](Case& c) { standalone(c).wipe(0).given_cluster_id(); })}},
      {"zookeeper.unreadable",
       Case(zookeeper_server()),
       {Probe::database},
       {doubts("could not be examined: too large",
               [](Case& c) { c.database() = {.problem = "too large"}; })}},
      {"zookeeper.bad-myid",
       Case(zookeeper_server()),
       {Probe::database},
       {refuses("not a bare number", [](Case& c) { c.database().myid.value.reset(); }),
        refuses("it is missing", [](Case& c) { c.database().myid = {}; }),
        refuses("it says 4", [](Case& c) { c.database().myid.value = 4; })}},
      {"zookeeper.bad-epoch",
       Case(zookeeper_server()),
       {Probe::database},
       {refuses("it holds no number", [](Case& c) { c.database().current_epoch.value.reset(); }),
        refuses("the last transaction is of epoch 5",
                [](Case& c) { c.database().current_epoch.value = 4; }),
        refuses("below the current epoch",
                [](Case& c) { c.database().accepted_epoch.value = 4; })}},
      {"zookeeper.already-running",
       Case(zookeeper_server()),
       {Probe::config},
       {refuses("process 4242 already runs", [](Case& c) { c.run(); })}},
      {"zookeeper.no-fsync",
       Case(zookeeper_server()),
       {Probe::config},
       {warns("forceSync=no", [](Case& c) { c.set("forceSync", "no"); })}},
      {"zookeeper.no-autopurge",
       Case(zookeeper_server()),
       {Probe::config},
       {warns("autopurge is off", [](Case& c) { c.unset("autopurge.purgeInterval"); })}},
      {"zookeeper.blocked-command",
       Case(zookeeper_server()),
       {Probe::config},
       {notes("does not allow ruok or mntr", [](Case& c) { c.unset("4lw.commands.whitelist"); }),
        warns("lower-case words", [](Case& c) { c.set("4lw.commands.whitelist", "RUOK,mntr"); })}},
  };
}

}  // namespace preflight::test
