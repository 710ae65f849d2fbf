#include "judgement.hpp"

#include "findings.hpp"
#include "preflight/checks/damage.hpp"
#include "preflight/checks/edit.hpp"
#include "preflight/model/paths.hpp"

namespace preflight {
namespace {

const LevelOverride* override_for(const Policy& policy, const Rule& rule) {
  const auto found = std::ranges::find(policy.levels, rule.id, &LevelOverride::rule);
  return found == policy.levels.end() ? nullptr : &*found;
}

/// A waiver for one path must not accept a finding that is about others too.
bool covers(const Waiver& waiver, const Finding& finding) {
  const auto within = [&](const std::string& subject) { return is_within(subject, waiver.path); };
  return waiver.path.empty() ||
         (within(finding.subject) && std::ranges::all_of(finding.also, within));
}

}  // namespace

Judgement::Judgement(const Request& request)
    : request_(request),
      policy_(request.policy),
      report_{.gate = std::string(name_of(request.gate)), .judged_at_ms = request.now_ms} {}

bool Judgement::selects(const Rule& rule, const Context& context) const {
  if (rule.id == unused_waiver_rule || !rule.gates.contains(context.gate()) ||
      !rule.nodes.contains(context.node.facts.kind))
    return false;
  if (request_.edit && !bears_on_edit(rule, context)) return false;
  if (rule.always) return true;
  if (context.format_does_nothing() && rule.family() != "meta" && rule.family() != "config")
    return false;
  const auto* changed = override_for(policy_, rule);
  return (changed == nullptr || changed->level) &&
         (policy_.families.empty() || has(policy_.families, rule.family()));
}

std::vector<Finding> Judgement::run(const Rule& rule, const Context& context) {
  auto outcome = rule.check != nullptr ? rule.check(context) : damage_of_rule(context, rule);
  if (!outcome.not_examined.empty()) {
    if (std::ranges::find(report_.not_examined, rule.id, &NotExamined::rule) ==
        report_.not_examined.end()) {
      report_.not_examined.push_back({std::string(rule.id), outcome.not_examined});
    }
    if (policy_.strict) outcome.unknown("", "not examined: " + outcome.not_examined);
  }
  if (outcome.applies)
    (outcome.findings.empty() && outcome.not_examined.empty() ? passed_ : not_passed_)
        .insert(rule.id);
  const auto* changed = override_for(policy_, rule);
  for (auto& finding : outcome.findings) {
    finding.rule = rule.id;
    if (finding.node.empty() && !(rule.across_nodes && context.cluster.is_judged_whole()))
      finding.node = context.node.name();
    if (finding.remedy.empty()) finding.remedy = rule.remedy;
    if (changed != nullptr && changed->level) finding.level = *changed->level;
  }
  apply_waivers(rule, context.node, outcome.findings);
  return std::move(outcome.findings);
}

void Judgement::apply_waivers(const Rule& rule, const Node& node, std::vector<Finding>& findings) {
  for (std::size_t index = 0; index < policy_.waivers.size(); ++index) {
    const auto& waiver = policy_.waivers[index];
    if (waiver.rule != rule.id || has_expired(waiver, request_.now_ms)) continue;
    if (node.answers_to(waiver.node)) relevant_waivers_.insert(index);
    for (auto& finding : findings) {
      const bool for_node = finding.node == node.name()
                                ? node.answers_to(waiver.node)
                                : waiver.node.empty() || waiver.node == finding.node;
      if (!for_node || !covers(waiver, finding)) continue;
      finding.waived = true;
      finding.waiver_reason =
          waiver.reason + (waiver.expires.empty() ? "" : " (until " + waiver.expires + ")");
      used_waivers_.insert(index);
    }
  }
}

void Judgement::judge(const Context& context, bool across_nodes_too) {
  report_.nodes.push_back(summarise(context));
  const auto& cluster = context.cluster;
  report_.scope = cluster.is_judged_whole() ? "cluster" : "node";
  report_.peers = cluster.is_judged_whole() ? 0 : std::ssize(cluster.nodes()) - 1;
  std::vector<Finding> findings;
  for (const auto& rule : all_rules()) {
    // Alone, a node has nothing to disagree with; but it should hear which znodes went unseen.
    const bool has_company =
        cluster.has_peers() || cluster.is_judged_whole() || rule.family() != "cluster";
    if (rule.across_nodes && (!across_nodes_too || !has_company)) continue;
    if (selects(rule, context)) std::ranges::move(run(rule, context), std::back_inserter(findings));
  }
  fold_consequences(findings, context.node.facts.directories, request_.boot);
  std::ranges::move(findings, std::back_inserter(report_.findings));
}

void Judgement::report_unused_waivers() {
  const auto& rule = rule_named(unused_waiver_rule);
  const auto* changed = override_for(policy_, rule);
  if (changed != nullptr && !changed->level) return;
  for (const auto index : relevant_waivers_) {
    (used_waivers_.contains(index) ? passed_ : not_passed_).insert(rule.id);
    if (used_waivers_.contains(index)) continue;
    const auto& waiver = policy_.waivers[index];
    report_.findings.push_back(
        {.rule = std::string(rule.id),
         .level = changed != nullptr ? *changed->level : Level::note,
         .node = report_.nodes.size() == 1 ? report_.nodes.front().node : waiver.node,
         .subject = waiver.origin,
         .message = fmt::format("the waiver of {} matches no finding", waiver.rule),
         .remedy = std::string(rule.remedy)});
  }
}

Report Judgement::conclude() && {
  report_unused_waivers();
  for (const auto id : passed_) {
    if (!not_passed_.contains(id)) report_.passed.emplace_back(id);
  }
  for (auto& finding : report_.findings) {
    if (policy_.strict && finding.level == Level::warn) finding.level = Level::refuse;
    if (request_.boot && finding.level > Level::warn && !finding.irreversible && !finding.waived) {
      finding.level = Level::warn;
      report_.only_irreversible = true;
    }
  }
  order_and_decide(report_);
  return std::move(report_);
}

}  // namespace preflight
