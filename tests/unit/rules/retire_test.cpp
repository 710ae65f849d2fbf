#include "harness.hpp"

namespace preflight::test {
namespace {

/// Broker 1 has both partitions, and broker 4 could take them.
Case full_broker() {
  return Case(running(kraft_broker()), operations::retire)
      .with(running(kraft_broker(2)))
      .with(running(kraft_broker(3)))
      .with_spare_broker();
}

Case empty_broker() { return full_broker().assign(0, {4, 2, 3}).assign(1, {4, 2, 3}); }

/// It holds orders-1.
Case full_directory() { return full_broker().retiring_directory(1); }

Case empty_directory() {
  auto c = full_directory().assign(1, {4, 2, 3}).release("4.3.1");
  c.content(1).topics.clear();
  return c.set(cordon_key, c.dir(1).path);
}

void fail_directory(Case& c) {
  c.dir(1) = {.configured = c.dir(1).path,
              .path = c.dir(1).path,
              .use = c.dir(1).use,
              .presence = Presence::unreadable,
              .mount = {.io_error = true}};
}

void cordon(Case& c) {
  c.each_log([&](MetadataFacts& log) { log.placement->cordons = {{1, {c.dir(1).path}}}; });
}

void give_racks(Case& c, const Strings& racks) {
  c.each_log([&](MetadataFacts& log) {
    log.placement->racks.clear();
    for (const auto& rack : racks)
      log.placement->racks.push_back(
          {static_cast<std::int32_t>(log.placement->racks.size()) + 1, rack});
  });
}

Input every_log() {
  return {"every metadata log", [](Case& c) { forget(c.alone().facts, Probe::metadata); }};
}

}  // namespace

RuleTests retire_tests() {
  return {
      {"retire.unknown-state",
       empty_broker(),
       {Probe::config},
       {doubts("may not show this broker's partitions",
               [](Case& c) { c.alone().facts = kraft_broker(); }),
        doubts("needs a ZooKeeper server's facts",
               [](Case& c) { c.alone().facts = running(zookeeper_mode_broker()); }),
        doubts("Nothing shows whether the voters that remain",
               [](Case& c) {
                 c = Case(running(controller()), operations::retire)
                         .with(running(controller(101)))
                         .with(running(controller(102)))
                         .with_dynamic_quorum();
                 c.alone();
               }),
        doubts("Nothing shows whether the voters that remain",
               [](Case& c) { c = Case(running(zookeeper_server()), operations::retire); })}},
      {"retire.replicas-remain",
       empty_broker(),
       {every_log()},
       {refuses("Start to move 1 partition", [](Case& c) { c.assign(0, {1, 2, 3}); }),
        refuses("until broker 2 runs",
                [](Case& c) {
                  c.assign(0, {1, 2, 3}).peer().service.pid.reset();
                  for (auto& dir : c.peer().directories) dir.kafka.lock = LockState::free;
                }),
        refuses("elected a leader among them", [](Case& c) { c.assign(0, {1, 2, 3}).led_by(-1); }),
        refuses("start a blank broker with this id",
                [](Case& c) { c.assign(0, {1}).evidence.absent = {"1"}; }),
        refuses("is running already",
                [](Case& c) {
                  c.assign(0, {2, 3, 4, 1}).each_log([](MetadataFacts& log) {
                    log.placement->reassignments = {{"orders", 0, {4}, {1}}};
                  });
                }),
        refuses("still assigned",
                [](Case& c) {
                  c = Case(zookeeper_mode_broker(), operations::retire)
                          .with(running(zookeeper_server()));
                })}},
      {"retire.last-copy",
       full_directory(),
       {every_log()},
       {refuses_irreversible("Start to move 1 partition", [](Case& c) { c.assign(1, {1}); }),
        refuses_irreversible("repair the disk", [](Case& c) { fail_directory(c.assign(1, {1})); }),
        refuses_irreversible(
            "an undamaged in-sync replica",
            [](Case& c) { c.assign(1, {1, 2}).peer().directories[1].mount.io_error = true; }),
        refuses_irreversible("orders-1", [](Case& c) { c.evidence.absent = {"2", "3"}; }),
        refuses_irreversible("would be lost with this broker",
                             [](Case& c) { c = full_broker().in_sync({1}); }),
        refuses_irreversible("would be lost with this broker",
                             [](Case& c) {
                               c = full_broker().assign(0, {1, 2}).as_whole_cluster();
                               c.request.together = {"1", "2"};
                             })}},
      {"retire.below-min-isr",
       full_directory(),
       {every_log()},
       {refuses("acks=all writes fail", [](Case& c) { c.assign(1, {1, 2}); }),
        refuses("until broker 3 runs", [](Case& c) { c.peer(1) = kraft_broker(3); })}},
      {"retire.must-refill",
       empty_directory(),
       {every_log()},
       {warns("drain the directory first", [](Case& c) { c = full_directory(); }),
        warns("the partition is under-replicated",
              [](Case& c) { c = full_directory().assign(1, {2, 1}).but(fail_directory); })}},
      {"retire.stray-data",
       empty_broker(),
       {Probe::contents},
       {warns("may be the last copy",
              [](Case& c) { c.content().stray_dirs.add("/data/a/kafka/old-0.1-stray"); })}},
      {"retire.too-few-brokers",
       full_broker(),
       {every_log()},
       {refuses("Only 2 brokers would remain", [](Case& c) { c.evidence.absent = {"4"}; }),
        refuses("No other broker can take this replica",
                [](Case& c) {
                  c.each_log([](MetadataFacts& log) { log.placement->cordons = {{4, {"*"}}}; });
                }),
        refuses("default.replication.factor is 4",
                [](Case& c) { c.alone().set("default.replication.factor", "4"); }),
        warns("If __transaction_state does not exist yet",
              [](Case& c) { c.alone().set("transaction.state.log.replication.factor", "4"); })}},
      {"retire.too-few-racks",
       full_broker().but([](Case& c) { give_racks(c, {"a", "b", "c", "a"}); }),
       {every_log()},
       {warns("No other broker stays in rack a",
              [](Case& c) { give_racks(c, {"a", "b", "c", "c"}); })}},
      {"retire.no-room",
       full_broker(),
       {peers(), of_peers(Probe::space)},
       {refuses("more than 90% full",
                [](Case& c) {
                  for (auto& dir : c.peer(2).directories) dir.space->available_bytes = gibibyte;
                }),
        refuses("swap in a new disk", [](Case& c) { c.retiring_directory(1).fill(90); })}},
      {"retire.move-in-flight",
       full_directory(),
       {every_log(), Probe::contents},
       {refuses("being moved to /data/a/kafka",
                [](Case& c) { c.assign(1, {1}).content(0).future_replicas = {"orders-1"}; }),
        warns("fetched from another broker",
              [](Case& c) { c.content(0).future_replicas = {"orders-1"}; }),
        warns("still has it recorded in this directory",
              [](Case& c) { std::swap(c.content(0).topics, c.content(1).topics); }),
        warns("being moved into this directory",
              [](Case& c) { c.content(1).future_replicas = {"orders-0"}; })}},
      {"retire.cordon-remains",
       empty_directory(),
       {every_log()},
       {refuses("Stop the broker first", cordon),
        doubts("whether the cordon was lifted since",
               [](Case& c) {
                 cordon(c = Case(kraft_broker()).release("4.3.1").retiring_directory(1));
               }),
        refuses("while the directory is drained",
                [](Case& c) { cordon(c = full_directory().release("4.3.1")); })}},
      {"retire.still-open",
       empty_directory(),
       {every_log(), Probe::contents},
       {warns("the directory that has the fewest", [](Case& c) { c.unset(cordon_key); })}},
      {"retire.metadata-dir",
       full_directory(),
       {Probe::config},
       {warns("will fetch the log again", [](Case& c) { c.retiring_directory(0); }),
        refuses_irreversible("the only voter",
                             [](Case& c) { c = Case(combined_node()).retiring_directory(0); }),
        refuses_irreversible("101 has no facts here",
                             [](Case& c) { c = Case(controller()).retiring_directory(0); }),
        warns("The other voters have all of its records",
              [](Case& c) {
                c = Case(controller())
                        .retiring_directory(0)
                        .with(running(controller(101)))
                        .with(running(controller(102)));
              })}},
  };
}

}  // namespace preflight::test
