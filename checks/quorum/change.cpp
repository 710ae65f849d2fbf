// A change of voters that was begun, and not finished.
#include "preflight/rules/rule.hpp"
#include "preflight/view/quorum.hpp"

namespace preflight {
namespace {

/// Another rule, or the steps, say it there.
bool is_told_on_the_node(const Context& c, const Node& controller, bool has_seat) {
  const auto& operation = c.operation();
  const bool is_judged =
      c.cluster.is_judged_whole()
          ? c.request.together.empty() || has(c.request.together, controller.name())
          : &controller == &c.node;
  const bool is_left_running =
      c.cluster.is_judged_whole() && operation.happens_at_boot() && controller.running;
  return is_judged && !is_left_running &&
         (operation.retires_node || (has_seat && (operation.starts || operation.follows_a_start)));
}

Outcome unfinished_change(const Context& c) {
  const auto* authority = c.cluster.authority();
  const auto quorum = authority == nullptr ? Quorum() : quorum_of(*authority);
  if (!quorum.is_dynamic()) return not_applicable();
  Outcome out;
  for (const auto* controller : c.cluster.controllers()) {
    const bool has_seat = quorum.seat_of(*controller) != nullptr;
    if (quorum.counts(*controller) || (!has_seat && !controller->running) ||
        is_told_on_the_node(c, *controller, has_seat))
      continue;
    out.warn(
        "controller " + controller->name(),
        has_seat
            ? "it has a new disk, but its seat still belongs to the old one, so the quorum has one vote less than it seems to"
            : "it runs as an observer: it was not yet added to the voters, or was removed and not yet stopped");
  }
  return out;
}

constexpr Rule unfinished_change_rule{
    .id = "quorum.unfinished-change",
    .when = before_any_change,
    .needs = {Need::config},
    .draws_on_peers = {Probe::config, Probe::metadata, Probe::identity, Probe::contents},
    .check = unfinished_change,
    .summary = "a controller is half added, replaced or removed",
    .why = "An observer follows the metadata log and looks healthy, but it has no vote.",
    .remedy =
        "to make it a voter, ask the ready gate on that controller; to take it out, ask the retire gate there. Each prints the next command",
    .across_nodes = true,
};

}  // namespace

Rules quorum_change_rules() { return {unfinished_change_rule}; }

}  // namespace preflight
