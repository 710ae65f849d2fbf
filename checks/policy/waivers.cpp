// Waivers that no longer do anything.
#include "preflight/rules/rule.hpp"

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

constexpr Rule expired_waiver_rule{
    .id = "policy.expired-waiver",
    .when = before_anything,
    .nodes = every_node,
    .check = expired_waiver,
    .summary = "a waiver is past its date",
    .why = "It holds to the end of its last day, in UTC. After that the finding counts again.",
    .remedy = "mend the cause and remove the waiver, or give it a new date",
};

Outcome unused_waiver(const Context& c) {
  Outcome out{.applies = !c.request.policy.waivers.empty()};
  for (const auto& waiver : c.unused_waivers) {
    auto& finding = out.add(Level::note, waiver.origin,
                            fmt::format("the waiver of {} matches no finding", waiver.rule));
    if (c.cluster.is_judged_whole()) finding.node = waiver.node;
  }
  return out;
}

constexpr Rule unused_waiver_rule{
    .id = "policy.unused-waiver",
    .when = before_anything,
    .nodes = every_node,
    .check = unused_waiver,
    .summary = "a waiver matches no finding",
    .why = "Left in place, it would hide the next real finding of its rule.",
    .remedy = "remove the waiver, or correct its node or path",
    .reviews_waivers = true,
};

}  // namespace

Rules policy_waivers_rules() { return {expired_waiver_rule, unused_waiver_rule}; }

}  // namespace preflight
