#include "output.hpp"
#include "preflight/gate/catalogue.hpp"
#include "preflight/model/json.hpp"

namespace preflight {

int run_explain(const Arguments& arguments) {
  const Output output(arguments, {Format::text, Format::json});
  const bool json = output.format() == Format::json;
  if (!arguments.operands.empty()) {
    const auto page = page_of(rule_named(arguments.operands.front()));
    output.write(json ? to_json(page) : render_rule(page, output.terminal()));
    return 0;
  }
  std::vector<RulePage> pages;
  std::ranges::transform(all_rules(), std::back_inserter(pages), page_of);
  output.write(json ? to_json(pages) : render_rule_list(pages, output.terminal()));
  return 0;
}

}  // namespace preflight
