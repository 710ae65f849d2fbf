#include "judgement.hpp"

#include "family_tally.hpp"
#include "findings.hpp"
#include "preflight/base/error.hpp"
#include "preflight/base/parallel.hpp"
#include "preflight/base/wording.hpp"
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

/// --strict does not ask for the slow or writing probes, for what the host cannot offer, nor for a
/// baseline where none was kept.
bool is_owed_under_strict(const Gap& gap, const Cluster& cluster) {
  if (gap.routine && gap.kind == GapKind::not_offered) return false;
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
    steps.insert(steps.begin(),
                 {"Do what the findings say, and ask again until the gate says go."});
}

void say_how_to_renew_the_state(Finding& finding) {
  finding.remedy =
      as_sentence(finding.remedy) +
      " Here the baseline is the file that --state names. To replace that file, run the gate once with a waiver for each loss.";
}

/// What the rules found on one node, before any policy is applied.
struct ExaminedNode {
  const Node* node = nullptr;
  bool was_asked_something = false;
  std::vector<std::pair<const Rule*, Examination>> rules;
  std::optional<NodeSummary> summary;
  std::optional<Procedure> procedure_of_cluster;
  /// It is large, and kept only for the plan of batches.
  std::unique_ptr<Context> context;
};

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
    judge_nodes();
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
    families_.add_shared_rules_to(report_.nodes);
    if (!request_.operation.audits) report_.quorums = summarise_quorums(cluster_);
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

  /// Rules are pure, so nodes are examined side by side. What came of it is taken in their order.
  void judge_nodes() {
    constexpr std::size_t most_at_once = 64;
    std::vector<const Node*> nodes;
    for (const auto& node : cluster_.nodes()) {
      if (is_asked_about(node) || &node == &speaker_) nodes.push_back(&node);
    }
    for (std::size_t first = 0; first < nodes.size(); first += most_at_once) {
      std::vector<ExaminedNode> examined(std::min(most_at_once, nodes.size() - first));
      in_parallel(examined.size(), usable_cores(), [&](std::size_t place) {
        examined[place] = examine_node(*nodes[first + place]);
      });
      for (auto& each : examined) take(std::move(each));
    }
  }

  [[nodiscard]] ExaminedNode examine_node(const Node& node) const {
    const Context context(request_, node, cluster_);
    const bool idle = context.has_nothing_to_write();
    ExaminedNode examined{&node};
    for (const auto& rule : all_rules()) {
      if (rule.reviews_waivers || !selects(rule, node)) continue;
      // The rules that any operation gets say nothing about this one.
      if (!rule.always && !rule.when(Operation{})) examined.was_asked_something = true;
      // With nothing to write, all that is left to ask is whose storage it is.
      if (idle && !rule.always && rule.family() != "meta" && rule.family() != "config") continue;
      examined.rules.emplace_back(&rule, examine(rule, context));
    }
    if (is_asked_about(node)) examined.summary = summarise(context);
    if (&node == &speaker_ && cluster_.is_judged_whole())
      examined.procedure_of_cluster = procedure_of_cluster(context);
    if (lists_batches()) examined.context = std::make_unique<Context>(context);
    return examined;
  }

  void take(ExaminedNode examined) {
    const auto& node = *examined.node;
    asked_something_ = asked_something_ || examined.was_asked_something;
    std::vector<Finding> findings;
    for (auto& [rule, examination] : examined.rules)
      std::ranges::move(weigh(*rule, node, std::move(examination)), std::back_inserter(findings));
    fold_consequences(findings, node.facts.directories, request_.boot);
    auto families = families_.take_node(findings);
    if (examined.summary)
      report_.nodes.emplace_back(std::move(*examined.summary)).families = std::move(families);
    std::ranges::move(findings, std::back_inserter(report_.findings));
    if (examined.procedure_of_cluster) report_.procedure = std::move(examined.procedure_of_cluster);
    if (examined.context) judged_.push_back(*examined.context);
  }

  void review_waivers() {
    const auto unused = waivers_.unused();
    Context context(request_, speaker_, cluster_);
    context.unused_waivers = unused;
    for (const auto& rule : all_rules()) {
      if (rule.reviews_waivers && selects(rule, speaker_))
        std::ranges::move(weigh(rule, speaker_, examine(rule, context)),
                          std::back_inserter(report_.findings));
    }
  }

  void note_gap(const Rule& rule, Gap gap, std::vector<Finding>& findings) {
    if (policy_.strict && is_owed_under_strict(gap, cluster_))
      findings.push_back(
          {.level = Level::unknown,
           .message = as_sentence("This rule was not examined, which --strict does not allow: " +
                                  gap.reason)});
    gap.rule = rule.id;
    if (std::ranges::find(report_.not_examined, rule.id, &Gap::rule) == report_.not_examined.end())
      report_.not_examined.push_back(std::move(gap));
  }

  std::vector<Finding> weigh(const Rule& rule, const Node& node, Examination examination) {
    families_.count(rule, examination);
    auto& [applies, gap, findings] = examination;
    if (applies) (findings.empty() && !gap ? passed_ : not_passed_).insert(rule.id);
    if (gap) note_gap(rule, *gap, findings);
    const auto* changed = override_for(policy_, rule);
    const bool of_no_one_node =
        (rule.across_nodes || rule.reviews_waivers) && cluster_.is_judged_whole();
    for (auto& finding : findings) {
      finding.rule = rule.id;
      if (finding.node.empty() && !of_no_one_node) finding.node = node.name();
      if (finding.remedy.empty()) finding.remedy = rule.remedy;
      if (cluster_.state_file() && blocks(finding) &&
          (has(rule.needs, Need::baseline) || contains(finding.remedy, "baseline")))
        say_how_to_renew_the_state(finding);
      if (changed != nullptr && changed->level) finding.level = *changed->level;
    }
    waivers_.apply(rule, node, findings);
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
  FamilyTally families_;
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
