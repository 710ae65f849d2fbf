#include "harness.hpp"

namespace preflight::test {
namespace {

Case restarting() { return Case(running(kraft_broker()), operations::restart); }

Case restarting_in_zookeeper_mode() {
  return Case(running(zookeeper_mode_broker()), operations::restart).with(zookeeper_server());
}

/// All brokers are stopped, and this one was the last in sync.
Case starting_first() {
  return Case(kraft_broker())
      .with(kraft_broker(2))
      .with(kraft_broker(3))
      .with_controllers()
      .in_sync({1})
      .led_by(-1);
}

void let_the_third_have_most(Case& c) {
  for (auto* peer : {&c.peer(0), &c.peer(1)}) *peer = running(*peer);
  Case::position(c.peer(1))->end += 100;
}

/// Broker 2 was elected in its place.
Case starting_behind_a_leader() {
  return Case(kraft_broker())
      .with(running(kraft_broker(2)))
      .with(kraft_broker(3))
      .with_controllers()
      .in_sync({2})
      .led_by(2);
}

}  // namespace

RuleTests replica_tests() {
  return {
      {"replica.goes-offline",
       restarting(),
       {Probe::metadata},
       {refuses("only in-sync replica", [](Case& c) { c.in_sync({1}); }),
        refuses("only in-sync replica",
                [](Case& c) {
                  c = restarting_in_zookeeper_mode();
                  c.znodes().topics.reset();
                  c.znodes().exposures[0].in_sync = 1;
                }),
        refuses("only in-sync replica",
                [](Case& c) { c = restarting_in_zookeeper_mode().in_sync({1}); }),
        refuses("only in-sync replica", [](Case& c) { c.evidence.absent = {"2", "3"}; })}},
      {"replica.below-min-isr",
       restarting(),
       {Probe::metadata},
       {refuses("writes fail. Broker 3 is not in sync", [](Case& c) { c.in_sync({1, 2}); }),
        refuses("Broker 3 is not running", [](Case& c) { c.with(kraft_broker(3)); }),
        refuses("Broker 3 has only just started",
                [](Case& c) { c.with(just_started(kraft_broker(3))); }),
        refuses("below min.insync.replicas",
                [](Case& c) {
                  auto& log = *c.with(just_started(kraft_broker(3))).peer().metadata;
                  log.written_at_ms = log.last_record_at_ms = now_ms;
                  log.registered_at_ms = now_ms - minute_ms;
                }),
        refuses("below min.insync.replicas",
                [](Case& c) {
                  c = restarting_in_zookeeper_mode().with(just_started(zookeeper_mode_broker(3)));
                  c.znodes().registration_times = {{3, now_ms - minute_ms}};
                }),
        refuses("below min.insync.replicas",
                [](Case& c) {
                  c = restarting_in_zookeeper_mode().in_sync({1, 2}).unset("min.insync.replicas");
                  c.znodes().settings = {{.node = 2, .min_insync = 2}};
                }),
        refuses("orders-0",
                [](Case& c) {
                  c.in_sync({1, 2}).unset("min.insync.replicas").metadata().topics[0].min_insync =
                      2;
                })}},
      {"replica.not-redundant",
       restarting_in_zookeeper_mode(),
       {peers(), of_peers(Probe::database)},
       {warns("orders-0 has one replica",
              [](Case& c) {
                c = restarting().in_sync({1});
                FirstRow(c.metadata().topics[0].partitions)->replicas = {1};
              }),
        warns("too few replicas", [](Case& c) { c.set("min.insync.replicas", "3"); }),
        warns("too few replicas",
              [](Case& c) {
                c = restarting();
                c.metadata().default_min_insync = 3;
              })}},
      {"replica.unknown-state",
       restarting_in_zookeeper_mode(),
       {peers()},
       {doubts("do not show the in-sync replicas",
               [](Case& c) { c.alone().before(operations::stop); }),
        doubts("do not show the in-sync replicas",
               [](Case& c) { c.alone().evidence.hosts = {{"kafka2"}}; })}},
      {"replica.stale-metadata",
       restarting(),
       {Probe::metadata},
       {doubts("The node is behind", [](Case& c) { c.metadata().last_record_at_ms -= minute_ms; }),
        doubts("the clocks differ",
               [](Case& c) {
                 c.metadata().last_record_at_ms += 60 * minute_ms;
                 c.metadata().written_at_ms = now_ms - minute_ms;
               }),
        doubts("ZooKeeper's facts are out of date",
               [](Case& c) {
                 c = restarting_in_zookeeper_mode();
                 FirstRow(c.znodes().topics->at(0).partitions)->leader_epoch = 1;
               }),
        doubts("does not show whether the node is behind",
               [](Case& c) {
                 c.set("metadata.max.idle.interval.ms", "0").metadata().last_record_at_ms -=
                     minute_ms;
               })}},
      {"replica.out-of-sync",
       restarting(),
       {Probe::metadata},
       {warns("replica is not in sync", [](Case& c) { c.in_sync({2, 3}); }),
        warns("not yet admitted", [](Case& c) { c.metadata().fenced_brokers = {1}; }),
        warns("has replicas that are not in sync",
              [](Case& c) {
                c = restarting_in_zookeeper_mode();
                c.znodes().lagging_brokers = {1};
              })}},
      {"replica.missing",
       Case(kraft_broker()),
       {Probe::metadata, Probe::contents},
       {warns("records will be fetched again",
              [](Case& c) { c.in_sync({2, 3}).content().topics.clear(); }),
        doubts("may since have become", [](Case& c) { c.content().topics.clear(); }),
        refuses("still in the ISR", [](Case& c) { c.with_controllers().content().topics.clear(); }),
        refuses_irreversible("the partition's last in-sync replica",
                             [](Case& c) {
                               c.in_sync({1}).content().topics.clear();
                               c.evidence.absent = {"2", "3"};
                             }),
        refuses_irreversible("an eligible leader replica",
                             [](Case& c) {
                               c = starting_first().eligible({1, 2}, 2);
                               c.content().topics.clear();
                             }),
        warns("records will be fetched again",
              [](Case& c) {
                c = starting_first().eligible({1, 2}, 2);
                c.content().topics.clear();
                c.content(1).clean_shutdown = false;
              }),
        refuses_irreversible("the last known leader",
                             [](Case& c) {
                               c = starting_first().eligible({2}, 1);
                               c.content().topics.clear();
                               c.peer().directories[0].kafka.clean_shutdown = false;
                             }),
        refuses_irreversible("has only a -future copy",
                             [](Case& c) {
                               c.in_sync({1}).content().topics.clear();
                               c.content(1).future_replicas = {"orders-0"};
                             }),
        doubts("which is gone or offline", [](Case& c) { c.wipe(1); })}},
      {"replica.not-running",
       restarting().with(running(controller())),
       {Probe::contents},
       {warns("a go does not mean that it is back", [](Case& c) { c.facts = kraft_broker(); })}},
      {"replica.older-copy-leads",
       starting_first(),
       {peers(), Probe::positions, of_peers(Probe::positions)},
       {refuses_irreversible("broker 2 has 100 committed offsets",
                             [](Case& c) { Case::position(c.peer())->end += 100; }),
        refuses_irreversible("broker 2 has 200 committed offsets",
                             [](Case& c) {
                               *Case::position(c.peer()) = {
                                   .end = 500, .epoch = 3, .epoch_start = 300};
                             }),
        warns("broker 2 has 100 more offsets",
              [](Case& c) {
                auto log = Case::position(c.peer());
                log->end += 100;
                log->uncommitted = 100;
              }),
        refuses_irreversible("Stop broker 2 too", let_the_third_have_most),
        refuses_irreversible("With this broker stopped, replace the partition's directory",
                             [](Case& c) {
                               let_the_third_have_most(c);
                               c.set("controller.quorum.voters", "1@a:9093,2@b:9093,3@c:9093");
                             }),
        refuses_irreversible("unclean.leader.election.enable=true",
                             [](Case& c) {
                               Case::position(c.in_sync({2}).peer())->end += 100;
                               for (auto& peer : c.evidence.peers)
                                 peer.config.values["unclean.leader.election.enable"] = "true";
                             })}},
      {"replica.copy-truncated",
       starting_behind_a_leader(),
       {peers(), Probe::positions, of_peers(Probe::positions)},
       {refuses_irreversible("broker 2 lacks 200 committed offsets",
                             [](Case& c) {
                               *Case::position(c.peer()) = {
                                   .end = 300, .epoch = 3, .epoch_start = 300};
                             })}},
      {"replica.rolled-back",
       Case(kraft_broker()).with_baseline(),
       {baseline(), Probe::positions, of_baseline(Probe::positions)},
       {refuses_irreversible("100 less than in the baseline",
                             [](Case& c) { Case::position(c.in_sync({1}).facts)->end -= 100; }),
        warns("records will be fetched again",
              [](Case& c) { Case::position(c.in_sync({2, 3}).facts)->end -= 100; }),
        doubts("do not show whether this broker can be elected",
               [](Case& c) {
                 c = Case(zookeeper_mode_broker()).with_baseline();
                 Case::position(c.facts)->end -= 100;
               })}},
      {"replica.wrong-directory",
       Case(kraft_broker()),
       {Probe::metadata, Probe::contents, Probe::identity},
       {warns("treats this replica as lost",
              [](Case& c) { c.meta()["directory.id"] = foreign_id; }),
        refuses("may leave the partition with no leader",
                [](Case& c) { c.in_sync({1}).meta()["directory.id"] = foreign_id; })}},
      {"replica.stray",
       Case(kraft_broker()),
       {Probe::metadata, Probe::contents},
       {warns("directory to end in -stray",
              [](Case& c) { c.content().topics[0].name = "deleted"; }),
        warns("deletes this partition's directory",
              [](Case& c) { c.release("3.6.2").content().topics[0].name = "deleted"; }),
        refuses_irreversible("its topic id is not the cluster's",
                             [](Case& c) { c.in_sync({1}).content().topics[0].id = foreign_id; }),
        refuses_irreversible("the only voter's metadata log is gone",
                             [](Case& c) { c = Case(combined_node()).wipe(0); })}},
  };
}

}  // namespace preflight::test
