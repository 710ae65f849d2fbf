// Mirrors Kafka's CoordinatorRecordSerde: a key starts with its type, and a value with its version.
#include "preflight/formats/coordinator_records.hpp"

#include "preflight/base/text.hpp"

namespace preflight {

std::optional<InternalLog> coordinator_log_in(std::string_view directory) {
  const auto [topic, index] = cut(directory, '-');
  for (const auto log : {InternalLog::offsets, InternalLog::transactions}) {
    if (topic == name_of(log) && parse_integer(index)) return log;
  }
  return std::nullopt;
}

bool add_record_kinds(InternalLog log, const Batch& batch, std::set<RecordKind>& kinds) {
  if (batch.is_control()) return true;
  const bool is_whole = batch.each_record([&](const Record& record) {
    // A tombstone has no value, and so no version to stumble on.
    if (record.key.size() < 2 || record.value.size() < 2 || kinds.size() > most_record_kinds)
      return;
    kinds.insert(
        {log, big_endian<std::int16_t>(record.key, 0), big_endian<std::int16_t>(record.value, 0)});
  });
  return is_whole && kinds.size() <= most_record_kinds;
}

}  // namespace preflight
