#pragma once

#include <limits>

#include "preflight/formats/bytes.hpp"

namespace preflight {

/// Where the fields of a batch lie.
namespace batch_at {
inline constexpr std::size_t length = 8;
inline constexpr std::size_t epoch = 12;
inline constexpr std::size_t legacy_crc = 12;
inline constexpr std::size_t magic = 16;
inline constexpr std::size_t crc = 17;
inline constexpr std::size_t attributes = 21;
inline constexpr std::size_t last_offset_delta = 23;
inline constexpr std::size_t max_timestamp = 35;
inline constexpr std::size_t producer_id = 43;
inline constexpr std::size_t record_count = 57;
inline constexpr std::size_t records = 61;
}  // namespace batch_at

inline constexpr unsigned transactional_bit = 0x10;
inline constexpr unsigned control_bit = 0x20;

/// The offset and the length, which the length does not count.
inline constexpr std::int64_t batch_overhead = 12;
/// Kafka takes fewer bytes than this for the end of the file, and throws on a shorter length than
/// that.
inline constexpr std::size_t least_header = 18;
inline constexpr std::int32_t least_length = 14;

/// A damaged offset can be anything. Kept in this range, sums and differences cannot overflow.
inline std::int64_t offset_in(std::string_view header) {
  constexpr auto bound = std::numeric_limits<std::int64_t>::max() / 4;
  return std::clamp(big_endian<std::int64_t>(header), -bound, bound);
}

}  // namespace preflight
