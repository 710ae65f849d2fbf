#include "harness.hpp"
#include "preflight/view/tiering.hpp"

namespace preflight::test {
namespace {

AssignedTopic& orders_in(Case& c) {
  return c.facts.metadata ? c.metadata().topics.at(0) : c.znodes().topics.value().at(0);
}

void tier(Case& c) {
  c.set(tiering_flag, "true")
      .set("remote.log.storage.manager.class.name", "example.Tier")
      .set(remote_metadata_listener, "plaintext");
  c.content().has_remote_index_cache = true;
  orders_in(c).tiered = true;
}

Case tiered() { return Case(kraft_broker()).but(tier); }

Case tiered_in_zookeeper_mode() {
  return Case(zookeeper_mode_broker()).with(zookeeper_server()).but(tier);
}

void lose_epochs(Case& c) { c.content().epoch_gaps = {{"orders-0", 0, 200, std::nullopt}}; }

RuleTests disk_rules() {
  return {
      {"tiered.epochs-lost",
       tiered().but([](Case& c) {
         // A crash leaves log-start-offset-checkpoint behind the epochs.
         c.content().clean_shutdown = false;
         c.content().epoch_gaps = {{"orders-0", 0, 200, 100}, {"__consumer_offsets-0", 0, 200}};
       }),
       {Probe::contents, Probe::tiering, Probe::metadata},
       {refuses_irreversible("newest remote segment", lose_epochs),
        refuses_irreversible("begin only at offset 100",
                             [](Case& c) { c.content().clean_shutdown = true; }),
        refuses_irreversible("move /data/a/kafka/orders-0 out",
                             [](Case& c) {
                               c.with_controllers().in_sync({2, 3}).led_by(2).but(lose_epochs);
                               for (auto& peer : c.evidence.peers) {
                                 for (auto& topic : peer.metadata->other_topics.value())
                                   topic.tiered = true;
                               }
                             }),
        refuses_irreversible("create a new directory for the partition",
                             [](Case& c) {
                               c.in_sync({1}).content().epoch_gaps = {{"orders-0", 0}};
                               FirstRow(orders_in(c).partitions)->replicas = {1};
                             }),
        warns("begin only at offset 300",
              [](Case& c) { c.content().epoch_gaps[0].epochs_start = 300; }),
        warns("begins at offset 0", [](Case& c) { c.content().epoch_gaps = {{"orders-0", 0, 0}}; }),
        doubts("If the topic is tiered",
               [](Case& c) { c = tiered_in_zookeeper_mode().alone().but(lose_epochs); })}},
      {"tiered.bad-index-cache",
       tiered().but([](Case& c) { c.content(1).bad_cached_indexes.add("not in use"); }),
       {Probe::contents, Probe::tiering},
       {refuses("move /data/a/kafka/remote-log-index-cache out",
                [](Case& c) { c.content().bad_cached_indexes.add("notes.txt"); })}},
  };
}

void add_metadata_topic(Case& c, std::int32_t partitions) {
  auto& topics = c.znodes().topics.value();
  auto& topic = *topics.insert(topics.begin(), {std::string(remote_metadata_topic)});
  for (std::int32_t index = 0; index < partitions; ++index)
    topic.partitions.push_back({index, {2}, {2}, 2});
}

RuleTests settings_rules() {
  return {
      {"tiered.switched-off",
       tiered(),
       {Probe::config, Probe::metadata},
       {refuses_irreversible("only its local segments", [](Case& c) { c.unset(tiering_flag); }),
        refuses_irreversible("3.5 has no tiered storage", [](Case& c) { c.upgrade_to("3.5"); }),
        refuses("The broker will exit",
                [](Case& c) { c = tiered_in_zookeeper_mode().set(tiering_flag, "false"); }),
        warns("has run with tiered storage",
              [](Case& c) { c = tiered_in_zookeeper_mode().alone().unset(tiering_flag); })}},
      {"tiered.unusable-config",
       tiered().set("log.local.retention.ms", "3600000").set("log.local.retention.bytes", "-1"),
       {Probe::config},
       {refuses("class.name is not set",
                [](Case& c) { c.unset("remote.log.storage.manager.class.name"); }),
        refuses("only one", [](Case& c) { c.release("3.7.2"); }),
        refuses("does not advertise", [](Case& c) { c.set(remote_metadata_listener, "INTERNAL"); }),
        refuses("cannot reach", [](Case& c) { c.unset(remote_metadata_listener); }),
        refuses("to 1000 or less", [](Case& c) { c.set("log.retention.bytes", "1000"); }),
        refuses("to 60000 or less", [](Case& c) { c.set("log.retention.minutes", "1"); })}},
      {"tiered.unusable-metadata-topic",
       tiered_in_zookeeper_mode(),
       {Probe::config, peers()},
       {refuses("has 5 partitions", [](Case& c) { add_metadata_topic(c, 5); }),
        refuses("has 51 partitions", [](Case& c) { add_metadata_topic(c, 51); }),
        warns("needs 4 replicas", [](Case& c) { c.set(remote_metadata_replicas, "4"); })}},
  };
}

}  // namespace

RuleTests tiered_tests() {
  auto all = disk_rules();
  std::ranges::move(settings_rules(), std::back_inserter(all));
  return all;
}

}  // namespace preflight::test
