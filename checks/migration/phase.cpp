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
        "the first controller that leads without the migration flag ends the migration for good");
    finding.remedy =
        "on a go, remove zookeeper.metadata.migration.enable and zookeeper.connect. Then consent with the waiver, which both the restart and the start gate take";
    finding.command = command_for(c, node.running ? operations::restart : operations::start,
                                  {{"waive", finalizing}});
  } else if (!node.settings.migration_enabled) {
    auto& finding = out.refuse(
        node.config_subject(),
        fmt::format(
            "{} is not true, and the log says dual-write: once this controller leads, the migration is finalized and no rollback is possible",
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
    .summary = "a controller's start would finalize the migration",
    .why =
        "Any one controller that becomes leader without the flag ends dual-write. "
        "It checks nothing, and setting the flag again is ignored.",
    .remedy =
        "put the flag and zookeeper.connect back; or, if you do mean to finalize, ask the finalize gate, which prints the waiver",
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
               "{} is not true, and the copy from ZooKeeper is still ahead: {}", migration_flag,
               c.phase.recorded
                   ? "while this controller leads, it turns every broker away"
                   : "if this controller leads first, it creates a new, empty KRaft cluster that can never migrate"))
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
    .summary = "a migration's controller is not set up to migrate",
    .why =
        "Only a controller with zookeeper.metadata.migration.enable=true takes brokers in ZooKeeper mode, and copies their metadata.",
    .remedy =
        "put the flag and zookeeper.connect back: set zookeeper.metadata.migration.enable=true and the brokers' zookeeper.connect on this controller, and restart it if it runs",
    .across_nodes = true,
};

Outcome unfinalized_upgrade(const Context& c) {
  Outcome out;
  if (c.phase.recorded == MigrationState::dual_write ||
      c.phase.recorded == MigrationState::pre_migration) {
    out.refuse(
           c.node.metadata_path(),
           fmt::format(
               "the log says {}, and Kafka {} knows no ZooKeeper: this start closes the way back",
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
    .summary = "Kafka 4 meets a migration that is not finalized",
    .why =
        "Kafka 4 ignores the migration's state. "
        "On a controller, dual-write just stops; a broker cannot go back.",
    .remedy = "run Kafka 3.9 until the migration is finalized",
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
      born ? "the cluster was born in KRaft mode" : "the migration is finalized";
  if (!c.phase.recorded) state = "the cluster is in phase kraft";
  out.refuse(
      c.node.config_subject(),
      fmt::format(
          "{}: ZooKeeper does not hold its metadata, and no migration or rollback is possible",
          state));
  if (!settings.migration_enabled) out.findings.back().remedy = "stay in KRaft mode";
  return out;
}

constexpr Rule no_way_back_rule{
    .id = "migration.no-way-back",
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = no_way_back,
    .summary = "the cluster has left ZooKeeper for good, or never used it",
    .why =
        "Once finalized, ZooKeeper's copy is stale. "
        "One start of a new quorum without the flag makes it born in KRaft, and it cannot migrate.",
    .remedy =
        "stay in KRaft mode, and remove the migration flag. "
        "A new quorum that was started without the flag by mistake holds nothing yet: format all its controllers again",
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
               "this broker is still in ZooKeeper mode, and could not register again");
  } else if (const auto* metadata = freshest_metadata(c);
             metadata != nullptr && !metadata->zookeeper_mode_brokers.empty()) {
    out.refuse(
        c.node.config_subject(),
        fmt::format("broker {} is still registered in ZooKeeper mode, and could not register again",
                    join(metadata->zookeeper_mode_brokers)));
  }
  return out;
}

constexpr Rule zookeeper_broker_remains_rule{
    .id = "migration.zookeeper-broker-remains",
    .when = before_finalizing,
    .needs = {Need::config},
    .check = zookeeper_broker_remains,
    .summary = "a broker is still in ZooKeeper mode",
    .why = "Finalizing does not check, and a finalized quorum turns such brokers away.",
    .remedy =
        "move that broker to KRaft mode first; if it is gone for good, unregister it with kafka-cluster",
    .log_lines = {"does not support registering ZK brokers"},
    .supersedes = {"migration.would-finalize"},
};

Outcome not_in_dual_write(const Context& c) {
  Outcome out;
  if (!c.phase.phase) {
    out.unknown(c.node.config_subject(), "nothing shows the phase of the migration");
  } else if (!c.phase.copy_is_done()) {
    out.refuse(c.node.config_subject(),
               fmt::format("the cluster is in phase {}: KRaft does not have the metadata yet",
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
    .summary = "the migration has not reached dual-write",
    .why = "Until the copy is done, only ZooKeeper has the metadata.",
    .remedy = "ask the migrate gate for the next step",
};

Outcome phase_conflict(const Context& c) {
  if (!c.request.phase) return not_applicable();
  Outcome out;
  if (c.phase.phase != c.request.phase) {
    out.warn(
        c.node.config_subject(),
        fmt::format("--phase says {}, but {} shows {}, and that counts", name_of(*c.request.phase),
                    c.phase.evidence, name_of(c.phase.phase.value_or(Phase::kraft))));
  }
  return out;
}

constexpr Rule phase_conflict_rule{
    .id = "migration.phase-conflict",
    .when = before_a_start_or_stop,
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = phase_conflict,
    .summary = "--phase and the evidence disagree",
    .why = "The evidence wins. A stopped node's copy can be old; a running peer's facts are newer.",
    .remedy = "correct --phase, or pass a running controller's facts with --peer",
};

}  // namespace

Rules migration_phase_rules() {
  return {would_finalize_rule,    unfinalized_upgrade_rule,
          no_way_back_rule,       zookeeper_broker_remains_rule,
          not_in_dual_write_rule, phase_conflict_rule,
          missing_flag_rule};
}

}  // namespace preflight
