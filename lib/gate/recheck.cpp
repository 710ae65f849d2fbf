#include "recheck.hpp"

#include "preflight/gate/catalogue.hpp"
#include "preflight/gate/gate.hpp"
#include "signs.hpp"

namespace preflight {
namespace {

bool is_about_the_config(const Rule& rule) {
  return rule.cause == Cause::config || rule.cause == Cause::invalid_config;
}

bool looks_at_directories(const Rule& rule) {
  return std::ranges::any_of(rule.needs, [](Need need) { return need >= Need::presence; });
}

/// Which of these rules reports a damage depends on what the next start would do with it, and that
/// may have changed since the error.
bool read_the_same_logs(const Rule& one, const Rule& other) {
  const auto agree_on = [&](Need need) { return has(one.needs, need) == has(other.needs, need); };
  return one.reports != nullptr && other.reports != nullptr && agree_on(Need::metadata_log) &&
         agree_on(Need::zookeeper_files);
}

/// Whether the fault of another rule could have been logged as this sign.
bool could_show_as(const Rule& other, const Sign& sign) {
  if (sign.text == over_the_limit) return other.cause == Cause::corruption;
  if (sign.cause == Cause::mapped_file_fault)
    return other.cause == Cause::disk_full || other.cause == Cause::io_error;
  if (sign.cause == Cause::directory_offline) return looks_at_directories(other);
  // `config` is also the cause of each rule that names none.
  if (other.cause == Cause::config && other.family() != "config") return false;
  return name_of(other.cause) == name_of(sign.cause);
}

std::string not_examined(const Rule& rule, const Gap& gap) {
  // The other gates take --peer and the like, but diagnose does not.
  const bool is_ours =
      gap.option.empty() ||
      has(name_list("--deep", "--probe", "--cluster-id", "--kafka-version"), gap.option);
  return fmt::format("The rule {} {}{}.{}", rule.id,
                     gap.reason.starts_with("needs ") ? "" : "could not look, because ", gap.reason,
                     is_ours ? "" : " Run kafka-preflight start with that option.");
}

class Recheck {
 public:
  explicit Recheck(const NodeNow& now)
      : report_(judge_node(now.request, now.facts, no_evidence_)),
        cluster_(&now.facts, no_evidence_),
        context_(now.request, cluster_.nodes().front(), cluster_) {}

  void apply_to(Sighting& sighting) const {
    const auto& sign = *sighting.sign;
    auto& symptom = sighting.symptom;
    if (sign.rule == nullptr) {
      symptom.why_unknown = "No rule examines this cause.";
      return;
    }
    symptom.findings = findings_behind(sign);
    if (symptom.findings.empty()) symptom.why_unknown = doubt_about(sighting);
    if (symptom.why_unknown.empty()) symptom.still_there = !symptom.findings.empty();
    // The length was damaged, and no record is over the limit.
    if (sign.text == over_the_limit && !symptom.findings.empty() &&
        std::ranges::count(symptom.findings, symptom.rule, &Finding::rule) == 0) {
      symptom.cause = name_of(Cause::corruption);
      symptom.storage = true;
      symptom.rule = symptom.findings.front().rule;
      symptom.advice = symptom.findings.front().remedy;
    }
  }

 private:
  [[nodiscard]] bool is_for_this_node(const Rule& rule) const {
    return rule.nodes.contains(context_.node.facts.kind);
  }

  [[nodiscard]] std::vector<Finding> findings_behind(const Sign& sign) const {
    const auto& rule = *sign.rule;
    // The gate may have folded them into their cause, whose remedy is the one to follow.
    const bool has_findings = is_for_this_node(rule) && rule.when(context_.operation()) &&
                              !examine(rule, context_).findings.empty();
    const bool is_folded =
        has_findings && std::ranges::count(report_.findings, rule.id, &Finding::rule) == 0;
    std::vector<Finding> found;
    std::ranges::copy_if(report_.findings, std::back_inserter(found), [&](const Finding& finding) {
      const auto& other = rule_named(finding.rule);
      return other.id == rule.id || (is_folded && other.explains(rule.id)) ||
             (finding.level >= Level::warn && read_the_same_logs(rule, other)) ||
             (finding.level == Level::refuse && could_show_as(other, sign));
    });
    return found;
  }

  /// Empty only if the rule passed, and would have seen this very fault.
  [[nodiscard]] std::string doubt_about(const Sighting& sighting) const {
    const auto& rule = *sighting.sign->rule;
    if (auto why = why_it_did_not_pass(rule); !why.empty()) return why;
    if (!sighting.blind_spot.empty()) return std::string(sighting.blind_spot);
    if (auto why = what_it_did_not_see(rule); !why.empty()) return why;
    if (!looks_at_directories(rule)) return {};
    if (has(rule.needs, Need::all_segments) && !sighting.in_a_directory &&
        gap_in(context_, Need::other_nodes))
      return "A follower also logs this error when the leader's replica is corrupt. On the leader, run: kafka-preflight verify";
    if (sighting.elsewhere)
      return "The error names a path outside this node's data directories, and the rule examines only those.";
    if (weight_of(rule.cause) == Sign::Weight::of_the_system && !sighting.in_a_directory)
      return "The error names no path, so it may be about a file outside this node's data directories.";
    return {};
  }

  [[nodiscard]] std::string why_it_did_not_pass(const Rule& rule) const {
    if (!is_for_this_node(rule))
      return fmt::format(
          "The rule {} is for another kind of server. Check that the log and the config belong together.",
          rule.id);
    if (!rule.when(context_.operation()))
      return fmt::format(
          "The {} gate does not run the rule {}. To see which gates do, run: kafka-preflight explain {}",
          report_.gate, rule.id, rule.id);
    for (const auto& finding : report_.findings) {
      if (blocks(finding.level) && rule_named(finding.rule).explains(rule.id))
        return fmt::format("The finding {} can hide this cause. To see it, run: kafka-preflight {}",
                           finding.rule, report_.gate);
    }
    const auto examination = examine(rule, context_);
    if (examination.gap) return not_examined(rule, *examination.gap);
    if (!examination.applies)
      return fmt::format(
          "The rule {} does not apply to this node as it is now, so it examined nothing.", rule.id);
    if (rule.across_nodes || rule.draws_on_peers != Probes()) {
      if (const auto gap = gap_in(context_, Need::other_nodes)) return not_examined(rule, *gap);
    }
    if (!has(report_.passed, rule.id))
      return fmt::format("The rule {} is turned off by the policy, or needs other nodes.", rule.id);
    return {};
  }

  /// A gate lets a rule pass on less than it takes to rule out an error that did happen.
  [[nodiscard]] std::string what_it_did_not_see(const Rule& rule) const {
    if (context_.node.is_kafka() && is_about_the_config(rule)) {
      if (gap_in(context_, Need::release))
        return "This error depends on the Kafka release, which is not known. Add --kafka-version.";
    }
    for (const auto& gap : report_.not_examined) {
      const auto& other = rule_named(gap.rule);
      if (read_the_same_logs(rule, other)) return not_examined(other, gap);
    }
    return {};
  }

  Evidence no_evidence_;
  Report report_;
  Cluster cluster_;
  Context context_;
};

}  // namespace

void recheck(std::span<Sighting> sightings, const NodeNow& now) {
  const Recheck node(now);
  for (auto& sighting : sightings) node.apply_to(sighting);
}

}  // namespace preflight
