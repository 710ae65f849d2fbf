// A change of voters that is not finished, or was begun in the wrong way.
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
         (operation.retires() || (has_seat && (operation.starts || operation.follows_a_start)));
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
            ? "This controller's disk is new or lost, but the quorum still has the directory.id of the old disk as its voter. "
              "The quorum has one vote less than it seems to have."
            : "This controller runs as an observer. "
              "It was not yet added to the voters, or it was removed from them and not yet stopped.");
  }
  return out;
}

constexpr Rule unfinished_change_rule{
    .id = "quorum.unfinished-change",
    .when = before_any_change,
    .needs = {Need::config},
    .draws_on_peers = {Probe::config, Probe::metadata, Probe::identity, Probe::contents},
    .check = unfinished_change,
    .summary = "A controller is only partly added to the quorum, replaced or removed.",
    .why = "An observer follows the metadata log and looks healthy, but it has no vote.",
    .example =
        "Controller 102 gets a new disk and starts, but nobody adds it to the voters again. "
        "All three controllers run. "
        "When you restart controller 101, only one voter is left, and the quorum has no leader.",
    .remedy =
        "To make the controller a voter, run kafka-preflight ready on it. "
        "To remove the controller, run kafka-preflight retire on it. "
        "Each of them prints the next command.",
    .source = "KIP-853; VoterSet",
    .across_nodes = true,
};

/// Whether the other node's log is of a quorum that this founder did not found.
bool has_another_origin(const Node& other, const Node& node, const Voter& founder) {
  const auto* log = other.metadata();
  if (&other == &node || log == nullptr || other.stored_cluster_id != node.stored_cluster_id)
    return false;
  if (!log->first_voters.empty()) return log->first_voters != std::vector{founder};
  // No voter can have been added or removed without the only one.
  const auto quorum = quorum_of(other);
  const bool is_still_alone = node.facts.metadata->voters == std::vector{founder};
  return !quorum.voters.empty() && !has(quorum.voters, founder) &&
         other.progress() > node.progress() && (is_still_alone || quorum.seat_of(node) != nullptr);
}

Outcome second_founder(const Context& c) {
  const auto& stored = c.node.facts.metadata;
  if (!stored || stored->first_voters.size() != 1) return {};
  const auto& founder = stored->first_voters.front();
  const auto* home = c.node.metadata_home();
  Outcome out;
  if (home == nullptr || home->identity.directory_id != Uuid::parse(founder.directory_id))
    return out;
  // The true founder has brokers, or other voters, that follow it.
  const bool is_followed = std::ranges::any_of(c.cluster.nodes(), [&](const Node& other) {
    return &other != &c.node && other.metadata() != nullptr &&
           other.metadata()->first_voters == stored->first_voters;
  });
  const auto other = std::ranges::find_if(c.cluster.nodes(), [&](const Node& each) {
    return has_another_origin(each, c.node, founder);
  });
  if (is_followed || other == c.cluster.nodes().end())
    return stored->end_offset == 0 ? resting_on(Need::other_nodes) : out;
  out.refuse(
      c.node.metadata_path(),
      fmt::format(
          "This controller was formatted with --standalone, but node {} belongs to a quorum that began without this controller. "
          "This controller elects itself. "
          "Then it exits, or it follows that quorum with a log whose first records are its own.",
          other->name()));
  return out;
}

constexpr Rule second_founder_rule{
    .id = "quorum.second-founder",
    .when =
        [](const Operation& it) {
          return before_a_start_on_present_storage(it) || it.follows_a_start;
        },
    .applies =
        [](const Context& c) {
          return c.node.settings.controller && c.node.kafka.has_dynamic_quorum;
        },
    .needs = {Need::metadata_probe, Need::identity},
    .draws_on_peers = {Probe::config, Probe::metadata, Probe::identity},
    .check = second_founder,
    .summary = "A controller that joins an existing quorum was formatted to create a new quorum.",
    .why =
        "The metadata log of such a controller has other records than the cluster's log at the same offsets, and Kafka does not notice. "
        "The controller must never become a voter with that log.",
    .example =
        "Controller 103 is to join three running controllers, but a script formats it with --standalone. "
        "At its first start it elects itself, and writes itself into its log as the only voter.",
    .remedy =
        "Stop this controller. "
        "Move its __cluster_metadata-0 directory out of the log directory. "
        "Then ask again: kafka-preflight start",
    .source = "KIP-853; Formatter; KafkaRaftClient",
    .cause = Cause::identity,
    .supersedes = {"quorum.directory-id-mismatch", "ready.not-voting"},
};

}  // namespace

Rules quorum_change_rules() { return {unfinished_change_rule, second_founder_rule}; }

}  // namespace preflight
