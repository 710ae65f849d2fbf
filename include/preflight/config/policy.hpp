#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "preflight/base/text.hpp"
#include "preflight/model/policy.hpp"

namespace preflight {

struct OptionDefault {
  std::string name;
  /// Booleans are "true" and "false".
  Strings values;
  std::string origin;
};

struct PolicyFile {
  Policy policy;
  std::vector<OptionDefault> options;
};

/// Throws UsageError, with the line and the nearest key. Rule ids and option names are checked by
/// those who know them.
[[nodiscard]] PolicyFile parse_policy(std::string_view text, const std::string& path);

/// RULE[:PATH].
[[nodiscard]] Waiver parse_waiver(std::string_view text, const std::string& origin);

struct ThresholdInfo {
  std::string_view key;
  std::int64_t Thresholds::* member;
  std::string_view meaning;
};
[[nodiscard]] std::span<const ThresholdInfo> all_thresholds();

}  // namespace preflight
