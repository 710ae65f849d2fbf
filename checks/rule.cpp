#include "families.hpp"
#include "preflight/model/error.hpp"
#include "preflight/model/wording.hpp"

namespace preflight {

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

Finding& Outcome::add(Level level, const Tally& tally, std::string_view consequence) {
  const auto first = tally.first();
  auto message = first.detail.empty() ? std::string(consequence)
                                      : fmt::format("{}: {}", first.detail, consequence);
  if (tally.count > 1) message += fmt::format(" ({} in all)", tally.count);
  auto& finding = add(level, first.path, std::move(message));
  for (const auto& example : tally.examples) {
    if (example.path != first.path) finding.also.push_back(example.path);
  }
  return finding;
}

const Rules& all_rules() {
  static const Rules rules = [] {
    Rules all;
    for (const auto family : {config_rules,
                              meta_rules,
                              format_rules,
                              edit_rules,
                              layout_rules,
                              access_rules,
                              mount_rules,
                              disk_rules,
                              space_rules,
                              limits_rules,
                              log_rules,
                              replica_stop_rules,
                              replica_placement_rules,
                              quorum_rules,
                              migration_phase_rules,
                              migration_config_rules,
                              migration_storage_rules,
                              znode_rules,
                              zookeeper_rules,
                              cluster_facts_rules,
                              cluster_rules,
                              cluster_replacement_rules,
                              baseline_rules,
                              policy_rules}) {
      std::ranges::move(family(), std::back_inserter(all));
    }
    // Stable, so that within a family the order of definition is kept.
    std::ranges::stable_sort(all, {}, &Rule::family);
    return all;
  }();
  return rules;
}

const Rule& rule_named(std::string_view id) {
  std::vector<std::string_view> ids;
  for (const auto& rule : all_rules()) {
    if (rule.id == id) return rule;
    ids.push_back(rule.id);
  }
  const auto hint = suggestion(id, ids);
  throw UsageError(fmt::format("no rule is called {}{}", id,
                               hint.empty() ? "; `kafka-preflight explain` lists them" : hint));
}

RulePage page_of(const Rule& rule) {
  RulePage page{.id = std::string(rule.id),
                .summary = std::string(rule.summary),
                .why = std::string(rule.why),
                .remedy = std::string(rule.remedy),
                .log_lines = {rule.log_lines.begin(), rule.log_lines.end()}};
  for (const auto name : names_of(Gate{})) {
    if (rule.gates.contains(named<Gate>(name).value_or(Gate{}))) page.gates.emplace_back(name);
  }
  return page;
}

}  // namespace preflight
