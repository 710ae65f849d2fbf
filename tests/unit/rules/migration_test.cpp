#include "harness.hpp"

namespace preflight::test {
namespace {

constexpr const char* protocol = "inter.broker.protocol.version";
constexpr const char* authorizer = "authorizer.class.name";
constexpr const char* acl_authorizer = "kafka.security.authorizer.AclAuthorizer";

Facts in_dual_write() { return migration_controller(MigrationState::dual_write); }
Facts before_the_copy() { return migration_controller(MigrationState::pre_migration); }

Case migrating() { return Case(zookeeper_mode_broker(), operations::migrate); }

/// A KRaft-mode broker that can still go back.
Facts migrated_broker(std::int32_t id = 1) {
  auto facts = kraft_broker(id);
  facts.metadata->migration = MigrationState::dual_write;
  return facts;
}

void lose_the_topic_id(Case& c) {
  c.content().topics.front().id.clear();
  c.content().records_without_topic_id.add("orders-0");
}

void leave_a_partition(Case& c) {
  c.content().topics.push_back(
      {.name = "deleted", .partitions = {0}, .positions = {LogPosition()}});
  c.content().empty_without_topic_id.add("deleted-0");
}

void leave_a_log(Case& c, std::size_t dir) { c.content(dir).metadata_log = "__cluster_metadata-0"; }

}  // namespace

RuleTests migration_tests() {
  return {
      {"migration.would-finalize",
       Case(in_dual_write()),
       {Probe::metadata},
       {refuses_irreversible("no rollback is possible", [](Case& c) { c.unset(migration_flag); }),
        notes("finalizes the migration", [](Case& c) { c.before(operations::finalize); })}},
      {"migration.unfinalized-upgrade",
       Case(controller()).release("4.0.0"),
       {Probe::metadata},
       {refuses_irreversible("metadata log says dual-write",
                             [](Case& c) { c.metadata().migration = MigrationState::dual_write; }),
        refuses_irreversible(
            "metadata log says pre-migration",
            [](Case& c) { c.metadata().migration = MigrationState::pre_migration; })}},
      {"migration.no-way-back",
       Case(migrated_broker(), operations::rollback),
       {Probe::metadata},
       {refuses("The migration is finalized",
                [](Case& c) { c.metadata().migration = MigrationState::finalized; }),
        refuses("created in KRaft mode",
                [](Case& c) { c = Case(migration_controller(MigrationState::none)); }),
        refuses("The migration is finalized",
                [](Case& c) {
                  c = Case(migration_controller(MigrationState::finalized), operations::rollback);
                }),
        refuses(
            "The migration is finalized",
            [](Case& c) {
              c = Case(migrating_broker()).with(migration_controller(MigrationState::finalized));
            })}},
      {"migration.zookeeper-broker-remains",
       Case(in_dual_write(), operations::finalize),
       {Probe::metadata},
       {refuses("broker 2 is still registered",
                [](Case& c) { c.metadata().zookeeper_mode_brokers = {2}; }),
        refuses("This broker is still in ZooKeeper mode",
                [](Case& c) { c.facts = migrating_broker(); })}},
      {"migration.not-in-dual-write",
       Case(in_dual_write(), operations::finalize),
       {Probe::config},
       {refuses("in phase pre-migration", [](Case& c) { c.facts = before_the_copy(); }),
        doubts("do not show the phase", [](Case& c) { Input(Probe::metadata).remove(c); }),
        doubts("do not show the phase", [](Case& c) { c.facts = blank(kraft_broker()); })}},
      {"migration.phase-conflict",
       Case(in_dual_write()).given_phase(Phase::dual_write),
       {Probe::metadata},
       {warns("the metadata log shows dual-write",
              [](Case& c) { c.given_phase(Phase::pre_migration); })}},
      {"migration.unsupported-kafka",
       migrating().release("3.4.0"),
       {Probe::config},
       {refuses("has no migration", [](Case& c) { c.release("3.3.2"); }),
        refuses("has no ZooKeeper mode", [](Case& c) { c.release("4.0.0"); })}},
      {"migration.old-protocol",
       migrating().set(protocol, "3.5").release("3.8.0"),
       {Probe::config},
       {refuses("needs at least 3.6-IV1", [](Case& c) { c.release("3.9.0"); }),
        refuses("needs at least 3.4-IV0", [](Case& c) { c.set(protocol, "3.3"); }),
        refuses("The quorum's metadata.version is 3.3-IV3",
                [](Case& c) {
                  c = Case(blank(before_the_copy()));
                  c.metadata().bootstrap_level = 7;
                })}},
      {"migration.protocol-mismatch",
       Case(migrating_broker()).with(before_the_copy()),
       {peers(), of_peers(Probe::metadata)},
       {refuses("of this broker is 3.8-IV0", [](Case& c) { c.set(protocol, "3.8"); })}},
      {"migration.jbod-unsupported",
       migrating().set(protocol, "3.7-IV2"),
       {Probe::config},
       {refuses("has 2 log directories", [](Case& c) { c.set(protocol, "3.7-IV1"); })}},
      {"migration.generated-id",
       migrating(),
       {Probe::config},
       {refuses("broker.id is not set", [](Case& c) { c.unset("broker.id"); })}},
      {"migration.id-above-reserved",
       Case(zookeeper_mode_broker(1000)),
       {Probe::config},
       {refuses("(1000). This broker will exit",
                [](Case& c) { c.facts = zookeeper_mode_broker(1001); }),
        warns("restart of a rollback will fail", [](Case& c) { c.facts = migrated_broker(1001); }),
        refuses("restart of a rollback will fail",
                [](Case& c) { c.before(operations::rollback).facts = migrated_broker(1001); })}},
      {"migration.id-collision",
       migrating().with(controller()),
       {peers()},
       {refuses("controller also has the id 100",
                [](Case& c) {
                  c.facts = zookeeper_mode_broker(100);
                  c.facts.host = "another";
                }),
        refuses("controller also has the id 101",
                [](Case& c) { c = Case(migrating_broker(101)); })}},
      {"migration.listener-conflict",
       Case(kraft_broker()),
       {Probe::config},
       {refuses("no entry for INTERNAL",
                [](Case& c) {
                  c = Case(before_the_copy()).set("inter.broker.listener.name", "INTERNAL");
                }),
        refuses("has no entry for the controller listener",
                [](Case& c) { c.set("listener.security.protocol.map", "PLAINTEXT:PLAINTEXT"); }),
        refuses("includes the controller listener",
                [](Case& c) { c.set("listeners", "PLAINTEXT://:9092,CONTROLLER://:9093"); })}},
      {"migration.wrong-authorizer",
       Case(migrating_broker()).set(authorizer, acl_authorizer).release("3.5.1"),
       {Probe::config},
       {refuses("cannot migrate a broker that has an authorizer",
                [](Case& c) { c.release("3.5.0"); }),
        refuses("belongs to the other mode",
                [](Case& c) { c = Case(kraft_broker()).set(authorizer, acl_authorizer); }),
        warns("must be replaced", [](Case& c) { c.before(operations::migrate); }),
        warns(
            "must work in the other mode too",
            [](Case& c) { c.before(operations::migrate).set(authorizer, "com.example.Custom"); })}},
      {"migration.combined-mode",
       Case(combined_node()),
       {Probe::config},
       {refuses("controller and broker",
                [](Case& c) {
                  c.set(migration_flag, "true").metadata().migration =
                      MigrationState::pre_migration;
                })}},
      {"migration.missing-topic-id",
       migrating(),
       {Probe::contents},
       {refuses("will serve none of its partitions", lose_the_topic_id),
        refuses("will serve none of its partitions",
                [](Case& c) { lose_the_topic_id(c.release("3.6.2")); }),
        refuses("will serve none of its partitions", leave_a_partition),
        refuses("does not assign that partition",
                [](Case& c) { leave_a_partition(c.with(zookeeper_server())); }),
        refuses("will serve none of its partitions",
                [](Case& c) {
                  c = Case(migrating_broker()).with(before_the_copy());
                  lose_the_topic_id(c);
                }),
        warns("only if the broker is a replica",
              [](Case& c) {
                c = Case(migrating_broker()).with(zookeeper_mode_broker(2));
                leave_a_partition(c);
              }),
        warns(
            "does not assign that partition",
            [](Case& c) {
              c = Case(migrating_broker()).with(zookeeper_mode_broker(2)).with(zookeeper_server());
              leave_a_partition(c);
            }),
        refuses("as a stray",
                [](Case& c) {
                  c = Case(migrating_broker(), operations::migrate).with(in_dual_write());
                  lose_the_topic_id(c);
                })}},
      {"migration.no-room",
       migrating().leave(1200 * mebibyte),
       {Probe::space},
       {warns("where the metadata log will be stored", [](Case& c) { c.leave(1199 * mebibyte); }),
        refuses("where the metadata log will be stored", [](Case& c) { c.leave(mebibyte); })}},
      {"migration.unformatted-metadata-dir",
       Case(migrating_broker(), operations::migrate).release("3.7.2").with_metadata_dir(),
       {Probe::identity},
       {refuses("never formats a separate", [](Case& c) { c.wipe(2); }),
        refuses("never formats a separate", [](Case& c) { c.wipe(2).unset(migration_flag); })}},
      {"migration.leftover-log",
       migrating(),
       {Probe::contents},
       {refuses("outside the metadata directory", [](Case& c) { leave_a_log(c, 1); }),
        refuses("stay fenced",
                [](Case& c) {
                  c = Case(migrating_broker()).release("3.6.2").with(running(before_the_copy()));
                  c.facts.metadata =
                      MetadataFacts{.quorum_state = QuorumState{.leader = 101, .epoch = 4}};
                  leave_a_log(c, 0);
                }),
        warns("does not delete it", [](Case& c) { leave_a_log(c.release("3.7.0"), 0); })}},
      {"migration.stale-znode",
       migrating().with(zookeeper_server()),
       {peers(), of_peers(Probe::database)},
       {refuses_irreversible("left this znode at offset 0",
                             [](Case& c) { c.znodes().migration_offset = 0; }),
        refuses("KAFKA-19480", [](Case& c) { c.release("3.9.1").znodes().has_migration = true; })}},
      {"migration.leftover-znodes",
       migrating().with(zookeeper_server()),
       {peers(), of_peers(Probe::database)},
       {refuses("no broker can become controller",
                [](Case& c) { c.znodes().controller_is_persistent = true; }),
        refuses("no broker can become controller",
                [](Case& c) {
                  c = Case(migrated_broker(), operations::rollback).with(zookeeper_server());
                  for (const auto id : Node(c.facts).voters())
                    c.evidence.absent.push_back(std::to_string(id));
                  c.znodes().controller_is_persistent = true;
                }),
        refuses("the next migration will overwrite",
                [](Case& c) { c.before(operations::rollback).znodes().has_migration = true; })}},
      {"migration.absent-broker",
       migrating().with(zookeeper_server()),
       {peers(), of_peers(Probe::database)},
       {refuses("node 3", [](Case& c) { c.znodes().live_brokers = {1, 2}; })}},
      {"migration.controller-epoch",
       Case(in_dual_write(), operations::rollback).with(zookeeper_server()),
       {peers(), of_peers(Probe::database)},
       {warns("one more election",
              [](Case& c) {
                c.znodes().controller_is_persistent = true;
                c.znodes().partition_controller_epoch = 8;
              }),
        refuses("The broker that is the controller",
                [](Case& c) { c.znodes().partition_controller_epoch = 8; }),
        refuses("They stay offline", [](Case& c) { c.znodes().partition_controller_epoch = 9; }),
        refuses("with epoch 9", [](Case& c) { c.metadata().last_epoch = 9; })}},
      {"migration.unproven-zookeeper",
       Case(before_the_copy()).with(zookeeper_server()),
       {Probe::config},
       {doubts("about to begin a migration", [](Case& c) { c.alone(); })}},
      {"migration.too-early",
       Case(blank(kraft_broker())).with(running(in_dual_write())),
       {Probe::config, of_peers(Probe::metadata)},
       {refuses("no KRaft broker may register",
                [](Case& c) {
                  c = Case(kraft_broker()).with(running(before_the_copy()));
                  c.metadata().migration = MigrationState::pre_migration;
                }),
        refuses("no KRaft broker may register",
                [](Case& c) { c.peer() = running(before_the_copy()); })}},
      {"migration.listener-not-offered",
       Case(migrating_broker()).with(before_the_copy()),
       {Probe::config, of_peers(Probe::config)},
       {refuses("on listener PLAINTEXT", [](Case& c) { c.set("listeners", "INTERNAL://:9092"); }),
        refuses("broker 1 has no listener",
                [](Case& c) {
                  c = Case(before_the_copy())
                          .set("inter.broker.listener.name", "SSL")
                          .with(zookeeper_mode_broker());
                }),
        refuses("on listener SSL",
                [](Case& c) { c.peer().config.values["inter.broker.listener.name"] = "SSL"; })}},
  };
}

}  // namespace preflight::test
