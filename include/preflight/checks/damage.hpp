#pragma once

#include "preflight/checks/rule.hpp"

namespace preflight {

/// The id of the one rule that reports this damage.
[[nodiscard]] std::string_view rule_for(const Damage& damage);
/// The node's damage that falls to a rule, weighed by what else is known.
[[nodiscard]] Outcome damage_of_rule(const Context& c, std::string_view id);

}  // namespace preflight
