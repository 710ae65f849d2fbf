// Mirrors Kafka's DefaultRecordBatch, DefaultRecord and LogSegment.readNextOffset.
#include <algorithm>

#include "batch_header.hpp"
#include "preflight/formats/segment.hpp"

namespace preflight {
namespace {

constexpr unsigned codec_bits = 0x07;

std::string_view nullable_bytes(Cursor& cursor) {
  const auto length = cursor.zigzag_varint();
  return length < 0 ? std::string_view() : cursor.take(static_cast<std::uint64_t>(length));
}

}  // namespace

std::int64_t Batch::base_offset() const { return offset_in(bytes_); }
std::int64_t Batch::next_offset() const {
  return base_offset() + big_endian<std::int32_t>(bytes_, batch_at::last_offset_delta) + 1;
}
std::int32_t Batch::leader_epoch() const {
  return big_endian<std::int32_t>(bytes_, batch_at::epoch);
}
std::int64_t Batch::max_timestamp() const {
  return big_endian<std::int64_t>(bytes_, batch_at::max_timestamp);
}
bool Batch::is_control() const {
  return (big_endian<std::uint16_t>(bytes_, batch_at::attributes) & control_bit) != 0;
}

bool Batch::each_record(const std::function<void(const Record&)>& visit) const {
  if ((big_endian<std::uint16_t>(bytes_, batch_at::attributes) & codec_bits) != 0) return false;
  Cursor records(bytes_.substr(batch_at::records));
  for (auto left = big_endian<std::int32_t>(bytes_, batch_at::record_count); left > 0; --left) {
    Cursor fields(nullable_bytes(records));
    fields.take(1);          // attributes
    fields.zigzag_varint();  // timestamp
    fields.zigzag_varint();  // offset
    const auto key = nullable_bytes(fields);
    const auto value = nullable_bytes(fields);
    if (!fields.ok()) return false;
    visit({key, value});
  }
  return true;
}

HeaderWalk walk_headers(ByteSource& file, std::int64_t from_position) {
  HeaderWalk walk{.throws = from_position < 0, .stopped_at = from_position};
  while (!walk.throws) {
    const auto header = file.window(walk.stopped_at);
    if (header.size() < least_header) break;
    const auto length = big_endian<std::int32_t>(header, batch_at::length);
    walk.throws = length < least_length;
    if (walk.throws || walk.stopped_at + batch_overhead + length > file.size()) break;
    const bool modern =
        big_endian<std::int8_t>(header, batch_at::magic) >= 2 && header.size() >= batch_at::records;
    walk.next_offset = modern ? Batch(header).next_offset() : offset_in(header) + 1;
    walk.stopped_at += batch_overhead + length;
  }
  return walk;
}

}  // namespace preflight
