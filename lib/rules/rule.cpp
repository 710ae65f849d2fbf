#include "preflight/rules/rule.hpp"

#include "damage.hpp"
#include "preflight/base/wording.hpp"

namespace preflight {

namespace {

std::optional<Gap> gap_in_what_it_draws_on(const Rule& rule, const Context& c) {
  if (const auto* node = c.cluster.node_without(rule.draws_on_peers))
    return gap_in_probes(*node, rule.draws_on_peers);
  if (rule.draws_on == Probes()) return std::nullopt;
  if (auto gap = gap_in_probes(c.node, rule.draws_on)) return gap;
  const auto* before = has(rule.needs, Need::baseline) ? c.cluster.baseline_of(c.node) : nullptr;
  return before == nullptr ? std::nullopt : gap_in_probes(*before, rule.draws_on);
}

}  // namespace

Finding& Outcome::add(Level level, std::string subject, std::string message) {
  findings.push_back(
      {.level = level, .subject = std::move(subject), .message = std::move(message)});
  return findings.back();
}

Finding& Outcome::refuse(std::string subject, std::string message) {
  return add(Level::refuse, std::move(subject), std::move(message));
}

Finding& Outcome::warn(std::string subject, std::string message) {
  return add(Level::warn, std::move(subject), std::move(message));
}

Finding& Outcome::unknown(std::string subject, std::string message) {
  return add(Level::unknown, std::move(subject), std::move(message));
}

Finding& Outcome::add(Level level, const Tally& tally, std::string_view sentences) {
  const auto first = tally.first();
  std::string message(sentences);
  if (!first.detail.empty()) message += " " + as_sentence("Detail: " + first.detail);
  if (tally.count > 1) message += fmt::format(" There are {} in all.", tally.count);
  auto& finding = add(level, first.path, std::move(message));
  for (const auto& example : tally.examples) {
    if (example.path != first.path) finding.also.push_back(example.path);
  }
  return finding;
}

bool Rule::explains(std::string_view other_id) const {
  return other_id != id && std::ranges::any_of(supersedes, [&](std::string_view entry) {
           return names_or_prefixes(entry, other_id);
         });
}

Examination examine(const Rule& rule, const Context& context) {
  const bool knows_the_node = context.node.facts.probed.contains(Probe::config);
  if (knows_the_node && rule.applies != nullptr && !rule.applies(context))
    return {.applies = false};
  auto [applies, runs, gap, dirs] = coverage_of(context, rule.needs);
  if (!applies) return {.applies = false};
  if (!runs) return {.gap = std::move(gap)};
  auto covered = context;
  covered.dirs = dirs;
  Outcome outcome;
  try {
    outcome = rule.check != nullptr ? rule.check(covered) : damage_of_rule(covered, rule);
  } catch (const SettingNotKnown& key) {
    return {.gap = gap_for_setting(context.node, key.what())};
  }
  if (!gap) gap = gap_in_what_it_draws_on(rule, context);
  // Facts that are missing may be all that makes a rule seem not to apply.
  if (!outcome.applies && (!gap || gap->kind == GapKind::not_asked)) return {.applies = false};
  if (!gap && outcome.also_needs) gap = gap_in(context, *outcome.also_needs);
  if (!gap && rule.across_nodes) gap = gap_in_peers(context, rule.needs);
  return {.gap = std::move(gap), .findings = std::move(outcome.findings)};
}

}  // namespace preflight
