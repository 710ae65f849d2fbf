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

/// Its release and its JVM options are known.
Case known_server(const char* version = "3.8.4") {
  Case c(zookeeper_server());
  c.facts.service.zookeeper_version = version;
  c.facts.service.java_properties.emplace();
  c.database().start = {.longest_record = {"log.1", 16, 2 * std::int64_t{0xfffff}},
                        .snapshot_with_digest = "snapshot.0"};
  return c;
}

Case& option(Case& c, const std::string& name, const std::string& value) {
  c.facts.service.java_properties.value()[name] = value;
  return c;
}

Case& one_byte_more(Case& c) {
  ++c.database().start->longest_record.bytes;
  return c;
}

void digests_differ_before_epoch(Case& c, std::int64_t epoch) {
  c.database().start->digest_mismatch = {"log.2", (std::int64_t{3} << 32) + 9, (epoch << 32) + 1};
}

Input facts_of_this_release() {
  return {"what release 1.0 did not read", [](Case& c) { c.database().start.reset(); }};
}

}  // namespace

RuleTests zookeeper_tests() {
  return {
      {"zookeeper.rolled-back",
       Case(zookeeper_server()).with_baseline(),
       {Probe::database, baseline(), of_baseline(Probe::database)},
       {warns("gets the rest from the leader", [](Case& c) { --c.database().last_zxid; }),
        refuses_irreversible("No other server",
                             [](Case& c) { --standalone(c).database().last_zxid; })}},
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
       {warns("depends on the other servers", [](Case& c) { c.wipe(0); }),
        warns("will find a new cluster", [](Case& c) { standalone(c).wipe(0); }),
        refuses_irreversible("will find a new cluster",
                             [](Case& c) { standalone(c).wipe(0).given_cluster_id(); }),
        refuses("zookeeper.datadir.autocreate=false",
                [](Case& c) {
                  c.set("datadir.autocreate", "false").given_new_cluster().database().start = {
                      .missing_folder = "version-2"};
                })}},
      {"zookeeper.jute-maxbuffer",
       known_server(),
       {Probe::service, Probe::database, facts_of_this_release()},
       {refuses("-Djute.maxbuffer=4194304", [](Case& c) { one_byte_more(c); }),
        refuses("has no effect",
                [](Case& c) { one_byte_more(c).set("jute.maxbuffer", "9000000"); }),
        refuses("at most 1049599", [](Case& c) { c.facts.service.zookeeper_version = "3.5.6"; }),
        refuses("at most 1049599",
                [](Case& c) { option(c, "zookeeper.jute.maxbuffer.extrasize", "1"); }),
        refuses("add up to more than", [](Case& c) { option(c, "jute.maxbuffer", "1073741824"); }),
        warns("not known here",
              [](Case& c) { one_byte_more(c).facts.service.java_properties.reset(); })}},
      {"zookeeper.digest-mismatch",
       known_server(),
       {Probe::database, facts_of_this_release()},
       {warns("zxid 0x400000001", [](Case& c) { digests_differ_before_epoch(c, 4); }),
        doubts("zxid 0x500000001", [](Case& c) { digests_differ_before_epoch(c, 5); })}},
      {"zookeeper.digests-turned-off",
       known_server("3.9.0"),
       {Probe::service, Probe::database, facts_of_this_release()},
       {refuses("snapshot.0", [](Case& c) { c.set("digest.enabled", "false"); }),
        refuses("snapshot.0", [](Case& c) { option(c, "zookeeper.digest.enabled", "false"); })}},
      {"zookeeper.doubtful-config",
       Case(zookeeper_server()),
       {Probe::service},
       {warns("several addresses", [](Case& c) { c.set("server.2", "a:2888:3888|b:2888:3888"); }),
        warns("electionAlg must be 3", [](Case& c) { c.set("electionAlg", "1"); })}},
      {"zookeeper.unreadable",
       Case(zookeeper_server()),
       {Probe::database},
       {doubts("could not be examined: too large",
               [](Case& c) { c.database() = {.problem = "too large"}; })}},
      {"zookeeper.bad-myid",
       Case(zookeeper_server()),
       {Probe::database},
       {refuses("must be a number and nothing else",
                [](Case& c) { c.database().myid.value.reset(); }),
        refuses("This file is missing", [](Case& c) { c.database().myid = {}; }),
        refuses("has the id 4", [](Case& c) { c.database().myid.value = 4; })}},
      {"zookeeper.bad-epoch",
       Case(zookeeper_server()),
       {Probe::database},
       {refuses("does not contain a number",
                [](Case& c) { c.database().current_epoch.value.reset(); }),
        refuses("the last transaction is from epoch 5",
                [](Case& c) { c.database().current_epoch.value = 4; }),
        refuses("lower than currentEpoch",
                [](Case& c) { c.database().accepted_epoch.value = 4; })}},
      {"zookeeper.already-running",
       Case(zookeeper_server()),
       {Probe::config},
       {refuses("Process 4242 is already running", [](Case& c) { c.run(); })}},
      {"zookeeper.no-fsync",
       Case(zookeeper_server()),
       {Probe::config},
       {warns("forceSync=no", [](Case& c) { c.set("forceSync", "no"); })}},
      {"zookeeper.no-autopurge",
       Case(zookeeper_server()),
       {Probe::config},
       {warns("Automatic purging is off", [](Case& c) { c.unset("autopurge.purgeInterval"); })}},
      {"zookeeper.blocked-command",
       Case(zookeeper_server()),
       {Probe::config},
       {notes("does not allow ruok or mntr", [](Case& c) { c.unset("4lw.commands.whitelist"); }),
        warns("lower-case words", [](Case& c) { c.set("4lw.commands.whitelist", "RUOK,mntr"); })}},
  };
}

}  // namespace preflight::test
