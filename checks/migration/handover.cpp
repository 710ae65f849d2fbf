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
           "this broker runs, and its config is in migration mode, but it has not registered with the KRaft controller. The copy waits for it")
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
    .summary = "a broker in migration mode has not registered with the quorum",
    .why =
        "A broker that the controller turns away can stay up and never try again, and no error says that the copy waits for it.",
    .remedy =
        "restart the broker if it still runs with its old config. Otherwise wait. If it lasts, read the logs of the broker and the active controller, mend the cause, and then restart the broker",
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
      "the KRaft controllers are gone, and no broker has become the controller yet. This broker's shutdown would wait minutes for one, and its partitions would get no new leader");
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
    .summary = "a broker is to stop while neither the quorum nor a broker is the controller",
    .why = "In a rollback, the brokers can elect a controller only once /controller is deleted.",
    .remedy =
        "to go on with a rollback, delete /controller and /migration, and wait until a broker has become the controller. Otherwise start the KRaft controllers",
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
           fmt::format("controller {} has the metadata log of a migration that was rolled back: {}",
                       controller->name(),
                       overwrites ? "once it leads, it overwrites ZooKeeper with that old metadata"
                                  : "it never copies ZooKeeper's metadata again"))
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
    .summary = "a controller still has its log from before a rollback",
    .why =
        "A second attempt needs an empty metadata log. Kafka takes the old one for a migration that is under way.",
    .remedy =
        "start from blank controllers: stop them, wipe their disks, delete /migration in ZooKeeper if it is there, and format them again",
    .log_lines = {"indicates an active migration, but the ZK state does not"},
    .supersedes = {"migration.write-back-stalled", "migration.zookeeper-differs"},
    .across_nodes = true,
};

}  // namespace

Rules migration_handover_rules() {
  return {unregistered_broker_rule, no_controller_rule, outdated_controller_rule};
}

}  // namespace preflight
