#include <unistd.h>

#include <cerrno>

#include "partition_plan.hpp"

namespace preflight {
namespace {

constexpr auto leave_as_found = FileSource::Cache::leave_as_found;

std::vector<IndexEntry> read_offset_index(const Segment& segment, Reading& reading) {
  FileSource file(open_regular(sibling(segment.file, ".index")), reading, leave_as_found);
  return parse_offset_index(file);
}

std::string check_indexes(const Segment& segment, Reading& reading) {
  if (status_of(sibling(segment.file, ".index")).size() % offset_entry_size != 0)
    return "the size of its offset index is no multiple of an entry's";
  if (const auto entry = segment.scan->bad_index_entry)
    return fmt::format("entry {} of its offset index leads to no batch", *entry);
  FileSource times(open_regular(sibling(segment.file, ".timeindex")), reading, leave_as_found);
  // Kafka gives an empty segment one entry, for its base offset.
  const auto problem = check_time_index(
      times, std::max<std::int64_t>(segment.scan->next_offset - segment.base_offset, 1));
  return problem.empty() ? "" : "its time index is wrong: " + problem;
}

/// The index is read after the segment: a live broker writes a marker before its entry.
void compare_aborts(Segment& segment, const LogDirState& dir, Reading& reading) {
  const auto aborts = std::exchange(segment.scan->aborts, {});
  if (aborts.empty()) return;
  if (segment.transaction_file.empty())
    segment.transaction_file = sibling(segment.file, ".txnindex");
  FileSource file(open_regular(segment.transaction_file), reading, leave_as_found);
  if (file.open_error() != 0 && file.open_error() != ENOENT) return;
  const auto listed =
      parse_transaction_index(file, segment.base_offset, dir.kafka.checks_whole_transaction_version)
          .aborts;
  const auto missing = std::ranges::find_if_not(
      aborts, [&](std::int64_t offset) { return std::ranges::binary_search(listed, offset); });
  if (missing != aborts.end() && listed.size() < TransactionIndex::most_listed)
    segment.unlisted_abort = *missing;
}

/// A segment with no index of its own goes by its neighbour's.
std::int64_t index_interval(const LogState& log, std::size_t place, std::span<const IndexEntry> own,
                            const LogDirState& dir, Reading& reading) {
  if (!own.empty() || log.segments.size() < 2)
    return interval_shown_by(own, dir.index_interval_bytes);
  return interval_shown_by(read_offset_index(log.segments[place == 0 ? 1 : place - 1], reading),
                           dir.index_interval_bytes);
}

int read_swap(Segment& swap, const LogDirState& dir, Reading& reading) {
  FileSource file(open_regular(swap.file), reading);
  if (file.open_error() != 0) return file.open_error();
  file.hurry();
  swap.whole_walk = walk_headers(file, 0);
  swap.scan = scan_segment(file, {.base_offset = swap.base_offset});
  // The old segment's transaction index is deleted with it, and nothing rebuilds the new one's.
  swap.transaction_file = sibling(swap.file, ".txnindex.swap");
  if (dir.kafka.trusts_swap_files) compare_aborts(swap, dir, reading);
  return 0;
}

}  // namespace

IndexEnd read_index_end(const OpenFile& index, std::int64_t entry_size, bool padded) {
  const auto entry = [&](std::int64_t place) {
    std::array<char, 8> bytes{};
    const auto got =
        ::pread(index.descriptor.get(), bytes.data(), bytes.size(), place * entry_size);
    if (const int error = errno; got < 0)
      throw IoError(index.path, error_text(expected_error(error, index.path)));
    return big_endian<std::int64_t>({bytes.data(), bytes.size()});
  };
  auto used = index.size / entry_size;
  for (std::int64_t low = 0; padded && low < used;) {
    const auto middle = low + (used - low) / 2;
    entry(middle) == 0 ? used = middle : low = middle + 1;
  }
  return {used, used > 0 ? static_cast<std::int32_t>(entry(used - 1)) : 0};
}

int read_segment(Segment& segment, const PartitionPlan& plan, const LogDirState& dir,
                 Reading& reading) {
  if (segment.file.ends_with(".swap")) return read_swap(segment, dir, reading);
  const auto& log = plan.log;
  const auto place = static_cast<std::size_t>(&segment - log.segments.data());
  const bool active = place + 1 == log.segments.size();
  const bool recovered = place >= first_recovered(log) || !segment.has_index;
  // The index comes first: a live broker writes a batch before its entry.
  const auto index = read_offset_index(segment, reading);
  ScanRequest request{.base_offset = segment.base_offset, .index = index};
  if (recovered) request.recovered_with_interval = index_interval(log, place, index, dir, reading);
  // What a stopped broker is about to recover is better left in the cache.
  FileSource file(open_regular(segment.file), reading,
                  log.live || reading.options().deep ? leave_as_found : FileSource::Cache::use);
  if (file.open_error() != 0) return file.open_error();
  file.hurry();
  auto scan = scan_segment(file, request);
  if (active && !log.live && !recovered)
    segment.walk = walk_headers(file, read_index_end(open_regular(sibling(segment.file, ".index")),
                                                     offset_entry_size, false)
                                          .position);
  if (!recovered && std::ranges::any_of(scan.faults, &BatchFault::stops_recovery))
    segment.whole_walk = walk_headers(file, 0);
  segment.size = file.size();
  segment.scan = std::move(scan);
  if (!active || !log.live) segment.index_problem = check_indexes(segment, reading);
  compare_aborts(segment, dir, reading);
  return 0;
}

}  // namespace preflight
