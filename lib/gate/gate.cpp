#include "preflight/gate/gate.hpp"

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
  return judge(request, Cluster(&facts, evidence, request.target));
}

Report judge_cluster(const Request& request, const Evidence& evidence) {
  return judge(request, Cluster(nullptr, evidence, request.target));
}

}  // namespace preflight
