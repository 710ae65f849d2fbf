#pragma once

#include <vector>

#include "preflight/base/text.hpp"
#include "preflight/model/facts.hpp"

namespace preflight {

inline constexpr std::int64_t largest_facts_file = std::int64_t{64} << 20;

/// Reads facts files, and the *.json files in folders. Throws UsageError.
[[nodiscard]] std::vector<Facts> read_facts(const Strings& paths);

}  // namespace preflight
