#include "preflight/model/metadata_facts.hpp"

#include <algorithm>

namespace preflight {

Ids AssignedPartition::complete_copies_besides(std::optional<std::int32_t> self) const {
  auto others = isr;
  others.insert(others.end(), eligible.begin(), eligible.end());
  std::erase(others, self);
  return others;
}

const AssignedTopic* MetadataFacts::topic_named(std::string_view name) const {
  const auto found = std::ranges::lower_bound(topics, name, {}, &AssignedTopic::name);
  return found == topics.end() || found->name != name ? nullptr : &*found;
}

const AssignedPartition* MetadataFacts::partition_of(std::string_view topic,
                                                     std::int32_t index) const {
  const auto* assigned = topic_named(topic);
  if (assigned == nullptr) return nullptr;
  const auto found =
      std::ranges::lower_bound(assigned->partitions, index, {}, &AssignedPartition::index);
  return found == assigned->partitions.end() || found->index != index ? nullptr : &*found;
}

}  // namespace preflight
