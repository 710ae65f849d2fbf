#include "preflight/gate/catalogue.hpp"

#include "preflight/base/error.hpp"
#include "preflight/base/wording.hpp"

namespace preflight {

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
                .log_lines = {rule.log_lines.begin(), rule.log_lines.end()},
                .example = std::string(rule.example),
                .source = std::string(rule.source)};
  for (const auto& operation : operations::all) {
    if (rule.when(operation))
      (operation.is_gate() ? page.gates : page.other_commands).emplace_back(operation.title());
  }
  return page;
}

}  // namespace preflight
