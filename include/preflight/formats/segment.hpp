#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "preflight/formats/bytes.hpp"
#include "preflight/formats/index_files.hpp"
#include "preflight/model/damage.hpp"

// A file of record batches: a log segment, or a metadata snapshot. See docs/damage.md.
namespace preflight {

/// Kafka refuses to open a larger file, and positions in an index have 31 bits.
inline constexpr std::int64_t largest_segment = 0x7fffffff;

struct BatchFault {
  Damage damage;
  /// Kafka's recovery cuts the segment here.
  bool stops_recovery = false;

  bool valid_batch_follows = false;
  bool only_zeros = false;
};

struct SegmentScan {
  std::vector<BatchFault> faults;
  /// Of the first batch, and after the last; -1 with no batch.
  std::int64_t first_offset = -1;
  std::int64_t next_offset = -1;
  std::int32_t first_epoch = -1;
  std::int32_t last_epoch = -1;
  std::int64_t last_batch_position = -1;
  std::int64_t gaps = 0;
  /// The first of them: where, and from which offset to which.
  std::int64_t gap_position = -1;
  std::int64_t gap_from = -1;
  std::int64_t gap_to = -1;
  /// The first index entry that names no batch.
  std::optional<std::size_t> bad_index_entry;
  /// What a recovery would meet, where the request asked.
  std::optional<IndexRebuild> rebuild;
  /// Kafka splits such a segment, and exits on an offset out of range anywhere else.
  bool ends_out_of_range = false;
  /// The offsets of the markers that abort a transaction with records in this segment.
  std::vector<std::int64_t> aborts;
};

struct ScanRequest {
  std::int64_t base_offset = 0;
  std::int64_t from_position = 0;
  std::span<const IndexEntry> index;
  /// The index.interval.bytes of a segment that the next start recovers.
  std::optional<std::int64_t> recovered_with_interval;
  /// Gets each version 2 batch whose checksum is right, also after a fault.
  std::function<void(std::string_view batch)> visit;
};

/// Checks each batch's checksum and header. After a fault it looks for the next valid batch.
[[nodiscard]] SegmentScan scan_segment(ByteSource& file, const ScanRequest& request);

/// What Kafka makes of the active segment after a clean shutdown: it walks the headers from the
/// last index entry, and checks no checksum.
struct HeaderWalk {
  bool throws = false;
  std::int64_t stopped_at = 0;
  std::int64_t next_offset = -1;
};
[[nodiscard]] HeaderWalk walk_headers(ByteSource& file, std::int64_t from_position);

struct Record {
  std::string_view key;
  std::string_view value;
};

/// A version 2 batch whose checksum is known to be right.
class Batch {
 public:
  explicit Batch(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] std::int64_t base_offset() const;
  [[nodiscard]] std::int64_t next_offset() const;
  [[nodiscard]] std::int32_t leader_epoch() const;
  [[nodiscard]] std::int64_t max_timestamp() const;
  [[nodiscard]] bool is_control() const;
  /// False for a compressed or malformed batch.
  [[nodiscard]] bool each_record(const std::function<void(const Record&)>& visit) const;

 private:
  std::string_view bytes_;
};

}  // namespace preflight
