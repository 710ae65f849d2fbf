// Whether the quorum can spare this voter.
#include "preflight/view/majority.hpp"

#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/batches.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

bool formats_a_voter(const Context& c) {
  if (!c.operation().formats || c.node.is_sole_voter()) return false;
  if (c.node.is_zookeeper())
    return c.node.facts.zookeeper && c.node.facts.zookeeper->empty && !c.node.zookeeper.standalone;
  const auto* home = c.node.metadata_home();
  return c.node.settings.controller && home != nullptr && home->unformatted();
}

/// Another voter of this node's kind that holds data, or null.
const Node* voter_with_data(const Context& c) {
  const auto* best = c.node.is_zookeeper() ? c.cluster.zookeeper() : c.cluster.authority();
  return best == nullptr || best == &c.node ||
                 (best->is_zookeeper() && best->facts.zookeeper->empty)
             ? nullptr
             : best;
}

Outcome unproven_format(const Context& c) {
  if (!formats_a_voter(c)) return not_applicable();
  Outcome out;
  if (!c.request.new_cluster &&
      (voter_with_data(c) == nullptr || majority_without(c).state == Majority::State::unknown)) {
    out.unknown(c.node.config_subject(),
                "This blank voter may replace one whose log the quorum still needs. "
                "The facts do not show that the other voters form a majority.");
  }
  return out;
}

constexpr Rule unproven_format_rule{
    .id = "quorum.unproven-format",
    .when = before_a_format,
    .nodes = server_nodes,
    .needs = {Need::identity},
    .check = unproven_format,
    .summary = "A voter is to be formatted, and no facts show the state of its quorum.",
    .why =
        "A formatted voter no longer has the records that it acknowledged. "
        "It may then help to elect a leader that lacks committed metadata.",
    .example =
        "Controller 101 is behind, so only controllers 100 and 102 have the newest topic. "
        "You format controller 100 while controller 102 is down. "
        "Controllers 100 and 101 elect a leader, and the topic is lost.",
    .remedy =
        "Pass the other voters' facts with --peer. "
        "If you are creating a new quorum, pass --new-cluster instead.",
    .source = "KafkaRaftClient.handleVoteRequest; FastLeaderElection",
};

/// A blank controller of a dynamic quorum cannot tell yet, and counts as one.
bool is_a_voter(const Context& c, const Quorum& quorum) {
  return quorum.voters.empty() || c.node.is_zookeeper() ? c.node.is_voter() : quorum.counts(c.node);
}

bool goes_down(const Context& c) {
  return c.operation().stops && (c.node.running || c.operation().leaves_stopped());
}

bool stops_a_voter(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  return goes_down(c) && is_a_voter(c, quorum) && !quorum.survives_no_stop();
}

Outcome no_majority(const Context& c) {
  const bool replaces =
      formats_a_voter(c) && voter_with_data(c) != nullptr && !c.request.new_cluster;
  if (!replaces && !stops_a_voter(c)) return not_applicable();
  const auto majority = majority_without(c);
  if (majority.state == Majority::State::unknown) return resting_on(Need::other_voters);
  const auto quorum = quorum_of(c.node, c.cluster);
  // A controller that joins a dynamic quorum takes nothing away from it. Where the others are
  // stopped and every log is at hand, the rule on older logs knows the order to start in.
  const bool has_an_order = majority.all_logs_are_whole && !majority.comes_by_waiting;
  const bool is_harmless =
      replaces ? c.node.is_kafka() && (quorum.seat_of(c.node) == nullptr || has_an_order)
               : majority.is_down;
  Outcome out;
  if (majority.state != Majority::State::lacking || is_harmless) return out;
  auto& finding = out.refuse(
      c.node.config_subject(),
      fmt::format("Without this node, the {} have no majority that is caught up ({}).",
                  counted(static_cast<std::int64_t>(majority.voters), "voter"), majority.account));
  finding.retryable = majority.comes_by_waiting;
  if (std::ranges::any_of(quorum.ids(),
                          [&](auto id) { return c.stops_with(quorum.name_of_voter(id)); }))
    finding.remedy = smaller_batch;
  if (!quorum.can_do_without(c.node.id))
    finding.remedy =
        "With these group.N and weight.N settings, the ensemble never has a majority without this server. "
        "Change those settings first, or waive this rule and expect an outage.";
  return out;
}

constexpr Rule no_majority_rule{
    .id = "quorum.no-majority",
    .when = [](const Operation& it) { return it.formats || it.stops; },
    .nodes = server_nodes,
    .needs = {Need::config},
    .draws_on_peers = {Probe::config, Probe::service, Probe::metadata, Probe::database,
                       Probe::contents},
    .check = no_majority,
    .summary = "The other voters do not form a majority that is running, caught up and undamaged.",
    .why =
        "If this voter stops, the quorum has no leader. "
        "If this voter is formatted, committed metadata can be lost.",
    .example =
        "Controller 102 is down for repair, and you restart controller 101. "
        "Controller 100 alone is no majority of three. "
        "No topic can be created and no partition leader can be elected until controller 101 is back.",
    .remedy =
        "First bring the other voters back, and wait until they have caught up. "
        "If one of them is only an observer, make it a voter again with the commands that kafka-preflight start prints on that node. "
        "Leave this node's disk as it is.",
    .source = "LeaderState; QuorumMaj; QuorumHierarchical",
};

Outcome not_new(const Context& c) {
  const auto is_given = [&](const char* flag) {
    return c.request.format_flags && c.request.format_flags->contains(flag);
  };
  const bool standalone = is_given("standalone");
  const bool lists_voters = is_given("initial-controllers");
  if (!c.cluster.has_peers() || (!standalone && !lists_voters && !c.request.new_cluster))
    return not_applicable();
  Outcome out;
  // The last of the first voters may be formatted after the others have begun.
  if (!standalone && !c.request.new_cluster) {
    const auto* other = voter_with_data(c);
    if (other != nullptr && formats_a_voter(c) && has(other->metadata()->controllers, c.node.id)) {
      out.refuse(
          c.node.config_subject(),
          "This controller has run before, and --initial-controllers gives the vote of its old disk to the empty disk. "
          "It could then help to elect a leader that lacks committed metadata.");
    }
    return out;
  }
  if (const auto* other = voter_with_data(c);
      other != nullptr && (c.node.is_zookeeper() || c.node.is_blank())) {
    out.refuse(c.node.config_subject(),
               fmt::format("{} is for a new quorum, but node {} already has the data of a quorum.",
                           standalone ? "--standalone" : "--new-cluster", other->name()));
  }
  return out;
}

constexpr Rule not_new_rule{
    .id = "quorum.not-new",
    .when = before_a_format,
    .nodes = server_nodes,
    .needs = {Need::identity},
    .draws_on_peers = {Probe::config, Probe::metadata, Probe::database, Probe::contents},
    .check = not_new,
    .summary = "A node is to be formatted for a new quorum, but the quorum already exists.",
    .why =
        "A replacement node that is formatted with --standalone starts a second quorum with the same cluster id.",
    .example =
        "Controller 100 loses its disk, and the provisioning script formats the new disk with --standalone, as it did on the first day. "
        "Controller 100 elects itself with an empty log, while controllers 101 and 102 have the real metadata.",
    .remedy =
        "To join the existing quorum, leave out --new-cluster, --standalone and --initial-controllers. "
        "In a dynamic quorum, format with --no-initial-controllers, and then add the controller to the voters.",
    .source = "KIP-853; Formatter",
    .supersedes = {"quorum.no-majority", "quorum.unproven-format"},
};

Outcome unknown_state(const Context& c) {
  if (!stops_a_voter(c)) return not_applicable();
  const auto majority = majority_without(c);
  if (majority.state != Majority::State::unknown) return {};
  if (!c.must_see_the_others()) return resting_on(Need::other_voters);
  Outcome out;
  out.unknown(c.node.config_subject(),
              fmt::format("The facts do not show whether the other voters form a majority{}.",
                          majority.account.empty() ? "" : " (" + majority.account + ")"));
  return out;
}

constexpr Rule unknown_state_rule{
    .id = "quorum.unknown-state",
    .when = before_a_stop,
    .nodes = server_nodes,
    .needs = {Need::config},
    .check = unknown_state,
    .summary = "No facts show the state of the other voters.",
    .why =
        "A voter can stop safely only while the other voters form a majority. "
        "Its own disk does not show whether they do.",
    .example =
        "You run kafka-preflight stop on controller 100 with no other facts. "
        "Controller 102 failed an hour ago, and the disk of controller 100 does not show that. "
        "A stop would leave one voter of three.",
    .remedy =
        "Pass the other voters' facts with --host or --peer. "
        "Name each voter that no longer exists with --absent.",
    .source = "kafka-preflight-stop(1)",
};

Outcome down(const Context& c) {
  const auto majority = majority_without(c);
  const auto* server = c.node.settings.zookeeper_mode ? c.cluster.zookeeper() : nullptr;
  const bool has_no_others = c.node.is_sole_voter() ||
                             (server != nullptr && server->zookeeper.standalone && server->running);
  if (!majority.goes_down) return has_no_others ? Outcome() : resting_on(Need::other_voters);
  Tally stuck;
  for (const auto& replica : c.assigned->replicas) {
    const bool serves =
        majority.is_down ? serves_as_it_stands(c, replica) : has(replica.state.isr, c.node.id);
    if (replica.state.isr.size() > 1 && serves) stuck.add(replica.name());
  }
  Outcome out;
  if (stuck.count > 0) {
    auto& finding = out.add(
        Level::refuse, stuck,
        fmt::format(
            "The quorum {} no majority ({}). "
            "Without a majority, Kafka cannot elect another leader for this partition or remove this broker from its ISR.",
            majority.is_down ? "has" : "would have", majority.account));
    if (!majority.is_down) finding.remedy = smaller_batch;
  }
  return out;
}

constexpr Rule down_rule{
    .id = "quorum.down",
    .when = before_a_stop,
    .applies = [](const Context& c) { return c.node.running && c.node.settings.broker; },
    .needs = {Need::in_sync_replicas},
    .draws_on_peers = {Probe::config, Probe::metadata, Probe::database, Probe::contents},
    .check = down,
    .summary =
        "A broker is to be stopped while the controllers or the ZooKeeper servers have no majority.",
    .why =
        "Brokers continue to serve clients without a quorum, but only as long as none of them stops.",
    .example =
        "Two of three controllers are down, and clients notice nothing. "
        "You stop broker 1, which leads orders-0. "
        "No new leader is elected, so orders-0 is offline although its other replicas are in sync.",
    .remedy = "First bring the voters back, so that they form a majority again.",
    .source = "ReplicationControlManager; Partition.maybeIncrementLeaderHW",
    .supersedes = {"replica.goes-offline", "replica.below-min-isr"},
};

Outcome sole_voter(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  if (!is_a_voter(c, quorum) || !goes_down(c)) return not_applicable();
  Outcome out;
  if (quorum.survives_no_stop()) {
    out.warn(
        c.node.config_subject(),
        fmt::format(
            "The quorum has only {}. When this node stops, the cluster has no quorum until the node is back.",
            counted(std::ssize(quorum.voters), "voter")));
  }
  return out;
}

constexpr Rule not_redundant_rule{
    .id = "quorum.not-redundant",
    .when = before_a_stop,
    .nodes = server_nodes,
    .needs = {Need::config},
    .draws_on = {Probe::metadata},
    .check = sole_voter,
    .summary = "The quorum has too few voters to keep a majority when one of them stops.",
    .why =
        "With one or two voters, every stop ends the majority. "
        "Waiting does not help, so this rule only warns.",
    .example =
        "A cluster has one controller, and you restart it. "
        "Until it is back, no topic can be created and no partition leader can be elected.",
    .remedy =
        "Expect an interruption. A quorum of three voters keeps its majority when one of them stops.",
    .source = "LeaderState; QuorumMaj",
};

Outcome even_voters(const Context& c) {
  const auto count = c.node.voters().size();
  if (count == 0 || (c.node.is_kafka() && c.node.settings.zookeeper_mode)) return not_applicable();
  Outcome out;
  if (count % 2 == 0) {
    out.warn(c.node.config_subject(),
             fmt::format("A quorum of {} voters survives no more failures than a quorum of {}.",
                         count, count - 1));
  }
  return out;
}

constexpr Rule even_voters_rule{
    .id = "quorum.even-voters",
    .nodes = server_nodes,
    .needs = {Need::config},
    .check = even_voters,
    .summary = "The number of voters is even.",
    .why =
        "A majority of four voters is three. "
        "The fourth voter adds no safety, and is one more node that can fail.",
    .example =
        "You run four controllers, two in each of two data centers. "
        "When either data center fails, the two controllers that remain are no majority.",
    .remedy = "Run three or five voters.",
    .source = "LeaderState; QuorumMaj",
};

}  // namespace

Rules quorum_majority_rules() {
  return {unproven_format_rule, no_majority_rule, not_new_rule, unknown_state_rule, down_rule,
          not_redundant_rule,   even_voters_rule};
}

}  // namespace preflight
