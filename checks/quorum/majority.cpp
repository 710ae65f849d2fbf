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
    out.unknown(
        c.node.config_subject(),
        "this blank voter may replace one whose log the quorum still needs, and nothing here shows a majority of the others");
  }
  return out;
}

constexpr Rule unproven_format_rule{
    .id = "quorum.unproven-format",
    .when = before_a_format,
    .nodes = server_nodes,
    .needs = {Need::identity},
    .check = unproven_format,
    .summary = "a voter is to be formatted with no evidence of the quorum",
    .why =
        "A formatted voter has forgotten what it acknowledged. "
        "It may then help elect a leader that lacks committed metadata.",
    .remedy =
        "pass the other voters' facts with --peer, or --new-cluster if this quorum is being founded",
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
      fmt::format("without this node, the {} have no caught-up majority: {}",
                  counted(static_cast<std::int64_t>(majority.voters), "voter"), majority.account));
  finding.retryable = majority.comes_by_waiting;
  if (std::ranges::any_of(quorum.ids(),
                          [&](auto id) { return c.stops_with(quorum.name_of_voter(id)); }))
    finding.remedy = smaller_batch;
  if (!quorum.can_do_without(c.node.id))
    finding.remedy =
        "with these groups and weights, the ensemble can never do without this server. Change them first, or waive this rule and expect an outage";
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
    .summary = "the other voters do not form a caught-up, undamaged majority",
    .why = "A stop would end the quorum, and a format could lose metadata that was committed.",
    .remedy =
        "bring the other voters back, and wait until they have caught up. Make an observer a voter again with the commands that its own start gate prints. Leave this node's disk as it is",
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
          "this controller has run before, and --initial-controllers gives its empty disk the old one's vote: it could then help to elect a leader that lacks committed metadata");
    }
    return out;
  }
  if (const auto* other = voter_with_data(c);
      other != nullptr && (c.node.is_zookeeper() || c.node.is_blank())) {
    out.refuse(c.node.config_subject(),
               fmt::format("{} founds a new quorum, but node {} holds the data of one",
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
    .summary = "a node is to found a quorum that already exists",
    .why =
        "A replacement that is formatted with --standalone starts a second quorum under the same cluster id.",
    .remedy =
        "leave out --new-cluster, --standalone and --initial-controllers; in a dynamic quorum, format with --no-initial-controllers and then add the voter",
    .supersedes = {"quorum.no-majority", "quorum.unproven-format"},
};

Outcome unknown_state(const Context& c) {
  if (!stops_a_voter(c)) return not_applicable();
  const auto majority = majority_without(c);
  if (majority.state != Majority::State::unknown) return {};
  if (!c.must_see_the_others()) return resting_on(Need::other_voters);
  Outcome out;
  out.unknown(c.node.config_subject(),
              fmt::format("nothing shows whether the other voters form a majority{}{}",
                          majority.account.empty() ? "" : ": ", majority.account));
  return out;
}

constexpr Rule unknown_state_rule{
    .id = "quorum.unknown-state",
    .when = before_a_stop,
    .nodes = server_nodes,
    .needs = {Need::config},
    .check = unknown_state,
    .summary = "nothing shows the other voters",
    .why =
        "A voter can be spared only while the others form a majority, and its own disk does not say.",
    .remedy =
        "pass the other voters' facts with --host or --peer, and name those that are gone with --absent",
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
        majority.is_down ? serves_as_it_stands(c, replica) : has(replica.state->isr, c.node.id);
    if (replica.state->isr.size() > 1 && serves) stuck.add(replica.name());
  }
  Outcome out;
  if (stuck.count > 0) {
    auto& finding = out.add(
        Level::refuse, stuck,
        fmt::format(
            "the quorum {} no majority ({}), so nothing can elect another leader or take this broker out of the ISR",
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
    .summary = "a broker is to be stopped while the controllers or ZooKeeper have no majority",
    .why = "The brokers go on serving without a quorum, but only as long as none of them stops.",
    .remedy = "bring the voters back first",
    .supersedes = {"replica.goes-offline", "replica.below-min-isr"},
};

Outcome sole_voter(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  if (!is_a_voter(c, quorum) || !goes_down(c)) return not_applicable();
  Outcome out;
  if (quorum.survives_no_stop()) {
    out.warn(
        c.node.config_subject(),
        fmt::format("with {}, any stop leaves the cluster without a quorum until this node is back",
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
    .summary = "the quorum can never survive a stop",
    .why = "With one or two voters, waiting does not help. So it only warns.",
    .remedy = "expect an interruption; three voters survive one stop",
};

Outcome even_voters(const Context& c) {
  const auto count = c.node.voters().size();
  if (count == 0 || (c.node.is_kafka() && c.node.settings.zookeeper_mode)) return not_applicable();
  Outcome out;
  if (count % 2 == 0) {
    out.warn(c.node.config_subject(),
             fmt::format("{} voters survive no more failures than {} would", count, count - 1));
  }
  return out;
}

constexpr Rule even_voters_rule{
    .id = "quorum.even-voters",
    .nodes = server_nodes,
    .needs = {Need::config},
    .check = even_voters,
    .summary = "the number of voters is even",
    .why = "A majority of four is three, so the fourth adds only one more thing that can fail.",
    .remedy = "run three or five voters",
};

}  // namespace

Rules quorum_majority_rules() {
  return {unproven_format_rule, no_majority_rule, not_new_rule, unknown_state_rule, down_rule,
          not_redundant_rule,   even_voters_rule};
}

}  // namespace preflight
