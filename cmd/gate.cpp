#include "preflight/gate/gate.hpp"

#include "options.hpp"
#include "output.hpp"

namespace preflight {

int run_gate(const Arguments& arguments) {
  const Output output(arguments);
  const auto request = gate_request(arguments, choice<Gate>("the gate", arguments.command));
  return output.deliver(judge_node(request, collect_facts(node_query(arguments))));
}

}  // namespace preflight
