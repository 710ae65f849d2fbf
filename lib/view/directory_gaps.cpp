#include "gaps.hpp"

namespace preflight {
namespace {

bool any_dir(const Node& /*node*/, const Dir& /*dir*/) { return true; }
bool is_written_to(const Node& node, const Dir& dir) { return node.uses(dir); }
bool has_partitions(const Node& /*node*/, const Dir& dir) { return dir.facts.use.partitions; }
bool has_metadata_log(const Node& /*node*/, const Dir& dir) { return dir.facts.use.metadata_log; }
bool has_database(const Node& /*node*/, const Dir& dir) { return dir.facts.use.snapshots; }
bool has_any_store(const Node& node, const Dir& dir) {
  return has_partitions(node, dir) || has_metadata_log(node, dir) || has_database(node, dir);
}

constexpr Topic of_directory{"the contents of a directory"};
constexpr Topic of_logs{"the logs that the next start reads"};
constexpr Topic of_devices{"the state of the devices", false, true};

constexpr auto dir_needs = std::to_array<DirNeed>({
    {Need::presence, Probe::presence, of_directory, any_dir},
    {Need::identity, Probe::identity, of_directory, any_dir},
    {Need::contents, Probe::contents, of_directory, any_dir},
    {Need::access, Probe::access, of_directory, any_dir},
    {Need::mount, Probe::mount, {"the mount of a directory"}, is_written_to},
    {Need::space, Probe::space, {"the free space"}, is_written_to},
    {Need::fsync, Probe::fsync, {"a trial write", false}, is_written_to},
    {Need::logs, Probe::logs, of_logs, has_any_store},
    {Need::partition_logs, Probe::logs, of_logs, has_partitions},
    {Need::metadata_log, Probe::logs, of_logs, has_metadata_log},
    {Need::zookeeper_files, Probe::logs, of_logs, has_database},
    {Need::indexes, Probe::indexes, {"the indexes"}, has_partitions},
    {Need::all_segments, Probe::all_segments, {"the rest of the logs"}, has_partitions},
    {Need::positions, Probe::positions, {"the ends of the logs"}, has_partitions},
    {Need::coordinator_records,
     Probe::coordinator_records,
     {"the coordinators' records"},
     has_partitions},
    {Need::tiering, Probe::tiering, {"the files of tiered storage"}, has_partitions},
    {Need::devices, Probe::devices, of_devices, is_written_to},
    {Need::disk_health,
     Probe::devices,
     {"the disks' health reports", false, true},
     is_written_to,
     &DeviceFacts::health},
    {Need::mapped_devices, Probe::devices, of_devices, is_written_to, &DeviceFacts::mapper},
    {Need::quotas, Probe::devices, {"the quotas", false, true}, is_written_to, &DeviceFacts::quota},
});

Gap barred(const Topic& topic) {
  return topic.gap(GapKind::no_rights, "needs permission to read some of the files");
}

std::optional<Gap> gap_in_answer(const DirNeed& need, const DeviceFacts& devices) {
  const auto answer = need.answer == nullptr ? Answer::given : devices.*need.answer;
  if (answer == Answer::no_rights)
    return need.topic.gap(GapKind::no_rights, "needs root to query the devices");
  if (answer == Answer::failed) {
    auto gap = need.topic.gap(GapKind::no_answer, "a device did not answer");
    gap.routine = false;
    return gap;
  }
  // With no mapped device and no quota, there is nothing to miss.
  return unless(answer == Answer::given || need.need != Need::disk_health,
                need.topic.gap(GapKind::not_offered, "the device offers no health report"));
}

/// What kept a probe that did run from seeing everything.
std::optional<Gap> obstacle(const DirNeed& need, const DirFacts& dir) {
  const auto& topic = need.topic;
  if (need.probe == Probe::fsync && dir.fsync && !dir.fsync->supported)
    return topic.gap(GapKind::not_offered,
                     fmt::format("{} cannot be probed: {}", dir.path, dir.fsync->error));
  if (need.probe == Probe::devices) return gap_in_answer(need, dir.devices);
  constexpr Probes from_outside{Probe::presence, Probe::mount, Probe::space, Probe::fsync};
  if (from_outside.contains(need.probe)) return std::nullopt;
  const auto unreadable = [&] {
    return topic.gap(GapKind::unreadable, "a directory or a file in it cannot be read");
  };
  if (dir.presence != Presence::present && dir.presence != Presence::missing) return unreadable();
  if (need.probe == Probe::identity) {
    const auto meta = dir.kafka.meta.presence;
    return meta == Presence::present || meta == Presence::missing ? std::nullopt
                                                                  : std::optional(unreadable());
  }
  if (dir.mount.io_error) return unreadable();
  if (dir.access.hidden.count > 0) return barred(topic);
  if (need.probe == Probe::access) return std::nullopt;
  if (need.probe == Probe::coordinator_records)
    return unless(
        dir.kafka.unread_coordinator_batches == 0,
        topic.gap(
            GapKind::not_offered,
            "some of the coordinators' records are compressed, or there is no permission to read them"));
  if (dir.scan.barred.count > 0) return barred(topic);
  const bool of_partitions = need.probe != Probe::contents && need.need != Need::metadata_log;
  if (of_partitions && dir.scan.unchecked_bytes > 0)
    return of_logs.gap(GapKind::over_budget,
                       "needs to read more of the logs than the read budget allows (--deep)",
                       "--deep");
  return std::nullopt;
}

}  // namespace

const DirNeed* dir_need(Need need) {
  const auto* found = std::ranges::find(dir_needs, need, &DirNeed::need);
  return found == dir_needs.end() ? nullptr : found;
}

const DirNeed* dir_need(Probe probe) {
  const auto* found = std::ranges::find(dir_needs, probe, &DirNeed::probe);
  return found == dir_needs.end() ? nullptr : found;
}

bool has_facts_for(const DirNeed& need, const DirFacts& dir) {
  // Damage in the segments that were read is there, whatever the others hold.
  return dir.probed.contains(need.probe == Probe::all_segments ? Probe::logs : need.probe);
}

std::optional<Gap> gap_in_dir(const DirNeed& need, const Facts& facts, const DirFacts& dir) {
  const auto& topic = need.topic;
  if (need.probe == Probe::fsync && !dir.fsync) return topic.needs("a trial write", "--probe");
  if (Probes{Probe::mount, Probe::devices}.contains(need.probe) && dir.mount.point.empty() &&
      facts.io_faults.count == 0)
    return topic.gap(GapKind::not_offered, "the mount table does not show the directory");
  if (need.probe == Probe::space && !dir.space && dir.presence == Presence::unreadable &&
      dir.io_faults.count == 0)
    return barred(topic);
  if (need.probe == Probe::coordinator_records && !has_facts_for(need, dir) &&
      dir.probed.contains(Probe::contents) && dir.io_faults.count == 0)
    return topic.needs("to read the coordinators' logs", "--deep");
  if (!has_facts_for(need, dir))
    return unprobed(topic, facts, dir.io_faults.count > 0 ? dir.io_faults : facts.io_faults,
                    dir.path);
  if (auto found = obstacle(need, dir)) return found;
  if (!dir.probed.contains(need.probe)) return topic.needs("to read every segment", "--deep");
  return std::nullopt;
}

}  // namespace preflight
