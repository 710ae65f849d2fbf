#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "preflight/formats/segment.hpp"

// What Kafka's next start does with a damaged log. The tables are in docs/damage.md.
namespace preflight {

struct Segment {
  std::string file;
  std::int64_t base_offset = 0;
  std::int64_t size = 0;
  /// Kafka recovers a segment with no offset index, or a transaction index that does not fit it,
  /// even after a clean shutdown.
  bool has_index = true;
  /// Nothing where it was not read.
  std::optional<SegmentScan> scan;
  std::string index_problem;
  /// Of the active segment.
  std::optional<HeaderWalk> walk;
  /// From its first byte: of a segment whose producer state is replayed, or of a `.swap` file.
  std::optional<HeaderWalk> whole_walk;
  std::string transaction_file;
  /// The offsets that it lists are dropped once they are compared with the scan's.
  TransactionIndex transactions;
  /// An abort marker that the transaction index lacks.
  std::optional<std::int64_t> unlisted_abort;
};

struct LogState {
  /// In order; the last is the active one.
  std::vector<Segment> segments;
  bool live = false;
  bool clean_shutdown = false;
  bool compacted = false;
  std::int64_t recovery_point = 0;
  std::int64_t high_watermark = 0;
  std::int64_t log_start = 0;
  /// A -delete directory: it is loaded, but not recovered after a crash, and never served.
  bool doomed = false;
  /// The offsets of its producer snapshots, in order.
  std::vector<std::int64_t> producer_snapshots;
};

/// The place of the first segment that the next start recovers; the count if there is none.
[[nodiscard]] std::size_t first_recovered(const LogState& log);
/// As far as its active segment was read.
[[nodiscard]] std::int64_t log_end(const LogState& log);
/// The offset from which the next start walks the batch headers to rebuild producer state, if it
/// does, where the log ends at `end`.
[[nodiscard]] std::optional<std::int64_t> replayed_from(const LogState& log, std::int64_t end);
[[nodiscard]] std::vector<Damage> assess_data_log(const LogState& log);

/// The `.log.swap` files that a cleaner left, each read whole.
struct Swaps {
  std::vector<Segment> files;
  /// From Kafka 3.0 they are not recovered, and replace all that lies between them.
  bool trusted = true;
  /// Offsets that they lack were cleaned away.
  bool of_a_cleaner = false;
};
/// Puts them in the place of the segments that they replace, and returns what that costs.
[[nodiscard]] std::vector<Damage> complete_swaps(const Swaps& swaps, LogState& log);

/// `snapshot_end` is that of the newest snapshot, or 0.
[[nodiscard]] std::vector<Damage> assess_metadata_log(const LogState& log,
                                                      std::int64_t snapshot_end);

struct SnapshotScan {
  std::string file;
  SegmentScan scan;
  bool has_footer = false;
};
/// Only the snapshot that the next start loads can affect it.
[[nodiscard]] std::optional<Damage> assess_snapshot(const SnapshotScan& snapshot, bool loaded);

}  // namespace preflight
