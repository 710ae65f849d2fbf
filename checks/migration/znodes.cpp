// The migration's rules that need other nodes' facts.
#include "preflight/rules/rule.hpp"
#include "preflight/view/dry_run.hpp"
#include "preflight/view/migration.hpp"

namespace preflight {
namespace {

Outcome stale_znode(const Context& c) {
  const auto* znodes = c.cluster.znodes();

  const auto path = znodes->chroot + "/migration";
  const auto& judged = c.cluster.controllers().empty() ? c.node : *c.cluster.controllers().front();
  Outcome out;
  if (znodes->migration_offset >= 0) {
    out.refuse(
           path,
           fmt::format(
               "an earlier attempt left it at offset {}: the new quorum skips the copy, and then overwrites ZooKeeper with its own empty metadata",
               znodes->migration_offset.value_or(0)))
        .irreversible = true;
  } else if (znodes->has_migration && !znodes->migration_offset &&
             !judged.kafka.survives_empty_migration_znode) {
    out.refuse(path,
               "it is empty, and before Kafka 3.9.2 the migration hangs on that (KAFKA-19480)");
  }
  return out;
}

constexpr Rule stale_znode_rule{
    .id = "migration.stale-znode",
    .nodes = every_node,
    .applies = copy_is_ahead,
    .needs = {Need::znodes},
    .check = stale_znode,
    .summary = "/migration is left from an earlier attempt, or is empty",
    .why =
        "A new quorum trusts it, and takes its own empty log for the truth. "
        "Older rollback guides omit deleting it.",
    .remedy =
        "back up ZooKeeper; with no KRaft controller running, delete /migration; then start from blank controllers",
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
    out.refuse(znodes->chroot + "/controller",
               "a KRaft controller left it, and while it is there no broker can become controller");
  }
  if (znodes->has_migration && c.operation().rolls_back) {
    out.refuse(
        znodes->chroot + "/migration",
        "left in place, it makes the next migration overwrite ZooKeeper with empty metadata");
  }
  return out;
}

constexpr Rule leftover_znodes_rule{
    .id = "migration.leftover-znodes",
    .when = before_a_start_on_present_storage,
    .nodes = every_node,
    .needs = {Need::config},
    .check = leftover_znodes,
    .summary = "the KRaft controllers' znodes are still there",
    .why =
        "KRaft makes /controller persistent, so it outlives the controllers and blocks the brokers' election.",
    .remedy = "with every KRaft controller stopped for good, delete /controller and /migration",
    .across_nodes = true,
};

Outcome absent_broker(const Context& c) {
  const auto* znodes = c.cluster.znodes();

  Outcome out;
  for (const auto id : znodes->assigned_brokers) {
    if (has(znodes->live_brokers, id) || !c.cluster.nodes_called(std::to_string(id)).empty())
      continue;
    out.refuse(
        fmt::format("node {}", id),
        "replicas are assigned to this broker, and it is not there: the copy waits for it for ever");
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
    .summary = "an assignment names a broker that no longer exists",
    .why = "The copy starts only when every broker that any partition names has registered.",
    .remedy =
        "reassign its replicas to other brokers, or bring it back. Do that before any broker is in migration mode",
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
  Outcome out;
  const bool a_broker_controls = znodes->controller && !znodes->controller_is_persistent;
  if (a_broker_controls && znodes->partition_controller_epoch > znodes->controller_epoch) {
    out.refuse(
           znodes->chroot + "/controller_epoch",
           fmt::format(
               "it is {}, and KRaft has stamped partitions with epoch {}: the broker that is the controller may not touch them, and they stay offline once their leader stops",
               znodes->controller_epoch, znodes->partition_controller_epoch))
        .remedy = fmt::format(
        "with zookeeper-shell, set /controller_epoch to {} or more, and then delete /controller, so that a new controller is elected",
        stamped + 1);
  } else if (stamped >= next) {
    out.add(refuse_if(stamped > next), znodes->chroot + "/controller_epoch",
            fmt::format(
                "it is {}, and KRaft stamps partitions with epoch {}: {}", znodes->controller_epoch,
                stamped,
                stamped > next
                    ? "the next ZooKeeper controller may not touch them, and they stay offline"
                    : "one more election puts them out of the next ZooKeeper controller's reach"))
        .remedy = fmt::format(
        "after the KRaft controllers are stopped, and before /controller is deleted, set /controller_epoch to {} or more with zookeeper-shell. Until then, waive this rule to restart the brokers in migration mode",
        stamped + 1);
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
    .summary = "KRaft's epoch has overtaken ZooKeeper's controller epoch",
    .why =
        "A ZooKeeper controller leaves alone any partition that a later epoch has written (KAFKA-20488).",
    .remedy = "raise /controller_epoch above KRaft's epoch",
    .log_lines = {"was already written by another controller"},
    .across_nodes = true,
};

Outcome unproven_zookeeper(const Context& c) {
  if (!begins_migration(c, c.node)) return not_applicable();
  Outcome out;
  if (c.cluster.zookeeper() == nullptr) {
    out.unknown(
        c.node.config_subject(),
        "this controller is about to begin a migration, and nothing shows that ZooKeeper is free of an earlier one");
  }
  return out;
}

constexpr Rule unproven_zookeeper_rule{
    .id = "migration.unproven-zookeeper",
    .when = [](const Operation& it) { return it.starts && !it.rolls_back && !it.finalizes; },
    .needs = {Need::config},
    .check = unproven_zookeeper,
    .summary = "a migration is to begin with no facts from ZooKeeper",
    .why =
        "A stale /migration there would cost every topic, and nothing on the controller shows it.",
    .remedy =
        "pass a ZooKeeper server's facts with --peer; or see for yourself that /migration does not exist, and waive this rule",
};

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
               "zookeeper.connect leads to {}, where ZooKeeper has no Kafka cluster{}. The controller would wait for brokers for ever",
               chroot.empty() ? "/" : chroot,
               chroots.empty() ? "" : "; it has one at " + join(chroots)))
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
    .summary = "a migration's controller looks for the cluster in the wrong place in ZooKeeper",
    .why =
        "The chroot is the path at the end of zookeeper.connect. A controller creates a missing one, and finds it empty.",
    .remedy = "give the controllers the brokers' zookeeper.connect, with its chroot",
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
    out.refuse(c.node.config_subject(),
               "the copy from ZooKeeper is not done, and until then no KRaft broker may register")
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
    .summary = "a broker is to start in KRaft mode before the copy is done",
    .why = "The copy itself waits for this broker to register in migration mode.",
    .remedy =
        "run this broker and all others in migration mode until the controller logs \"Completed migration\"",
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
             "the controllers reach brokers on listener {}, and broker {} has none of that name",
             wanted, broker.name()))
      .remedy = "set inter.broker.listener.name=" + broker.settings.inter_broker_listener +
                " on the controllers";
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
    .summary = "a broker lacks the listener that the controllers will use",
    .why =
        "The controllers' inter.broker.listener.name defaults to PLAINTEXT, and a broker without it cannot register.",
    .remedy = "set the controllers' inter.broker.listener.name to the brokers'",
    .log_lines = {"does not have the current inter.broker.listener"},
};

}  // namespace

Rules migration_znodes_rules() {
  return {stale_znode_rule,          leftover_znodes_rule,    absent_broker_rule,
          controller_epoch_rule,     unproven_zookeeper_rule, too_early_rule,
          listener_not_offered_rule, wrong_chroot_rule};
}

}  // namespace preflight
