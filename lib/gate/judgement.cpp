#include "judgement.hpp"

#include "findings.hpp"
#include "preflight/base/error.hpp"
#include "preflight/gate/catalogue.hpp"
#include "preflight/view/batches.hpp"
#include "preflight/view/procedure.hpp"
#include "waivers.hpp"

namespace preflight {
namespace {

const LevelOverride* override_for(const Policy& policy, const Rule& rule) {
  const auto found = std::ranges::find(policy.levels, rule.id, &LevelOverride::rule);
  return found == policy.levels.end() ? nullptr : &*found;
}

bool is_chosen(const Policy& policy, const Rule& rule) {
  const auto* changed = override_for(policy, rule);
  return (changed == nullptr || changed->level) &&
         (policy.families.empty() || has(policy.families, rule.family()) || rule.in_every_family ||
          rule.reviews_waivers);
}

/// --strict does not ask for the slow or writing probes, nor for a baseline where none was kept.
bool is_owed_under_strict(const Gap& gap, const Cluster& cluster) {
  if (gap.option == "--baseline") return cluster.has_baselines();
  return !has(name_list("--deep", "--probe", "--ask-kafka"), gap.option);
}

/// The rules across nodes take the phase from one node: a controller knows it best, then a broker.
const Node& speaker_of(const Cluster& cluster) {
  if (!cluster.is_judged_whole()) return cluster.nodes().front();
  return *std::ranges::max_element(cluster.nodes(), {}, [](const Node& node) {
    return std::tuple(node.is_kafka(), node.settings.controller, node.settings.migration_enabled);
  });
}

/// Nobody must run those commands by mistake.
void hold_back(std::vector<Step>& steps) {
  for (auto& step : steps) {
    if (!step.needs_go) continue;
    step.commands.clear();
    step.edits.clear();
  }
  if (!steps.empty() && steps.front().needs_go)
    steps.insert(steps.begin(), {"do what the findings say, and ask again until the gate says go"});
}

class Judgement {
 public:
  Judgement(const Request& request, const Cluster& cluster)
      : request_(request),
        policy_(request.policy),
        cluster_(cluster),
        speaker_(speaker_of(cluster)),
        waivers_(request),
        report_{.gate = std::string(request.operation.name),
                .scope = cluster.is_judged_whole() ? "cluster" : "node",
                .peers = cluster.is_judged_whole() ? 0 : std::ssize(cluster.nodes()) - 1,
                .judged_at_ms = request.now_ms,
                .together = request.together} {}

  Report run() && {
    for (const auto& node : cluster_.nodes()) {
      if (!is_asked_about(node) && &node != &speaker_) continue;
      const Context context(request_, node, cluster_);
      judge_node(context);
      if (&node == &speaker_ && cluster_.is_judged_whole())
        report_.procedure = procedure_of_cluster(context);
      if (lists_batches()) judged_.push_back(context);
    }
    // The nodes that were named may be those whose hosts have failed.
    if (!asked_something_ &&
        (!report_.nodes.empty() || std::ranges::none_of(report_.findings, [](const Finding& each) {
          return blocks(each);
        }))) {
      throw UsageError(fmt::format("{} would run no rule here, so it cannot say go{}",
                                   request_.operation.name,
                                   policy_.families.empty() ? "" : "; check --only"));
    }
    review_waivers();
    conclude();
    if (lists_batches()) report_.batches = plan_batches(those_that_may_stop());
    return std::move(report_);
  }

 private:
  [[nodiscard]] bool is_asked_about(const Node& node) const {
    if (!cluster_.is_judged_whole()) return &node == &speaker_;
    return request_.together.empty() || has(request_.together, node.name());
  }

  [[nodiscard]] bool lists_batches() const {
    return cluster_.is_judged_whole() && request_.operation.stops && request_.together.empty();
  }

  /// Each batch must get a go if it is asked about, and a finding across nodes would block all.
  [[nodiscard]] std::vector<Context> those_that_may_stop() const {
    std::set<std::string_view> blocked;
    for (const auto& finding : report_.findings) {
      if (!blocks(finding)) continue;
      if (finding.node.empty() || rule_named(finding.rule).across_nodes) return {};
      blocked.insert(finding.node);
    }
    std::vector<Context> free;
    std::ranges::copy_if(judged_, std::back_inserter(free), [&](const Context& each) {
      return each.node.facts.kind != NodeKind::directories && !blocked.contains(each.node.name());
    });
    return free;
  }

  [[nodiscard]] bool selects(const Rule& rule, const Node& node) const {
    if (!rule.when(request_.operation) || !rule.nodes.contains(node.facts.kind)) return false;
    // Alone, a node has nothing to disagree with; but it should hear which znodes went unseen.
    const bool has_company =
        cluster_.has_peers() || cluster_.is_judged_whole() || rule.family() != "cluster";
    if (rule.across_nodes && (&node != &speaker_ || !has_company)) return false;
    // Of a whole cluster, only the stopped nodes are started.
    const bool is_left_alone =
        !is_asked_about(node) ||
        (cluster_.is_judged_whole() && request_.operation.happens_at_boot() && node.running);
    if (is_left_alone && !rule.across_nodes && !rule.reviews_waivers) return false;
    return rule.always || is_chosen(policy_, rule);
  }

  void judge_node(const Context& context) {
    if (is_asked_about(context.node)) report_.nodes.push_back(summarise(context));
    const bool idle = context.has_nothing_to_write();
    std::vector<Finding> findings;
    for (const auto& rule : all_rules()) {
      if (rule.reviews_waivers || !selects(rule, context.node)) continue;
      // The rules that any operation gets say nothing about this one.
      asked_something_ = asked_something_ || (!rule.always && !rule.when(Operation{}));
      // With nothing to write, all that is left to ask is whose storage it is.
      if (idle && !rule.always && rule.family() != "meta" && rule.family() != "config") continue;
      std::ranges::move(run(rule, context), std::back_inserter(findings));
    }
    fold_consequences(findings, context.node.facts.directories, request_.boot);
    std::ranges::move(findings, std::back_inserter(report_.findings));
  }

  void review_waivers() {
    const auto unused = waivers_.unused();
    Context context(request_, speaker_, cluster_);
    context.unused_waivers = unused;
    for (const auto& rule : all_rules()) {
      if (rule.reviews_waivers && selects(rule, speaker_))
        std::ranges::move(run(rule, context), std::back_inserter(report_.findings));
    }
  }

  void note_gap(const Rule& rule, Gap gap, std::vector<Finding>& findings) {
    if (policy_.strict && is_owed_under_strict(gap, cluster_))
      findings.push_back({.level = Level::unknown, .message = "not examined: " + gap.reason});
    gap.rule = rule.id;
    if (std::ranges::find(report_.not_examined, rule.id, &Gap::rule) == report_.not_examined.end())
      report_.not_examined.push_back(std::move(gap));
  }

  std::vector<Finding> run(const Rule& rule, const Context& context) {
    auto [applies, gap, findings] = examine(rule, context);
    if (applies) (findings.empty() && !gap ? passed_ : not_passed_).insert(rule.id);
    if (gap) note_gap(rule, *gap, findings);
    const auto* changed = override_for(policy_, rule);
    const bool of_no_one_node =
        (rule.across_nodes || rule.reviews_waivers) && cluster_.is_judged_whole();
    for (auto& finding : findings) {
      finding.rule = rule.id;
      if (finding.node.empty() && !of_no_one_node) finding.node = context.node.name();
      if (finding.remedy.empty()) finding.remedy = rule.remedy;
      if (changed != nullptr && changed->level) finding.level = *changed->level;
    }
    waivers_.apply(rule, context.node, findings);
    if (gap) waivers_.excuse(rule);
    return std::move(findings);
  }

  void conclude() {
    for (const auto id : passed_) {
      if (!not_passed_.contains(id)) report_.passed.emplace_back(id);
    }
    for (auto& finding : report_.findings) {
      if (policy_.strict && finding.level == Level::warn) finding.level = Level::refuse;
      if (request_.boot && blocks(finding) && !finding.irreversible) {
        finding.level = Level::warn;
        report_.only_irreversible = true;
      }
    }
    if (request_.operation.audits) report_on_files(report_, speaker_.facts);
    order_and_decide(report_);
    if (report_.verdict == Verdict::go) return;
    for (auto& node : report_.nodes) {
      if (node.procedure) hold_back(node.procedure->ahead);
    }
  }

  const Request& request_;
  const Policy& policy_;
  const Cluster& cluster_;
  const Node& speaker_;
  Waivers waivers_;
  Report report_;
  std::set<std::string_view> passed_;
  std::set<std::string_view> not_passed_;
  std::vector<Context> judged_;
  bool asked_something_ = false;
};

}  // namespace

Report judge(const Request& request, const Cluster& cluster) {
  return Judgement(request, cluster).run();
}

}  // namespace preflight
