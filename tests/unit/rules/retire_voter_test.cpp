#include "harness.hpp"

namespace preflight::test {
namespace {

/// Controller 100 is to leave a dynamic quorum, in which all run.
Case among(std::int32_t voters) {
  Case c(running(controller()), operations::retire);
  for (std::int32_t id = 101; id < 100 + voters; ++id) c.with(running(controller(id)));
  return c.with_dynamic_quorum();
}

void stop(Facts& node) {
  node.service.pid.reset();
  for (auto& dir : node.directories) dir.kafka.lock = LockState::free;
}

Case in_an_ensemble() {
  return Case(running(zookeeper_server()), operations::retire)
      .with(running(zookeeper_server(2)))
      .with(running(zookeeper_server(3)));
}

/// A standalone server, after a finalized migration.
Case left_behind() {
  Case c(running(zookeeper_server()), operations::retire);
  c.unset("server.1").unset("server.2").unset("server.3").with(running(controller()));
  c.peer().metadata->migration = MigrationState::finalized;
  auto& znodes = c.database().clusters.at(0);
  znodes.live_brokers.clear();
  znodes.has_migration = true;
  return c;
}

Facts broker_that_asks(const char* address) {
  auto broker = running(kraft_broker(1));
  broker.config.values.erase("controller.quorum.voters");
  broker.config.values["controller.quorum.bootstrap.servers"] = address;
  return broker;
}

Facts reconfigured(Facts node) {
  node.service.started_at_ms = now_ms - 60'000;
  node.config.written_at_ms = now_ms - 1000;
  return node;
}

}  // namespace

RuleTests retire_voter_tests() {
  return {
      {"retire.no-majority",
       among(3),
       {peers()},
       {refuses("101 is not running", [](Case& c) { stop(c.peer()); }),
        refuses("101 is behind",
                [](Case& c) { c.peer().metadata->last_record_at_ms -= minute_ms; }),
        refuses("with 3 voters at the end",
                [](Case& c) {
                  c = among(4);
                  stop(c.facts);
                  stop(c.peer());
                }),
        refuses("with 3 voters at the end",
                [](Case& c) {
                  c = among(5).as_whole_cluster();
                  c.request.together = {"100", "101"};
                  stop(c.peer(0));
                  stop(c.peer(1));
                }),
        refuses_irreversible("No voter would remain", [](Case& c) { c = among(1); }),
        refuses("zk2 is not running", [](Case& c) { stop((c = in_an_ensemble()).peer()); })}},
      {"retire.fragile-quorum",
       among(4),
       {Probe::config},
       {warns("With 2 voters left", [](Case& c) { c = among(3); }),
        warns("With 2 voters left", [](Case& c) { c = in_an_ensemble(); })}},
      {"retire.static-quorum",
       among(3),
       {Probe::config},
       {refuses("The quorum is static",
                [](Case& c) { c = Case(controller(), operations::retire); }),
        refuses("only while every voter runs",
                [](Case& c) { c = Case(controller(), operations::retire).release("4.1.1"); }),
        refuses("make the quorum dynamic with this command",
                [](Case& c) {
                  c = Case(running(controller()), operations::retire).release("4.1.1");
                })}},
      {"retire.would-rejoin",
       among(3).release("4.2.1"),
       {Probe::config},
       {refuses("a voter again within seconds",
                [](Case& c) { c.set("controller.quorum.auto.join.enable", "true"); })}},
      {"retire.sole-address",
       among(3),
       {peers()},
       {warns("with a new disk",
              [](Case& c) {
                c.peer().config.values["controller.quorum.bootstrap.servers"] = "kafka100:9093";
              }),
        refuses("node 1 names no address",
                [](Case& c) { c.with(broker_that_asks("kafka100:9093")); }),
        doubts("changed after the server had started",
               [](Case& c) { c.with(reconfigured(broker_that_asks("kafka101:9093"))); }),
        warns("changed after the server had started",
              [](Case& c) {
                c.with(reconfigured(broker_that_asks("kafka101:9093")))
                    .each_log([](MetadataFacts& log) { log.first_voters = {{100}, {101}}; });
              }),
        refuses("zookeeper.connect",
                [](Case& c) { c = in_an_ensemble().with(zookeeper_mode_broker()); })}},
      {"retire.zookeeper-in-use",
       left_behind(),
       {Probe::database},
       {refuses("is not finalized",
                [](Case& c) { c.peer().metadata->migration = MigrationState::dual_write; }),
        refuses("1 live broker", [](Case& c) { c.database().clusters.at(0).live_brokers = {1}; }),
        refuses("under /other has its metadata only in ZooKeeper",
                [](Case& c) {
                  c.database().clusters.push_back({.chroot = "/other", .cluster_id = foreign_id});
                }),
        refuses("Node 100 would connect",
                [](Case& c) { c.peer().config.values[migration_flag] = "true"; }),
        refuses("/hbase", [](Case& c) { c.database().tenants->znodes.add("/hbase"); }),
        refuses("2 open client sessions", [](Case& c) { c.database().tenants->sessions = 2; })}},
  };
}

}  // namespace preflight::test
