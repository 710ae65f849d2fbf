#include "options.hpp"
#include "output.hpp"
#include "preflight/model/json.hpp"

namespace preflight {

int run_inspect(const Arguments& arguments) {
  const Output output(arguments, {Format::text, Format::json});
  const auto facts = collect_facts(node_query(arguments));
  output.write(output.format() == Format::json ? to_json(facts)
                                               : render_facts(facts, output.terminal()));
  return 0;
}

}  // namespace preflight
