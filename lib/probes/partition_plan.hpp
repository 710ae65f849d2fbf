// What the next start reads of one partition, and the reading of it.
#pragma once

#include <map>
#include <set>

#include "file_source.hpp"
#include "log_files.hpp"
#include "preflight/formats/log_dir_files.hpp"

namespace preflight {

using PartitionOffsets = std::map<std::string, std::int64_t, std::less<>>;

inline constexpr std::string_view cleaner_checkpoint = "cleaner-offset-checkpoint";

/// None where the checkpoint is missing or malformed.
[[nodiscard]] PartitionOffsets read_offsets(const std::string& log_dir, std::string_view name);

/// What a log dir says about all of its partitions.
struct LogDirState {
  KafkaTraits kafka;
  std::int64_t index_interval_bytes = 0;
  bool live = false;
  bool clean_shutdown = false;
  PartitionOffsets recovery_points;
  PartitionOffsets high_watermarks;
  PartitionOffsets log_starts;
  PartitionOffsets cleaned_up_to;
};

struct PartitionPlan {
  std::string path;
  /// A directory that is not named like a partition counts as partition 0 of that name.
  PartitionName name;
  LogState log;
  Swaps swaps;
  /// The segments to read whole, by place.
  std::set<std::size_t> wanted;
  /// `verify` was asked about this segment alone.
  std::string only_file;
  /// Where a glance at the log's tail showed it.
  std::optional<std::int64_t> end;
  /// See IndexNeed.
  std::int64_t index_bytes = 0;
  /// Files that could not be opened, each with the reason.
  std::vector<std::pair<std::string, int>> unopened;

  /// As the checkpoints and the metadata name it: with no -future or the like.
  [[nodiscard]] std::string key() const { return fmt::format("{}-{}", name.topic, name.partition); }
};

/// Reads the small files, and glances at the log's tail. For most partitions that is all, and no
/// segment is wanted.
[[nodiscard]] PartitionPlan plan_partition(const LogFiles& files, const LogDirState& dir,
                                           const std::string& only_file, Reading& reading);

/// Reads one of the plan's segments or swap files whole. Threads may do so for different ones.
/// Returns why it could not be opened, or 0. Throws OutOfTime.
[[nodiscard]] int read_segment(Segment& segment, const PartitionPlan& plan, const LogDirState& dir,
                               Reading& reading);

/// The end of an index, as Kafka takes it: the last entry, whatever that holds.
struct IndexEnd {
  std::int64_t entries = 0;
  /// Of an offset index: where in the segment the last entry points.
  std::int64_t position = 0;
};
/// A live index is `padded` with zeros, which the clean stop before the next start will trim.
[[nodiscard]] IndexEnd read_index_end(const OpenFile& index, std::int64_t entry_size, bool padded);

}  // namespace preflight
