#include "options.hpp"
#include "output.hpp"
#include "patch.hpp"
#include "preflight/gate/gate.hpp"
#include "progress_bar.hpp"

namespace preflight {

int run_verify(const Arguments& arguments) {
  const Output output(arguments);
  if (output.format() == Format::patch) check_offers_patch(arguments, operations::verify);
  auto query = node_query(arguments);
  if (!arguments.operands.empty() && arguments.flag("config"))
    throw UsageError("give paths or -c, not both");
  if (!arguments.operands.empty() && !query.unit.empty())
    throw UsageError("give paths or --unit, not both");
  query.scan.deep = true;
  const auto request = request_for(arguments, operations::verify);
  Facts facts;
  {
    ProgressBar bar;
    if (!arguments.flag("quiet"))
      query.scan.progress = [&](std::int64_t done, std::int64_t total) { bar.show(done, total); };
    facts = arguments.operands.empty()
                ? collect_facts(query)
                : verify_paths(arguments.operands, query.scan, query.patience);
  }
  return output.deliver(judge_node(request, facts, {}));
}

}  // namespace preflight
