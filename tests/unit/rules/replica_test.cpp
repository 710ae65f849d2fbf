#include "harness.hpp"

namespace preflight::test {
namespace {

Case restarting() { return Case(running(kraft_broker()), operations::restart); }

Case restarting_in_zookeeper_mode() {
  return Case(running(zookeeper_mode_broker()), operations::restart).with(zookeeper_server());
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
                  c.znodes().exposures[0].in_sync = 1;
                })}},
      {"replica.below-min-isr",
       restarting(),
       {Probe::metadata},
       {refuses("below min.insync.replicas", [](Case& c) { c.in_sync({1, 2}); }),
        refuses("orders-0",
                [](Case& c) {
                  c.in_sync({1, 2}).unset("min.insync.replicas").metadata().topics[0].min_insync =
                      2;
                })}},
      {"replica.not-redundant",
       restarting_in_zookeeper_mode(),
       {peers(), of_peers(Probe::database)},
       {warns("too few replicas", [](Case& c) { c.set("min.insync.replicas", "3"); }),
        warns("too few replicas",
              [](Case& c) {
                c = restarting();
                c.metadata().default_min_insync = 3;
              })}},
      {"replica.unknown-state",
       restarting_in_zookeeper_mode(),
       {peers()},
       {doubts("nothing shows the in-sync replicas",
               [](Case& c) { c.alone().before(operations::stop); })}},
      {"replica.stale-metadata",
       restarting(),
       {Probe::metadata},
       {doubts("it lags", [](Case& c) { c.metadata().last_record_at_ms -= minute_ms; }),
        doubts("proves nothing either way",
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
       {warns("it will be fetched again", [](Case& c) { c.content().topics.clear(); }),
        refuses("its last in-sync copy", [](Case& c) { c.in_sync({1}).content().topics.clear(); }),
        warns("which is gone or offline", [](Case& c) { c.wipe(1); })}},
      {"replica.wrong-directory",
       Case(kraft_broker()),
       {Probe::metadata, Probe::contents, Probe::identity},
       {warns("takes this copy for lost", [](Case& c) { c.meta()["directory.id"] = foreign_id; }),
        refuses("may leave it with no leader",
                [](Case& c) { c.in_sync({1}).meta()["directory.id"] = foreign_id; })}},
      {"replica.stray",
       Case(kraft_broker()),
       {Probe::metadata, Probe::contents},
       {warns("renames it to -stray", [](Case& c) { c.content().topics[0].name = "deleted"; }),
        warns("the start deletes it",
              [](Case& c) { c.release("3.6.2").content().topics[0].name = "deleted"; }),
        refuses_irreversible("its topic id is not the cluster's",
                             [](Case& c) { c.in_sync({1}).content().topics[0].id = foreign_id; }),
        refuses_irreversible("the only voter's metadata log is gone",
                             [](Case& c) { c = Case(combined_node()).wipe(0); })}},
  };
}

}  // namespace preflight::test
