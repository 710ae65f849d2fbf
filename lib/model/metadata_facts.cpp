#include "preflight/model/metadata_facts.hpp"

#include <algorithm>
#include <numeric>

namespace preflight {

Ids AssignedPartition::complete_copies_besides(std::optional<std::int32_t> self) const {
  auto others = isr.ids();
  others.insert(others.end(), eligible.begin(), eligible.end());
  std::erase(others, self);
  return others;
}

const AssignedTopic* topic_named(const std::vector<AssignedTopic>& topics, std::string_view name) {
  const auto found = std::ranges::lower_bound(topics, name, {}, &AssignedTopic::name);
  return found == topics.end() || found->name != name ? nullptr : &*found;
}

std::optional<AssignedPartition> partition_of(const AssignedTopic* topic, std::int32_t index) {
  if (topic == nullptr) return std::nullopt;
  const auto& rows = topic->partitions;
  std::size_t low = 0;
  for (auto high = rows.size(); low < high;) {
    const auto middle = std::midpoint(low, high);
    rows.key_at(middle) < index ? low = middle + 1 : high = middle;
  }
  if (low == rows.size() || rows.key_at(low) != index) return std::nullopt;
  return rows[low];
}

void Placement::sort() {
  std::ranges::sort(reassignments, {},
                    [](const Reassignment& each) { return std::tie(each.topic, each.partition); });
  std::ranges::sort(racks, {}, &BrokerRack::broker);
}

}  // namespace preflight
