#include "preflight/gate/gate.hpp"

#include "findings.hpp"
#include "judgement.hpp"
#include "preflight/base/error.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/gate/catalogue.hpp"

namespace preflight {
namespace {

const Rule& rule_at(std::string_view id, std::string_view origin) {
  try {
    return rule_named(id);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", origin, error.what()));
  }
}

/// Every host has failed, so only the rules about the evidence itself can speak.
Report judge_without_facts(const Request& request, const Evidence& evidence) {
  const Facts nobody{.kind = NodeKind::directories};
  const Cluster cluster(&nobody, evidence);
  const Context context(request, cluster.nodes().front(), cluster);
  Report report{.gate = std::string(request.operation.name),
                .scope = "cluster",
                .judged_at_ms = request.now_ms};
  for (const auto& rule : all_rules()) {
    if (!rule.across_nodes || !std::empty(rule.needs)) continue;
    for (auto& finding : examine(rule, context).findings) {
      finding.rule = rule.id;
      finding.remedy = rule.remedy;
      report.findings.push_back(std::move(finding));
    }
  }
  order_and_decide(report);
  return report;
}

/// What a start would be refused for may well be why the server is gone.
void add_causes_of_death(Request request, const Cluster& cluster, Report& report) {
  request.operation = operations::start;
  request.policy.families.clear();
  request.policy.strict = false;
  for (auto& finding : judge(request, cluster).findings) {
    const bool is_new =
        std::ranges::find(report.findings, finding.rule, &Finding::rule) == report.findings.end();
    if (is_new && finding.level == Level::refuse && blocks(finding))
      report.findings.push_back(std::move(finding));
  }
  order_and_decide(report);
}

Report judge_and_explain(const Request& request, const Cluster& cluster) {
  auto report = judge(request, cluster);
  if (request.operation.follows_a_start && report.verdict == Verdict::refuse &&
      !is_worth_waiting(report) && !std::ranges::all_of(report.nodes, &NodeSummary::running))
    add_causes_of_death(request, cluster, report);
  return report;
}

}  // namespace

void validate(const Policy& policy) {
  for (const auto& waiver : policy.waivers) {
    if (!rule_at(waiver.rule, waiver.origin).waivable)
      throw UsageError(fmt::format("{}: {} cannot be waived", waiver.origin, waiver.rule));
  }
  for (const auto& change : policy.levels) {
    if (rule_at(change.rule, change.origin).always) {
      throw UsageError(
          fmt::format("{}: the level of {} is fixed; only a waiver accepts its findings",
                      change.origin, change.rule));
    }
  }
  std::vector<std::string_view> families;
  for (const auto& rule : all_rules()) {
    if (!has(families, rule.family())) families.push_back(rule.family());
  }
  for (const auto& family : policy.families) {
    if (has(families, family)) continue;
    const auto hint = suggestion(family, families);
    throw UsageError(fmt::format("--only: no rule family is called {}{}", family,
                                 hint.empty() ? "; they are " + join(families) : hint));
  }
}

Report judge_node(const Request& request, const Facts& facts, const Evidence& evidence) {
  return judge_and_explain(request, Cluster(&facts, evidence, request.target));
}

Report judge_cluster(const Request& request, const Evidence& evidence) {
  if (evidence.peers.empty()) return judge_without_facts(request, evidence);
  return judge_and_explain(request, Cluster(nullptr, evidence, request.target));
}

}  // namespace preflight
