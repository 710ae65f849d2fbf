#include "findings.hpp"

#include <map>
#include <tuple>

#include "preflight/base/paths.hpp"
#include "preflight/gate/catalogue.hpp"

namespace preflight {
namespace {

/// The innermost directory that holds the subject; empty for a finding about the whole node.
std::string_view directory_of(const Finding& finding, std::span<const DirFacts> dirs) {
  std::string_view innermost;
  for (const auto& dir : dirs) {
    if (dir.path.size() > innermost.size() && is_within(finding.subject, dir.path))
      innermost = dir.path;
  }
  return innermost;
}

bool explains(const Finding& cause, const Finding& effect, std::span<const DirFacts> dirs) {
  const auto& rule = rule_named(cause.rule);
  // Missing facts make whatever was concluded from them unfounded, refusals too.
  const bool outweighs = cause.level >= effect.level || (rule.always && blocks(cause.level));
  if (cause.waived || cause.node != effect.node || !outweighs || !rule.explains(effect.rule))
    return false;
  const auto here = directory_of(cause, dirs);
  const auto there = directory_of(effect, dirs);
  return here.empty() || there.empty() || is_within(there, here);
}

std::vector<Finding> merge_alike(std::vector<Finding> findings) {
  std::vector<Finding> merged;
  std::map<std::string, std::size_t> places;
  for (auto& finding : findings) {
    const auto key = fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", finding.node, finding.rule,
                                 name_of(finding.level), finding.message, finding.remedy,
                                 finding.command, finding.waived);
    const auto [place, first] = places.emplace(key, merged.size());
    if (first) {
      merged.push_back(std::move(finding));
      continue;
    }
    auto& earlier = merged[place->second];
    finding.also.insert(finding.also.begin(), finding.subject);
    for (auto& subject : finding.also) {
      if (subject != earlier.subject && !has(earlier.also, subject))
        earlier.also.push_back(std::move(subject));
    }
  }
  return merged;
}

}  // namespace

void fold_consequences(std::vector<Finding>& findings, std::span<const DirFacts> dirs, bool boot) {
  std::vector<Finding> kept;
  for (const auto& effect : findings) {
    const auto is_cause = [&](const Finding& cause) {
      if (boot && effect.irreversible && !cause.irreversible) return false;
      return explains(cause, effect, dirs);
    };
    const auto cause = std::ranges::find_if(findings, is_cause);
    if (cause == findings.end()) kept.push_back(effect);
  }
  findings = std::move(kept);
}

void order_and_decide(Report& report) {
  report.findings = merge_alike(std::move(report.findings));
  std::ranges::stable_sort(report.findings, std::greater(), [](const Finding& finding) {
    return std::tuple(!finding.waived, finding.level, finding.irreversible,
                      gravity_of(finding.damage ? finding.damage->effect : Effect::nothing),
                      !finding.command.empty());
  });
  if (count_at(report, Level::refuse) > 0) {
    report.verdict = Verdict::refuse;
  } else {
    report.verdict = count_at(report, Level::unknown) > 0 ? Verdict::unknown : Verdict::go;
  }
}

}  // namespace preflight
