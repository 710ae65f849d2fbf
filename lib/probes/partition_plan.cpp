#include "partition_plan.hpp"

#include "preflight/base/paths.hpp"

namespace preflight {
namespace {

class Planner {
 public:
  Planner(const LogFiles& files, const LogDirState& dir, const std::string& only_file,
          Reading& reading)
      : files_(files),
        names_(files.listing().names),
        dir_(dir),
        reading_(reading),
        plan_{.path = files.listing().path, .only_file = only_file},
        log_(plan_.log) {}

  PartitionPlan run() && {
    describe_log();
    if (log_.segments.empty() && plan_.swaps.files.empty()) return std::move(plan_);
    if (std::ranges::any_of(names_, [](const std::string& name) {
          return name.ends_with(".txnindex") || name.ends_with(".swap");
        })) {
      for (auto& segment : log_.segments) read_transaction_index(segment);
    }
    if (!log_.live && !log_.doomed) list_producer_snapshots();
    const auto recovered_from = first_recovered(log_);
    for (std::size_t place = 0; place < log_.segments.size(); ++place) {
      const auto& segment = log_.segments[place];
      const bool loaded = place >= recovered_from || !segment.has_index;
      if (plan_.only_file.empty() ? loaded || (reading_.options().deep && !log_.doomed)
                                  : segment.file == plan_.only_file)
        want(place);
    }
    if (!log_.segments.empty() && !log_.doomed) plan_active_segment();

    return std::move(plan_);
  }

 private:
  void want(std::size_t place) { plan_.wanted.insert(place); }

  OpenFile open(const Segment& segment, std::string_view ending) {
    const auto name = sibling(file_name(segment.file), ending);
    auto file = files_.open(name, log_.live);
    if (file.error != 0) plan_.unopened.emplace_back(path_join(plan_.path, name), file.error);
    return file;
  }

  void describe_log() {
    const auto name = file_name(plan_.path);
    plan_.name = parse_partition_name(name).value_or(PartitionName{std::string(name)});
    const auto key = plan_.key();
    const auto offset = [&](const PartitionOffsets& offsets) {
      const auto found = offsets.find(key);
      return found == offsets.end() ? 0 : found->second;
    };
    const bool being_cleaned = std::ranges::any_of(names_, [](const std::string& file) {
      return file.ends_with(".cleaned") || file.ends_with(".swap") || file.ends_with(".deleted");
    });
    const bool was_cleaned = dir_.cleaned_up_to.contains(key);
    log_ = {.segments = list_segments(plan_.path, names_),
            .live = dir_.live,
            .clean_shutdown = dir_.clean_shutdown,
            .compacted = being_cleaned || was_cleaned,
            .recovery_point = offset(dir_.recovery_points),
            .high_watermark = offset(dir_.high_watermarks),
            .log_start = offset(dir_.log_starts),
            .doomed = plan_.name.state == PartitionName::State::deleted};
    for (auto& segment : log_.segments)
      segment.size = files_.size_of(file_name(segment.file)).value_or(0);
    if (being_cleaned && !log_.live && plan_.only_file.empty()) find_swaps(was_cleaned);
  }

  void find_swaps(bool was_cleaned) {
    // Kafka drops the swap files from the first `.cleaned` file on: that cleaning was not finished.
    const auto unfinished = list_segments(plan_.path, names_, ".cleaned");
    swaps_below_ = unfinished.empty() ? INT64_MAX : unfinished.front().base_offset;
    auto& swaps = plan_.swaps;
    swaps = {.files = list_segments(plan_.path, names_, ".log.swap"),
             .trusted = dir_.kafka.trusts_swap_files};
    std::erase_if(swaps.files,
                  [&](const Segment& swap) { return swap.base_offset >= swaps_below_; });
    for (auto& swap : swaps.files) swap.size = files_.size_of(file_name(swap.file)).value_or(0);
    // A cleaner's first run has no checkpoint yet, but it always renames the index with the
    // segment.
    swaps.of_a_cleaner =
        was_cleaned || std::ranges::all_of(swaps.files, [&](const Segment& swap) {
          return files_.size_of(sibling(file_name(swap.file), ".index.swap")).has_value();
        });
  }

  void read_transaction_index(Segment& segment) {
    const auto name = file_name(segment.file);
    const bool swapped = dir_.kafka.trusts_swap_files && segment.base_offset < swaps_below_ &&
                         files_.size_of(sibling(name, ".txnindex.swap"));
    const std::string_view ending = swapped ? ".txnindex.swap" : ".txnindex";
    // With no offset index, Kafka builds this one anew without reading it.
    if (!segment.has_index || !files_.size_of(sibling(name, ending))) return;
    segment.transaction_file = sibling(segment.file, ending);
    FileSource file(open(segment, ending), reading_);
    segment.transactions = parse_transaction_index(file, segment.base_offset,
                                                   dir_.kafka.checks_whole_transaction_version);
    segment.transactions.aborts = {};
    if (segment.transactions.state == TransactionIndex::State::rebuilt) segment.has_index = false;
    // It may have been cut short, and only the segment's markers can tell.
    if (file.size() % TransactionIndex::entry_size != 0 && plan_.only_file.empty())
      want(static_cast<std::size_t>(&segment - log_.segments.data()));
  }

  void list_producer_snapshots() {
    auto snapshots = list_segments(plan_.path, names_, ".snapshot");
    for (; !snapshots.empty(); snapshots.pop_back()) {
      FileSource file(open(snapshots.back(), ".snapshot"), reading_);
      if (is_valid_producer_snapshot(file)) break;
    }
    std::ranges::transform(snapshots, std::back_inserter(log_.producer_snapshots),
                           &Segment::base_offset);
  }

  void want_replayed(std::int64_t end) {
    const auto from = replayed_from(log_, end);
    const auto& segments = log_.segments;
    for (std::size_t place = 0; from && plan_.only_file.empty() && place < segments.size();
         ++place) {
      if (*from < (place + 1 < segments.size() ? segments[place + 1].base_offset : end))
        want(place);
    }
  }

  void plan_active_segment() {
    const auto last = log_.segments.size() - 1;
    const auto& active = log_.segments[last];
    if (first_recovered(log_) <= last || !active.has_index)
      return want_replayed(active.base_offset);
    const auto offsets = read_index_end(open(active, ".index"), offset_entry_size, log_.live);
    const auto times = read_index_end(open(active, ".timeindex"), time_entry_size, log_.live);
    plan_.index_bytes =
        std::max(offsets.entries * offset_entry_size, times.entries * time_entry_size);
    // Only the active segment shows where the log ends, and so how much a cut would drop.
    const bool others_are_read = !plan_.wanted.empty() || !plan_.swaps.files.empty();
    if (const auto end =
            others_are_read ? std::nullopt : end_of_sound_tail(active, offsets.position)) {
      plan_.end = end;
      if (replayed_from(log_, *end).value_or(*end) < active.base_offset) want_replayed(*end);
      if (plan_.wanted.empty()) return;
    }
    want(last);
    want_replayed(INT64_MAX);
  }

  /// Nothing where the segment needs a closer look.
  std::optional<std::int64_t> end_of_sound_tail(const Segment& active, std::int64_t from) {
    constexpr std::int64_t walked_at_a_glance = std::int64_t{256} << 10;
    FileSource file(files_.open(std::string(file_name(active.file)), log_.live), reading_);
    if (file.open_error() != 0 || from < 0 || (from > 0 && from >= file.size()))
      return std::nullopt;
    const auto scan =
        scan_segment(file, {.base_offset = active.base_offset, .from_position = from});
    const auto end = std::max(scan.next_offset, active.base_offset);
    const bool still_growing =
        log_.live && scan.faults.size() == 1 && scan.faults[0].damage.fault == Fault::torn_tail;
    const bool sound = (scan.faults.empty() || still_growing) &&
                       (scan.gaps == 0 || log_.compacted) &&
                       std::max({log_.log_start, log_.recovery_point, log_.high_watermark}) <= end;
    const bool replayed = replayed_from(log_, end).value_or(end) < end;
    if (!sound || (replayed && (file.size() > walked_at_a_glance || walk_headers(file, 0).throws)))
      return std::nullopt;
    return end;
  }

  const LogFiles& files_;
  const Strings& names_;
  const LogDirState& dir_;
  Reading& reading_;
  PartitionPlan plan_;
  LogState& log_;
  std::int64_t swaps_below_ = 0;
};

}  // namespace

PartitionOffsets read_offsets(const std::string& log_dir, std::string_view name) {
  PartitionOffsets offsets;
  const auto file = read_file(path_join(log_dir, name), checkpoint_limit);
  for (auto& entry : parse_checkpoint(file.text, CheckpointKind::offsets).entries)
    offsets[std::move(entry.partition)] = entry.offset;
  return offsets;
}

PartitionPlan plan_partition(const LogFiles& files, const LogDirState& dir,
                             const std::string& only_file, Reading& reading) {
  return Planner(files, dir, only_file, reading).run();
}

}  // namespace preflight
