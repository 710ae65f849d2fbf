#include "options.hpp"
#include "output.hpp"
#include "preflight/gate/gate.hpp"
#include "release_options.hpp"

namespace preflight {

int run_cluster(const Arguments& arguments) {
  const Output output(arguments);
  const auto& operands = arguments.operands;
  if (operands.size() < 2)
    throw UsageError("cluster needs a gate, and facts files or folders of them");
  auto request = request_for(arguments, gate_named(operands.front()));
  read_release_options(arguments, request);
  request.paths.assign(operands.begin() + 1, operands.end());
  auto evidence = read_evidence(arguments);
  evidence.peers = read_facts(request.paths);
  const auto commonest = commonest_release(evidence.peers);
  for (auto& node : evidence.peers) {
    if (node.kind == NodeKind::kafka)
      infer_release(node.service, std::nullopt, node.metadata, commonest);
  }
  return output.deliver(judge_cluster(request, evidence));
}

}  // namespace preflight
