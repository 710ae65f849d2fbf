#include "harness.hpp"

namespace preflight::test {
namespace {

ReleaseDemands& demands(Case& c) { return c.metadata().demands.value(); }

void store_for_topic(Case& c, const std::string& key, const std::string& value) {
  StoredSetting stored{key, value};
  stored.topics.add("orders", value);
  (c.facts.metadata ? demands(c).settings : c.znodes().stored_settings.value()).push_back(stored);
}

void write_record(Case& c, RecordKind kind) {
  c.content().coordinator_records.push_back({kind});
  c.content().coordinator_records.back().partitions.add("/data/a/kafka/__consumer_offsets-7");
}

Case finalizing(const std::string& version, const std::string& release = "4.4.0") {
  Case c(running(controller()), operations::finalize_features);
  c.request.feature_change.release_version = version;
  const auto newest = releases_like(KafkaVersion::parse(release).value()).front().newest_level;
  Registrations all{.brokers = {1, 2, 3}, .controllers = {100, 101, 102}};
  for (const auto& [feature, level] : default_levels(KafkaVersion::parse(release).value(), newest))
    all.features[feature] = {feature == metadata_version ? 7 : 0, level};
  c.release(release).metadata().controllers = all.controllers;
  demands(c).registrations = {all};
  return c;
}

void wrap(Case& c, FeatureChange change) {
  change.is_wrapped = true;
  c.request.feature_change = std::move(change);
}

void register_with_3_9(Case& c, const Ids& brokers, const Ids& controllers) {
  demands(c).registrations.push_back({{{metadata_version, {1, 21}}}, brokers, controllers});
}

}  // namespace

RuleTests release_tests() {
  return {
      {"release.invalid-topic-setting",
       Case(kraft_broker()).release("4.0.1").but([](Case& c) {
         store_for_topic(c, "segment.bytes", "65536");
       }),
       {Probe::config, Probe::metadata},
       {refuses("needs segment.bytes to be at least 1048576", [](Case& c) { c.release("4.1.0"); }),
        refuses("topic orders", [](Case& c) { c.upgrade_to("4.4"); }),
        warns("Every broker exits",
              [](Case& c) { c.set("process.roles", "controller").upgrade_to("4.1"); }),
        refuses("flush.messages is \"0\"",
                [](Case& c) {
                  c = Case(zookeeper_mode_broker()).release("2.8.1").with(zookeeper_server());
                  store_for_topic(c.upgrade_to("3.3"), "flush.messages", "0");
                })}},
      {"release.ignored-dynamic-setting",
       Case(kraft_broker()).upgrade_to("4.0").but([](Case& c) {
         demands(c).settings = {{.key = "log.segment.bytes", .value = "65536", .broker = 2}};
       }),
       {Probe::config, Probe::metadata},
       {warns("broker 1", [](Case& c) { demands(c).settings[0].broker = 1; }),
        warns("all brokers", [](Case& c) { demands(c).settings[0].broker.reset(); }),
        warns("has no such setting",
              [](Case& c) { store_for_topic(c, "message.format.version", "2.8"); })}},
      {"release.invalid-internal-topic",
       Case(kraft_broker()).set("offsets.topic.segment.bytes", "100000"),
       {Probe::config},
       {refuses("cannot create __consumer_offsets", [](Case& c) { c.upgrade_to("4.1"); }),
        warns("if that topic does not exist yet",
              [](Case& c) { ++c.upgrade_to("4.1").metadata().partition_count; })}},
      {"release.ignored-key",
       Case(kraft_broker()).upgrade_to("4.0").set("num.io.threads", "4"),
       {Probe::config},
       {warns("does not know offsets.commit.required.acks",
              [](Case& c) { c.set("offsets.commit.required.acks", "-1"); }),
        warns("does not know zookeeper.connect",
              [](Case& c) { c.set("zookeeper.connect", "zk1:2181"); })}},
      {"release.changed-default",
       Case(kraft_broker())
           .upgrade_to("4.0")
           .set("num.recovery.threads.per.data.dir", "1")
           .set("log.message.timestamp.after.max.ms", "1"),
       {Probe::config, Probe::service},
       {warns("add to the config file: log.message.timestamp.after.max.ms=5000",
              [](Case& c) {
                c.unset("log.message.timestamp.after.max.ms")
                    .set("log.message.timestamp.difference.max.ms", "5000");
              }),
        warns("log.message.timestamp.after.max.ms from no limit to 3600000",
              [](Case& c) { c.unset("log.message.timestamp.after.max.ms"); }),
        warns("log.message.timestamp.after.max.ms from no limit to 3600000",
              [](Case& c) { c.release("3.4.1").unset("log.message.timestamp.after.max.ms"); })}},
      {"release.missing-class",
       Case(kraft_broker())
           .set(
               "listener.name.plaintext.oauthbearer.sasl.server.callback.handler.class",
               "org.apache.kafka.common.security.oauthbearer.secured.OAuthBearerValidatorCallbackHandler"),
       {Probe::config},
       {refuses("a class that Kafka 4.0 does not have", [](Case& c) { c.upgrade_to("4.0"); }),
        warns("if it needs that class",
              [](Case& c) { c.set("listeners", "OTHER://:9092").upgrade_to("4.0"); }),
        refuses("StandardAuthorizer",
                [](Case& c) {
                  c.release("4.0.1").set("authorizer.class.name",
                                         "kafka.security.authorizer.AclAuthorizer");
                })}},
      {"release.old-java",
       Case(kraft_broker()).upgrade_to("4.0"),
       {Probe::config, Probe::service},
       {refuses("needs at least Java 17",
                [](Case& c) { c.facts.service.java.value().version = 11; }),
        warns("the Java of the user who runs this check",
              [](Case& c) { c.facts.service.java = {"/usr/bin/java", 11, false}; })}},
      {"release.replayed-level",
       Case(kraft_broker()).but([](Case& c) {
         demands(c).replayed_levels = {{metadata_version, {4, 21}}, {"group.version", {1}}};
       }),
       {Probe::config, Probe::metadata},
       {refuses("still has metadata.version 3.3-IV0", [](Case& c) { c.upgrade_to("4.0"); }),
        refuses("still has metadata.version 3.9-IV0", [](Case& c) { c.upgrade_to("3.7"); }),
        refuses("still has group.version 1", [](Case& c) { c.set("process.roles", "controller"); }),
        refuses("has deleted the first segment",
                [](Case& c) {
                  demands(c.upgrade_to("3.5")) = {.replayed_levels = {{metadata_version, {11}}},
                                                  .earlier_levels = {{metadata_version, {11, 12}}}};
                }),
        refuses("ClearElrRecord",
                [](Case& c) { demands(c).records = {{InternalLog::metadata, 28, 0}}; })}},
      {"release.foreign-metadata",
       Case(kraft_broker()).release("4.0.1").upgrade_to("3.9"),
       {Probe::config, Probe::metadata},
       {doubts("the feature vendor.version",
               [](Case& c) { demands(c).replayed_levels["vendor.version"] = {3}; }),
        doubts("type 99", [](Case& c) { demands(c).records = {{InternalLog::metadata, 99, 0}}; })}},
      {"release.bootstrap-level",
       Case(controller()).release("4.0.1").but([](Case& c) {
         demands(c).bootstrap_levels = {{metadata_version, 4}};
       }),
       {Probe::config, Probe::metadata},
       {refuses("formatted for metadata.version 3.3-IV0", [](Case& c) { c.release("4.0.0"); }),
        refuses(
            "formatted for metadata.version 4.0-IV3",
            [](Case& c) { demands(c.release("3.9.2")).bootstrap_levels[metadata_version] = 25; }),
        refuses("has not run yet", [](Case& c) { c.metadata().end_offset = 0; })}},
      {"release.unloadable-records",
       Case(kraft_broker()).release("4.4.0").upgrade_to("3.9").but([](Case& c) {
         write_record(c, {InternalLog::offsets, 1, 4});
         write_record(c, {InternalLog::offsets, 11, 0});
       }),
       {Probe::config, Probe::coordinator_records},
       {refuses("ShareGroupMetadata, version 0", [](Case& c) { c.upgrade_to("4.0"); }),
        refuses("OffsetCommit, version 4", [](Case& c) { c.upgrade_to("3.4.0"); }),
        refuses("lose their state",
                [](Case& c) { write_record(c, {InternalLog::transactions, 0, 2}); })}},
      {"release.way-back-closes",
       Case(kraft_broker()).release("3.4.1").upgrade_to("4.1"),
       {Probe::config, Probe::service},
       {warns("no committed offsets", [](Case& c) { c.release("3.3.2"); }),
        warns(
            "Set inter.broker.protocol.version=3.8",
            [](Case& c) { c = Case(zookeeper_mode_broker()).release("3.8.1").upgrade_to("3.9"); }),
        warns("adds a different directory.id",
              [](Case& c) {
                c = Case(zookeeper_mode_broker()).release("3.6.2").upgrade_to("3.7");
              })}},
      {"release.jbod-under-old-level",
       Case(kraft_broker()).but([](Case& c) { c.metadata().features[metadata_version] = 17; }),
       {Probe::config, Probe::metadata},
       {warns("the cluster has 3.7-IV1",
              [](Case& c) { c.metadata().features[metadata_version] = 16; })}},
  };
}

RuleTests feature_tests() {
  return {
      {"feature.unknown-state",
       finalizing("4.4"),
       {Probe::config},
       {doubts("is not running", [](Case& c) { c.facts = controller(); }),
        doubts("No metadata log shows", [](Case& c) { c.facts.metadata.reset(); })}},
      {"feature.invalid-change",
       finalizing("4.4"),
       {Probe::config, Probe::metadata},
       {refuses("No metadata.version is called",
                [](Case& c) { c.request.feature_change.release_version = "4.9"; }),
        refuses("upgrade cannot lower that",
                [](Case& c) { c.request.feature_change.release_version = "3.8"; }),
        refuses("cannot be lowered below 3.7-IV2",
                [](Case& c) { wrap(c, {.lowers = true, .metadata = "3.6"}); }),
        refuses("kraft.version can never be lowered",
                [](Case& c) {
                  c.metadata().features[kraft_version] = 1;
                  wrap(c, {.lowers = true, .features = {"kraft.version=0"}});
                }),
        refuses("needs at least metadata.version 4.0-IV1",
                [](Case& c) { wrap(c, {.features = {"eligible.leader.replicas.version=1"}}); }),
        refuses("No feature is called group.verison",
                [](Case& c) { wrap(c, {.features = {"group.verison=1"}}); }),
        refuses("until the migration",
                [](Case& c) {
                  c.facts = running(migration_controller(MigrationState::dual_write));
                  c.request.feature_change.release_version = "3.9";
                }),
        refuses("ZooKeeper mode", [](Case& c) { c.facts = zookeeper_mode_broker(); }),
        doubts(
            "as far as the known releases show",
            [](Case& c) { c.release("4.9.0").request.feature_change.release_version = "4.9"; })}},
      {"feature.blocked-by-registration",
       finalizing("4.4"),
       {Probe::config, Probe::metadata},
       {refuses("last registered with Kafka 3.9", [](Case& c) { register_with_3_9(c, {4}, {}); }),
        refuses("Unregister it only if it will never come back",
                [](Case& c) {
                  register_with_3_9(c, {4}, {});
                  c.metadata().fenced_brokers = {4};
                }),
        refuses("first move its replicas",
                [](Case& c) {
                  register_with_3_9(c, {3}, {});
                  c.metadata().fenced_brokers = {3};
                }),
        refuses("restart this broker again",
                [](Case& c) { demands(c).registrations[0].features.erase(elr_version); }),
        refuses("no longer a voter", [](Case& c) { register_with_3_9(c, {}, {103}); }),
        refuses("has never registered", [](Case& c) { c.metadata().controllers = {100, 101}; }),
        refuses("This controller has Kafka 3.9.2",
                [](Case& c) {
                  c.metadata().controllers.clear();
                  c.metadata().features[metadata_version] = 14;
                  c.with(controller(101)).peer().metadata.value().end_offset = 1;
                })}},
      {"feature.irreversible",
       finalizing("4.2").but([](Case& c) { c.metadata().features[metadata_version] = 23; }),
       {Probe::config, Probe::metadata},
       {{Level::warn, "No release before Kafka 4.0",
         [](Case& c) { c.metadata().features[metadata_version] = 22; }, true},
        {Level::warn, "never be lowered below 4.3-IV0",
         [](Case& c) { c.request.feature_change.release_version = "4.3"; }, true}}},
      {"feature.quorum-turns-dynamic",
       finalizing("4.0", "4.0.1"),
       {Probe::config, Probe::metadata},
       {{Level::warn, "dynamic permanently", [](Case& c) { c.release("4.1.0"); }, true}}},
      {"feature.min-isr-lowered",
       finalizing("4.1").with(kraft_broker(1)).with(kraft_broker(2)).with(kraft_broker(3)),
       {Probe::config, peers(), of_peers(Probe::config)},
       {warns("the active controller's own value, 1",
              [](Case& c) { c.unset("min.insync.replicas"); }),
        warns("as it was at that controller's start",
              [](Case& c) {
                c.facts.service.started_at_ms = now_ms - 2000;
                c.facts.config.written_at_ms = now_ms - 1000;
              }),
        warns("the cluster's dynamic default, 2",
              [](Case& c) { c.metadata().settings = {{std::nullopt, 2}, {1, 3}}; })}},
  };
}

}  // namespace preflight::test
