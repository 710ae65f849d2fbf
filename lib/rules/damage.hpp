#pragma once

#include "preflight/rules/rule.hpp"

namespace preflight {

/// The node's damage that falls to a rule, weighed by what else is known.
[[nodiscard]] Outcome damage_of_rule(const Context& c, const Rule& rule);

}  // namespace preflight
