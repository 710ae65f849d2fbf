// Failures of this program, which say nothing about the node.
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

Outcome own_failure(const Context& c) {
  Outcome out;
  for (const auto& failure : c.node.facts.failures) {
    if (failure.kind == ProbeFailure::Kind::own)
      out.unknown(
          failure.subject,
          fmt::format(
              "kafka-preflight could not examine this, because of a failure of its own ({}).",
              failure.detail));
  }
  return out;
}

constexpr Rule own_failure_rule{
    .id = "preflight.own-failure",
    .when = before_anything,
    .nodes = every_node,
    .check = own_failure,
    .summary = "kafka-preflight itself failed.",
    .why =
        "One of its worker processes was killed, or did not have enough memory, processes or file descriptors. "
        "It may also have been unable to switch to the service's user. "
        "This says nothing about the disk, so it never blocks a start with the --boot option.",
    .example =
        "You run kafka-preflight as root in a container that has dropped all capabilities. "
        "It cannot switch to the user kafka to read the log directories, and answers unknown.",
    .remedy =
        "Ask again. "
        "If it fails again, check the resource limits of the process that calls it, and check that root has CAP_SETUID and CAP_SETGID. "
        "You can also run it as the service's user instead.",
    .source = "kafka-preflight(1); capabilities(7)",
    .supersedes = {"log.", "replica.", "zookeeper."},
    .always = true,
};

}  // namespace

Rules preflight_failure_rules() { return {own_failure_rule}; }

}  // namespace preflight
