// A controller that has forgotten that it led. Mirrors KafkaRaftClient.hasConsistentLeader.
#include "preflight/rules/rule.hpp"
#include "preflight/view/majority.hpp"

namespace preflight {
namespace {

QuorumState state_of(const Node& node) {
  const auto& log = node.facts.metadata;
  return log && log->quorum_state ? *log->quorum_state : QuorumState();
}

std::vector<const Node*> other_voters(const Context& c, const Quorum& quorum) {
  std::vector<const Node*> found;
  for (const auto id : quorum.ids()) {
    const auto* voter = id == c.node.id ? nullptr : quorum.node_of(id, c.cluster);
    if (voter != nullptr && quorum.counts(*voter) && !c.cluster.is_absent(voter->name()))
      found.push_back(voter);
  }
  return found;
}

/// A voter that would tell this node that it leads, before any tells it of a later epoch.
const Node* last_follower(const Context& c, std::span<const Node* const> voters) {
  const auto own = state_of(c.node);
  std::int64_t known = std::max<std::int64_t>(own.epoch + (own.leader == c.node.id ? 1 : 0),
                                              c.node.progress().first);
  for (const auto* voter : voters) {
    if (voter->running) known = std::max<std::int64_t>(known, state_of(*voter).epoch);
  }
  const auto found = std::ranges::find_if(voters, [&](const Node* voter) {
    const auto state = state_of(*voter);
    return state.leader == c.node.id && state.epoch >= known;
  });
  return found == voters.end() ? nullptr : *found;
}

Outcome forgotten_leadership(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  const auto voters = other_voters(c, quorum);
  const auto* follower = last_follower(c, voters);
  auto out = resting_on(Need::other_nodes);
  if (follower == nullptr) return out;
  Ids whole;
  Ids running;
  const Node* next = nullptr;
  for (const auto* voter : voters) {
    if (!has_whole_log(voter)) continue;
    whole.push_back(*voter->id);
    if (voter->running) running.push_back(*voter->id);
    if (!voter->running && (next == nullptr || voter->progress() > next->progress())) next = voter;
  }
  const bool is_voter = quorum.counts(c.node);
  if (!is_voter && !quorum.is_carried_by(whole)) return out;
  // Without pre-votes, voters that have no leader soon leave that epoch behind by themselves.
  auto& finding = out.add(
      refuse_if(c.node.kafka.has_pre_vote || !is_voter), c.node.metadata_path(),
      fmt::format(
          "Controller {} still has this node as the leader of epoch {}, but this node's disk has no record of that. "
          "This node exits when another voter names it as that leader.",
          follower->name(), state_of(*follower).epoch));
  if (quorum.is_carried_by(running)) {
    finding.retryable = true;
  } else if (next != nullptr && quorum.is_carried_by(whole)) {
    finding.remedy = fmt::format(
        "Leave this controller stopped, and start controller {} first, so that the other voters elect another leader. "
        "Then take new facts, and ask again.",
        next->name());
  } else {
    finding.remedy = fmt::format(
        "Copy the file {}/quorum-state from node {} into {}, and keep the same file owner. "
        "Then ask again.",
        follower->metadata_path(), follower->name(), c.node.metadata_path());
  }
  return out;
}

constexpr Rule forgotten_leadership_rule{
    .id = "quorum.forgotten-leadership",
    .when = before_a_start_on_present_storage,
    .applies =
        [](const Context& c) {
          return c.node.settings.controller && c.node.keeps_metadata() && !c.node.running &&
                 !c.node.is_sole_voter() && !c.node.is_blank();
        },
    .needs = {Need::metadata_probe, Need::identity},
    .draws_on_peers = {Probe::config, Probe::metadata, Probe::identity},
    .check = forgotten_leadership,
    .summary =
        "The other voters have this controller as their leader, but its disk has no record of that.",
    .why =
        "The last leader was restored from a snapshot, or formatted. "
        "A controller exits if another voter names it as the leader of an epoch that it does not know.",
    .example =
        "All controllers lose power while controller 100 is the leader. "
        "You format a new disk for controller 100, and start controllers 101 and 100. "
        "Controller 101 tells controller 100 that it is the leader, and controller 100 exits.",
    .remedy =
        "Wait until the other voters have elected another leader. Then take new facts, and ask again.",
    .source = "KafkaRaftClient.hasConsistentLeader",
    .cause = Cause::no_quorum,
    .log_lines = {"which is inconsistent with current leader"},
};

}  // namespace

Rules quorum_leadership_rules() { return {forgotten_leadership_rule}; }

}  // namespace preflight
