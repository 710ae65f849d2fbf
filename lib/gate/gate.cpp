#include "preflight/gate/gate.hpp"

#include "findings.hpp"
#include "judgement.hpp"
#include "preflight/base/error.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/gate/catalogue.hpp"
#include "preflight/view/stand_in.hpp"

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

void check_the_directory(const Request& request, const Cluster& cluster) {
  if (cluster.is_judged_whole() && request.together.size() != 1)
    throw UsageError("--log-dir is about one node: name it with --nodes");
  const auto asked =
      cluster.is_judged_whole() ? request.together.front() : cluster.nodes().front().name();
  for (const auto* node : cluster.nodes_called(asked)) {
    if (!node->facts.probed.contains(Probe::config)) continue;
    if (!node->is_kafka())
      throw UsageError("--log-dir is for a Kafka node; ask retire about a whole ZooKeeper server");
    if (node->dir_at(request.log_dir) != nullptr) continue;
    Strings paths;
    for (const auto& dir : node->dirs) paths.push_back(dir.facts.path);
    throw UsageError(fmt::format(
        "--log-dir is {}, but the directories in {} are {}. Ask before you take a directory out of the config; afterwards, ask the start gate",
        request.log_dir, node->config_subject(), join(paths)));
  }
}

Report judge_and_explain(const Request& request, const Cluster& cluster) {
  if (request.operation.retires_directory) check_the_directory(request, cluster);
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
  auto stand_ins = request.operation.retires_node ? stand_ins_for(request.together, evidence)
                                                  : std::vector<Facts>();
  if (stand_ins.empty())
    return judge_and_explain(request, Cluster(nullptr, evidence, request.target));
  auto with_stand_ins = evidence;
  for (auto& facts : stand_ins) {
    facts.taken_at_ms = request.now_ms;
    with_stand_ins.peers.push_back(std::move(facts));
  }
  return judge_and_explain(request, Cluster(nullptr, with_stand_ins));
}

}  // namespace preflight
