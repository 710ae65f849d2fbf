#include "harness.hpp"

namespace preflight::test {
namespace {

void add_oddity(Case& c, ConfigOddity oddity) {
  oddity.line = 7;
  oddity.detail = "it is odd";
  c.facts.config.oddities.push_back(std::move(oddity));
}

void misspell_authorizer_flag(Case& c) {
  add_oddity(c.set("authorizer.class.name", "kafka.security.authorizer.AclAuthorizer"),
             {.key = authorizer_flag});
}

void add_waiver(Case& c) {
  c.request.policy.waivers = {
      {.rule = "space.nearly-full", .expires = "2025-06-15", .ends_at_ms = now_ms + 1}};
}

}  // namespace

RuleTests config_tests() {
  return {
      {"config.ignored-key",
       Case(kraft_broker()),
       {Probe::config},
       {warns("line 7, it is odd", [](Case& c) { add_oddity(c, {.ignored = true}); }),
        refuses("line 7, it is odd",
                [](Case& c) { add_oddity(c, {.ignored = true, .rejected = true}); })}},
      {"config.misread-value",
       Case(zookeeper_mode_broker()),
       {Probe::config},
       {warns("line 7, it is odd", [](Case& c) { add_oddity(c, {}); }),
        refuses("line 7, it is odd", [](Case& c) { add_oddity(c, {.rejected = true}); }),
        warns("line 7", [](Case& c) { misspell_authorizer_flag(c.release("3.6.0")); }),
        refuses("line 7", [](Case& c) { misspell_authorizer_flag(c.release("3.5.2")); })}},
      {"config.default-log-dir",
       Case(kraft_broker()),
       {Probe::config},
       {warns("/tmp/kafka-logs", [](Case& c) { c.unset("log.dirs"); })}},
      {"config.relative-path",
       Case(kraft_broker()),
       {Probe::config},
       {warns("working directory", [](Case& c) { c.dir().configured = "data/a/kafka"; })}},
      {"config.unresolved-value",
       Case(kraft_broker()),
       {Probe::config},
       {doubts("supplies log.dirs",
               [](Case& c) {
                 c.facts.config.values.erase("log.dirs");
                 c.facts.config.unresolved = {"log.dirs"};
               }),
        doubts("part of the value of log.dirs",
               [](Case& c) { c.facts.config.unresolved = {"log.dirs"}; })}},
      {"config.unknown-version",
       Case(zookeeper_mode_broker()).release("2.8.0"),
       {Probe::service, Probe::config},
       {doubts("several releases",
               [](Case& c) { c.facts.service.jar_versions.emplace_back("3.9.2"); }),
        doubts("Kafka 2.7.2 is outside", [](Case& c) { c.release("2.7.2"); }),
        doubts("Kafka 5.0.0 is outside", [](Case& c) { c.release("5.0.0"); }),
        warns("Kafka 4.99 is newer", [](Case& c) { c.upgrade_to("4.99"); })}},
      {"config.changed",
       Case(kraft_broker()).with_baseline(),
       {Probe::config, baseline(), of_baseline(Probe::config)},
       {warns("differs in min.insync.replicas", [](Case& c) { c.set("min.insync.replicas", "1"); }),
        warns("The config has changed", [](Case& c) { c.facts.config.sha256 = "another"; }),
        refuses("differs in listeners",
                [](Case& c) { c.unset("listeners").before(operations::migrate); })}},
      {"config.invalid-value",
       Case(kraft_broker()),
       {Probe::config},
       {refuses("must be a whole number", [](Case& c) { c.set("node.id", "one"); }),
        refuses("num.io.threads is \"0\"", [](Case& c) { c.set("num.io.threads", "0"); }),
        refuses("for Kafka 4.0 it must be at least 1048576",
                [](Case& c) { c.set("log.segment.bytes", "65536").upgrade_to("4.0"); }),
        refuses("promises no downgrade",
                [](Case& c) {
                  c = Case(zookeeper_mode_broker())
                          .set("inter.broker.protocol.version", "3.9")
                          .upgrade_to("3.7");
                }),
        refuses("dataDir is not set",
                [](Case& c) { c = Case(zookeeper_server()).unset("dataDir"); })}},
      {"config.rejected-by-kafka",
       Case(kraft_broker()).but([](Case& c) {
         c.facts.config.kafka_answer = {.release = "3.9.2"};
       }),
       {Probe::config, {"the answer of this release", [](Case& c) { c.upgrade_to("4.0"); }}},
       {refuses(
            "Its error is \"no such listener\"",
            [](Case& c) { c.facts.config.kafka_answer.value().rejection = "no such listener"; }),
        doubts("no Java",
               [](Case& c) { c.facts.config.kafka_answer.value().problem = "no Java"; })}},
      {"config.id-conflict",
       Case(kraft_broker()).set("broker.id", "1"),
       {Probe::config},
       {refuses("node.id is 1 and broker.id is 2", [](Case& c) { c.set("broker.id", "2"); })}},
      {"config.no-zookeeper-mode",
       Case(zookeeper_mode_broker()),
       {Probe::config},
       {refuses("has no ZooKeeper mode", [](Case& c) { c.release("4.0.0"); })}},
      {"config.missing-setting",
       Case(kraft_broker()),
       {Probe::config},
       {refuses("without node.id", [](Case& c) { c.unset("node.id"); }),
        refuses("without controller.quorum.voters",
                [](Case& c) { c.unset("controller.quorum.voters"); }),
        refuses("without controller.listener.names",
                [](Case& c) { c.unset("controller.listener.names"); }),
        refuses("without zookeeper.connect",
                [](Case& c) { c = Case(migrating_broker()).unset("zookeeper.connect"); })}},
      {"config.forbidden-setting",
       Case(migrating_broker()),
       {Probe::config},
       {refuses("while controller.listener.names is set", [](Case& c) { c.unset(migration_flag); }),
        refuses("while control.plane.listener.name is set",
                [](Case& c) {
                  c = Case(kraft_broker()).set("control.plane.listener.name", "CONTROL");
                })}},
      {"config.voter-id-conflict",
       Case(controller()),
       {Probe::config},
       {refuses("is not among the voters", [](Case& c) { c.facts = controller(103); }),
        refuses("is not a controller", [](Case& c) { c.facts = kraft_broker(100); })}},
  };
}

RuleTests policy_tests() {
  return {
      {"policy.expired-waiver",
       Case(kraft_broker()).but(add_waiver),
       {},
       {warns("ended on 2025-06-15", [](Case& c) { ++c.request.now_ms; })}},
      {"policy.unused-waiver",
       Case(kraft_broker()).but(add_waiver),
       {},
       {notes("matches no finding", [](Case& c) { c.unused_waivers = c.request.policy.waivers; })}},
  };
}

RuleTests preflight_tests() {
  return {
      {"preflight.own-failure",
       Case(kraft_broker()),
       {},
       {doubts("a failure of its own (it crashed)",
               [](Case& c) {
                 c.facts.failures = {{"/data/a/kafka", ProbeFailure::Kind::own, "it crashed"}};
               })}},
  };
}

}  // namespace preflight::test
