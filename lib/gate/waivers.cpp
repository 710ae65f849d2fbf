#include "waivers.hpp"

#include "preflight/base/paths.hpp"

namespace preflight {
namespace {

/// A waiver for one path must not accept a finding that is about others too.
bool covers(const Waiver& waiver, const Finding& finding) {
  const auto within = [&](const std::string& subject) { return is_within(subject, waiver.path); };
  return waiver.path.empty() ||
         (within(finding.subject) && std::ranges::all_of(finding.also, within));
}

}  // namespace

void Waivers::apply(const Rule& rule, const Node& node, std::vector<Finding>& findings) {
  const auto& waivers = request_.policy.waivers;
  for (std::size_t index = 0; index < waivers.size(); ++index) {
    const auto& waiver = waivers[index];
    if (waiver.rule != rule.id || has_expired(waiver, request_.now_ms)) continue;
    if (node.answers_to(waiver.node)) relevant_.insert(index);
    for (auto& finding : findings) {
      const bool for_node = finding.node == node.name()
                                ? node.answers_to(waiver.node)
                                : waiver.node.empty() || waiver.node == finding.node;
      if (!for_node || !covers(waiver, finding)) continue;
      finding.waived = true;
      finding.waiver_reason =
          waiver.reason + (waiver.expires.empty() ? "" : " (until " + waiver.expires + ")");
      used_.insert(index);
    }
  }
}

void Waivers::excuse(const Rule& rule) {
  for (const auto index : relevant_) {
    if (request_.policy.waivers[index].rule == rule.id) used_.insert(index);
  }
}

std::vector<Waiver> Waivers::unused() const {
  std::vector<Waiver> found;
  for (const auto index : relevant_) {
    if (!used_.contains(index)) found.push_back(request_.policy.waivers[index]);
  }
  return found;
}

}  // namespace preflight
