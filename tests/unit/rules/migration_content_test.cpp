#include "harness.hpp"

namespace preflight::test {
namespace {

constexpr const char* authorizer = "authorizer.class.name";
constexpr std::int64_t five_mebibytes = 5 << 20;

void holds(Case& c, Content content, const std::string& path, const std::string& detail = {}) {
  c.znodes().dry_run.value().groups.push_back({content, {1, {{path, detail}}}});
}

void replies(Case& c, const Reply& reply) { c.znodes().dry_run.value().large_replies = {reply}; }

Facts with_secrets(Facts facts) {
  facts.config.secret_marks = Settings{{encoder_secret, "abc"}, {token_secret, "abc"}};
  return facts;
}

Case migrating() {
  return Case(zookeeper_mode_broker(), operations::migrate).with(zookeeper_server());
}

Case beginning() {
  return Case(with_secrets(migration_controller(MigrationState::pre_migration)))
      .with(zookeeper_server())
      .with(with_secrets(zookeeper_mode_broker(1)))
      .with(with_secrets(zookeeper_mode_broker(2)));
}

Case rolling_back() {
  return Case(running(migration_controller(MigrationState::dual_write)), operations::rollback)
      .with(running(zookeeper_server()))
      .but([](Case& c) {
        c.metadata().last_change_offset = 900;
        c.metadata().unwritable_acls.emplace();
        auto& znodes = c.znodes();
        znodes.controller_is_persistent = znodes.has_migration = true;
        znodes.migration_offset = 998;
        znodes.migration_advanced_at_ms = c.peer().taken_at_ms - 400;
      });
}

void stall(Case& c, std::int64_t offset, std::int64_t idle_ms) {
  c.znodes().migration_offset = offset;
  c.znodes().migration_advanced_at_ms = c.peer().taken_at_ms - idle_ms;
}

void add_unwritable_acl(Case& c) {
  c.metadata().unwritable_acls.value().add("/kafka-acl/Topic/a/b");
}

Input facts_of_release_1_0() {
  return {"the dry run", [](Case& c) { c.znodes().dry_run.reset(); }};
}

}  // namespace

RuleTests migration_content_tests() {
  const std::vector<Input> dry_run{peers(), of_peers(Probe::database), facts_of_release_1_0()};
  return {
      {"migration.content-aborts",
       migrating(),
       dry_run,
       {refuses("which has principal",
                [](Case& c) {
                  holds(c, Content::malformed_acl, "/kafka-acl/Topic/a", "principal \"a\"");
                }),
        refuses("/kafka/config/brokers/x",
                [](Case& c) {
                  c.set("zookeeper.connect", "zk1:2181/kafka").znodes().chroot = "/kafka";
                  holds(c, Content::broker_without_id, "/config/brokers/x");
                }),
        refuses("credential is malformed",
                [](Case& c) {
                  c = beginning().before(operations::format);
                  holds(c, Content::malformed_credential, "/config/users/a", "SCRAM-SHA-256");
                })}},
      {"migration.content-stalls",
       migrating(),
       dry_run,
       {refuses(
            "produce_rate is not a quota",
            [](Case& c) { holds(c, Content::unknown_quota, "/config/users/a", "produce_rate"); }),
        refuses("has a slash",
                [](Case& c) {
                  holds(c, Content::acl_with_slash, "/kafka-acl/Topic/a/b", "/kafka-acl/Topic/a");
                })}},
      {"migration.content-changes",
       migrating(),
       dry_run,
       {refuses("all replicas into the ISR",
                [](Case& c) {
                  holds(c, Content::partition_without_state,
                        "/brokers/topics/a/partitions/0/state");
                }),
        refuses("denies access",
                [](Case& c) { holds(c, Content::acl_becomes_denial, "/kafka-acl/Topic/a"); })}},
      {"migration.content-left-behind",
       migrating(),
       dry_run,
       {warns("the deletion takes effect",
              [](Case& c) { holds(c, Content::pending_deletion, "/admin/delete_topics/a"); })}},
      {"migration.oversized-znode",
       beginning().but([](Case& c) { replies(c, {"/brokers/topics", true, 3 << 20}); }),
       dry_run,
       {warns("only with a raised",
              [](Case& c) { replies(c, {"/brokers/topics", true, five_mebibytes}); }),
        refuses("-Djute.maxbuffer=10485760",
                [](Case& c) {
                  c.facts.service.java_properties.emplace();
                  replies(c, {"/brokers/topics", true, five_mebibytes});
                }),
        refuses("lets it read",
                [](Case& c) {
                  c.facts.service.java_properties = Settings{{"jute.maxbuffer", "0x100000"}};
                }),
        warns("ZooKeeper servers' jute.maxbuffer",
              [](Case& c) { replies(c, {"/kafka-acl/Topic/a", false, 1 << 20}); })}},
      {"migration.undecodable-password",
       beginning().but([](Case& c) {
         holds(c, Content::encrypted_setting, "/config/brokers/1", "ssl.key.password");
       }),
       dry_run,
       {refuses("the encrypted text as the password",
                [](Case& c) { c.facts.config.secret_marks.emplace(); }),
        refuses("in plain text",
                [](Case& c) {
                  c.facts.config.secret_marks.emplace();
                  c.metadata().migration = MigrationState::dual_write;
                }),
        refuses("has a different",
                [](Case& c) { c.facts.config.secret_marks = Settings{{encoder_secret, "def"}}; }),
        warns("do not show whether",
              [](Case& c) { c.facts.config.secret_marks = Settings{{encoder_secret, ""}}; }),
        refuses("Brokers 1 and 2",
                [](Case& c) {
                  c.peer(2).config.secret_marks = Settings{{encoder_secret, "def"}};
                  c.znodes().dry_run.value().groups.at(0).znodes.add("/config/brokers/2");
                })}},
      {"migration.token-key-differs",
       beginning().but(
           [](Case& c) { holds(c, Content::delegation_token, "/delegation_token/tokens/a"); }),
       dry_run,
       {warns("has no", [](Case& c) { c.facts.config.secret_marks.emplace(); }),
        warns("has a different",
              [](Case& c) { c.facts.config.secret_marks = Settings{{token_secret, "def"}}; })}},
      {"migration.faulty-release",
       migrating().but(
           [](Case& c) { holds(c, Content::escaped_quota_name, "/config/users/CN%3Da"); }),
       {Probe::config},
       {refuses("KAFKA-16222", [](Case& c) { c.release("3.7.0"); }),
        refuses("KAFKA-16222", [](Case& c) { c.release("3.6.1"); }),
        warns("migration: KAFKA-16539, KAFKA-17506, KAFKA-16667",
              [](Case& c) { c.release("3.6.2"); }),
        warns("migration: KAFKA-17506, KAFKA-16667", [](Case& c) { c.release("3.7.1"); }),
        warns("migration: KAFKA-16667", [](Case& c) { c.release("3.7.2"); }),
        warns("migration: KAFKA-17506, KAFKA-16667", [](Case& c) { c.release("3.8.0"); }),
        warns("migration: KAFKA-16667", [](Case& c) { c.release("3.8.1"); })}},
      {"migration.missing-authorizer",
       beginning()
           .set(authorizer, "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
           .but([](Case& c) {
             c.peer(1).config.values[authorizer] = "kafka.security.authorizer.AclAuthorizer";
           }),
       {peers(), Probe::config},
       {refuses("has none", [](Case& c) { c.unset(authorizer); }),
        warns("has none",
              [](Case& c) {
                c.unset(authorizer).metadata().migration = MigrationState::dual_write;
              })}},
      {"migration.missing-flag",
       beginning(),
       {Probe::config, Probe::metadata},
       {refuses("rejects every broker", [](Case& c) { c.unset(migration_flag); }),
        refuses("can never migrate",
                [](Case& c) {
                  c.facts = blank(c.facts);
                  c.unset(migration_flag).before(operations::format);
                })}},
      {"quorum.unauthorized-voters",
       beginning()
           .set(authorizer, "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
           .but([](Case& c) { c.facts.config.super_users = SuperUsers::anonymous; }),
       {Probe::config},
       {refuses("will let no broker register",
                [](Case& c) { c.facts.config.super_users = SuperUsers::nobody; }),
        warns("once all controllers have been stopped",
              [](Case& c) {
                c.set(authorizer_flag, "true");
                c.facts.config.super_users = SuperUsers::nobody;
              }),
        refuses("lacks User:ANONYMOUS",
                [](Case& c) {
                  c.facts = blank(c.facts);
                  c.facts.config.super_users = SuperUsers::others;
                })}},
      {"quorum.never-led",
       migrating().with(running(migration_controller(MigrationState::pre_migration))),
       {Probe::config, of_peers(Probe::metadata)},
       {refuses("have not elected a leader",
                [](Case& c) { c.peer(1).metadata.value().end_offset = 0; })}},
      {"migration.unregistered-broker",
       Case(running(migrating_broker()), operations::ready)
           .with(running(migration_controller(MigrationState::pre_migration))),
       {peers(), Probe::config},
       {refuses("has not registered",
                [](Case& c) { c.peer().metadata.value().brokers = {2, 3}; })}},
      {"migration.no-controller",
       Case(running(migrating_broker()), operations::restart)
           .with(zookeeper_server())
           .but([](Case& c) {
             for (const auto id : Node(c.facts).voters())
               c.evidence.absent.push_back(std::to_string(id));
           }),
       {peers(), of_peers(Probe::database)},
       {refuses("would wait minutes", [](Case& c) { c.znodes().controller_is_persistent = true; }),
        refuses("would wait minutes", [](Case& c) { c.znodes().controller.reset(); })}},
      {"migration.outdated-controller",
       rolling_back().before(operations::restart),
       {peers(), of_peers(Probe::database)},
       {refuses("never copies", [](Case& c) { c.znodes() = {.cluster_id = our_cluster}; }),
        refuses_irreversible("overwrites ZooKeeper",
                             [](Case& c) {
                               c.with(zookeeper_mode_broker()).znodes().controller_is_persistent =
                                   false;
                             })}},
      {"migration.wrong-chroot",
       Case(blank(migration_controller(MigrationState::pre_migration)), operations::format)
           .with(zookeeper_server()),
       {peers(), of_peers(Probe::database)},
       {refuses("There is one at /kafka", [](Case& c) { c.znodes().chroot = "/kafka"; })}},
      {"migration.write-back-stalled",
       rolling_back(),
       dry_run,
       {refuses("Any change from now on", [](Case& c) { stall(c, 950, 11'000); }),
        refuses("would lose every change", [](Case& c) { stall(c, 850, 3000); }),
        refuses("lose the topic orders",
                [](Case& c) {
                  stall(c, 850, 3000);
                  c.znodes().topics.emplace();
                }),
        warns("up to offset 850",
              [](Case& c) { stall(c.before(operations::finalize), 850, 3000); }),
        refuses("does not show that anything", [](Case& c) { c.znodes().migration_offset = -1; }),
        refuses(
            "the quota produce_rate",
            [](Case& c) { holds(c, Content::unknown_quota, "/config/users/a", "produce_rate"); }),
        refuses("cannot write /kafka-acl/Topic/a/b",
                [](Case& c) {
                  stall(c, 850, 3000);
                  add_unwritable_acl(c);
                })}},
      {"migration.zookeeper-differs",
       rolling_back(),
       dry_run,
       {refuses("lose the topic orders", [](Case& c) { c.znodes().topics.emplace(); }),
        refuses("which KRaft does not have", [](Case& c) { c.metadata().other_topics.emplace(); }),
        refuses(
            "or replicas of the topic orders",
            [](Case& c) { FirstRow(c.znodes().topics.value().at(0).partitions)->replicas = {3}; }),
        refuses("or replicas of the topic orders",
                [](Case& c) {
                  change_partitions(c.metadata().other_topics.value().at(0),
                                    [](auto& rows) { rows.pop_back(); });
                })}},
      {"migration.unwritable-acl",
       rolling_back(),
       {Probe::config},
       {refuses("A rollback loses it", add_unwritable_acl),
        warns("may stop writing",
              [](Case& c) { add_unwritable_acl(c.before(operations::restart)); }),
        refuses("may stop writing",
                [](Case& c) {
                  add_unwritable_acl(c.before(operations::restart));
                  c.metadata().zookeeper_mode_brokers = {1};
                })}},
  };
}

}  // namespace preflight::test
