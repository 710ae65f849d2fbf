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
                   "No voter would remain, and only the voters keep the cluster's metadata.");
    finding.remedy =
        "Add another controller first. "
        "Run kafka-preflight format on the new controller to see the steps.";
    finding.irreversible = true;
  } else if (majority.state == Majority::State::lacking) {
    out.refuse(
           c.node.config_subject(),
           fmt::format(
               "The quorum needs a live, caught-up majority both before and after this node leaves, with {} at the end. "
               "That is not the case now. Detail: {}.",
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
    .summary = "The voters that remain would have no live, caught-up majority.",
    .why =
        "Kafka does not check this when you remove a voter. "
        "The new set of voters counts as soon as it is written. "
        "If that set has no live majority, the quorum has no leader.",
    .example =
        "The voters are 100, 101 and 102, and 102 is down. You run remove-controller for 101. "
        "The new set is 100 and 102, so the command times out, and there is no active controller until 102 is back.",
    .remedy =
        "First bring the other voters back, and wait until they have caught up. "
        "If one of them will never come back, retire that one first: kafka-preflight cluster retire --nodes ID --absent ID",
    .source = "KIP-853; RemoveVoterHandler; QuorumMaj",
};

Outcome fragile_quorum(const Context& c) {
  if (!leaves_the_voters(c)) return not_applicable();
  Outcome out;
  if (const auto left = majority_once_retired(c).voters; left == 1 || left == 2) {
    out.warn(c.node.config_subject(),
             fmt::format(
                 "With {} left, the quorum loses its majority whenever one voter stops or fails.",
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
    .summary = "Fewer than three voters would remain.",
    .why =
        "A quorum of three voters keeps its majority when one voter is down. "
        "A quorum of one or two voters does not.",
    .example =
        "You retire one of three controllers. "
        "Later you restart one of the other two, and the cluster has no active controller until it is back.",
    .remedy = "If another node will replace this one, add that node first.",
    .source = "VoterSet; QuorumMaj",
};

Outcome static_quorum(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  Outcome out;
  if (quorum.is_dynamic() || quorum.seat_of(c.node) == nullptr) return out;
  auto& finding = out.refuse(c.node.config_subject(),
                             "The quorum is static, so its voters cannot change. "
                             "It would still count this controller, as a voter that is down.");
  if (!c.node.kafka.raises_kraft_version) return out;
  if (std::ranges::any_of(quorum.ids(), [&](std::int32_t id) { return is_stopped(c, id); })) {
    finding.remedy =
        "A quorum can become dynamic only while every voter runs. "
        "Start this controller, bring the other voters back, and ask again. "
        "To replace a voter that is gone, give the new machine the same node.id and address, and run kafka-preflight format there.";
    return out;
  }
  finding.remedy =
      "To replace this controller, give the new machine the same node.id and address, and run kafka-preflight format there. "
      "To remove this controller, first make the quorum dynamic with this command. "
      "That cannot be undone. Set BROKER to the host:port of a running broker. Then ask again.";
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
    .summary = "The controller that you want to retire is a voter of a static quorum.",
    .why =
        "Nodes with different lists in controller.quorum.voters can elect two leaders. "
        "Only a dynamic quorum can change its voters safely.",
    .example =
        "controller.quorum.voters lists 100, 101 and 102, and you switch 102 off permanently. "
        "The quorum still counts three voters. "
        "When you later restart 101, the cluster has no active controller until 101 is back.",
    .remedy =
        "To replace this controller, give the new machine the same node.id and address, and run kafka-preflight format there. "
        "To remove this controller, first upgrade to Kafka 4.1 or later, which can make the quorum dynamic. "
        "Then ask again.",
    .source = "KIP-853; QuorumConfig",
};

Outcome would_rejoin(const Context& c) {
  Outcome out;
  if (c.node.running && joins_by_itself(c.node) && quorum_of(c.node, c.cluster).is_dynamic()) {
    out.refuse(
        c.node.config_subject(),
        fmt::format("{} is true. "
                    "This controller will make itself a voter again within seconds of its removal.",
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
    .summary = "This running controller would join the quorum again by itself.",
    .why =
        "With controller.quorum.auto.join.enable=true, a running controller adds itself to the voters. "
        "If you then stop it permanently, the quorum counts a voter that never comes back.",
    .example =
        "You run remove-controller for controller 102 while it still runs. "
        "A few seconds later it is a voter again. "
        "You switch its machine off, and the quorum has a voter that is always down.",
    .remedy =
        "Set controller.quorum.auto.join.enable=false in this controller's config. "
        "Restart the controller once kafka-preflight restart says go. Then ask again.",
    .source = "KIP-853; KafkaRaftClient.shouldSendAddOrRemoveVoterRequest",
};

Outcome zookeeper_in_use(const Context& c) {
  const auto users = zookeeper_users(c);
  const bool is_the_end = ends_the_ensemble(c);
  auto reasons = users.kafka;
  reasons.insert(reasons.end(), users.others.begin(), users.others.end());
  Outcome out = resting_on(Need::tenants);
  // That Kafka needs the servers that stay goes without saying.
  if (reasons.empty() || (!is_the_end && !users.kafka.empty())) return out;
  auto message = fmt::format("ZooKeeper is still in use{}.",
                             is_the_end ? "" : ", so you can retire only this server");
  for (const auto& reason : reasons) message += " " + as_sentence(reason);
  auto& finding = out.add(refuse_if(is_the_end), c.node.config_subject(), std::move(message));
  finding.retryable = users.has_only_sessions;
  if (users.has_only_sessions)
    finding.remedy =
        "The session of a client that is gone ends within a minute, so ask again with --wait 60 added to the command. "
        "ZooKeeper's four-letter command cons lists the clients that are still connected.";
  if (users.kafka.empty() && !users.has_only_sessions)
    finding.remedy =
        "Move the application that owns those znodes to another ensemble. "
        "If you know that nothing needs them, waive this rule.";
  return out;
}

constexpr Rule zookeeper_in_use_rule{
    .id = "retire.zookeeper-in-use",
    .when = before_retiring_a_node,
    .nodes = zookeeper_nodes,
    .needs = {Need::config},
    .draws_on_peers = {Probe::config, Probe::metadata, Probe::database, Probe::identity},
    .check = zookeeper_in_use,
    .summary =
        "Kafka or another application still uses the ZooKeeper ensemble that you want to retire.",
    .why =
        "Until a migration is finalized, the active controller writes to ZooKeeper, and a rollback needs that data. "
        "Other Kafka clusters and other applications may use the same ensemble.",
    .example =
        "All brokers run in KRaft mode, but the controllers still have zookeeper.metadata.migration.enable=true. "
        "You switch ZooKeeper off and discard its disks. "
        "The controller can no longer write to ZooKeeper, and you can no longer roll back.",
    .remedy =
        "Finish the migration of each Kafka cluster, with kafka-preflight migrate and kafka-preflight finalize. "
        "Restart every controller without zookeeper.metadata.migration.enable. Then ask again.",
    .source = "KIP-866; KRaftMigrationDriver",
};

}  // namespace

Rules retire_voters_rules() {
  return {no_majority_rule, fragile_quorum_rule, static_quorum_rule, would_rejoin_rule,
          zookeeper_in_use_rule};
}

}  // namespace preflight
