// Under a live broker files roll, shrink and are swapped. Only what stays the same is damage.
#pragma once

#include <chrono>

#include "partition_plan.hpp"

namespace preflight {

struct Suspect {
  PartitionPlan plan;
  std::vector<Damage> damage;
};

/// Waits, for all suspects at once, and takes out the damage that is not there again. A segment
/// whose files have not changed since the first look `began` is not read again.
void drop_passing_damage(std::span<Suspect> suspects, LogDirState dir,
                         std::chrono::system_clock::time_point began, const Reading& first,
                         IoFaults& faults);

}  // namespace preflight
