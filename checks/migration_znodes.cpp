#include "families.hpp"
#include "migration_facts.hpp"

// The migration's rules that need ZooKeeper's facts.
namespace preflight {
namespace {

constexpr const char* needs_zookeeper = "needs a ZooKeeper server's facts (--peer)";

bool begins_migration(const Context& c, const Node& node) {
  return node.is_kafka() && node.settings.controller && node.settings.migration_enabled &&
         c.phase.phase <= Phase::pre_migration;
}

/// The copy to KRaft lies ahead, and this gate leads towards it.
bool copy_is_ahead(const Context& c) {
  if (c.phase.phase > Phase::pre_migration || c.gate() > Gate::migrate) return false;
  if (c.gate() == Gate::migrate) return true;
  return std::ranges::any_of(c.cluster.controllers(), [&](const Node* node) {
    return (node == &c.node || c.cluster.is_judged_whole()) && begins_migration(c, *node);
  });
}

Outcome unproven_zookeeper(const Context& c) {
  if (!begins_migration(c, c.node)) return not_applicable();
  Outcome out;
  if (c.cluster.zookeeper() == nullptr) {
    out.unknown(c.node.config_subject(),
                "this controller is about to begin a migration, and nothing shows that ZooKeeper "
                "is free of an earlier one");
  }
  return out;
}

Outcome stale_znode(const Context& c) {
  if (!copy_is_ahead(c)) return not_applicable();
  const auto* znodes = c.cluster.znodes();
  if (znodes == nullptr) return not_examined(needs_zookeeper);
  const auto path = znodes->chroot + "/migration";
  const auto& judged = c.cluster.controllers().empty() ? c.node : *c.cluster.controllers().front();
  Outcome out;
  if (znodes->migration_offset >= 0) {
    out.refuse(path, fmt::format("an earlier attempt left it at offset {}: the new quorum skips "
                                 "the copy, and then overwrites "
                                 "ZooKeeper with its own empty metadata",
                                 znodes->migration_offset.value_or(0)))
        .irreversible = true;
  } else if (znodes->has_migration && !znodes->migration_offset &&
             !judged.kafka.survives_empty_migration_znode) {
    out.refuse(path,
               "it is empty, and before Kafka 3.9.2 the migration hangs on that (KAFKA-19480)");
  }
  return out;
}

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
  return controllers_are_gone &&
         (c.gate() == Gate::rollback ? std::ranges::any_of(nodes, is_back)
                                     : std::ranges::any_of(nodes, is_plain));
}

Outcome leftover_znodes(const Context& c) {
  const bool no_quorum_runs = std::ranges::none_of(c.cluster.controllers(), &Node::running);
  const bool before_copy =
      c.gate() == Gate::migrate && c.phase.phase == Phase::zookeeper && no_quorum_runs;
  if (!before_copy && !second_roll_is_next(c) && c.gate() != Gate::rollback)
    return not_applicable();
  const auto* znodes = c.cluster.znodes();
  if (znodes == nullptr)
    return c.gate() >= Gate::migrate ? not_examined(needs_zookeeper) : not_applicable();
  Outcome out;
  if (!before_copy && !second_roll_is_next(c)) return out;
  if (znodes->controller_is_persistent) {
    out.refuse(znodes->chroot + "/controller",
               "a KRaft controller left it, and while it is there no broker can become controller");
  }
  if (znodes->has_migration && c.gate() == Gate::rollback) {
    out.refuse(
        znodes->chroot + "/migration",
        "left in place, it makes the next migration overwrite ZooKeeper with empty metadata");
  }
  return out;
}

Outcome absent_broker(const Context& c) {
  if (c.phase.phase > Phase::pre_migration) return not_applicable();
  const auto* znodes = c.cluster.znodes();
  if (znodes == nullptr) return not_examined(needs_zookeeper);
  Outcome out;
  for (const auto id : znodes->assigned_brokers) {
    if (has(znodes->live_brokers, id) || !c.cluster.nodes_called(std::to_string(id)).empty())
      continue;
    out.refuse(fmt::format("node {}", id),
               "replicas are assigned to this broker, and it is not there: the copy waits for it "
               "for ever");
  }
  return out;
}

Outcome controller_epoch(const Context& c) {
  if (c.phase.phase == Phase::kraft) return not_applicable();
  const auto* znodes = c.cluster.znodes();
  if (znodes == nullptr) return not_examined(needs_zookeeper);
  std::int64_t stamped = znodes->partition_controller_epoch;
  if (const auto* metadata = freshest_metadata(c);
      metadata != nullptr && c.phase.phase == Phase::dual_write) {
    stamped = std::max<std::int64_t>(stamped, metadata->last_epoch);
  }
  const auto next = std::int64_t{znodes->controller_epoch} + 1;
  Outcome out;
  if (stamped >= next) {
    out.add(refuse_if(stamped > next), znodes->chroot + "/controller_epoch",
            fmt::format(
                "it is {}, and KRaft stamps partitions with epoch {}: {}", znodes->controller_epoch,
                stamped,
                stamped > next
                    ? "the next ZooKeeper controller may not touch them, and they stay offline"
                    : "one more election puts them out of the next ZooKeeper controller's reach"))
        .remedy = fmt::format(
        "after the KRaft controllers are stopped, and before /controller is deleted, set "
        "/controller_epoch to {} or more",
        stamped + 1);
  }
  return out;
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
        .retryable = true;
  }
  return out;
}

Outcome listener_not_offered(const Context& c) {
  const auto offered = listener_names(setting(c.node.facts.config.values, "listeners"));
  if (!c.node.settings.zookeeper_mode ||
      (!c.node.settings.migration_enabled && c.gate() != Gate::migrate) ||
      c.cluster.controllers().empty())
    return not_applicable();
  const auto& wanted = c.cluster.controllers().front()->settings.inter_broker_listener;
  Outcome out;
  if (offered.empty() ? lower_case(wanted) != "plaintext" : !has(offered, lower_case(wanted))) {
    out.refuse(c.node.config_subject(), fmt::format("the controllers reach brokers on listener {}, "
                                                    "and this broker has none of that name",
                                                    wanted))
        .remedy = "set inter.broker.listener.name=" + c.node.settings.inter_broker_listener +
                  " on the controllers";
  }
  return out;
}

}  // namespace

Rules znode_rules() {
  return {
      {.id = "migration.stale-znode",
       .check = stale_znode,
       .nodes = every_node,
       .summary = "/migration is left from an earlier attempt, or is empty",
       .why = "A new quorum trusts it, and takes its own empty log for the truth. Older rollback "
              "guides omit deleting it.",
       .remedy = "back up ZooKeeper; with no KRaft controller running, delete /migration; then "
                 "start from blank controllers",
       .across_nodes = true},
      {.id = "migration.leftover-znodes",
       .check = leftover_znodes,
       .gates = before_a_start_without_format,
       .nodes = every_node,
       .summary = "the KRaft controllers' znodes are still there",
       .why = "KRaft makes /controller persistent, so it outlives the controllers and blocks the "
              "brokers' election.",
       .remedy = "with every KRaft controller stopped for good, delete /controller and /migration",
       .across_nodes = true},
      {.id = "migration.absent-broker",
       .check = absent_broker,
       .gates = {Gate::migrate},
       .nodes = every_node,
       .summary = "an assignment names a broker that no longer exists",
       .why = "The copy starts only when every broker that any partition names has registered.",
       .remedy = "reassign its replicas to other brokers, or bring it back",
       .log_lines = {"Still waiting for ZK brokers"},
       .across_nodes = true},
      {.id = "migration.controller-epoch",
       .check = controller_epoch,
       .gates = {Gate::rollback},
       .nodes = every_node,
       .summary = "KRaft's epoch has overtaken ZooKeeper's controller epoch",
       .why = "A ZooKeeper controller leaves alone any partition that a later epoch has written "
              "(KAFKA-20488).",
       .remedy = "raise /controller_epoch above KRaft's epoch",
       .log_lines = {"was already written by another controller"},
       .across_nodes = true},
      {.id = "migration.unproven-zookeeper",
       .check = unproven_zookeeper,
       .gates = {Gate::format, Gate::start, Gate::restart, Gate::migrate},
       .summary = "a migration is to begin with no facts from ZooKeeper",
       .why = "A stale /migration there would cost every topic, and nothing on the controller "
              "shows it.",
       .remedy = "pass a ZooKeeper server's facts with --peer; or see for yourself that /migration "
                 "does not exist, and waive this rule"},
      {.id = "migration.too-early",
       .check = too_early,
       .gates = {Gate::start, Gate::restart, Gate::migrate},
       .summary = "a broker is to start in KRaft mode before the copy is done",
       .why = "The copy itself waits for this broker to register in migration mode.",
       .remedy =
           "run the broker in migration mode until the controller logs \"Completed migration\""},
      {.id = "migration.listener-not-offered",
       .check = listener_not_offered,
       .summary = "a broker lacks the listener that the controllers will use",
       .why = "The controllers' inter.broker.listener.name defaults to PLAINTEXT, and a broker "
              "without it cannot register.",
       .remedy = "set the controllers' inter.broker.listener.name to the brokers'",
       .log_lines = {"does not have the current inter.broker.listener"}},
  };
}

}  // namespace preflight
