#include "options.hpp"
#include "output.hpp"
#include "preflight/gate/gate.hpp"
#include "progress_bar.hpp"

namespace preflight {

int run_verify(const Arguments& arguments) {
  const Output output(arguments);
  auto query = node_query(arguments);
  if (!arguments.operands.empty() && arguments.flag("config"))
    throw UsageError("give paths or -c, not both");
  query.scan.deep = true;
  std::vector<DirFacts> dirs;
  {
    ProgressBar bar;
    query.scan.progress = [&](std::int64_t done, std::int64_t total) { bar.show(done, total); };
    dirs = arguments.operands.empty() ? collect_facts(query).directories
                                      : verify_paths(arguments.operands, query.scan, query.timeout);
  }
  return output.deliver(judge_damage(dirs, now_ms()));
}

}  // namespace preflight
