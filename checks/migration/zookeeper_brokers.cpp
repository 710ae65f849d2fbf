// Whether the controllers can find, reach and register the brokers in ZooKeeper mode.
#include "preflight/config/listeners.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/dry_run.hpp"

namespace preflight {
namespace {

Outcome wrong_chroot(const Context& c) {
  const auto* server = c.cluster.zookeeper();
  if (server == nullptr) return resting_on(Need::znodes);
  const auto& clusters = server->database()->clusters;
  Strings chroots;
  for (const auto& cluster : clusters)
    chroots.push_back(cluster.chroot.empty() ? "/" : cluster.chroot);
  Outcome out;
  for (const auto* node : migrating_controllers(c)) {
    // With a cluster id to go by, the rules about ids say so.
    if (node->stored_cluster_id || (node == &c.node && c.request.cluster_id)) continue;
    const auto chroot = chroot_of(node->settings.zookeeper_connect);
    if (std::ranges::find(clusters, chroot, &KafkaZnodes::chroot) != clusters.end()) continue;
    out.refuse(
           node->config_subject(),
           fmt::format(
               "zookeeper.connect points to the path {} in ZooKeeper, where there is no Kafka cluster.{} The controller would wait for brokers forever.",
               chroot.empty() ? "/" : chroot,
               chroots.empty() ? "" : " There is one at " + join(chroots) + " instead."))
        .node = node->name();
  }
  return out;
}

constexpr Rule wrong_chroot_rule{
    .id = "migration.wrong-chroot",
    .nodes = every_node,
    .applies =
        [](const Context& c) { return copy_is_ahead(c) && !migrating_controllers(c).empty(); },
    .needs = {Need::config},
    .draws_on_peers = {Probe::database},
    .check = wrong_chroot,
    .summary =
        "A controller for the migration looks for the cluster at the wrong path in ZooKeeper.",
    .why =
        "The chroot is the path at the end of zookeeper.connect. "
        "If that path does not exist, the controller creates it and finds it empty.",
    .example =
        "The brokers have zookeeper.connect=zk1:2181/kafka, and the controllers have only zk1:2181. "
        "Every broker registers with the quorum, but the controller finds no broker in ZooKeeper. "
        "The copy never begins.",
    .remedy = "Give the controllers the brokers' zookeeper.connect, including its chroot.",
    .source = "KafkaZkClient.createZkClient; KRaftMigrationDriver.areZkBrokersReadyForMigration",
    .across_nodes = true,
};

/// Only then does the copy come by itself.
bool all_have_registered(const Context& c, const MetadataFacts& log) {
  const auto is_registered = [&](std::optional<std::int32_t> id) { return has(log.brokers, id); };
  const auto* znodes = c.cluster.znodes();
  return is_registered(c.node.id) &&
         (znodes == nullptr || (std::ranges::all_of(znodes->live_brokers, is_registered) &&
                                std::ranges::all_of(znodes->assigned_brokers, is_registered)));
}

Outcome too_early(const Context& c) {
  const auto* authority = c.cluster.authority();
  if (c.node.settings.zookeeper_mode || !c.node.settings.broker_only() || authority == nullptr ||
      !authority->running)
    return not_applicable();
  Outcome out;
  if (c.phase.recorded == MigrationState::pre_migration) {
    out.refuse(
           c.node.config_subject(),
           "The copy from ZooKeeper is not done yet. Until it is done, no KRaft broker may register.")
        .retryable = all_have_registered(c, *authority->metadata());
  }
  return out;
}

constexpr Rule too_early_rule{
    .id = "migration.too-early",
    .when =
        [](const Operation& it) {
          return it.starts && !it.formats && !it.rolls_back && !it.finalizes;
        },
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = too_early,
    .summary = "A broker is about to start in KRaft mode before the copy from ZooKeeper is done.",
    .why = "The copy itself waits for this broker to register in migration mode.",
    .example =
        "To save a restart, you move broker 3 from ZooKeeper mode directly to KRaft mode. "
        "The controller rejects it. The copy still waits for broker 3, so it does not begin.",
    .remedy =
        "Run this broker and all others in migration mode until the active controller logs \"Completed migration\".",
    .source = "ClusterControlManager.registerBroker",
};

void check_listener(const Context& c, const Node& broker, const Node& controller, Outcome& out) {
  if (!broker.facts.config.knows("listeners")) throw SettingNotKnown("listeners");
  const auto offered = listener_names(setting(broker.facts.config.values, "listeners"));
  const auto& wanted = controller.settings.inter_broker_listener;
  if (offered.empty() ? lower_case(wanted) == "plaintext" : has(offered, lower_case(wanted)))
    return;
  out.refuse(
         c.node.config_subject(),
         fmt::format(
             "The controllers reach brokers on listener {}, but broker {} has no listener with that name.",
             wanted, broker.name()))
      .remedy = "Set inter.broker.listener.name=" + broker.settings.inter_broker_listener +
                " on the controllers.";
}

Outcome listener_not_offered(const Context& c) {
  const auto* broker = zookeeper_mode_broker(c.cluster);
  Outcome out;
  if (c.node.settings.zookeeper_mode && !c.cluster.controllers().empty() &&
      (c.node.settings.migration_enabled || c.operation().migrates)) {
    check_listener(c, c.node, *c.cluster.controllers().front(), out);
  } else if (begins_migration(c, c.node) && !c.cluster.is_judged_whole() && broker != nullptr) {
    check_listener(c, *broker, c.node, out);
  } else {
    return not_applicable();
  }
  return out;
}

constexpr Rule listener_not_offered_rule{
    .id = "migration.listener-not-offered",
    .needs = {Need::config},
    .draws_on_peers = {Probe::config},
    .check = listener_not_offered,
    .summary = "A broker does not have the listener that the controllers will use to reach it.",
    .why =
        "The controllers' inter.broker.listener.name is PLAINTEXT by default. "
        "A broker without that listener cannot register.",
    .example =
        "The brokers have the listeners INTERNAL and EXTERNAL, and the controllers have no inter.broker.listener.name. "
        "The controller rejects each broker that restarts in migration mode.",
    .remedy = "Set the controllers' inter.broker.listener.name to the brokers' value.",
    .source = "ClusterControlManager.registerBroker",
    .log_lines = {"does not have the current inter.broker.listener"},
};

}  // namespace

Rules migration_zookeeper_brokers_rules() {
  return {too_early_rule, listener_not_offered_rule, wrong_chroot_rule};
}

}  // namespace preflight
