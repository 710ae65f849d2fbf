#include "families.hpp"

namespace preflight {
namespace {

Outcome expired_waiver(const Context& c) {
  Outcome out{.applies = !c.request.policy.waivers.empty()};
  for (const auto& waiver : c.request.policy.waivers) {
    if (!has_expired(waiver, c.request.now_ms) || !c.node.answers_to(waiver.node)) continue;
    out.warn(waiver.origin, fmt::format("the waiver of {} ended on {}, and no longer applies",
                                        waiver.rule, waiver.expires));
  }
  return out;
}

}  // namespace

Rules policy_rules() {
  return {
      {.id = "policy.expired-waiver",
       .check = expired_waiver,
       .gates = every_gate,
       .nodes = every_node,
       .summary = "a waiver is past its date",
       .why = "It holds to the end of its last day, in UTC. After that the finding counts again.",
       .remedy = "mend the cause and remove the waiver, or give it a new date"},
      {.id = unused_waiver_rule,

       .gates = every_gate,
       .nodes = every_node,
       .summary = "a waiver matches no finding",
       .why = "Left in place, it would hide the next real finding of its rule.",
       .remedy = "remove the waiver, or correct its node or path"},
  };
}

}  // namespace preflight
