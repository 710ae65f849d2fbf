// Damage to the partitions' logs.
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

bool in_data(const Damage& damage, Effect effect) {
  return is_damage_to(Store::data_log, damage) && damage.effect == effect &&
         damage.fault != Fault::transaction_index;
}

constexpr Rule records_dropped_rule{
    .id = "log.records-dropped",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::partition_logs},
    .reports = [](const Damage& d) { return in_data(d, Effect::drops_records); },
    .summary = "The next start will remove valid records from a partition.",
    .why =
        "When log recovery finds a bad batch, it truncates the segment there and deletes all later segments. "
        "Kafka logs only a warning. "
        "A follower can fetch the records again, but the last in-sync replica cannot.",
    .example =
        "After a power failure, one batch of orders-0 has a bad checksum at offset 5000, and the log ends at offset 9000. "
        "The broker starts normally, and truncates the log to offset 5000. "
        "If no other replica has the later records, they are lost.",
    .remedy =
        "First copy the partition's whole directory to a safe place, because the start destroys records that could still be saved. "
        "Then accept the loss with the waiver.",
    .source = "LogLoader.recoverLog; LogSegment.recover",
    .cause = Cause::corruption,
    .log_lines = {"Found invalid messages in log segment", "Found invalid offset during recovery",
                  "Deleting all segments because logEndOffset", "as part of log recovery"},
    .hints = {{"Halting because log truncation is not allowed", Cause::corruption}},
    .supersedes = {"log.suspect-entry"},
};

constexpr Rule start_fails_rule{
    .id = "log.start-fails",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::partition_logs},
    .reports = [](const Damage& d) { return in_data(d, Effect::fails); },
    .summary = "A damaged segment prevents the broker from starting.",
    .why =
        "Kafka reads some segments without recovering them. "
        "These are the active segment after a clean shutdown, and every segment after the newest producer snapshot. "
        "A bad batch length in one of them makes the start fail. "
        "So does an offset that Kafka cannot add to the index.",
    .example =
        "The broker was shut down cleanly, but the active segment of orders-0 ends in zero bytes. "
        "Kafka reads them as a batch of length 0, and the start fails with \"smaller than minimum record overhead\".",
    .remedy =
        "Copy the partition's directory to a safe place. "
        "Then move this segment's .index file out of the partition, so that the next start recovers the segment. "
        "Ask again to see which records that recovery would remove.",
    .source = "FileLogInputStream.nextBatch; LogSegment.readNextOffset; LogLoader.load",
    .cause = Cause::corruption,
    .log_lines = {"smaller than minimum record overhead", "Attempt to append an offset",
                  "Split operation is only permitted"},
};

bool is_a_hole(const Damage& damage) {
  return has(std::array{Fault::gap, Fault::incomplete, Fault::unflushed}, damage.fault);
}

constexpr Rule corrupt_batch_rule{
    .id = "log.corrupt-batch",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::all_segments},
    .reports =
        [](const Damage& d) {
          return in_data(d, Effect::nothing) && !is_a_hole(d) && !outside_any_checksum(d);
        },
    .summary = "A partition holds a damaged batch that the next start will not notice.",
    .why =
        "The broker serves the batch, and consumers and followers fail when they reach it. "
        "After a later crash, log recovery may truncate the log there. "
        "If the last batch is incomplete, Kafka writes new records after the broken bytes.",
    .example =
        "A disk changes one byte in an old segment of orders-0. "
        "The broker starts without an error. "
        "A consumer that reaches the batch fails with \"Record is corrupt\".",
    .remedy =
        "Copy the partition's directory to a safe place. "
        "Then restore the segment from a backup or another replica. "
        "You can also start with the waiver instead, and make the consumers skip the batch.",
    .source = "DefaultRecordBatch.ensureValid; LogLoader.recoverLog",
    .cause = Cause::corruption,
    .log_lines = {"Record is corrupt (stored crc", "CorruptRecordException", "Invalid record size"},
    .hints = {{"Record batch CRC mismatch", Cause::corruption},
              {"Found invalid record batch", Cause::corruption}},
};

constexpr Rule missing_segment_rule{
    .id = "log.missing-segment",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::all_segments},
    .reports = [](const Damage& d) { return in_data(d, Effect::nothing) && is_a_hole(d); },
    .summary = "Records are missing from the middle or the end of a log.",
    .why =
        "Kafka does not notice the gap, and consumers skip the missing offsets. "
        "This rule does not report gaps in a log that shows signs of compaction.",
    .example =
        "To free disk space, someone deletes the segment of orders-0 that holds offsets 100 to 199. "
        "The broker starts without an error. "
        "Consumers go from offset 99 directly to offset 200.",
    .remedy =
        "Restore the segment from a backup or another replica, or accept the missing records with the waiver.",
    .source = "LogLoader.loadSegmentFiles",
    .cause = Cause::corruption,
};

constexpr Rule suspect_entry_rule{
    .id = "log.suspect-entry",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::all_segments},
    .reports =
        [](const Damage& d) { return in_data(d, Effect::nothing) && outside_any_checksum(d); },
    .summary =
        "An index entry, a leader epoch or a range of repeated offsets does not fit its log.",
    .why =
        "No checksum protects these values. "
        "The records are intact, but a read that starts at such a place can fail.",
    .example =
        "An entry in an old .index file of orders-0 points into the middle of a batch. "
        "The broker starts without an error. "
        "A consumer that starts to read at that offset can fail.",
    .remedy =
        "If an index is affected, first run kafka-preflight verify. "
        "If it finds no bad batch in that segment, stop the broker, and move the segment's .index file out of the partition. "
        "Kafka then rebuilds the offset index and the time index.",
    .source = "OffsetIndex; DefaultRecordBatch; LogLoader.loadSegmentFiles",
    .cause = Cause::corruption,
    .log_lines = {"CorruptIndexException"},
};

constexpr Rule bad_transaction_index_rule{
    .id = "log.bad-transaction-index",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::indexes, Need::all_segments},
    .reports =
        [](const Damage& d) {
          return is_damage_to(Store::data_log, d) && d.fault == Fault::transaction_index;
        },
    .summary = "A transaction index is damaged, or an aborted transaction is missing from it.",
    .why =
        "At every start, Kafka reads each .txnindex file, and exits if it finds an entry that it does not know. "
        "It does not notice a missing entry. "
        "Consumers with isolation.level=read_committed then receive aborted records.",
    .example =
        "You restore orders-0 from a backup that has no .txnindex files. "
        "The broker starts without an error, and read_committed consumers receive the records of aborted transactions.",
    .remedy =
        "While the broker is stopped, move each of these files and the .index file of the same segment out of the partition. "
        "Then ask again. "
        "Kafka rebuilds both files at the next start. "
        "Never move the .txnindex file alone.",
    .source = "TransactionIndex.sanityCheck; LogSegment.recover",
    .cause = Cause::corruption,
    .log_lines = {"Unexpected aborted transaction version"},
};

std::string raise_topic_limit(const Context& c, const IndexNeed& need) {
  const std::string_view without_a_broker =
      c.node.settings.controller
          ? " If no broker can run, start this node as a controller only. "
            "To do that, use --override process.roles=controller, and give only its controller listener in --override listeners. "
            "Then run kafka-configs.sh with --bootstrap-controller, which needs metadata.version 3.7 or later."
          : "";
  return fmt::format(
      "Raise segment.index.bytes of the topic {0} to {1} or more, through any broker that is running (kafka-configs.sh --bootstrap-server HOST:PORT --alter --topic {0} --add-config segment.index.bytes={1}).{2} Only after that, ask again. "
      "If the finding is still there, waive this rule, because a broker learns of the change only when it starts.",
      need.topic, need.bytes, without_a_broker);
}

Outcome oversized_index(const Context& c) {
  const auto brokers_limit = c.node.settings.indexes.max_bytes;
  // One setting serves all other topics, so only the largest need gives a value that is enough.
  const IndexNeed* largest = nullptr;
  Outcome out;
  const auto refuse = [&](const IndexNeed& need, std::string_view key, auto limit) -> Finding& {
    return out.refuse(
        need.path,
        fmt::format("An index needs {} bytes, but {} is {}. This broker will exit when it starts.",
                    need.bytes, key, limit));
  };
  for (const auto& dir : c.dirs) {
    for (const auto& need : dir.facts.scan.index_needs) {
      const auto limit = index_limit(c.node.settings, c.node.facts.metadata, need.topic);
      if (need.bytes <= limit) continue;
      if (limit != brokers_limit) {
        refuse(need, "segment.index.bytes of the topic", limit).remedy = raise_topic_limit(c, need);
      } else if (largest == nullptr || need.bytes > largest->bytes) {
        largest = &need;
      }
    }
  }
  if (largest == nullptr) return out;
  refuse(*largest, "log.index.size.max.bytes", brokers_limit).remedy = fmt::format(
      "In the config, set log.index.size.max.bytes={} or more.{}", largest->bytes,
      c.node.settings.zookeeper_mode
          ? " If every topic with such a large index sets its own segment.index.bytes, and that value is large enough, waive this rule instead."
          : "");
  return out;
}

constexpr Rule oversized_index_rule{
    .id = "log.oversized-index",
    .needs = {Need::indexes},
    .draws_on = {Probe::metadata},
    .check = oversized_index,
    .summary = "An index is larger than log.index.size.max.bytes or segment.index.bytes allows.",
    .why =
        "At a start, Kafka resizes the indexes of the active segment to that limit. "
        "It also rebuilds the indexes of each segment that it recovers. "
        "If the entries do not fit, the broker exits.",
    .example =
        "You lower log.index.size.max.bytes to 4096, while the index of the active segment of orders-0 already holds 80000 bytes. "
        "At the next start the broker exits with \"newPosition > limit\".",
    .remedy =
        "Raise log.index.size.max.bytes. "
        "If the topic sets segment.index.bytes, raise that setting instead.",
    .source = "AbstractIndex.resize; LogLoader.load; LogSegment.recover",
    .cause = Cause::corruption,
    .log_lines = {"newPosition > limit", "Attempt to append to a full"},
};

}  // namespace

Rules log_partitions_rules() {
  return {records_dropped_rule, start_fails_rule,   corrupt_batch_rule,
          missing_segment_rule, suspect_entry_rule, bad_transaction_index_rule,
          oversized_index_rule};
}

}  // namespace preflight
