#include "preflight/view/baseline.hpp"

#include <set>

namespace preflight {

const DirFacts* same_dir(const Facts& facts, const DirFacts& wanted) {
  const auto found = std::ranges::find_if(facts.directories, [&](const DirFacts& dir) {
    return dir.path == wanted.path || (!dir.real_path.empty() && dir.real_path == wanted.real_path);
  });
  return found == facts.directories.end() ? nullptr : &*found;
}

std::int64_t partitions_lost(const Context& c, const DirFacts& before) {
  std::set<std::pair<std::string_view, std::int32_t>> present;
  for (const auto& dir : c.node.facts.directories) {
    for (const auto& topic : dir.kafka.topics) {
      for (const auto index : topic.partitions) present.emplace(topic.name, index);
    }
  }
  std::int64_t lost = 0;
  for (const auto& topic : before.kafka.topics) {
    lost += std::ranges::count_if(topic.partitions, [&](std::int32_t index) {
      const bool moved = c.assigned->complete && c.assigned->find(topic.name, index) == nullptr;
      return !moved && !present.contains({topic.name, index});
    });
  }
  return lost;
}

}  // namespace preflight
