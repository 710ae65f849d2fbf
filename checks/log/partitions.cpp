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
    .summary = "the next start will cut valid records from a partition",
    .why =
        "At a bad batch, recovery cuts the segment and deletes every later one, with only a warning in the log. "
        "A replica fetches them again, but the last in-sync copy cannot.",
    .remedy =
        "copy the partition's whole directory aside, since the start destroys what could still be salvaged; then accept the loss with the waiver",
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
    .summary = "a damaged segment stops the broker",
    .why =
        "Kafka throws on a bad length in a segment that it reads without recovering it: the active one after a clean shutdown, and any after the newest producer snapshot. "
        "It also throws on offsets that it cannot index.",
    .remedy =
        "copy the partition's directory aside, then move this segment's .index file out of it so that the start recovers the segment, and ask again: the gate then says what that would cut",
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
    .summary = "a partition holds a damaged batch that the next start will not notice",
    .why =
        "The broker serves it, and consumers and followers fail there. "
        "A later crash may turn it into a cut. "
        "After an incomplete last batch, new records land behind the debris.",
    .remedy =
        "copy the partition's directory aside, and restore the segment from a backup or another replica; or start with the waiver, and have consumers skip the batch",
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
    .summary = "records are missing from the middle or the end of a log",
    .why =
        "Kafka does not notice, and consumers skip the offsets. "
        "Logs that show signs of compaction are exempt.",
    .remedy =
        "restore the segment from a backup or another replica, or accept the hole with the waiver",
    .cause = Cause::corruption,
};

constexpr Rule suspect_entry_rule{
    .id = "log.suspect-entry",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::all_segments},
    .reports =
        [](const Damage& d) { return in_data(d, Effect::nothing) && outside_any_checksum(d); },
    .summary = "an index entry, a leader epoch or a run of repeated offsets does not fit its log",
    .why =
        "None of them is under a checksum. The records are intact, but a read that starts there can fail.",
    .remedy =
        "for an index: once `kafka-preflight verify` finds no bad batch in that segment, stop the broker and move the segment's .index file out; Kafka rebuilds both indexes",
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
    .summary = "a transaction index is garbage, or lacks an aborted transaction",
    .why =
        "Every start reads each .txnindex file, and exits on an entry that it does not know. "
        "It does not notice a missing entry, and read_committed consumers then get aborted records.",
    .remedy =
        "with the broker stopped, move each of these files and the .index file of the same segment out of the partition, and ask again. "
        "Kafka then rebuilds both. Never move the .txnindex file alone",
    .cause = Cause::corruption,
    .log_lines = {"Unexpected aborted transaction version"},
};

std::string raise_topic_limit(const Context& c, const IndexNeed& need) {
  const std::string_view without_a_broker =
      c.node.settings.controller
          ? " If none can run, start this node as a controller only, with --override process.roles=controller and with only its controller listener in --override listeners, and use kafka-configs --bootstrap-controller; that needs metadata.version 3.7."
          : "";
  return fmt::format(
      "raise segment.index.bytes of {} to {} or more with kafka-configs, through any broker that runs.{} Only then ask again, and waive this rule if it stays: a broker learns of the change as it starts",
      need.topic, need.bytes, without_a_broker);
}

Outcome oversized_index(const Context& c) {
  const auto brokers_limit = c.node.settings.indexes.max_bytes;
  // One setting serves all other topics, so only the largest need gives a value that is enough.
  const IndexNeed* largest = nullptr;
  Outcome out;
  const auto refuse = [&](const IndexNeed& need, std::string_view key, auto limit) -> Finding& {
    return out.refuse(need.path,
                      fmt::format("an index needs {} bytes, and {} is {}: the broker exits",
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
      "set log.index.size.max.bytes={} or more in the config{}", largest->bytes,
      c.node.settings.zookeeper_mode
          ? "; if every topic with so large an index has a segment.index.bytes of its own that is enough, waive this rule"
          : "");
  return out;
}

constexpr Rule oversized_index_rule{
    .id = "log.oversized-index",
    .needs = {Need::indexes},
    .draws_on = {Probe::metadata},
    .check = oversized_index,
    .summary = "an index does not fit into log.index.size.max.bytes",
    .why =
        "A start resizes the active segment's indexes to that limit, and rebuilds those of each segment that it recovers. "
        "If the entries do not fit, as after the limit was lowered, the broker exits.",
    .remedy = "raise log.index.size.max.bytes, or segment.index.bytes where the topic sets it",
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
