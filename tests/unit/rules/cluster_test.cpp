#include "harness.hpp"

namespace preflight::test {
namespace {

/// Broker 1 has new disks, and the controller knows that it is down.
Case replacing_a_broker() {
  auto c = Case(blank(kraft_broker()), operations::format).with(running(controller()));
  c.peer().metadata->fenced_brokers = {1};
  change_partitions(c.peer().metadata->other_topics->at(0), [](auto& rows) {
    for (auto& partition : rows) partition.isr = {2, 3};
  });
  return c;
}

Case replacing_in_zookeeper_mode() {
  return Case(blank(zookeeper_mode_broker())).with(running(zookeeper_server()));
}

Case two_brokers() { return Case(kraft_broker()).with(kraft_broker(2)); }

Case all_nodes() {
  return two_brokers()
      .with(kraft_broker(3))
      .with(controller(100))
      .with(controller(101))
      .with(controller(102))
      .as_whole_cluster();
}

Case starting_after_a_kill() {
  auto c = Case(zookeeper_mode_broker()).with(running(zookeeper_server()));
  c.content().clean_shutdown = false;
  c.znodes().live_brokers = {2, 3};
  return c;
}

}  // namespace

RuleTests cluster_tests() {
  return {
      {"cluster.id-mismatch",
       two_brokers(),
       {Probe::identity, of_peers(Probe::identity)},
       {refuses("the other nodes have", [](Case& c) { c.stamp("cluster.id", foreign_id); }),
        refuses("but ZooKeeper has",
                [](Case& c) {
                  c = Case(zookeeper_mode_broker()).with(zookeeper_server());
                  c.znodes().cluster_id = foreign_id;
                }),
        refuses(
            "ZooKeeper has no /cluster/id",
            [](Case& c) { c = Case(zookeeper_mode_broker()).with(blank(zookeeper_server())); })}},
      {"cluster.duplicate-id",
       two_brokers(),
       {Probe::identity, of_peers(Probe::identity)},
       {refuses("node id 1 is also used on kafka2",
                [](Case& c) { c.peer().config.values["node.id"] = "1"; }),
        refuses("directory.id",
                [](Case& c) {
                  c.peer().directories[0].kafka.meta.values["directory.id"] =
                      c.meta()["directory.id"];
                })}},
      {"cluster.voters-differ",
       two_brokers(),
       {Probe::config, of_peers(Probe::config)},
       {warns("controller.quorum.voters are 100 on node 1,",
              [](Case& c) { c.set("controller.quorum.voters", "100@c100:9093"); }),
        refuses("controller.quorum.voters are 100 on node 1,",
                [](Case& c) {
                  c.set("controller.quorum.voters", "100@c100:9093").before(operations::migrate);
                })}},
      {"cluster.ensembles-differ",
       Case(zookeeper_server()).with(zookeeper_server(2)),
       {Probe::config, of_peers(Probe::config)},
       {warns("ensemble is 1,2 on node zk1,", [](Case& c) { c.unset("server.3"); })}},
      {"cluster.versions-differ",
       two_brokers().release("3.9.0").before(operations::migrate),
       {Probe::service, of_peers(Probe::service)},
       {warns("release is 3.8 on node 1,", [](Case& c) { c.release("3.8.1"); })}},
      {"cluster.flags-differ",
       Case(migration_controller(MigrationState::dual_write))
           .with(migration_controller(MigrationState::dual_write, 101)),
       {Probe::config, of_peers(Probe::config)},
       {warns("migration.enable is false on node 100,", [](Case& c) { c.unset(migration_flag); }),
        refuses("migration.enable is false on node 100,",
                [](Case& c) { c.unset(migration_flag).before(operations::rollback); })}},
      {"cluster.peer-blocks-rollback",
       Case(migrating_broker(), operations::rollback).with(migrating_broker(2)),
       {of_peers(Probe::identity), of_peers(Probe::config)},
       {refuses("version 1 meta.properties", [](Case& c) { c.peer() = kraft_broker(2); }),
        refuses("no ZooKeeper mode", [](Case& c) { c.peer().service.version = "4.0.0"; }),
        refuses("above reserved.broker.max.id",
                [](Case& c) { c.peer() = migrating_broker(1001); })}},
      {"cluster.stale-facts",
       two_brokers().but([](Case& c) { c.peer().taken_at_ms -= 5 * minute_ms; }),
       {},
       {doubts("ago", [](Case& c) { c.peer().taken_at_ms = now_ms - 61 * minute_ms; }),
        doubts("ago", [](Case& c) { c.before(operations::restart); }),
        doubts("in the future", [](Case& c) { c.peer().taken_at_ms = now_ms + 61 * minute_ms; })}},
      {"cluster.duplicate-facts",
       two_brokers(),
       {},
       {doubts("two sets of facts", [](Case& c) { c.with(kraft_broker(2)); })}},
      {"cluster.leftover-registration",
       Case(running(controller()), operations::restart).as_whole_cluster(),
       {Probe::config},
       {notes("is not running and has no replicas",
              [](Case& c) { c.metadata().fenced_brokers = {4}; }),
        notes("cluster retire --nodes 3 --absent 3",
              [](Case& c) {
                c.metadata().fenced_brokers = {3};
                c.evidence.absent = {"3"};
              }),
        notes("controller 103", [](Case& c) { c.metadata().controllers = {100, 103}; })}},
      {"cluster.missing-facts",
       all_nodes(),
       {Probe::config},
       {doubts("node 102", [](Case& c) { c.evidence.peers.pop_back(); }),
        doubts("node 2", [](Case& c) { c.evidence.peers.erase(c.evidence.peers.begin()); }),
        doubts("node 3",
               [](Case& c) {
                 c = Case(zookeeper_mode_broker()).with(zookeeper_server()).as_whole_cluster();
               }),
        doubts("no facts from any ZooKeeper server",
               [](Case& c) {
                 c = Case(zookeeper_mode_broker(), operations::migrate).as_whole_cluster();
               })}},
      {"cluster.id-in-use",
       replacing_a_broker(),
       {of_peers(Probe::metadata)},
       {refuses("id 1 is still live", [](Case& c) { c.peer().metadata->fenced_brokers.clear(); }),
        refuses("id 1 is still live",
                [](Case& c) { c.with(running(kraft_broker())).peer(1).host = "old-host"; }),
        refuses("id 1 is still live", [](Case& c) { c = replacing_in_zookeeper_mode(); })}},
      {"cluster.still-registered",
       starting_after_a_kill(),
       {of_peers(Probe::database)},
       {refuses("still has its /brokers/ids/1",
                [](Case& c) { c.znodes().live_brokers = {1, 2, 3}; }),
        refuses("still has its /brokers/ids/1",
                [](Case& c) {
                  c = Case(zookeeper_mode_broker()).with(running(zookeeper_server()));
                  c.evidence.hosts = {{"zookeeper1"}};
                })}},
      {"cluster.replaces-last-copy",
       replacing_a_broker(),
       {of_peers(Probe::metadata)},
       {refuses_irreversible("This broker is in the ISR", [](Case& c) { c.in_sync({1}); }),
        refuses_irreversible("an eligible leader replica", [](Case& c) { c.eligible({1}); }),
        refuses_irreversible("This broker is in the ISR",
                             [](Case& c) { c = replacing_in_zookeeper_mode().in_sync({1}); }),
        refuses_irreversible("had the only in-sync replica",
                             [](Case& c) {
                               c.peer().metadata->other_topics.reset();
                               c.peer().metadata->sole_copies = {{1, 3, 1, {}, 1, "orders-0"}};
                             }),
        refuses_irreversible("had the only in-sync replica",
                             [](Case& c) {
                               c = replacing_in_zookeeper_mode();
                               c.znodes().topics.reset();
                               c.znodes().exposures[0].in_sync = 1;
                             })}},
      {"cluster.replacement-too-small",
       replacing_a_broker().with(kraft_broker(2)),
       {Probe::space, of_peers(Probe::contents)},
       {warns("This broker will fetch about",
              [](Case& c) { c.peer(1).directories[0].kafka.topics[0].bytes = 500 * gibibyte; })}},
  };
}

}  // namespace preflight::test
