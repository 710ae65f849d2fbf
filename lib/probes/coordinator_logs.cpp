// The kinds of records in a directory's __consumer_offsets and __transaction_state partitions.
#include <cerrno>

#include "directory_parts.hpp"
#include "log_files.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/formats/coordinator_records.hpp"

namespace preflight {
namespace {

struct CoordinatorLog {
  InternalLog log;
  std::string path;
  std::vector<Segment> segments;
};

/// Returns how many batches or files could not be read.
std::int64_t read_kinds(const CoordinatorLog& partition, Reading& reading,
                        std::set<RecordKind>& kinds) {
  std::int64_t unread = 0;
  for (const auto& segment : partition.segments) {
    FileSource file(open_regular(segment.file), reading);
    if (file.open_error() != 0) {
      // The cleaner may have removed it since.
      unread += file.open_error() == ENOENT ? 0 : 1;
      continue;
    }
    // Damage is for the probe of the logs to report.
    std::ignore = scan_segment(
        file, {.base_offset = segment.base_offset, .visit = [&](std::string_view bytes) {
                 unread += add_record_kinds(partition.log, Batch(bytes), kinds) ? 0 : 1;
               }});
  }
  return unread;
}

}  // namespace

bool read_coordinator_logs(DirFacts& dir, const Listing& listing, Reading& reading) {
  std::vector<CoordinatorLog> partitions;
  auto budget = reading.options().coordinator_limit_bytes;
  for (const auto& name : listing.names) {
    const auto log = coordinator_log_in(name);
    if (!log) continue;
    if (budget <= 0) return false;
    const auto path = path_join(dir.path, name);
    partitions.push_back({*log, path, list_segments(path, list_directory(path).names)});
    for (const auto& segment : partitions.back().segments) budget -= status_of(segment.file).size();
  }
  if (budget < 0) return false;
  std::map<RecordKind, Tally> found;
  for (const auto& partition : partitions) {
    if (reading.is_out_of_time()) return false;
    std::set<RecordKind> kinds;
    dir.kafka.unread_coordinator_batches += read_kinds(partition, reading, kinds);
    for (const auto kind : kinds) found[kind].add(partition.path);
  }
  for (auto& [kind, where] : found)
    dir.kafka.coordinator_records.push_back({kind, std::move(where)});
  return true;
}

}  // namespace preflight
