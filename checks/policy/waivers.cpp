// Waivers that no longer do anything.
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

Outcome expired_waiver(const Context& c) {
  Outcome out{.applies = !c.request.policy.waivers.empty()};
  for (const auto& waiver : c.request.policy.waivers) {
    if (!has_expired(waiver, c.request.now_ms) || !c.node.answers_to(waiver.node)) continue;
    out.warn(waiver.origin, fmt::format("The waiver of {} ended on {}, and no longer applies.",
                                        waiver.rule, waiver.expires));
  }
  return out;
}

constexpr Rule expired_waiver_rule{
    .id = "policy.expired-waiver",
    .when = before_anything,
    .nodes = every_node,
    .check = expired_waiver,
    .summary = "A waiver has expired.",
    .why =
        "A waiver applies until the end of its last day, in UTC. "
        "After that, the finding counts again.",
    .example =
        "Two log directories share a disk. You waive that finding with expires = 2027-01-31, because a second disk is on order. "
        "On 1 February the disk has not arrived, and the finding counts again.",
    .remedy = "Fix the cause and remove the waiver, or give the waiver a new date.",
    .source = "kafka-preflight-policy(5)",
};

Outcome unused_waiver(const Context& c) {
  Outcome out{.applies = !c.request.policy.waivers.empty()};
  for (const auto& waiver : c.unused_waivers) {
    auto& finding = out.add(Level::note, waiver.origin,
                            fmt::format("The waiver of {} matches no finding.", waiver.rule));
    if (c.cluster.is_judged_whole()) finding.node = waiver.node;
  }
  return out;
}

constexpr Rule unused_waiver_rule{
    .id = "policy.unused-waiver",
    .when = before_anything,
    .nodes = every_node,
    .check = unused_waiver,
    .summary = "A waiver matches no finding.",
    .why = "If the waiver stays in place, it will accept the next real finding of its rule.",
    .example =
        "You waived the finding about a nearly full disk, and later made the disk larger. "
        "If the waiver stays in the policy file, it also accepts the finding when the disk is nearly full again.",
    .remedy = "Remove the waiver, or correct its node or path.",
    .source = "kafka-preflight-policy(5)",
    .reviews_waivers = true,
};

}  // namespace

Rules policy_waivers_rules() { return {expired_waiver_rule, unused_waiver_rule}; }

}  // namespace preflight
