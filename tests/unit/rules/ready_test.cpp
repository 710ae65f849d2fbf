#include "harness.hpp"

namespace preflight::test {
namespace {

constexpr std::int64_t start_ms = now_ms - 20'000;

/// It began 20 seconds ago, and joined its cluster five seconds later.
Case started(Facts node) {
  constexpr std::int64_t joined_ms = start_ms + 5000;
  Case c(running(std::move(node)), operations::ready);
  c.facts.service.started_at_ms = start_ms;
  if (c.facts.metadata) {
    c.metadata().written_at_ms = c.metadata().last_record_at_ms;
    c.metadata().registered_at_ms = joined_ms;
  }
  if (c.facts.zookeeper)
    c.database().epoch_written_at_ms = c.database().snapshot_written_at_ms = joined_ms;
  return c;
}

Case started_in_zookeeper_mode() {
  auto c = started(zookeeper_mode_broker()).with(running(zookeeper_server()));
  c.znodes().registration_times = {{1, start_ms + 5000}};
  return c;
}

/// The controller's clock is five seconds ahead, and the broker's log still shows it as admitted.
void register_before_the_start(Case& c) {
  c.metadata().last_record_at_ms += 5000;
  c.metadata().registered_at_ms = start_ms + 3000;
}

Case started_in_a_dynamic_quorum() {
  auto c = started(controller());
  c.metadata().voters = {{100, c.meta()["directory.id"]}, {101, foreign_id}, {102, foreign_id}};
  return c;
}

Input start_time() {
  return {"the start time", [](Case& c) { c.facts.service.started_at_ms.reset(); }};
}

Case asking_a_host() {
  Case c(kraft_broker());
  c.evidence.hosts = {{"kafka2"}};
  return c;
}

}  // namespace

RuleTests ready_tests() {
  return {
      {"ready.not-running",
       started(kraft_broker()),
       {Probe::contents},
       {refuses("is not running", [](Case& c) { c.facts = kraft_broker(); }),
        refuses("is not running", [](Case& c) { c.facts = zookeeper_server(); }),
        refuses("The start script is running",
                [](Case& c) {
                  c.facts = kraft_broker();
                  c.facts.service.is_launching = true;
                }),
        refuses("Process 4242 has ended. ",
                [](Case& c) {
                  c.facts = kraft_broker();
                  c.request.earlier_processes = {{"1", 4242}};
                }),
        refuses("another has been started",
                [](Case& c) { c.request.earlier_processes = {{"1", 4000}}; })}},
      {"ready.unknown-state",
       started_in_zookeeper_mode(),
       {},
       {doubts("ZooKeeper server's facts", [](Case& c) { c.alone(); }),
        doubts("does not have this cluster's znodes yet",
               [](Case& c) { c.peer().zookeeper->clusters.clear(); }),
        doubts("cannot be replayed",
               [](Case& c) {
                 c = started(kraft_broker());
                 c.metadata().problem = "it is damaged";
               })}},
      {"ready.not-admitted",
       started(kraft_broker()),
       {Probe::metadata, start_time()},
       {refuses("still fenced", [](Case& c) { c.metadata().fenced_brokers = {1}; }),
        refuses("not yet registered", [](Case& c) { c.metadata().brokers = {2, 3}; }),
        refuses("no metadata since it started",
                [](Case& c) { c.facts.service.started_at_ms = now_ms - 100; }),
        refuses("no metadata since it started", [](Case& c) { c.metadata() = {}; }),
        refuses("record is 15", [](Case& c) { c.metadata().last_record_at_ms = now_ms - 15'000; }),
        refuses("the process before this one", register_before_the_start),
        refuses("not yet registered in ZooKeeper",
                [](Case& c) {
                  c = started_in_zookeeper_mode();
                  c.znodes().live_brokers = {2, 3};
                }),
        refuses("the process before this one",
                [](Case& c) {
                  c = started_in_zookeeper_mode();
                  c.znodes().registration_times = {{1, start_ms - 1}};
                })}},
      {"ready.directory-offline",
       started(kraft_broker()),
       {Probe::metadata, Probe::contents},
       {refuses("/data/b/kafka", [](Case& c) { c.content(1).lock = LockState::free; }),
        refuses("/data/b/kafka",
                [](Case& c) {
                  c = started_in_zookeeper_mode();
                  c.content(1).lock = LockState::free;
                })}},
      {"ready.out-of-sync",
       started(kraft_broker()),
       {Probe::metadata},
       {refuses("not yet in the ISR", [](Case& c) { c.in_sync({2, 3}).led_by(2); }),
        refuses("not yet in the ISR",
                [](Case& c) { c = started_in_zookeeper_mode().in_sync({2, 3}).led_by(2); }),
        refuses("Some of this broker's replicas",
                [](Case& c) {
                  c = started_in_zookeeper_mode();
                  c.znodes().topics.reset();
                  c.znodes().lagging_brokers = {1};
                }),
        refuses("has no leader", [](Case& c) { c.in_sync({1}).led_by(-1); }),
        refuses("has no leader", [](Case& c) { c.eligible({2}); })}},
      {"ready.voter-behind",
       started(controller()),
       {Probe::metadata, start_time()},
       {refuses("no metadata since it started",
                [](Case& c) { c.facts.service.started_at_ms = now_ms - 100; }),
        refuses("not registered as a controller",
                [](Case& c) { c.metadata().controller_registered_at_ms = start_ms - minute_ms; }),
        refuses("The quorum has no majority",
                [](Case& c) { c.with(controller(101)).with(controller(102)); }),
        refuses("not synchronised",
                [](Case& c) {
                  c = started(zookeeper_server());
                  c.database().epoch_written_at_ms = start_ms - minute_ms;
                }),
        refuses("transactions that this server lacks",
                [](Case& c) {
                  c = started(zookeeper_server()).with(running(zookeeper_server(2)));
                  c.database().last_zxid -= 1;
                }),
        refuses(
            "not yet loaded",
            [](Case& c) {
              c = started(zookeeper_server()).unset("server.1").unset("server.2").unset("server.3");
              c.database().snapshot_written_at_ms = start_ms - minute_ms;
            })}},
      {"ready.not-voting",
       started_in_a_dynamic_quorum(),
       {Probe::metadata, Probe::identity},
       {refuses("only an observer", [](Case& c) { c.meta()["directory.id"] = foreign_id; })}},
  };
}

RuleTests host_tests() {
  return {
      {"host.no-facts",
       asking_a_host(),
       {},
       {doubts("it gave no answer",
               [](Case& c) { c.evidence.hosts[0].failure = "it gave no answer"; })}},
      {"host.memory-errors",
       Case(kraft_broker()),
       {Probe::host, {"EDAC", [](Case& c) { c.facts.machine.memory_errors.reset(); }}},
       {warns("2 uncorrected memory errors", [](Case& c) { c.facts.machine.memory_errors = 2; })}},
      {"host.older-program",
       asking_a_host(),
       {},
       {warns("1.0.0", [](Case& c) { c.evidence.hosts[0].older_release = "1.0.0"; })}},
  };
}

}  // namespace preflight::test
