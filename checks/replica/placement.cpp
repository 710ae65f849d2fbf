// Whether the replicas are where the cluster expects them.
#include <map>

#include "preflight/rules/rule.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

/// Each replica on disk, by topic and partition.
class OnDisk {
 public:
  struct Copy {
    const Dir* dir;
    const TopicOnDisk* topic;
  };

  explicit OnDisk(const Node& node) {
    for (const auto& dir : node.dirs) {
      for (const auto& topic : dir.facts.kafka.topics)
        copies_.emplace(topic.name, Copy{&dir, &topic});
    }
  }

  [[nodiscard]] std::optional<Copy> find(std::string_view topic, std::int32_t index) const {
    const auto [first, last] = copies_.equal_range(topic);
    const auto found = std::find_if(first, last, [&](const auto& each) {
      return std::ranges::binary_search(each.second.topic->partitions, index);
    });
    return found == last ? std::nullopt : std::optional(found->second);
  }

 private:
  std::multimap<std::string_view, Copy> copies_;
};

/// Sorts the assigned replicas that `describe` objects to into last copies and others.
template <class Describe>
Outcome judge_assigned(const Context& c, Describe describe, std::string_view if_last,
                       std::string_view otherwise) {
  const auto* metadata = broker_metadata(c);

  const OnDisk on_disk(c.node);
  Tally last;
  Tally spare;
  for (const auto& topic : metadata->topics) {
    for (const auto& partition : topic.partitions) {
      auto detail = describe(*metadata, partition, on_disk.find(topic.name, partition.index));
      if (detail.empty()) continue;
      (partition.complete_copies_besides(c.node.id).empty() ? last : spare)
          .add(fmt::format("{}-{}", topic.name, partition.index), std::move(detail));
    }
  }
  Outcome out;
  // A running broker may be creating the replica at this moment.
  if (last.count > 0)
    out.add(Level::refuse, last, fmt::format("{}{}", if_last, age_of_metadata(c))).retryable =
        c.node.running;
  if (spare.count > 0)
    out.add(Level::warn, spare, fmt::format("{}{}", otherwise, age_of_metadata(c)));
  return out;
}

std::string absent_directory(const Context& c, const MetadataFacts& metadata,
                             const AssignedPartition& partition) {
  const auto place = static_cast<std::size_t>(partition.directory);
  if (place >= metadata.directories.size()) return {};
  const auto id = Uuid::parse(metadata.directories[place]);
  const bool here = std::ranges::any_of(
      c.node.dirs, [&](const Dir& dir) { return dir.identity.directory_id == id; });
  return here ? "" : metadata.directories[place];
}

Outcome missing(const Context& c) {
  const auto describe = [&](const MetadataFacts& metadata, const AssignedPartition& partition,
                            const auto& copy) -> std::string {
    if (copy) return {};
    const auto directory = absent_directory(c, metadata, partition);
    return directory.empty()
               ? "it is assigned here, but is in none of the directories"
               : fmt::format("it is assigned to directory {}, which is gone or offline", directory);
  };
  return judge_assigned(c, describe, "this was its last in-sync copy",
                        "it will be fetched again from another broker");
}

constexpr Rule missing_rule{
    .id = "replica.missing",
    .when = before_a_start_on_present_storage,
    .applies = [](const Context& c) { return c.node.keeps_metadata() && c.node.settings.broker; },
    .needs = {Need::metadata, Need::every_partition},
    .check = missing,
    .summary = "a replica that is assigned here is not on the disks",
    .why =
        "A directory was dropped from log.dirs, failed or was emptied. "
        "The broker starts the replica empty, and if it leads, the others cut their copies to match.",
    .remedy = "bring back the directory that held it; if it is lost for good, waive this rule",
    .cause = Cause::layout,
};

Outcome wrong_directory(const Context& c) {
  const auto describe = [&](const MetadataFacts& metadata, const AssignedPartition& partition,
                            const auto& copy) -> std::string {
    const auto directory = copy ? absent_directory(c, metadata, partition) : "";
    return directory.empty() ? ""
                             : fmt::format("it is in {}, but is assigned to directory.id {}",
                                           copy->dir->facts.path, directory);
  };
  return judge_assigned(
      c, describe,
      "the controller takes its last in-sync copy for lost, and may leave it with no leader",
      "the controller takes this copy for lost until the broker reports it");
}

constexpr Rule wrong_directory_rule{
    .id = "replica.wrong-directory",
    .when = before_a_start_on_present_storage,
    .applies =
        [](const Context& c) {
          return c.node.keeps_metadata() && c.node.settings.broker &&
                 c.node.kafka.has_directory_ids;
        },
    .needs = {Need::metadata, Need::every_partition},
    .check = wrong_directory,
    .summary = "a replica is in another directory than the controller has recorded",
    .why =
        "From 3.7 the controller places replicas by directory.id. A rewritten meta.properties changes it.",
    .remedy =
        "put that directory.id back into the meta.properties of the directory that holds the replica",
    .cause = Cause::layout,
};

Outcome stray(const Context& c) {
  Outcome out;
  const auto* metadata = broker_metadata(c);
  const auto& stored = c.node.facts.metadata;
  const bool log_is_elsewhere = std::ranges::any_of(
      c.dirs, [](const Dir& dir) { return dir.facts.kafka.metadata_bytes > 0; });
  const bool lost_all = c.node.is_sole_voter() && !log_is_elsewhere && stored &&
                        stored->problem.empty() && stored->end_offset == 0 &&
                        c.node.kafka.metadata_is_replayable;
  if (metadata == nullptr && !lost_all) return resting_on(Need::metadata);
  const std::string_view fate =
      c.node.kafka.has_directory_ids ? "the start renames it to -stray" : "the start deletes it";
  Tally last;
  Tally leftover;
  for (const auto& dir : c.dirs) {
    for (const auto& topic : dir.facts.kafka.topics) {
      for (const auto index : topic.id.empty() ? Ids() : topic.partitions) {
        const auto [assigned_topic, assigned] = c.node.assignment(topic.name, index);
        if (assigned != nullptr && assigned_topic->id == topic.id) continue;
        const auto path = fmt::format("{}/{}-{}", dir.facts.path, topic.name, index);
        if (lost_all) {
          last.add(path, "the only voter's metadata log is gone, so the cluster knows no topic");
        } else if (assigned != nullptr && assigned->complete_copies_besides(c.node.id).empty()) {
          last.add(path, fmt::format(
                             "its topic id is not the cluster's, {}, and no other copy is in sync",
                             assigned_topic->id));
        } else {
          leftover.add(path, "it is not assigned to this broker");
        }
      }
    }
  }
  if (last.count > 0) out.add(Level::refuse, last, fate).irreversible = true;
  if (leftover.count > 0) {
    out.add(Level::warn, leftover, fmt::format("{}{}", fate, age_of_metadata(c))).remedy =
        "nothing, if the topic was deleted or moved away; otherwise copy the directory aside first";
  }
  return out;
}

constexpr Rule stray_rule{
    .id = "replica.stray",
    .when = before_a_start_on_present_storage,
    .applies = [](const Context& c) { return c.node.keeps_metadata() && c.node.settings.broker; },
    .needs = {Need::contents},
    .check = stray,
    .summary = "a partition on disk is not one that the cluster expects here",
    .why =
        "A KRaft broker knows partitions by topic id. "
        "It deletes the others as it starts, or from 3.7 sets them aside.",
    .remedy =
        "copy the directory aside; then restore the metadata log, or the partition.metadata file with the cluster's topic id",
    .cause = Cause::layout,
    .log_lines = {"Found stray log dir"},
};

}  // namespace

Rules replica_placement_rules() { return {missing_rule, wrong_directory_rule, stray_rule}; }

}  // namespace preflight
