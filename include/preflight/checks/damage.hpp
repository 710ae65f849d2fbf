#pragma once

#include "preflight/checks/rule.hpp"

namespace preflight {

[[nodiscard]] const Rule& rule_for(const Damage& damage);

/// The node's damage that falls to a rule, weighed by what else is known.
[[nodiscard]] Outcome damage_of_rule(const Context& c, const Rule& rule);

}  // namespace preflight
