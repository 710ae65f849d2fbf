#pragma once

#include "preflight/checks/rule.hpp"

namespace preflight {

[[nodiscard]] inline bool outside_any_checksum(const Damage& damage) {
  return damage.fault == Fault::index || damage.fault == Fault::epoch;
}

[[nodiscard]] const Rule& rule_for(const Damage& damage);

/// The node's damage that falls to a rule, weighed by what else is known.
[[nodiscard]] Outcome damage_of_rule(const Context& c, const Rule& rule);

}  // namespace preflight
