#include "options.hpp"
#include "output.hpp"
#include "preflight/gate/gate.hpp"

namespace preflight {

int run_cluster(const Arguments& arguments) {
  const Output output(arguments);
  const auto& operands = arguments.operands;
  if (operands.size() < 2)
    throw UsageError("cluster needs a gate, and facts files or folders of them");
  auto request = request_for(arguments, gate_named(operands.front()));
  request.paths.assign(operands.begin() + 1, operands.end());
  auto evidence = read_evidence(arguments);
  evidence.peers = read_facts(request.paths);
  return output.deliver(judge_cluster(request, evidence));
}

}  // namespace preflight
