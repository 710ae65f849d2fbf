#include "evidence.hpp"
#include "option_values.hpp"
#include "options.hpp"
#include "output.hpp"
#include "preflight/gate/gate.hpp"
#include "release_options.hpp"
#include "together.hpp"
#include "waiting.hpp"

namespace preflight {

int run_cluster(const Arguments& arguments) {
  const Output output(arguments);
  if (output.format() == Format::patch)
    throw UsageError("a patch is for one node: ask the gate there, with -o patch and --peer");
  const auto& operands = arguments.operands;
  if (operands.empty() || (operands.size() == 1 && !arguments.flag("host")))
    throw UsageError("cluster needs a gate, and facts files, folders of them, or --host");
  auto request = request_for(arguments, gate_named(operands.front()));
  read_release_options(arguments, request);
  request.paths.assign(operands.begin() + 1, operands.end());
  Witnesses witnesses(arguments, request.paths, patience_of(arguments));
  return output.deliver(judge_patiently(arguments, request, [&] {
    auto& evidence = witnesses.gather();
    const auto commonest = commonest_release(evidence.peers);
    for (auto& node : evidence.peers) {
      if (node.kind == NodeKind::kafka)
        infer_release(node.service, std::nullopt, node.metadata, commonest);
    }
    request.together = nodes_that_stop_together(arguments, request.operation, evidence);
    request.now_ms = now_ms();
    return judge_cluster(request, evidence);
  }));
}

}  // namespace preflight
