#pragma once

#include "preflight/rules/rule.hpp"

namespace preflight {

/// Every rule, family by family. The build makes the list from the files under checks/.
[[nodiscard]] const Rules& all_rules();
/// Throws UsageError, with a suggestion, for an id that does not exist.
[[nodiscard]] const Rule& rule_named(std::string_view id);

[[nodiscard]] RulePage page_of(const Rule& rule);

}  // namespace preflight
