// When the file of --state may forget what it holds.
#include "preflight/gate/catalogue.hpp"
#include "preflight/gate/gate.hpp"
#include "waivers.hpp"

namespace preflight {
namespace {

bool is_complete(const Context& c) {
  const auto needs = c.node.is_zookeeper() ? std::vector{Need::every_partition, Need::database}
                                           : std::vector{Need::every_partition, Need::positions,
                                                         Need::metadata_probe};
  const auto gap = coverage_of(c, needs).gap;
  return (!gap || gap->kind == GapKind::over_budget) && c.node.facts.config.unresolved.empty();
}

/// A running server has taken its disks as they are. Only a change of its config is still to come.
bool compares_with_the_state(const Rule& rule, const Node& node) {
  return has(rule.needs, Need::baseline) && (!node.running || rule.cause == Cause::layout);
}

}  // namespace

bool may_become_the_state(const Request& request, const Facts& facts, const Evidence& evidence) {
  auto start = request;
  start.operation = operations::start;
  const Cluster cluster(&facts, evidence);
  const auto& node = cluster.nodes().front();
  const Context context(start, node, cluster);
  if (facts.kind == NodeKind::directories || !is_complete(context)) return false;
  if (!cluster.has_baselines()) return true;
  Waivers waivers(start);
  bool shows_a_loss = false;
  bool is_accepted = false;
  for (const auto& rule : all_rules()) {
    const auto& levels = start.policy.levels;
    const auto changed = std::ranges::find(levels, rule.id, &LevelOverride::rule);
    const bool is_lowered =
        changed != levels.end() && !blocks(changed->level.value_or(Level::note));
    if (!rule.when(start.operation) || !rule.nodes.contains(facts.kind) || rule.across_nodes)
      continue;
    auto findings = examine(rule, context).findings;
    for (auto& finding : findings) finding.node = node.name();
    waivers.apply(rule, node, findings);
    for (const auto& finding : findings) {
      const bool stands = blocks(finding) && !is_lowered;
      if (finding.irreversible && stands && !node.running) return false;
      is_accepted = is_accepted || (finding.irreversible && !stands);
      shows_a_loss = shows_a_loss || (stands && compares_with_the_state(rule, node));
    }
  }
  return !shows_a_loss || is_accepted;
}

}  // namespace preflight
