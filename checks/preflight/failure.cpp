// Failures of this program, which say nothing about the node.
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

Outcome own_failure(const Context& c) {
  Outcome out;
  for (const auto& failure : c.node.facts.failures) {
    if (failure.kind == ProbeFailure::Kind::own)
      out.unknown(failure.subject, "kafka-preflight could not examine it: " + failure.detail);
  }
  return out;
}

constexpr Rule own_failure_rule{
    .id = "preflight.own-failure",
    .when = before_anything,
    .nodes = every_node,
    .check = own_failure,
    .summary = "kafka-preflight itself failed",
    .why =
        "A worker process was killed, or lacked memory, processes, descriptors or the right to become the service's user. "
        "That says nothing about the disk, so it never blocks a start under --boot.",
    .remedy =
        "ask again. If it fails again, check the limits of the calling process, and that root has CAP_SETUID and CAP_SETGID; or run it as the service's user",
    .supersedes = {"log.", "replica.", "zookeeper."},
    .always = true,
};

}  // namespace

Rules preflight_failure_rules() { return {own_failure_rule}; }

}  // namespace preflight
