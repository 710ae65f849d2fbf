#include "options.hpp"
#include "output.hpp"
#include "preflight/gate/gate.hpp"

namespace preflight {

int run_cluster(const Arguments& arguments) {
  const Output output(arguments);
  const auto& operands = arguments.operands;
  if (operands.size() < 2)
    throw UsageError("cluster needs a gate, and facts files or folders of them");
  const auto request = gate_request(arguments, choice<Gate>("the gate", operands.front()));
  auto evidence = read_evidence(arguments);
  evidence.peers = read_facts({operands.begin() + 1, operands.end()});
  return output.deliver(judge_cluster(request, evidence));
}

}  // namespace preflight
