// The znodes that stand in the way of a migration or a rollback.
#include "preflight/rules/rule.hpp"
#include "preflight/view/dry_run.hpp"
#include "preflight/view/migration.hpp"

namespace preflight {
namespace {

constexpr std::string_view delete_stale_znode =
    "Back up ZooKeeper. "
    "Make sure that no KRaft controller is running, and delete /migration in ZooKeeper. "
    "Then start from blank controllers.";
constexpr std::string_view delete_leftover_znodes =
    "Make sure that every KRaft controller is stopped and will not start again. "
    "Then delete /controller and /migration in ZooKeeper.";

/// The command is only named, since it is not safe to paste before the remedy's first steps.
std::string with_deletion(const Context& c, std::string_view remedy, std::string_view znode) {
  return fmt::format("{} This command deletes {}: {}", remedy, znode,
                     znode_command(c.cluster, "delete", znode));
}

Outcome stale_znode(const Context& c) {
  const auto* znodes = c.cluster.znodes();

  const auto path = znodes->chroot + "/migration";
  const auto& judged = c.cluster.controllers().empty() ? c.node : *c.cluster.controllers().front();
  Outcome out;
  if (znodes->migration_offset >= 0) {
    out.refuse(
           path,
           fmt::format(
               "An earlier attempt to migrate left this znode at offset {}. "
               "The new quorum will skip the copy, and then overwrite ZooKeeper with its own empty metadata.",
               znodes->migration_offset.value_or(0)))
        .irreversible = true;
  } else if (znodes->has_migration && !znodes->migration_offset &&
             !judged.kafka.survives_empty_migration_znode) {
    out.refuse(
        path,
        "This znode is empty. Before Kafka 3.9.2, that makes the migration hang (KAFKA-19480).");
  }
  for (auto& finding : out.findings)
    finding.remedy = with_deletion(c, delete_stale_znode, "/migration");
  return out;
}

constexpr Rule stale_znode_rule{
    .id = "migration.stale-znode",
    .nodes = every_node,
    .applies = copy_is_ahead,
    .needs = {Need::znodes},
    .check = stale_znode,
    .summary = "The znode /migration is left from an earlier attempt, or is empty.",
    .why =
        "A new quorum trusts this znode. "
        "It skips the copy, and treats its own empty metadata log as correct. "
        "Older rollback guides do not say to delete the znode.",
    .example =
        "In a rollback you delete /controller, but not /migration. "
        "Later you migrate again with new controllers. "
        "They skip the copy and delete every topic from ZooKeeper.",
    .remedy = delete_stale_znode,
    .source = "KAFKA-19480; KafkaZkClient.getOrCreateMigrationState; KRaftMigrationDriver",
    .across_nodes = true,
};

/// Every broker is back in ZooKeeper mode and no controller runs; or this one has already lost its
/// flag.
bool second_roll_is_next(const Context& c) {
  const auto is_plain = [](const Node& node) {
    return node.is_kafka() && node.settings.zookeeper_mode && !node.settings.migration_enabled;
  };
  if (!c.cluster.is_judged_whole() && is_plain(c.node)) return true;
  const auto& nodes = c.cluster.nodes();
  const bool controllers_are_gone =
      c.cluster.is_judged_whole() && std::ranges::none_of(nodes, [](const Node& node) {
        return node.is_kafka() && !node.settings.zookeeper_mode &&
               (node.settings.broker || node.running);
      });
  const auto is_back = [](const Node& node) {
    return node.is_kafka() && node.settings.zookeeper_mode;
  };
  return controllers_are_gone && (c.operation().rolls_back ? std::ranges::any_of(nodes, is_back)
                                                           : std::ranges::any_of(nodes, is_plain));
}

/// Each voter is --absent or wiped, though some broker may still be in KRaft mode.
bool quorum_is_gone(const Context& c) {
  const auto voters = c.node.voters();
  return !voters.empty() && std::ranges::all_of(voters, [&](std::int32_t id) {
    const auto* voter = c.cluster.kafka_node(id);
    return voter == nullptr ? c.cluster.is_absent(std::to_string(id))
                            : voter->is_blank() && !voter->running;
  });
}

Outcome leftover_znodes(const Context& c) {
  const bool no_quorum_runs = std::ranges::none_of(c.cluster.controllers(), &Node::running);
  const bool before_copy =
      c.operation().migrates && c.phase.phase == Phase::zookeeper && no_quorum_runs;
  if (!before_copy && !second_roll_is_next(c) && !c.operation().rolls_back) return not_applicable();
  const auto* znodes = c.cluster.znodes();
  if (znodes == nullptr)
    return c.operation().is_migration_step() ? resting_on(Need::znodes) : not_applicable();
  Outcome out;
  if (!before_copy && !second_roll_is_next(c) && !quorum_is_gone(c)) return out;
  if (znodes->controller_is_persistent) {
    out.refuse(
           znodes->chroot + "/controller",
           "A KRaft controller left this znode. While it exists, no broker can become controller.")
        .remedy = with_deletion(c, delete_leftover_znodes, "/controller");
  }
  if (znodes->has_migration && c.operation().rolls_back) {
    out.refuse(
           znodes->chroot + "/migration",
           "If this znode stays, the next migration will overwrite ZooKeeper with empty metadata.")
        .remedy = with_deletion(c, delete_leftover_znodes, "/migration");
  }
  return out;
}

constexpr Rule leftover_znodes_rule{
    .id = "migration.leftover-znodes",
    .when = before_a_start_on_present_storage,
    .nodes = every_node,
    .needs = {Need::config},
    .check = leftover_znodes,
    .summary = "The znodes of the KRaft controllers are still in ZooKeeper.",
    .why =
        "KRaft makes /controller a persistent znode. "
        "It remains after the controllers stop, and prevents the brokers from electing a controller.",
    .example =
        "In a rollback you stop the KRaft controllers, but do not delete /controller. "
        "No broker becomes the controller. "
        "When broker 2 stops, its partitions get no new leader.",
    .remedy = delete_leftover_znodes,
    .source = "KafkaZkClient.tryRegisterKRaftControllerAsActiveController",
    .across_nodes = true,
};

Outcome absent_broker(const Context& c) {
  const auto* znodes = c.cluster.znodes();

  Outcome out;
  for (const auto id : znodes->assigned_brokers) {
    if (has(znodes->live_brokers, id) || !c.cluster.nodes_called(std::to_string(id)).empty())
      continue;
    out.refuse(fmt::format("node {}", id),
               "Replicas are assigned to this broker, but it is not registered in ZooKeeper. "
               "The copy to KRaft will wait for it forever.");
  }
  return out;
}

constexpr Rule absent_broker_rule{
    .id = "migration.absent-broker",
    .when = before_a_migration,
    .nodes = every_node,
    .applies = [](const Context& c) { return !c.phase.copy_is_done(); },
    .needs = {Need::znodes},
    .check = absent_broker,
    .summary = "A partition is assigned to a broker that no longer exists.",
    .why =
        "The copy to KRaft starts only when every broker that has a replica of any partition has registered.",
    .example =
        "Broker 9 was switched off last year, but orders-0 still has the replicas 1 and 9. "
        "You restart all brokers in migration mode. "
        "The controller keeps logging that it waits for broker 9.",
    .remedy =
        "Reassign its replicas to other brokers with kafka-reassign-partitions.sh, or bring the broker back. "
        "Do that before any broker is in migration mode.",
    .source = "KRaftMigrationDriver.areZkBrokersReadyForMigration",
    .log_lines = {"Still waiting for ZK brokers"},
    .across_nodes = true,
};

Outcome controller_epoch(const Context& c) {
  const auto* znodes = c.cluster.znodes();

  std::int64_t stamped = znodes->partition_controller_epoch;
  if (const auto* metadata = freshest_metadata(c);
      metadata != nullptr && c.phase.phase == Phase::dual_write) {
    stamped = std::max<std::int64_t>(stamped, metadata->last_epoch);
  }
  const auto next = std::int64_t{znodes->controller_epoch} + 1;
  const auto set_epoch = znode_command(c.cluster, "set", "/controller_epoch");
  Outcome out;
  const bool a_broker_controls = znodes->controller && !znodes->controller_is_persistent;
  if (a_broker_controls && znodes->partition_controller_epoch > znodes->controller_epoch) {
    out.refuse(znodes->chroot + "/controller_epoch",
               fmt::format(
                   "/controller_epoch is {}, but KRaft has written partition states with epoch {}. "
                   "The broker that is the controller may not change those partitions. "
                   "They stay offline when their leader stops.",
                   znodes->controller_epoch, znodes->partition_controller_epoch))
        .remedy = fmt::format(
        "Set /controller_epoch to {0} or more. "
        "Then delete /controller, so that a new controller is elected. "
        "This command sets the epoch: {1} {0}",
        stamped + 1, set_epoch);
  } else if (stamped >= next) {
    out.add(
           refuse_if(stamped > next), znodes->chroot + "/controller_epoch",
           fmt::format(
               "/controller_epoch is {}, but KRaft writes partition states with epoch {}. {}",
               znodes->controller_epoch, stamped,
               stamped > next
                   ? "The next controller in ZooKeeper mode may not change those partitions, and they stay offline."
                   : "After one more election, the next controller in ZooKeeper mode can no longer change those partitions."))
        .remedy = fmt::format(
        "After you stop the KRaft controllers, and before you delete /controller, set /controller_epoch to {0} or more. "
        "Until then, waive this rule with --waive to restart the brokers in migration mode. "
        "This command sets the epoch: {1} {0}",
        stamped + 1, set_epoch);
  }
  return out;
}

constexpr Rule controller_epoch_rule{
    .id = "migration.controller-epoch",
    .when = before_a_rollback,
    .nodes = every_node,
    .applies = [](const Context& c) { return c.phase.phase != Phase::kraft; },
    .needs = {Need::znodes},
    .draws_on_peers = cluster_state,
    .check = controller_epoch,
    .summary = "The epoch of the KRaft quorum is higher than the controller epoch in ZooKeeper.",
    .why =
        "A controller in ZooKeeper mode does not change a partition whose state was written with a later epoch.",
    .example =
        "Failed elections during dual-write raise the KRaft epoch to 40, while /controller_epoch stays at 5. "
        "You roll back, and later the leader of orders-0 stops. "
        "The controller elects no new leader, and orders-0 stays offline.",
    .remedy =
        "Raise /controller_epoch above the KRaft epoch with zookeeper-shell.sh, as the finding says.",
    .source = "KAFKA-20488; ZkPartitionStateMachine; ZkTopicMigrationClient",
    .log_lines = {"was already written by another controller"},
    .across_nodes = true,
};

Outcome unproven_zookeeper(const Context& c) {
  if (!begins_migration(c, c.node)) return not_applicable();
  Outcome out;
  if (c.cluster.zookeeper() == nullptr) {
    out.unknown(
        c.node.config_subject(),
        "This controller is about to begin a migration. "
        "Without facts from ZooKeeper, this check cannot tell whether an earlier attempt left /migration there.");
  }
  return out;
}

constexpr Rule unproven_zookeeper_rule{
    .id = "migration.unproven-zookeeper",
    .when = [](const Operation& it) { return it.starts && !it.rolls_back && !it.finalizes; },
    .needs = {Need::config},
    .check = unproven_zookeeper,
    .summary = "A migration is about to begin, and there are no facts from ZooKeeper.",
    .why =
        "If an earlier attempt left /migration in ZooKeeper, the new quorum deletes every topic there. "
        "Nothing on the controller shows this risk.",
    .example =
        "A colleague tried the migration last year, and rolled back without deleting /migration. "
        "Your new controllers have empty disks and a correct config, so only the facts of ZooKeeper can show the problem.",
    .remedy =
        "Take the facts of a ZooKeeper server with kafka-preflight inspect -o json, and pass them with --peer. "
        "Or check with zookeeper-shell.sh that /migration does not exist, and then waive this rule with --waive.",
    .source = "KafkaZkClient.getOrCreateMigrationState; KRaftMigrationDriver",
};

}  // namespace

Rules migration_znodes_rules() {
  return {stale_znode_rule, leftover_znodes_rule, absent_broker_rule, controller_epoch_rule,
          unproven_zookeeper_rule};
}

}  // namespace preflight
