// What a change of nodes has left undone.
#include "preflight/rules/rule.hpp"
#include "preflight/view/brokers.hpp"
#include "preflight/view/voter_change.hpp"

namespace preflight {
namespace {

bool has_no_running_node(const Context& c, std::int32_t id) {
  const auto* node = c.cluster.kafka_node(id);
  return node == nullptr || !node->running;
}

void add_broker(const Context& c, std::int32_t id, Outcome& out) {
  const bool is_absent = c.cluster.is_absent(std::to_string(id));
  const bool has_nothing = c.cluster.lister() != nullptr && c.cluster.listed_for(id, false).empty();
  if (!is_absent && (!has_nothing || !has_no_running_node(c, id))) return;
  auto& finding = out.add(
      Level::note, fmt::format("broker {}", id),
      fmt::format(
          "This broker is {}, but it is still registered. "
          "The cluster cannot finalize a feature level that this broker's Kafka release does not support.",
          is_absent ? "gone" : "not running and has no replicas"));
  finding.remedy =
      has_nothing
          ? "If this broker will never return, unregister it with this command. "
            "First set BROKER to the host:port of a running broker."
          : fmt::format(
                "Move this broker's replicas to other brokers, and then unregister it. "
                "To see the commands, run this with the cluster's facts: kafka-preflight cluster retire --nodes {0} --absent {0}",
                id);
  if (has_nothing) finding.command = unregister_broker_command(id);
}

void add_controller(const Context& c, std::int32_t id, Outcome& out) {
  auto& finding = out.add(
      Level::note, fmt::format("controller {}", id),
      "This controller is not a voter and does not appear to be running, but it is still registered. "
      "The cluster cannot finalize a feature level that this controller's Kafka release does not support.");
  finding.command = unregister_controller_command(c.cluster, id);
  if (!finding.command.empty())
    finding.remedy =
        "If this controller will never return, unregister it with this command. "
        "First set CONTROLLER to the host:port of a voter.";
}

Outcome leftover_registration(const Context& c) {
  const auto* authority = c.cluster.authority();
  if (authority == nullptr || !c.phase.copy_is_done()) return not_applicable();
  const auto& log = *authority->metadata();
  const auto voters = quorum_of(*authority, c.cluster).ids();
  const auto is_asked_about = [&](std::int32_t id) {
    return c.operation().retires_node && has(c.request.together, std::to_string(id));
  };
  Outcome out;
  for (const auto id : log.fenced_brokers) {
    if (!is_asked_about(id)) add_broker(c, id, out);
  }
  for (const auto id : voters.empty() ? Ids() : log.controllers) {
    if (!has(voters, id) && has_no_running_node(c, id) && !is_asked_about(id))
      add_controller(c, id, out);
  }
  return out;
}

constexpr Rule leftover_registration_rule{
    .id = "cluster.leftover-registration",
    .when = [](const Operation& it) { return before_any_change(it) && !it.rolls_back; },
    .nodes = server_nodes,
    .applies = [](const Context& c) { return c.cluster.is_judged_whole(); },
    .needs = {Need::config},
    .draws_on_peers = {Probe::config, Probe::metadata},
    .check = leftover_registration,
    .summary = "A node that has left the cluster is still registered.",
    .why =
        "Before the active controller raises a feature level, it checks that every registered node supports that level. "
        "It also checks nodes that were shut down long ago.",
    .example =
        "Broker 4 was shut down on Kafka 3.9 and was never unregistered. "
        "After the upgrade to 4.1, kafka-features.sh cannot raise metadata.version, because the registration of broker 4 does not support the new level.",
    .remedy =
        "You do not need to do anything now. "
        "A controller can be unregistered only with metadata.version 4.4-IV2 or later. "
        "Until then, before you finalize each new release, start a controller with this node.id once on that release, as an observer.",
    .source = "FeatureControlManager.reasonNotSupported",
    .across_nodes = true,
};

}  // namespace

Rules cluster_leftovers_rules() { return {leftover_registration_rule}; }

}  // namespace preflight
