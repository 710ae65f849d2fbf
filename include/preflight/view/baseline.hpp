// A node beside its earlier facts (--baseline).
#pragma once

#include "preflight/view/context.hpp"

namespace preflight {

/// The directory of these facts that has the same path, or null.
[[nodiscard]] const DirFacts* same_dir(const Facts& facts, const DirFacts& wanted);

/// The partitions that a directory had, are in no directory now, and were not moved to another
/// broker.
[[nodiscard]] std::int64_t partitions_lost(const Context& c, const DirFacts& before);

}  // namespace preflight
