// Whether a quorum or an ensemble can do without this node for good.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/brokers.hpp"
#include "preflight/view/majority.hpp"
#include "preflight/view/voter_change.hpp"
#include "preflight/view/zookeeper_users.hpp"

namespace preflight {
namespace {

bool is_a_controller(const Context& c) { return c.node.settings.controller; }

/// The voters are to change, and to go on without it.
bool leaves_the_voters(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  if (quorum.seat_of(c.node) == nullptr) return false;
  return c.node.is_kafka() ? quorum.is_dynamic()
                           : !ends_the_ensemble(c) && !zookeeper_users(c).is_unused();
}

constexpr Probes of_voters{Probe::config, Probe::service, Probe::metadata, Probe::database,
                           Probe::contents};

Outcome no_majority(const Context& c) {
  if (!leaves_the_voters(c)) return not_applicable();
  const auto majority = majority_once_retired(c);
  Outcome out = resting_on(Need::other_voters);
  if (majority.state == Majority::State::holds) return {};
  if (majority.voters == 0) {
    auto& finding =
        out.refuse(c.node.config_subject(),
                   "no voter would remain, and only the voters keep the cluster's metadata");
    finding.remedy = "add another controller first: its format gate prints the steps";
    finding.irreversible = true;
  } else if (majority.state == Majority::State::lacking) {
    out.refuse(
           c.node.config_subject(),
           fmt::format(
               "the quorum needs a live, caught-up majority before and after this node leaves, with {} at the end, but {}",
               counted(static_cast<std::int64_t>(majority.voters), "voter"), majority.account))
        .retryable = majority.comes_by_waiting;
  }
  return out;
}

constexpr Rule no_majority_rule{
    .id = "retire.no-majority",
    .when = before_retiring_a_node,
    .nodes = server_nodes,
    .needs = {Need::config},
    .draws_on_peers = of_voters,
    .check = no_majority,
    .summary = "the voters that remain would have no live, caught-up majority",
    .why =
        "Kafka does not check that. The new set of voters counts as soon as it is written, and without a majority it has no leader.",
    .remedy =
        "bring the other voters back, and wait until they have caught up. If one of them is gone for good, retire that one first, with `kafka-preflight cluster retire --nodes ID --absent ID`",
};

Outcome fragile_quorum(const Context& c) {
  if (!leaves_the_voters(c)) return not_applicable();
  Outcome out;
  if (const auto left = majority_once_retired(c).voters; left == 1 || left == 2) {
    out.warn(c.node.config_subject(),
             fmt::format("with {} left, the quorum survives no stop and no failure",
                         counted(static_cast<std::int64_t>(left), "voter")));
  }
  return out;
}

constexpr Rule fragile_quorum_rule{
    .id = "retire.fragile-quorum",
    .when = before_retiring_a_node,
    .nodes = server_nodes,
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = fragile_quorum,
    .summary = "fewer than three voters would remain",
    .why = "Three voters survive the loss of one. One or two do not.",
    .remedy = "if another node is to take its place, add that one first",
};

Outcome static_quorum(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  Outcome out;
  if (quorum.is_dynamic() || quorum.seat_of(c.node) == nullptr) return out;
  auto& finding = out.refuse(
      c.node.config_subject(),
      "the quorum is static, so its voters cannot change: it would go on counting this one, as a voter that is down");
  if (!c.node.kafka.raises_kraft_version) return out;
  if (std::ranges::any_of(quorum.ids(), [&](std::int32_t id) { return is_stopped(c, id); })) {
    finding.remedy =
        "a quorum becomes dynamic only while every voter runs, so start this one, bring the other voters back, and ask again. "
        "To replace one that is gone, give the new machine the same node.id and address, and ask the format gate there";
    return out;
  }
  finding.remedy =
      "to replace it, give the new machine the same node.id and address, and ask the format gate there. "
      "To remove it, first make the quorum dynamic with this command, with BROKER set to the host:port of a running broker. That cannot be undone. Then ask again";
  finding.command = make_dynamic_command(c);
  return out;
}

constexpr Rule static_quorum_rule{
    .id = "retire.static-quorum",
    .when = before_retiring_a_node,
    .applies = is_a_controller,
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = static_quorum,
    .summary = "a voter of a static quorum is to retire",
    .why =
        "Nodes with different lists in controller.quorum.voters can elect two leaders. Only a dynamic quorum changes its voters safely.",
    .remedy =
        "to replace it, give the new machine the same node.id and address, and ask the format gate there. To remove it, first upgrade to Kafka 4.1 or later, which can make the quorum dynamic, and ask again",
};

Outcome would_rejoin(const Context& c) {
  Outcome out;
  if (c.node.running && joins_by_itself(c.node) && quorum_of(c.node, c.cluster).is_dynamic()) {
    out.refuse(
        c.node.config_subject(),
        fmt::format(
            "{} is true, so this controller makes itself a voter again within seconds of its removal",
            auto_join_key));
  }
  return out;
}

constexpr Rule would_rejoin_rule{
    .id = "retire.would-rejoin",
    .when = before_retiring_a_node,
    .applies = [](const Context& c) { return is_a_controller(c) && c.node.kafka.has_auto_join; },
    .needs = {Need::all_settings},
    .draws_on_peers = {Probe::config, Probe::metadata, Probe::contents},
    .check = would_rejoin,
    .summary = "a running controller would join the quorum again by itself",
    .why = "If it is then stopped for good, the quorum counts a voter that never comes back.",
    .remedy =
        "set controller.quorum.auto.join.enable=false in its config, restart it once its restart gate says go, and ask again",
};

Outcome sole_address(const Context& c) {
  const auto goes = [&](std::string_view address, const Node& asker) {
    return std::ranges::any_of(c.cluster.nodes(), [&](const Node& node) {
      return node.facts.kind == c.node.facts.kind &&
             (&node == &c.node || c.stops_with(node.name())) && is_address_of(node, address, asker);
    });
  };
  Strings cut_off;
  for (const auto& asker : c.cluster.nodes()) {
    const auto addresses = first_addresses(asker, c.node.facts.kind);
    if (&asker != &c.node && !c.stops_with(asker.name()) && !addresses.empty() &&
        std::ranges::all_of(addresses, [&](const std::string& each) { return goes(each, asker); }))
      cut_off.push_back(asker.name());
  }
  Outcome out = resting_on(Need::other_nodes);
  if (cut_off.empty()) return out;
  const std::string_view key = c.node.is_zookeeper() ? "zookeeper.connect" : bootstrap_servers_key;
  // A KRaft node also knows the voters from its own metadata log.
  out.add(
         refuse_if(c.node.is_zookeeper()), c.node.config_subject(),
         fmt::format(
             "the config of {} names no address of a server that stays, so it would not find the others{}",
             name_all(cut_off, "node"), c.node.is_zookeeper() ? "" : " with a new disk"))
      .remedy = fmt::format(
      "list the servers that stay in {} there, restart each of those nodes once its restart gate says go, and ask again",
      key);
  return out;
}

constexpr Rule sole_address_rule{
    .id = "retire.sole-address",
    .when = before_retiring_a_node,
    .nodes = server_nodes,
    .applies =
        [](const Context& c) {
          if (c.node.is_zookeeper()) return !ends_the_ensemble(c);
          return is_a_controller(c) && quorum_of(c.node, c.cluster).voters.size() > 1;
        },
    .needs = {Need::config},
    .draws_on_peers = {Probe::config},
    .check = sole_address,
    .summary = "another node knows no other way to the controllers or to ZooKeeper",
    .why =
        "A node looks for its quorum at the addresses in its config. An address is recognised by its text, so an alias is not.",
    .remedy = "list the servers that stay in that node's config, and restart it",
};

Outcome zookeeper_in_use(const Context& c) {
  const auto users = zookeeper_users(c);
  const bool is_the_end = ends_the_ensemble(c);
  auto reasons = users.kafka;
  reasons.insert(reasons.end(), users.others.begin(), users.others.end());
  Outcome out = resting_on(Need::tenants);
  // That Kafka needs the servers that stay goes without saying.
  if (reasons.empty() || (!is_the_end && !users.kafka.empty())) return out;
  auto& finding =
      out.add(refuse_if(is_the_end), c.node.config_subject(),
              fmt::format("ZooKeeper is still in use{}: {}",
                          is_the_end ? "" : ", so only this server can go", join(reasons, "; ")));
  finding.retryable = users.has_only_sessions;
  if (users.has_only_sessions)
    finding.remedy =
        "the session of a client that has gone ends within a minute, so ask again with --wait 60. ZooKeeper's command `cons` lists the clients that stay";
  if (users.kafka.empty() && !users.has_only_sessions)
    finding.remedy =
        "move the application that owns those znodes to another ensemble. If you know that nothing needs them, waive this rule";
  return out;
}

constexpr Rule zookeeper_in_use_rule{
    .id = "retire.zookeeper-in-use",
    .when = before_retiring_a_node,
    .nodes = zookeeper_nodes,
    .needs = {Need::config},
    .draws_on_peers = {Probe::config, Probe::metadata, Probe::database, Probe::identity},
    .check = zookeeper_in_use,
    .summary = "ZooKeeper is to go while Kafka, or something else, still uses it",
    .why =
        "Until a migration is finalized, the controller writes to ZooKeeper, and a rollback needs it. Other clusters and applications may share the ensemble.",
    .remedy =
        "finish the migration of each Kafka cluster, with the migrate and finalize gates, and restart every controller without zookeeper.metadata.migration.enable. Then ask again",
};

}  // namespace

Rules retire_voters_rules() {
  return {no_majority_rule,  fragile_quorum_rule, static_quorum_rule,
          would_rejoin_rule, sole_address_rule,   zookeeper_in_use_rule};
}

}  // namespace preflight
