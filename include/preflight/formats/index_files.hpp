// The files beside a segment: its three indexes, and the producer state.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "preflight/formats/bytes.hpp"

namespace preflight {

inline constexpr std::int64_t offset_entry_size = 8;
inline constexpr std::int64_t time_entry_size = 12;

/// log.index.interval.bytes and log.index.size.max.bytes, with Kafka's defaults.
struct IndexSettings {
  std::int64_t interval_bytes = 4096;
  std::int64_t max_bytes = std::int64_t{10} << 20;
};

struct IndexEntry {
  std::int32_t relative_offset = 0;
  std::int32_t position = 0;
};

/// The entries up to the zero padding of a preallocated index.
[[nodiscard]] std::vector<IndexEntry> parse_offset_index(ByteSource& index);
/// Why a time index cannot belong to a segment with these offsets, or "".
[[nodiscard]] std::string check_time_index(ByteSource& index, std::int64_t offsets_in_segment);

/// A topic may set a shorter index.interval.bytes than the broker, and then its index shows it.
[[nodiscard]] std::int64_t interval_shown_by(std::span<const IndexEntry> index,
                                             std::int64_t configured);

/// The indexes that a recovery builds anew, whatever the old ones held.
class IndexRebuild {
 public:
  struct Failure {
    enum class Kind : std::uint8_t { offset_goes_back, offset_out_of_range };

    Kind kind = Kind::offset_goes_back;
    std::int64_t position = 0;
  };

  IndexRebuild(std::int64_t base_offset, std::int64_t interval_bytes)
      : base_offset_(base_offset), interval_bytes_(interval_bytes) {}

  /// Takes each batch up to the first invalid one.
  void add(std::int64_t position, std::int64_t last_offset, std::int64_t max_timestamp);
  void finish();

  [[nodiscard]] const std::optional<Failure>& failure() const { return failure_; }
  /// The least segment.index.bytes with which neither index fills up.
  [[nodiscard]] std::int64_t needed_bytes() const { return needed_bytes_; }

 private:
  struct Timed {
    std::int64_t timestamp = -1;
    std::int64_t offset = -1;
    std::int64_t position = 0;
  };

  void index_time();

  std::int64_t base_offset_;
  std::int64_t interval_bytes_;
  std::int64_t indexed_position_ = 0;
  std::int64_t indexed_offset_ = -1;
  std::int64_t offset_entries_ = 0;
  std::int64_t time_entries_ = 0;
  Timed newest_;
  Timed indexed_time_;
  std::int64_t needed_bytes_ = 0;
  std::optional<Failure> failure_;
};

struct TransactionIndex {
  enum class State : std::uint8_t { accepted, rebuilt, fatal };
  static constexpr std::int64_t entry_size = 34;
  /// Later entries are checked, but not listed.
  static constexpr std::size_t most_listed = std::size_t{1} << 22U;

  State state = State::accepted;
  /// Of the entry that decided the state.
  std::int64_t position = 0;
  /// The offsets of the abort markers, sorted.
  std::vector<std::int64_t> aborts;
};

[[nodiscard]] TransactionIndex parse_transaction_index(ByteSource& index, std::int64_t base_offset,
                                                       bool checks_whole_version);

/// Kafka skips a `.snapshot` file for which this is false, and takes an older one.
[[nodiscard]] bool is_valid_producer_snapshot(ByteSource& file);

}  // namespace preflight
