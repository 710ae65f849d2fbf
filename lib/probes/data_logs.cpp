#include "data_logs.hpp"

#include <mutex>

#include "directory_parts.hpp"
#include "preflight/base/parallel.hpp"
#include "preflight/base/paths.hpp"

namespace preflight {
namespace {

LogPosition position_of(const PartitionPlan& plan) {
  const auto& log = plan.log;
  const bool was_read = log.segments.empty() || log.segments.back().scan;
  const auto end = was_read ? log_end(log) : plan.end.value_or(-1);
  return {.end = end, .uncommitted = std::max<std::int64_t>(end - log.high_watermark, 0)};
}

}  // namespace

DataLogs::DataLogs(const std::string& log_dir, Broker broker, Reading& reading, DirFacts& facts)
    : reading_(reading),
      facts_(facts.scan),
      faults_(facts.io_faults),
      topics_(facts.kafka.topics),
      last_copies_(std::move(broker.last_copies)),
      dir_{.kafka = broker.kafka,
           .index_interval_bytes = broker.index_interval_bytes,
           .live = query_lock(log_dir).state == LockState::held,
           .clean_shutdown = status_of(path_join(log_dir, ".kafka_cleanshutdown")).error == 0,
           .recovery_points = read_offsets(log_dir, "recovery-point-offset-checkpoint"),
           .high_watermarks = read_offsets(log_dir, "replication-offset-checkpoint"),
           .log_starts = read_offsets(log_dir, "log-start-offset-checkpoint"),
           .cleaned_up_to = read_offsets(log_dir, cleaner_checkpoint)} {}

std::optional<std::int64_t> DataLogs::log_start_of(std::string_view partition) const {
  const auto found = dir_.log_starts.find(partition);
  return found == dir_.log_starts.end() ? std::nullopt : std::optional(found->second);
}

LogPosition DataLogs::add(const LogFiles& files, const std::string& only_file) {
  const auto& listing = files.listing();
  if (listing.error != 0) {
    note_unopened(listing.path, listing.error, Store::data_log, facts_);
    return {};
  }
  auto plan = plan_partition(files, dir_, only_file, reading_);
  for (const auto& [path, error] : plan.unopened)
    note_unopened(path, error, Store::data_log, facts_);
  const auto& log = plan.log;
  if (!log.doomed && only_file.empty() && plan.wanted.size() < log.segments.size())
    left_a_segment_out_ = true;
  if (!plan.wanted.empty() || !plan.swaps.files.empty()) {
    waiting_.push_back(std::move(plan));
    return {};
  }
  facts_.files += log.segments.empty() || log.doomed ? 0 : 1;
  conclude(plan);
  return position_of(plan);
}

void DataLogs::rehearse(const LogFiles& files) const {
  Heartbeat unheard;
  Reading uncounted(reading_.options(), unheard);
  std::ignore = plan_partition(files, dir_, {}, uncounted);
}

void DataLogs::note_end(const PartitionPlan& plan) {
  if (plan.name.state != PartitionName::State::current) return;
  for (auto& topic : std::ranges::equal_range(topics_, plan.name.topic, {}, &TopicOnDisk::name)) {
    const auto found = std::ranges::lower_bound(topic.partitions, plan.name.partition);
    if (found == topic.partitions.end() || *found != plan.name.partition) continue;
    const auto place = static_cast<std::size_t>(found - topic.partitions.begin());
    auto position = topic.positions[place];
    const auto read = position_of(plan);
    position.end = read.end;
    position.uncommitted = read.uncommitted;
    topic.positions.replace(place, position);
  }
}

std::vector<DataLogs::Task> DataLogs::tasks_of(std::span<PartitionPlan> plans) {
  std::vector<Task> tasks;
  for (auto& plan : plans) {
    for (auto& swap : plan.swaps.files) tasks.push_back({&plan, &swap});
    for (const auto place : plan.wanted) tasks.push_back({&plan, &plan.log.segments[place]});
  }
  return tasks;
}

std::size_t DataLogs::rank(std::vector<Task>& tasks) const {
  // Any disk reads this much in a few seconds.
  constexpr std::int64_t soon_read = std::int64_t{64} << 20;
  const auto& options = reading_.options();
  auto budget = options.deep ? INT64_MAX : options.recovery_limit_bytes;
  std::map<const PartitionPlan*, std::int64_t> ranges;
  std::int64_t total = 0;
  for (const auto& task : tasks) {
    ranges[task.plan] += task.segment->size;
    total += task.segment->size;
  }
  if (total <= budget && (!options.deadline || total <= soon_read)) {
    // The largest go first, so that the threads end together.
    std::ranges::stable_sort(tasks, std::greater(),
                             [](const Task& task) { return task.segment->size; });
    return tasks.size();
  }
  const auto last_copies = last_copies_ ? last_copies_() : PartitionNames();
  const auto is_served = [](const Task& task) {
    return task.plan->name.state == PartitionName::State::current;
  };
  for (auto& task : tasks)
    task.last_copy = is_served(task) && last_copies.contains(task.plan->key());
  std::ranges::stable_sort(tasks, {}, [&](const Task& task) {
    return std::tuple(!task.last_copy, !is_served(task), ranges[task.plan]);
  });
  // A segment that does not fit leaves the rest of the budget to smaller ones.
  std::vector<Task> beyond;
  std::size_t covered = 0;
  for (const auto& task : tasks) {
    if (task.segment->size > budget) {
      beyond.push_back(task);
      continue;
    }
    budget -= task.segment->size;
    tasks[covered++] = task;
  }
  std::ranges::copy(beyond, tasks.begin() + static_cast<std::ptrdiff_t>(covered));
  return covered;
}

void DataLogs::read(std::span<Task> tasks) {
  std::mutex facts_mutex;
  const auto read_one = [&](Task& task) {
    try {
      const int error = read_segment(*task.segment, *task.plan, dir_, reading_);
      const std::scoped_lock lock(facts_mutex);
      error == 0 ? void(++facts_.files)
                 : note_unopened(task.segment->file, error, Store::data_log, facts_);
    } catch (const IoError& error) {
      const std::scoped_lock lock(facts_mutex);
      note_fault(error, faults_);
    } catch (const OutOfTime&) {
      return;
    }
    task.done = true;
  };
  in_parallel(tasks.size(), reading_.threads(), [&](std::size_t place) {
    if (!reading_.is_out_of_time()) read_one(tasks[place]);
  });
}

void DataLogs::note_unread(std::span<const Task> tasks) {
  std::set<const PartitionPlan*> named;
  for (const bool last_copy : {true, false}) {
    for (const auto& task : tasks) {
      if (task.done || task.last_copy != last_copy) continue;
      facts_.unchecked_bytes += task.segment->size;
      if (!named.insert(task.plan).second) continue;
      facts_.unchecked.add(task.plan->path);
      facts_.unchecked_last_copies += last_copy ? 1 : 0;
    }
  }
}

void DataLogs::report(const PartitionPlan& plan, std::vector<Damage> found) {
  for (auto& damage : found) {
    if (plan.only_file.empty() || sibling(damage.file, ".log") == plan.only_file)
      facts_.add(std::move(damage));
  }
}

void DataLogs::conclude(PartitionPlan& plan) {
  for (const auto& segment : plan.log.segments) {
    if (segment.scan && segment.scan->rebuild)
      plan.index_bytes = std::max(plan.index_bytes, segment.scan->rebuild->needed_bytes());
  }
  if (auto& need = index_needs_[plan.name.topic]; plan.index_bytes > need.bytes)
    need = {plan.name.topic, plan.path, plan.index_bytes};
  auto found = complete_swaps(plan.swaps, plan.log);
  std::ranges::move(assess_data_log(plan.log), std::back_inserter(found));
  if (dir_.live && !found.empty()) {
    suspects_.push_back({plan, std::move(found)});
  } else {
    report(plan, std::move(found));
  }
}

bool DataLogs::finish() {
  auto tasks = tasks_of(waiting_);
  const auto covered = std::span(tasks).first(rank(tasks));
  for (const auto& task : covered) reading_.heartbeat().expect(task.segment->size);
  read(covered);
  note_unread(tasks);
  for (auto& plan : waiting_) {
    if (attempt(faults_, [&] { conclude(plan); })) note_end(plan);
  }
  attempt(faults_, [&] { drop_passing_damage(suspects_, dir_, began_, reading_, faults_); });
  for (auto& [plan, damage] : suspects_) report(plan, std::move(damage));
  for (auto& [topic, need] : index_needs_) {
    if (need.bytes > 0) facts_.index_needs.push_back(std::move(need));
  }
  return !left_a_segment_out_;
}

}  // namespace preflight
