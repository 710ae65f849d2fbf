#include "preflight/gate/gate.hpp"

#include "judgement.hpp"
#include "preflight/model/error.hpp"
#include "preflight/model/wording.hpp"

namespace preflight {
namespace {

const Rule& rule_at(std::string_view id, std::string_view origin) {
  try {
    return rule_named(id);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", origin, error.what()));
  }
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
  const Cluster cluster(&facts, evidence);
  Judgement judgement(request);
  judgement.judge(Context(request, cluster.nodes().front(), cluster));
  return std::move(judgement).conclude();
}

Report judge_cluster(const Request& request, const Evidence& evidence) {
  const Cluster cluster(nullptr, evidence);
  // The rules across nodes take the phase from one node: a controller knows it best, then a broker.
  const auto& nodes = cluster.nodes();
  const auto speaker = std::ranges::max_element(nodes, {}, [](const Node& node) {
    return std::tuple(node.is_kafka(), node.settings.controller, node.settings.migration_enabled);
  });
  Judgement judgement(request);
  for (const auto& node : nodes)
    judgement.judge(Context(request, node, cluster), &node == &*speaker);
  return std::move(judgement).conclude();
}

}  // namespace preflight
