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
  /// Kafka recovers a segment that has no usable index, even after a clean shutdown.
  bool has_index = true;
  /// Nothing where it was not read.
  std::optional<SegmentScan> scan;
  std::string index_problem;
  /// Of the active segment.
  std::optional<HeaderWalk> walk;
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
};

/// The place of the first segment that the next start recovers; the count if there is none.
[[nodiscard]] std::size_t first_recovered(const LogState& log);
[[nodiscard]] std::vector<Damage> assess_data_log(const LogState& log);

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
