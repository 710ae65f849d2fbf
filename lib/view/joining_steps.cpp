// The steps by which a new disk, broker or controller joins a KRaft cluster.
#include "preflight/base/unicode.hpp"
#include "preflight/view/command.hpp"
#include "preflight/view/readiness.hpp"
#include "preflight/view/voter_change.hpp"
#include "steps.hpp"

namespace preflight {
namespace {

bool needs_format(const Context& c) { return std::ranges::any_of(c.node.dirs, &Dir::unformatted); }

Step format_step(const Context& c) {
  const bool is_blank = c.node.is_blank();
  Step step{is_blank ? "Format this node's directories with the cluster's id."
                     : "Format the new directory. The other directories stay as they are."};
  if (!c.operation().formats) {
    step.action = "Run kafka-preflight format first, and go on when it says go. " + step.action;
    step.commands = {is_blank ? command_on_node(c, operations::format, {})
                              : command_on_node(c, operations::format, {{"ignore-formatted"}})};
    return step;
  }
  step.needs_go = true;
  // The command after -- does it.
  if (c.request.format_flags) return step;
  const bool needs_choice = c.node.settings.controller && c.node.settings.static_voters.empty();
  step.commands = {fmt::format("kafka-storage.sh format --cluster-id={} --config {}{}{}",
                               shell_word(c.cluster_id().value_or("")), config_word(c.node),
                               is_blank ? "" : " --ignore-formatted",
                               needs_choice ? " --no-initial-controllers" : "")};
  return step;
}

/// Up to the question whether it is back, which also prints what a controller has still to do.
std::vector<Step> steps_into_service(const Context& c, std::string_view goal) {
  std::vector<Step> steps;
  if (needs_format(c)) steps.push_back(format_step(c));
  const bool needs_go = steps.empty() || steps.front().needs_go;
  if (!c.node.running)
    steps.push_back(
        {.action = "Start this node, once kafka-preflight start says go.", .needs_go = needs_go});
  steps.push_back(
      {.action = fmt::format("Wait until {}.", goal), .needs_go = needs_go && !c.node.running});
  if (needs_go) steps.back().commands = {command_on_node(c, operations::ready, {{"wait", "600"}})};
  return steps;
}

Procedure new_voter(const Context& c, const Quorum& quorum) {
  const bool has_old_seat = quorum.seat_of(c.node) != nullptr;
  Procedure procedure{
      has_old_seat
          ? "This controller has a new disk. "
            "The quorum still lists the directory id of the old disk as the voter."
          : fmt::format("This controller is not among the voters ({}).", join(quorum.ids()))};
  const bool has_caught_up = c.node.running && lag_of_controller(c).empty();
  if (!has_caught_up)
    procedure.ahead = steps_into_service(c,
                                         "this controller has caught up as an observer. "
                                         "Then kafka-preflight ready prints the next command");
  Step seat{has_old_seat ? "Remove the old voter, and add this controller to the voters."
                         : "Add this controller to the voters."};
  if (joins_by_itself(c.node)) {
    seat.action = fmt::format(
        "Wait until this controller has made itself a voter. It does that because it has {}=true.",
        auto_join_key);
  } else if (has_caught_up) {
    seat.action +=
        " Run the command on this controller's own host. "
        "Set CONTROLLER to the host:port of a voter.";
    seat.commands = {take_seat_command(c.node, quorum)};
    seat.needs_go = true;
  }
  procedure.ahead.push_back(std::move(seat));
  if (has_old_seat) return procedure;
  procedure.ahead.push_back({fmt::format(
      "Add this controller's address to {} on every node. A running broker learns it only when it restarts.",
      bootstrap_servers_key)});
  procedure.ahead.push_back(
      {"If this controller replaces another one, run kafka-preflight retire for the old one."});
  return procedure;
}

Procedure observer_of_a_static_quorum(const Context& c) {
  Procedure procedure{
      "This controller is only an observer, because no voter can be added to a static quorum."};
  procedure.ahead.push_back({fmt::format(
      "Once every node runs Kafka 4.1 or later, make the quorum dynamic. "
      "To do that, run this on a running node: kafka-preflight finalize -- kafka-features.sh --bootstrap-server HOST:PORT upgrade --feature {}=1",
      kraft_version)});
  if (c.node.running && c.node.kafka.raises_kraft_version)
    procedure.ahead.back().commands = {make_dynamic_command(c)};
  procedure.ahead.push_back({"Run kafka-preflight ready on this node."});
  return procedure;
}

Procedure leftover_voter_list(const Context& c) {
  Step step{.action = fmt::format("Restart this node with {} in place of {}. "
                                  "Then do the same on the other nodes, one at a time.",
                                  bootstrap_servers_key, voters_key),
            .needs_go = true};
  std::vector<ConfigEdit> edits{{voters_key}};
  if (setting(c.node.facts.config.values, bootstrap_servers_key).empty())
    edits = {
        {bootstrap_servers_key, join(first_addresses(c.node, NodeKind::kafka), ","), voters_key}};
  add_edits(c, operations::restart, std::move(edits), step);
  return {fmt::format("The quorum is dynamic, but this node's config still has {}.", voters_key),
          {std::move(step)}};
}

}  // namespace

std::optional<Procedure> joining_procedure(const Context& c) {
  const auto& operation = c.operation();
  if (c.cluster.authority() == nullptr || !c.node.keeps_metadata() || operation.edits ||
      c.request.new_cluster || (!operation.starts && !operation.follows_a_start) ||
      c.cluster_id() != c.cluster.id())
    return std::nullopt;
  const auto quorum = quorum_of(c.node, c.cluster);
  if (c.node.settings.controller && !quorum.voters.empty() && !quorum.counts(c.node))
    return quorum.is_dynamic() ? new_voter(c, quorum) : observer_of_a_static_quorum(c);
  if (needs_format(c) && operation.formats)
    return Procedure{
        c.node.is_blank() ? "This node is blank." : "This node has a new, blank directory.",
        steps_into_service(c, "this node is in service")};
  if (quorum.is_dynamic() && !c.node.settings.static_voters.empty() && operation.stops)
    return leftover_voter_list(c);
  return std::nullopt;
}

}  // namespace preflight
