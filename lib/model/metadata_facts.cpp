#include "preflight/model/metadata_facts.hpp"

#include <algorithm>

namespace preflight {

Ids AssignedPartition::complete_copies_besides(std::optional<std::int32_t> self) const {
  auto others = isr;
  others.insert(others.end(), eligible.begin(), eligible.end());
  std::erase(others, self);
  return others;
}

const AssignedTopic* topic_named(const std::vector<AssignedTopic>& topics, std::string_view name) {
  const auto found = std::ranges::lower_bound(topics, name, {}, &AssignedTopic::name);
  return found == topics.end() || found->name != name ? nullptr : &*found;
}

const AssignedPartition* partition_of(const AssignedTopic* topic, std::int32_t index) {
  if (topic == nullptr) return nullptr;
  const auto found =
      std::ranges::lower_bound(topic->partitions, index, {}, &AssignedPartition::index);
  return found == topic->partitions.end() || found->index != index ? nullptr : &*found;
}

void Placement::sort() {
  std::ranges::sort(reassignments, {},
                    [](const Reassignment& each) { return std::tie(each.topic, each.partition); });
  std::ranges::sort(racks, {}, &BrokerRack::broker);
}

}  // namespace preflight
