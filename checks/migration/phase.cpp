// Where the migration stands, and its point of no return.
#include "preflight/rules/rule.hpp"
#include "preflight/view/command.hpp"
#include "preflight/view/dry_run.hpp"
#include "preflight/view/migration.hpp"

namespace preflight {
namespace {

constexpr const char* finalizing = "migration.would-finalize";

Outcome would_finalize(const Context& c) {
  const auto& node = c.node;

  Outcome out;
  if (c.phase.recorded != MigrationState::dual_write) return out;
  if (c.operation().finalizes) {
    auto& finding = out.add(
        Level::note, node.config_subject(),
        "The first controller that becomes active without zookeeper.metadata.migration.enable=true finalizes the migration. "
        "After that, you cannot roll back.");
    finding.remedy = fmt::format(
        "When this gate says go, remove zookeeper.metadata.migration.enable and zookeeper.connect from the config. "
        "Then confirm with --waive {}, which both the restart gate and the start gate accept.",
        finalizing);
    finding.command = command_for(c, node.running ? operations::restart : operations::start,
                                  {{"waive", finalizing}});
  } else if (!node.settings.migration_enabled) {
    auto& finding = out.refuse(
        node.config_subject(),
        fmt::format(
            "{} is not true, and the metadata log says dual-write. "
            "When this controller becomes the active controller, it finalizes the migration. "
            "After that, no rollback is possible.",
            migration_flag));
    finding.irreversible = true;
    finding.command = command_for(c, operations::finalize);
  }
  return out;
}

constexpr Rule would_finalize_rule{
    .id = finalizing,
    .when = before_a_start_on_present_storage,
    .applies =
        [](const Context& c) { return c.node.settings.controller && c.node.kafka.has_migration; },
    .needs = {Need::metadata_probe},
    .check = would_finalize,
    .summary = "Starting this controller would finalize the migration.",
    .why =
        "Dual-write ends as soon as any one controller becomes active without zookeeper.metadata.migration.enable=true. "
        "Kafka checks nothing first, and ignores the setting if you add it again.",
    .example =
        "During dual-write, a new config template drops zookeeper.metadata.migration.enable from controller 101. "
        "Nothing happens at its restart. "
        "Days later it wins an election and finalizes the migration.",
    .remedy =
        "Set zookeeper.metadata.migration.enable=true and the brokers' zookeeper.connect on this controller again. "
        "If you do want to finalize, run kafka-preflight finalize, which prints the waiver.",
    .source = "ActivationRecordsGenerator.recordsForNonEmptyLog",
    .always = true,
};

Outcome missing_flag(const Context& c) {
  const bool brokers_wait = zookeeper_mode_broker(c.cluster) != nullptr;
  Outcome out;
  for (const auto* node : c.cluster.controllers()) {
    const bool is_new = node->metadata() == nullptr;
    const bool is_asked = node == &c.node || c.cluster.is_judged_whole() || c.operation().migrates;
    if (!is_asked || node->settings.migration_enabled || !node->kafka.has_migration) continue;
    if (c.phase.recorded != MigrationState::pre_migration && !(is_new && brokers_wait)) continue;
    out.refuse(
           node->config_subject(),
           fmt::format(
               "{} is not true, and the metadata has not been copied from ZooKeeper yet. {}",
               migration_flag,
               c.phase.recorded
                   ? "While this controller is the active controller, it rejects every broker."
                   : "If this controller is the first to become active, it creates a new, empty KRaft cluster that can never migrate."))
        .node = node->name();
  }
  return out;
}

constexpr Rule missing_flag_rule{
    .id = "migration.missing-flag",
    .when = [](const Operation& it) { return it.starts && !it.rolls_back && !it.finalizes; },
    .applies =
        [](const Context& c) {
          return !c.phase.copy_is_done() && !c.cluster.controllers().empty();
        },
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = missing_flag,
    .summary =
        "A controller for the migration does not have zookeeper.metadata.migration.enable=true.",
    .why =
        "Only a controller with zookeeper.metadata.migration.enable=true accepts brokers in ZooKeeper mode, and copies their metadata.",
    .example =
        "You start three new controllers to test their network, and plan to add zookeeper.metadata.migration.enable=true later. "
        "They elect a leader and create a new, empty KRaft cluster. "
        "That quorum can no longer migrate.",
    .remedy =
        "Set zookeeper.metadata.migration.enable=true and the brokers' zookeeper.connect on this controller. "
        "If the controller is running, restart it.",
    .source = "ActivationRecordsGenerator.recordsForEmptyLog; ClusterControlManager.registerBroker",
    .across_nodes = true,
};

Outcome unfinalized_upgrade(const Context& c) {
  Outcome out;
  if (c.phase.recorded == MigrationState::dual_write ||
      c.phase.recorded == MigrationState::pre_migration) {
    out.refuse(c.node.metadata_path(),
               fmt::format("The metadata log says {}, but Kafka {} does not support ZooKeeper. "
                           "After this start, you cannot roll back.",
                           name_of(*c.phase.recorded), c.node.version.text()))
        .irreversible = true;
  }
  return out;
}

constexpr Rule unfinalized_upgrade_rule{
    .id = "migration.unfinalized-upgrade",
    .when = [](const Operation& it) { return it.starts && !it.formats && !it.changes_mode(); },
    .applies = [](const Context& c) { return !c.node.kafka.has_zookeeper_mode; },
    .needs = {Need::metadata_probe},
    .check = unfinalized_upgrade,
    .summary = "Kafka 4 is about to start on a node whose migration is not finalized.",
    .why =
        "Kafka 4 ignores the state of the migration. "
        "On a controller, dual-write stops without a warning. A broker cannot roll back.",
    .example =
        "All brokers are in KRaft mode, and you upgrade the controllers to Kafka 4.0 before you finalize. "
        "They start and work normally. "
        "ZooKeeper gets no more updates, so you can no longer roll back.",
    .remedy = "Run Kafka 3.9 until the migration is finalized.",
    .source = "KIP-833; QuorumController.replay",
    .always = true,
};

Outcome no_way_back(const Context& c) {
  const auto& settings = c.node.settings;
  const bool asked = c.operation().changes_mode();
  const bool born = c.phase.recorded == MigrationState::none;
  const bool flag_is_fatal =
      settings.migration_enabled && (settings.zookeeper_mode || (born && settings.controller));
  if (!c.node.kafka.has_migration || (!asked && !flag_is_fatal)) return not_applicable();
  if (!c.phase.phase) return resting_on(Need::phase);
  Outcome out;
  if (c.phase.phase != Phase::kraft) return out;
  std::string_view state =
      born ? "The cluster was created in KRaft mode." : "The migration is finalized.";
  if (!c.phase.recorded) state = "The cluster is in phase kraft.";
  out.refuse(
      c.node.config_subject(),
      fmt::format(
          "{} ZooKeeper does not have the cluster's current metadata, so no migration or rollback is possible.",
          state));
  if (!settings.migration_enabled) out.findings.back().remedy = "Stay in KRaft mode.";
  return out;
}

constexpr Rule no_way_back_rule{
    .id = "migration.no-way-back",
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = no_way_back,
    .summary = "The cluster has finalized its migration, or has never used ZooKeeper.",
    .why =
        "After the migration is finalized, the metadata in ZooKeeper is out of date. "
        "If a new quorum starts once without zookeeper.metadata.migration.enable=true, it creates a new KRaft cluster and cannot migrate.",
    .example =
        "A week after you finalized, you restart broker 3 in migration mode to begin a rollback. "
        "The controller rejects its registration, because it no longer accepts brokers in ZooKeeper mode.",
    .remedy =
        "Stay in KRaft mode, and remove zookeeper.metadata.migration.enable from the config. "
        "If a new quorum was started without that setting by mistake, it holds no data yet. "
        "In that case, format all its controllers again.",
    .source = "ActivationRecordsGenerator.recordsForNonEmptyLog; ZkMigrationState",
    .log_lines = {"created in KRaft mode"},
    .supersedes = {"meta.version-blocks-rollback", "migration.id-above-reserved",
                   "migration.protocol-mismatch"},
};

Outcome zookeeper_broker_remains(const Context& c) {
  if (!c.node.settings.zookeeper_mode && freshest_metadata(c) == nullptr)
    return resting_on(Need::metadata);
  Outcome out;
  if (c.node.settings.zookeeper_mode) {
    out.refuse(c.node.config_subject(),
               "This broker is still in ZooKeeper mode. "
               "After the migration is finalized, it cannot register again.");
  } else if (const auto* metadata = freshest_metadata(c);
             metadata != nullptr && !metadata->zookeeper_mode_brokers.empty()) {
    out.refuse(
        c.node.config_subject(),
        fmt::format("The metadata log shows that broker {} is still registered in ZooKeeper mode. "
                    "After the migration is finalized, such a broker cannot register again.",
                    join(metadata->zookeeper_mode_brokers)));
  }
  return out;
}

constexpr Rule zookeeper_broker_remains_rule{
    .id = "migration.zookeeper-broker-remains",
    .when = before_finalizing,
    .needs = {Need::config},
    .check = zookeeper_broker_remains,
    .summary = "A broker is still in ZooKeeper mode, so it is too early to finalize.",
    .why =
        "Kafka does not check for such brokers when it finalizes the migration. "
        "Afterwards, the controller rejects them.",
    .example =
        "Brokers 1 and 2 are in KRaft mode, and broker 3 is still in migration mode. "
        "You finalize. At its next restart, broker 3 cannot register.",
    .remedy =
        "Move that broker to KRaft mode first. "
        "If the broker has been removed permanently, unregister it: kafka-cluster.sh unregister --bootstrap-server \"$BROKER\" --id \"$BROKER_ID\"",
    .source =
        "ClusterControlManager.registerBroker; ActivationRecordsGenerator.recordsForNonEmptyLog",
    .log_lines = {"does not support registering ZK brokers"},
    .supersedes = {"migration.would-finalize"},
};

Outcome not_in_dual_write(const Context& c) {
  Outcome out;
  if (!c.phase.phase) {
    out.unknown(c.node.config_subject(), "The facts do not show the phase of the migration.");
  } else if (!c.phase.copy_is_done()) {
    out.refuse(
        c.node.config_subject(),
        fmt::format("The cluster is in phase {}. The metadata has not been copied to KRaft yet.",
                    name_of(*c.phase.phase)));
  }
  return out;
}

constexpr Rule not_in_dual_write_rule{
    .id = "migration.not-in-dual-write",
    .when = before_finalizing,
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = not_in_dual_write,
    .summary = "The migration has not reached dual-write, so it is too early to finalize.",
    .why = "Until the copy to KRaft is done, only ZooKeeper has the metadata.",
    .example =
        "The controllers are running, but broker 3 is not yet in migration mode. "
        "You want to finalize. "
        "The copy still waits for broker 3, so the metadata log has no topics.",
    .remedy = "Ask the migrate gate for the next step: kafka-preflight migrate",
    .source = "KIP-866; ZkMigrationState",
};

Outcome phase_conflict(const Context& c) {
  if (!c.request.phase) return not_applicable();
  Outcome out;
  if (c.phase.phase != c.request.phase) {
    out.warn(c.node.config_subject(),
             fmt::format("--phase says {}, but {} shows {}. "
                         "This check uses the phase that it found, not the option.",
                         name_of(*c.request.phase), c.phase.evidence,
                         name_of(c.phase.phase.value_or(Phase::kraft))));
  }
  return out;
}

constexpr Rule phase_conflict_rule{
    .id = "migration.phase-conflict",
    .when = before_a_start_or_stop,
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = phase_conflict,
    .summary = "The phase given with --phase differs from the phase that the facts show.",
    .why =
        "The check uses the phase that the facts show. "
        "The metadata log of a stopped node can be out of date. "
        "The facts of a running peer are newer.",
    .example =
        "Broker 3 was stopped during dual-write, and the migration was finalized later. "
        "You pass --phase kraft, but its metadata log still says dual-write. "
        "The gate judges it for dual-write.",
    .remedy = "Correct --phase, or pass the facts of a running controller with --peer.",
    .source = "kafka-preflight(1); ZkMigrationState",
};

}  // namespace

Rules migration_phase_rules() {
  return {would_finalize_rule,    unfinalized_upgrade_rule,
          no_way_back_rule,       zookeeper_broker_remains_rule,
          not_in_dual_write_rule, phase_conflict_rule,
          missing_flag_rule};
}

}  // namespace preflight
