// The moments at which the role of the controller passes between the brokers and the quorum.
#include "preflight/rules/rule.hpp"
#include "preflight/view/dry_run.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

bool is_in_migration_mode(const Node& node) {
  return node.is_broker() && node.settings.zookeeper_mode && node.settings.migration_enabled;
}

Outcome unregistered_broker(const Context& c) {
  const auto* authority = c.cluster.authority();
  if (authority == nullptr || !authority->running) return resting_on(Need::listed_topics);
  Outcome out;
  if (!has(authority->metadata()->brokers, c.node.id)) {
    out.refuse(
           c.node.config_subject(),
           "This broker is running and its config is in migration mode, but it has not registered with the KRaft controller. "
           "The copy to KRaft waits for this broker.")
        .retryable = true;
  }
  return out;
}

constexpr Rule unregistered_broker_rule{
    .id = "migration.unregistered-broker",
    .when = [](const Operation& it) { return it.follows_a_start || it.migrates; },
    .applies =
        [](const Context& c) {
          return is_in_migration_mode(c.node) && c.node.running &&
                 c.phase.phase == Phase::pre_migration;
        },
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = unregistered_broker,
    .summary = "A broker in migration mode has not registered with the KRaft controller.",
    .why =
        "A broker that the controller has rejected can keep running and never try again. "
        "No error says that the copy to KRaft waits for it.",
    .example =
        "You set zookeeper.metadata.migration.enable=true on brokers 1, 2 and 3, but you restart only brokers 1 and 2. "
        "All three serve clients, and the copy does not begin.",
    .remedy =
        "If the broker still runs with its old config, restart it. Otherwise, wait. "
        "If the broker still does not register, read its log and the log of the active controller. "
        "Fix the cause, and then restart the broker.",
    .source = "KRaftMigrationDriver.areZkBrokersReadyForMigration; BrokerLifecycleManager",
};

Outcome no_controller(const Context& c) {
  const auto& znodes = *c.cluster.znodes();
  const auto voters = c.node.voters();
  const bool quorum_is_gone = !voters.empty() && std::ranges::all_of(voters, [&](std::int32_t id) {
    return is_down(c, id);
  });
  Outcome out;
  if (!quorum_is_gone || (znodes.controller && !znodes.controller_is_persistent)) return out;
  auto& finding = out.refuse(
      znodes.chroot + "/controller",
      "The KRaft controllers are down, and no broker has become the controller yet. "
      "The shutdown of this broker would wait minutes for a controller, and its partitions would get no new leader.");
  finding.retryable = !znodes.controller_is_persistent;
  return out;
}

constexpr Rule no_controller_rule{
    .id = "migration.no-controller",
    .when = before_a_stop,
    .applies = [](const Context& c) { return is_in_migration_mode(c.node) && c.node.running; },
    .needs = {Need::znodes},
    .draws_on_peers = {Probe::config},
    .check = no_controller,
    .summary = "A broker is about to stop while the cluster has no active controller.",
    .why =
        "In a rollback, the brokers can elect a controller only after /controller is deleted. "
        "A controlled shutdown needs a controller to move the leaders.",
    .example =
        "In a rollback you stop the KRaft controllers, and then stop broker 2 before you delete /controller. "
        "Its shutdown hangs for minutes, and the partitions that it led get no new leader.",
    .remedy =
        "To continue a rollback, delete /controller and /migration with zookeeper-shell.sh, and wait until a broker has become the controller. "
        "Otherwise, start the KRaft controllers.",
    .source =
        "KafkaServer.controlledShutdown; KafkaZkClient.tryRegisterKRaftControllerAsActiveController",
};

Outcome outdated_controller(const Context& c) {
  const auto& znodes = *c.cluster.znodes();
  const bool a_broker_has_left = std::ranges::any_of(c.cluster.nodes(), [](const Node& node) {
    return node.is_broker() && node.settings.zookeeper_mode && !node.settings.migration_enabled;
  });
  Outcome out;
  if (znodes.controller_is_persistent || (znodes.migration_offset >= 0 && !a_broker_has_left))
    return out;
  for (const auto* controller : migrating_controllers(c)) {
    if (controller->migration_state() != MigrationState::dual_write) continue;
    const bool overwrites = znodes.migration_offset >= 0;
    out.refuse(
           controller->metadata_path(),
           fmt::format(
               "Controller {} has the metadata log of a migration that was rolled back. {}",
               controller->name(),
               overwrites
                   ? "When it becomes the active controller, it overwrites ZooKeeper with that old metadata."
                   : "With that log, it never copies the metadata from ZooKeeper again."))
        .irreversible = overwrites;
  }
  return out;
}

constexpr Rule outdated_controller_rule{
    .id = "migration.outdated-controller",
    .when = [](const Operation& it) { return it.starts && !it.formats && !it.rolls_back; },
    .applies =
        [](const Context& c) {
          return c.phase.phase != Phase::kraft &&
                 std::ranges::any_of(migrating_controllers(c), [](const Node* node) {
                   return node->migration_state() == MigrationState::dual_write;
                 });
        },
    .needs = {Need::znodes},
    .draws_on_peers = cluster_state,
    .check = outdated_controller,
    .summary = "A controller still has its metadata log from before a rollback.",
    .why =
        "A second attempt to migrate needs an empty metadata log. "
        "Kafka treats the old log as a migration that is still in progress.",
    .example =
        "You roll back and delete both znodes, but keep the controllers' disks. "
        "A week later you start the same controllers for a second attempt. "
        "Their log says that the copy is done, so they do not copy the current metadata.",
    .remedy =
        "Start from blank controllers. Stop them and wipe their disks. "
        "Then delete /migration in ZooKeeper if it exists, and format the controllers again.",
    .source = "KRaftMigrationDriver; ZkMigrationState",
    .log_lines = {"indicates an active migration, but the ZK state does not"},
    .supersedes = {"migration.write-back-stalled", "migration.zookeeper-differs"},
    .across_nodes = true,
};

}  // namespace

Rules migration_handover_rules() {
  return {unregistered_broker_rule, no_controller_rule, outdated_controller_rule};
}

}  // namespace preflight
