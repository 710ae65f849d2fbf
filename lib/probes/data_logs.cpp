#include "data_logs.hpp"

#include <sched.h>
#include <unistd.h>

#include <mutex>
#include <thread>

#include "directory_parts.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/model/paths.hpp"

namespace preflight {
namespace {

using namespace std::chrono_literals;

std::string sibling(const std::string& log_file, std::string_view ending) {
  return log_file.substr(0, log_file.size() - std::string_view(".log").size()).append(ending);
}

PartitionOffsets read_offsets(const std::string& log_dir, std::string_view name) {
  PartitionOffsets offsets;
  const auto file = read_file(path_join(log_dir, name), checkpoint_limit);
  for (auto& entry : parse_checkpoint(file.text, CheckpointKind::offsets).entries)
    offsets[std::move(entry.partition)] = entry.offset;
  return offsets;
}

/// Kafka takes the file's last eight bytes, whatever they are. A live index is padded with zeros,
/// which the clean stop before the next start will trim.
std::int64_t last_indexed_position(const OpenFile& index, bool padded) {
  const auto entry = [&](std::int64_t place) {
    std::array<char, 8> bytes{};
    const auto got = ::pread(index.descriptor.get(), bytes.data(), bytes.size(), place * 8);
    return got == 8 ? big_endian<std::int64_t>({bytes.data(), bytes.size()}) : 0;
  };
  auto used = index.size / 8;
  for (std::int64_t low = 0; padded && low < used;) {
    const auto middle = low + (used - low) / 2;
    entry(middle) == 0 ? used = middle : low = middle + 1;
  }
  return used > 0 ? static_cast<std::int32_t>(entry(used - 1)) : 0;
}

std::string check_indexes(const Segment& segment, std::int64_t index_size, Reading& reading) {
  if (index_size % 8 != 0) return "the size of its offset index is no multiple of an entry's";
  if (const auto entry = segment.scan->bad_index_entry)
    return fmt::format("entry {} of its offset index leads to no batch", *entry);
  FileSource times(open_regular(AT_FDCWD, sibling(segment.file, ".timeindex")), reading,
                   FileSource::Cache::leave_as_found);
  // Kafka gives an empty segment one entry, for its base offset.
  const auto problem = check_time_index(
      times, std::max<std::int64_t>(segment.scan->next_offset - segment.base_offset, 1));
  return problem.empty() ? "" : "its time index is wrong: " + problem;
}

/// Returns why the segment could not be opened, or 0.
int read_segment(Segment& segment, bool active, bool live, Reading& reading) {
  // The index comes first: a live broker writes a batch before its entry.
  FileSource index_file(open_regular(AT_FDCWD, sibling(segment.file, ".index")), reading,
                        FileSource::Cache::leave_as_found);
  const auto index = parse_offset_index(index_file);
  // What a stopped broker is about to recover is better left in the cache.
  const auto cache =
      live || reading.options().deep ? FileSource::Cache::leave_as_found : FileSource::Cache::use;
  FileSource file(open_regular(AT_FDCWD, segment.file), reading, cache);
  if (file.open_error() != 0) return file.open_error();
  segment.size = file.size();
  segment.scan = scan_segment(file, {.base_offset = segment.base_offset, .index = index});
  if (!active || !live) segment.index_problem = check_indexes(segment, index_file.size(), reading);
  if (active && !live) {
    segment.walk = walk_headers(
        file,
        last_indexed_position(open_regular(AT_FDCWD, sibling(segment.file, ".index")), false));
  }
  return 0;
}

unsigned thread_count(const ScanOptions& options) {
  constexpr int most_by_default = 8;
  cpu_set_t usable;
  const int cores = ::sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
  return options.threads > 0 ? options.threads
                             : static_cast<unsigned>(std::min(cores, most_by_default));
}

}  // namespace

std::vector<Segment> list_segments(const std::string& directory, const Strings& names) {
  std::vector<Segment> segments;
  for (const auto& name : names) {
    const auto base = name.ends_with(".log") ? parse_integer(cut(name, '.').first) : std::nullopt;
    if (base < 0 || base > INT64_MAX / 4) continue;
    segments.push_back({.file = path_join(directory, name),
                        .base_offset = *base,
                        .has_index = std::ranges::binary_search(names, sibling(name, ".index"))});
  }
  std::ranges::sort(segments, {}, &Segment::base_offset);
  return segments;
}

DataLogs::DataLogs(const std::string& log_dir, Reading& reading, ScanFacts& facts)
    : reading_(reading),
      facts_(facts),
      live_(query_lock(log_dir).state == LockState::held),
      clean_shutdown_(status_of(path_join(log_dir, ".kafka_cleanshutdown")).error == 0),
      recovery_points_(read_offsets(log_dir, "recovery-point-offset-checkpoint")),
      high_watermarks_(read_offsets(log_dir, "replication-offset-checkpoint")),
      log_starts_(read_offsets(log_dir, "log-start-offset-checkpoint")),
      cleaned_up_to_(read_offsets(log_dir, "cleaner-offset-checkpoint")) {}

DataLogs::Plan DataLogs::plan_for(const std::string& path, const Listing& files,
                                  const std::string& only_file) const {
  const auto name = file_name(path);
  const auto offset = [&](const auto& offsets) {
    const auto found = offsets.find(name);
    return found == offsets.end() ? 0 : found->second;
  };
  const bool being_cleaned = std::ranges::any_of(files.names, [](const std::string& file) {
    return file.ends_with(".cleaned") || file.ends_with(".swap") || file.ends_with(".deleted");
  });
  Plan plan{.path = path,
            .log = {.segments = list_segments(path, files.names),
                    .live = live_,
                    .clean_shutdown = clean_shutdown_,
                    .compacted = being_cleaned || cleaned_up_to_.contains(name),
                    .recovery_point = offset(recovery_points_),
                    .high_watermark = offset(high_watermarks_),
                    .log_start = offset(log_starts_)},
            .only_file = only_file};
  const auto recovered_from = first_recovered(plan.log);
  plan.only_for_recovery = !reading_.options().deep;
  for (std::size_t place = 0; place < plan.log.segments.size(); ++place) {
    const auto& segment = plan.log.segments[place];
    const bool asked = only_file.empty() ? reading_.options().deep : segment.file == only_file;
    if (!segment.has_index) plan.only_for_recovery = false;
    if (asked || (only_file.empty() && (place >= recovered_from || !segment.has_index)))
      plan.wanted.push_back(place);
  }
  return plan;
}

bool DataLogs::tail_is_sound(const Listing& files, const LogState& log) {
  const auto& active = log.segments.back();
  const std::string name(file_name(active.file));
  const auto from =
      last_indexed_position(open_listed(files.descriptor.get(), sibling(name, ".index")), live_);
  FileSource file(open_listed(files.descriptor.get(), name), reading_);
  if (file.open_error() != 0 || from < 0 || (from > 0 && from >= file.size())) return false;
  const auto scan = scan_segment(file, {.base_offset = active.base_offset, .from_position = from});
  ++facts_.files;
  const bool still_growing =
      live_ && scan.faults.size() == 1 && scan.faults[0].damage.fault == Fault::torn_tail;
  return (scan.faults.empty() || still_growing) && (scan.gaps == 0 || log.compacted) &&
         std::max({log.log_start, log.recovery_point, log.high_watermark}) <=
             std::max(scan.next_offset, active.base_offset);
}

void DataLogs::add(const std::string& path, const Listing& files, const std::string& only_file) {
  if (files.error != 0) return note_unopened(path, files.error, Store::data_log, facts_);
  auto plan = plan_for(path, files, only_file);
  if (plan.log.segments.empty() || (plan.wanted.empty() && tail_is_sound(files, plan.log))) return;
  // Only the active segment shows where the log ends, and so how much a cut would drop.
  if (const auto active = plan.log.segments.size() - 1; !has(plan.wanted, active)) {
    plan.wanted.push_back(active);
    plan.only_for_recovery = false;
  }
  for (const auto place : plan.wanted)
    plan.log.segments[place].size = status_of(plan.log.segments[place].file).size();
  waiting_.push_back(std::move(plan));
}

void DataLogs::read(std::vector<Plan>& plans) {
  std::vector<std::pair<Segment*, bool>> tasks;
  for (auto& plan : plans) {
    for (const auto place : plan.wanted)
      tasks.emplace_back(&plan.log.segments[place], place + 1 == plan.log.segments.size());
  }
  // The largest go first, so that the threads end together.
  std::ranges::stable_sort(tasks, std::greater(),
                           [](const auto& task) { return task.first->size; });
  std::atomic<std::size_t> next = 0;
  std::mutex facts_mutex;
  const auto work = [&] {
    for (auto at = next++; at < tasks.size(); at = next++) {
      const auto [segment, active] = tasks[at];
      const int error = read_segment(*segment, active, live_, reading_);
      const std::scoped_lock lock(facts_mutex);
      error == 0 ? void(++facts_.files)
                 : note_unopened(segment->file, error, Store::data_log, facts_);
    }
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min<std::size_t>(thread_count(reading_.options()), tasks.size()))
    helpers.emplace_back(work);
  work();
}

std::vector<Damage> DataLogs::lasting_damage(const Plan& plan) {
  auto found = assess_data_log(plan.log);
  // Under a live broker files roll, shrink and are swapped. Only what stays the same is damage.
  for (const auto pause : {20ms, 200ms}) {
    if (!live_ || found.empty()) break;
    std::this_thread::sleep_for(pause);
    std::vector again{plan_for(plan.path, list_directory(plan.path), plan.only_file)};
    auto& log = again[0].log;
    log.compacted =
        log.compacted || read_offsets(parent_path(plan.path), "cleaner-offset-checkpoint")
                             .contains(file_name(plan.path));
    again[0].wanted.clear();
    for (std::size_t place = 0; place < log.segments.size(); ++place) {
      if (std::ranges::find(found, log.segments[place].file, &Damage::file) != found.end())
        again[0].wanted.push_back(place);
    }
    read(again);
    const auto now = assess_data_log(log);
    std::erase_if(found, [&](const Damage& earlier) {
      return std::ranges::none_of(now, [&](const Damage& each) {
        return each.file == earlier.file && each.fault == earlier.fault &&
               each.position == earlier.position;
      });
    });
  }
  return found;
}

void DataLogs::finish() {
  std::int64_t all_bytes = 0;
  std::int64_t recovery_bytes = 0;
  for (const auto& plan : waiting_) {
    for (const auto place : plan.wanted) {
      all_bytes += plan.log.segments[place].size;
      if (plan.only_for_recovery) recovery_bytes += plan.log.segments[place].size;
    }
  }
  if (recovery_bytes > reading_.options().recovery_limit_bytes) {
    facts_.unchecked_bytes = recovery_bytes;
    std::erase_if(waiting_, [](const Plan& plan) { return plan.only_for_recovery; });
  }
  reading_.heartbeat().expect(all_bytes - facts_.unchecked_bytes);
  read(waiting_);
  for (const auto& plan : waiting_) {
    for (auto& damage : lasting_damage(plan)) {
      if (plan.only_file.empty() || damage.file == plan.only_file) facts_.add(std::move(damage));
    }
  }
  facts_.bytes = reading_.bytes();
}

}  // namespace preflight
