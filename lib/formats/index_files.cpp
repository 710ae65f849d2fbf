// Mirrors Kafka's OffsetIndex, TimeIndex, TransactionIndex.sanityCheck and ProducerStateManager.
#include "preflight/formats/index_files.hpp"

#include <algorithm>
#include <limits>

#include "preflight/formats/crc32c.hpp"

namespace preflight {

std::vector<IndexEntry> parse_offset_index(ByteSource& index) {
  // Enough for a segment of 2 GiB with an entry for every 512 bytes.
  constexpr std::size_t most_entries = std::size_t{1} << 22U;
  std::vector<IndexEntry> entries;
  for (auto bytes = index.window(0); bytes.size() >= 8;
       bytes = index.window(8 * std::ssize(entries))) {
    for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
      if (big_endian<std::int64_t>(bytes) == 0 || entries.size() == most_entries) return entries;
      entries.push_back({big_endian<std::int32_t>(bytes), big_endian<std::int32_t>(bytes, 4)});
    }
  }
  return entries;
}

std::string check_time_index(ByteSource& index, std::int64_t offsets_in_segment) {
  if (index.size() % time_entry_size != 0) return "its size is no multiple of an entry's";
  std::int64_t latest = std::numeric_limits<std::int64_t>::min();
  std::int64_t position = 0;
  for (auto bytes = index.window(0); std::ssize(bytes) >= time_entry_size;
       bytes = index.window(position)) {
    for (; std::ssize(bytes) >= time_entry_size;
         bytes.remove_prefix(time_entry_size), position += time_entry_size) {
      const auto time = big_endian<std::int64_t>(bytes);
      const auto offset = big_endian<std::int32_t>(bytes, 8);
      if (time == 0 && offset == 0) return {};
      if (time < latest) return "its timestamps go backwards";
      if (offset < 0 || offset >= offsets_in_segment)
        return "it names an offset outside its segment";
      latest = time;
    }
  }
  return {};
}

std::int64_t interval_shown_by(std::span<const IndexEntry> index, std::int64_t configured) {
  std::int64_t previous = 0;
  for (const auto& entry : index) {
    if (entry.position <= previous) break;
    configured = std::min(configured, entry.position - previous - 1);
    previous = entry.position;
  }
  return configured;
}

void IndexRebuild::index_time() {
  if (time_entries_ > 0 && newest_.offset < indexed_time_.offset) {
    failure_ = {Failure::Kind::offset_goes_back, newest_.position};
  } else if (newest_.timestamp > indexed_time_.timestamp) {
    indexed_time_ = newest_;
    ++time_entries_;
  }
}

void IndexRebuild::add(std::int64_t position, std::int64_t last_offset,
                       std::int64_t max_timestamp) {
  if (failure_) return;
  if (last_offset < base_offset_ ||
      last_offset - base_offset_ > std::numeric_limits<std::int32_t>::max()) {
    failure_ = {Failure::Kind::offset_out_of_range, position};
    return;
  }
  if (max_timestamp > newest_.timestamp) newest_ = {max_timestamp, last_offset, position};
  if (position - indexed_position_ <= interval_bytes_) return;
  if (last_offset <= indexed_offset_) {
    failure_ = {Failure::Kind::offset_goes_back, position};
    return;
  }
  // The time index keeps its last place for the entry that closes it.
  needed_bytes_ =
      std::max(++offset_entries_ * offset_entry_size, (time_entries_ + 2) * time_entry_size);
  indexed_position_ = position;
  indexed_offset_ = last_offset;
  index_time();
}

void IndexRebuild::finish() {
  if (!failure_) index_time();
}

TransactionIndex parse_transaction_index(ByteSource& index, std::int64_t base_offset,
                                         bool checks_whole_version) {
  constexpr std::size_t last_offset_at = 18;
  TransactionIndex found;
  for (auto entry = index.window(0); std::ssize(entry) >= TransactionIndex::entry_size;
       entry = index.window(found.position += TransactionIndex::entry_size)) {
    if (checks_whole_version ? big_endian<std::int16_t>(entry) != 0
                             : big_endian<std::int8_t>(entry) > 0)
      return {TransactionIndex::State::fatal, found.position};
    const auto last_offset = big_endian<std::int64_t>(entry, last_offset_at);
    if (last_offset < base_offset) return {TransactionIndex::State::rebuilt, found.position};
    if (found.aborts.size() < TransactionIndex::most_listed) found.aborts.push_back(last_offset);
  }
  std::ranges::sort(found.aborts);
  return found;
}

bool is_valid_producer_snapshot(ByteSource& file) {
  constexpr std::int64_t covered_from = 6;
  Cursor header(file.window(0));
  const auto version = header.read<std::int16_t>();
  const auto stored = header.read<std::uint32_t>();
  header.take(4);  // the count of producers
  if (!header.ok() || version != 1) return false;
  std::uint32_t sum = 0;
  auto position = covered_from;
  for (auto bytes = file.window(position); !bytes.empty();
       bytes = file.window(position += std::ssize(bytes)))
    sum = crc32c(bytes, sum);
  return sum == stored;
}

}  // namespace preflight
