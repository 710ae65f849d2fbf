#pragma once

#include <vector>

#include "preflight/base/text.hpp"
#include "preflight/model/facts.hpp"

namespace preflight {

/// Reads facts files, and the *.json files in folders. Throws UsageError.
[[nodiscard]] std::vector<Facts> read_facts(const Strings& paths);

}  // namespace preflight
