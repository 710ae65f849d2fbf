#include "harness.hpp"

namespace preflight::test {
namespace {

Case& in_data(Case& c, Fault fault, Effect effect) {
  return c.damage(Store::data_log, fault, effect);
}

Case& in_metadata(Case& c, Fault fault, Effect effect) {
  return c.damage(Store::metadata_log, fault, effect);
}

void move_damage_to(Case& c, const std::string& partition) {
  c.dir().scan.damage.at(0).file = c.dir().path + "/" + partition + "/00000000000000000000.log";
}

}  // namespace

RuleTests log_tests() {
  return {
      {"log.records-dropped",
       Case(kraft_broker()),
       {Probe::logs},
       {doubts("may since have become the one that Kafka elects",
               [](Case& c) { in_data(c, Fault::checksum, Effect::drops_records); }),
        warns("Broker 2 has these records too",
              [](Case& c) {
                in_data(c, Fault::checksum, Effect::drops_records)
                    .with_controllers()
                    .in_sync({2, 3})
                    .led_by(2);
              }),
        refuses_irreversible(
            "the other replicas truncate their logs",
            [](Case& c) { in_data(c, Fault::checksum, Effect::drops_records).in_sync({1}); }),
        refuses_irreversible(
            "No other in-sync replica is known",
            [](Case& c) {
              in_data(c, Fault::checksum, Effect::drops_records).in_sync({1}).evidence.absent = {
                  "2", "3"};
            }),
        refuses_irreversible("silently drops",
                             [](Case& c) { in_data(c, Fault::swap, Effect::drops_records); }),
        refuses("silently drops",
                [](Case& c) {
                  in_data(c, Fault::checksum, Effect::drops_records).before(operations::verify);
                }),
        notes("-delete",
              [](Case& c) {
                move_damage_to(in_data(c, Fault::checksum, Effect::drops_records),
                               "orders-0.0123456789abcdef0123456789abcdef-delete");
              })}},
      {"log.start-fails",
       Case(kraft_broker()),
       {Probe::logs},
       {refuses("the next start fails",
                [](Case& c) { in_data(c, Fault::offset, Effect::fails); })}},
      {"log.corrupt-batch",
       Case(kraft_broker()),
       {Probe::logs, Probe::all_segments},
       {refuses("does nothing about it",
                [](Case& c) { in_data(c, Fault::checksum, Effect::nothing); })}},
      {"log.missing-segment",
       Case(kraft_broker()),
       {Probe::logs, Probe::all_segments},
       {refuses("orders-0", [](Case& c) { in_data(c, Fault::gap, Effect::nothing); }),
        warns("has these records too",
              [](Case& c) {
                in_data(c, Fault::incomplete, Effect::nothing).in_sync({2, 3}).led_by(2);
              }),
        doubts("orders-0",
               [](Case& c) {
                 c = Case(zookeeper_mode_broker());
                 in_data(c, Fault::unflushed, Effect::nothing);
               })}},
      {"log.suspect-entry",
       Case(kraft_broker()),
       {Probe::logs, Probe::all_segments},
       {warns("orders-0", [](Case& c) { in_data(c, Fault::index, Effect::nothing); }),
        refuses("orders-0",
                [](Case& c) {
                  in_data(c, Fault::epoch, Effect::nothing).before(operations::verify);
                })}},
      {"log.bad-transaction-index",
       Case(kraft_broker()),
       {Probe::indexes, Probe::all_segments},
       {refuses("the next start fails",
                [](Case& c) { in_data(c, Fault::transaction_index, Effect::fails); }),
        refuses("does nothing about it",
                [](Case& c) { in_data(c, Fault::transaction_index, Effect::nothing); })}},
      {"log.oversized-index",
       Case(kraft_broker()).but([](Case& c) {
         c.dir().scan.index_needs = {{"orders", "orders-0", 4096}};
       }),
       {Probe::indexes},
       {refuses("log.index.size.max.bytes is 4095",
                [](Case& c) { c.set("log.index.size.max.bytes", "4095"); }),
        refuses("needs 8192 bytes",
                [](Case& c) {
                  c.set("log.index.size.max.bytes", "1024");
                  c.dir().scan.index_needs.push_back({"payments", "payments-0", 8192});
                }),
        refuses("segment.index.bytes of the topic is 1024",
                [](Case& c) { c.metadata().topics[0].index_max_bytes = 1024; })}},
      {"log.metadata-damaged",
       Case(controller()),
       {Probe::logs},
       {refuses_irreversible(
            "silently drops",
            [](Case& c) { in_metadata(c, Fault::checksum, Effect::drops_records); }),
        warns("silently drops",
              [](Case& c) {
                in_metadata(c, Fault::checksum, Effect::drops_records)
                    .with(running(controller(101)))
                    .with(running(controller(102)));
              }),
        warns("silently drops",
              [](Case& c) {
                c = Case(kraft_broker());
                in_metadata(c, Fault::checksum, Effect::drops_records);
              }),
        refuses("the next start fails",
                [](Case& c) { in_metadata(c, Fault::framing, Effect::fails); }),
        warns("does nothing about it",
              [](Case& c) { in_metadata(c, Fault::epoch, Effect::nothing); })}},
      {"log.snapshot-damaged",
       Case(controller()),
       {Probe::logs},
       {refuses(
            "the next start fails",
            [](Case& c) { c.damage(Store::metadata_snapshot, Fault::checksum, Effect::fails); }),
        warns(".checkpoint",
              [](Case& c) {
                c.damage(Store::metadata_snapshot, Fault::checksum, Effect::nothing);
              })}},
      {"log.metadata-unreadable",
       Case(kraft_broker()),
       {Probe::metadata},
       {doubts("cannot be replayed (a record is cut)",
               [](Case& c) { c.metadata() = {.problem = "a record is cut"}; })}},
      {"log.torn-tail",
       Case(kraft_broker()),
       {Probe::logs},
       {notes("cuts this tail", [](Case& c) { in_data(c, Fault::torn_tail, Effect::cuts_tail); }),
        notes("__cluster_metadata-0",
              [](Case& c) { in_metadata(c, Fault::torn_tail, Effect::cuts_tail); }),
        notes("version-2",
              [](Case& c) {
                c = Case(zookeeper_server())
                        .damage(Store::zookeeper_log, Fault::torn_tail, Effect::cuts_tail);
              })}},
      {"log.read-error",
       Case(kraft_broker()),
       {Probe::logs},
       {refuses("orders-0", [](Case& c) { in_data(c, Fault::read_error, Effect::fails); })}},
      {"log.too-much-damage",
       Case(kraft_broker()),
       {Probe::logs},
       {refuses(
            "leaves out 5 damaged places",
            [](Case& c) { in_data(c, Fault::checksum, Effect::nothing).dir().scan.unlisted = 5; }),
        refuses_irreversible(
            "leaves out 5 damaged places",
            [](Case& c) {
              in_data(c, Fault::checksum, Effect::drops_records).dir().scan.unlisted = 5;
            })}},
      {"log.recovery-unchecked",
       Case(kraft_broker()),
       {Probe::logs},
       {doubts("more data than this check can read",
               [](Case& c) { c.dir().scan.unchecked_bytes = gibibyte; })}},
  };
}

}  // namespace preflight::test
