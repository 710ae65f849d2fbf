#include "preflight/view/replicas.hpp"

#include "preflight/base/wording.hpp"
#include "preflight/formats/log_dir_files.hpp"

namespace preflight {

const MetadataFacts* broker_metadata(const Context& c) {
  return c.node.settings.broker ? c.node.metadata() : nullptr;
}

std::optional<std::vector<Exposure>> exposures(const Context& c) {
  const auto* metadata = broker_metadata(c);
  if (metadata == nullptr) {
    const auto* znodes = c.cluster.znodes();
    if (znodes == nullptr || !c.node.settings.zookeeper_mode) return std::nullopt;
    auto groups = znodes->exposures;
    std::erase_if(groups, [&](const Exposure& group) { return group.broker != c.node.id; });
    return groups;
  }
  std::map<std::tuple<std::size_t, std::size_t, std::optional<std::int32_t>>, Exposure> groups;
  for (const auto& topic : metadata->topics) {
    const auto least = topic.min_insync ? topic.min_insync : metadata->default_min_insync;
    for (const auto& partition : topic.partitions) {
      if (!has(partition.isr, c.node.id)) continue;
      auto& group = groups[{partition.replicas.size(), partition.isr.size(), least}];
      if (group.partitions++ > 0) continue;
      group = {0,
               static_cast<std::int32_t>(partition.replicas.size()),
               static_cast<std::int32_t>(partition.isr.size()),
               least,
               1,
               fmt::format("{}-{}", topic.name, partition.index)};
    }
  }
  std::vector<Exposure> all;
  all.reserve(groups.size());
  for (auto& [key, group] : groups) all.push_back(std::move(group));
  return all;
}

Ids other_complete_copies(const Context& c, std::string_view partition) {
  const auto name = parse_partition_name(partition);
  const auto* assigned = name ? c.node.assignment(name->topic, name->partition).second : nullptr;
  return assigned == nullptr ? Ids() : assigned->complete_copies_besides(c.node.id);
}

bool is_the_replica(const Context& c, const Dir& dir, std::string_view partition) {
  const auto name = parse_partition_name(partition);
  if (!name || name->state == PartitionName::State::current) return true;
  if (name->state != PartitionName::State::future || !c.node.kafka.promotes_assigned_future_logs)
    return false;
  const auto* assigned = c.node.assignment(name->topic, name->partition).second;
  if (assigned == nullptr) return false;
  const auto& directories = c.node.metadata()->directories;
  const auto place = static_cast<std::size_t>(assigned->directory);
  return place < directories.size() && Uuid::parse(directories[place]) == dir.identity.directory_id;
}

std::string age_of_metadata(const Context& c) {
  const auto* metadata = c.node.metadata();
  if (metadata == nullptr || c.node.running) return {};
  return fmt::format(" (as of {} ago)", duration_text(std::max<std::int64_t>(
                                            c.request.now_ms - metadata->last_record_at_ms, 0)));
}

}  // namespace preflight
