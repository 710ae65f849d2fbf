#include "preflight/model/facts.hpp"

#include <algorithm>

namespace preflight {

std::int64_t partition_count(const DirFacts& dir) {
  std::int64_t count = 0;
  for (const auto& topic : dir.kafka.topics) count += std::ssize(topic.partitions);
  return count;
}

bool is_running(const Facts& facts) {
  return std::ranges::any_of(facts.directories,
                             [](const auto& dir) { return dir.kafka.lock == LockState::held; });
}

}  // namespace preflight
