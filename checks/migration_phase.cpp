// Where the migration stands, and its point of no return.
#include "families.hpp"
#include "migration_facts.hpp"

namespace preflight {
namespace {

Outcome would_finalize(const Context& c) {
  const auto& node = c.node;
  if (!node.settings.controller || !node.kafka.has_migration) return not_applicable();
  Outcome out;
  if (c.phase.recorded != MigrationState::dual_write) return out;
  if (c.gate() == Gate::finalize) {
    auto& finding = out.add(
        Level::note, node.config_subject(),
        "the first controller that leads without the migration flag ends the migration for good");
    finding.remedy =
        "on a go, remove the flag and zookeeper.connect, and consent to the restart with the "
        "waiver";
    finding.command = node.command("restart", "--waive migration.would-finalize");
  } else if (!node.settings.migration_enabled) {
    auto& finding = out.refuse(
        node.config_subject(),
        fmt::format("{} is not true, and the log says dual-write: once this controller leads, the "
                    "migration is finalized and no rollback is possible",
                    migration_flag));
    finding.irreversible = true;
    finding.command = node.command("finalize");
  }
  return out;
}

Outcome unfinalized_upgrade(const Context& c) {
  if (c.node.kafka.has_zookeeper_mode) return not_applicable();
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

Outcome no_way_back(const Context& c) {
  const auto& settings = c.node.settings;
  const bool asked = c.gate() == Gate::migrate || c.gate() == Gate::rollback;
  const bool born = c.phase.recorded == MigrationState::none;
  const bool flag_is_fatal =
      settings.migration_enabled && (settings.zookeeper_mode || (born && settings.controller));
  if (!c.node.kafka.has_migration || (!asked && !flag_is_fatal)) return not_applicable();
  if (!c.phase.phase)
    return not_examined("needs the phase: this node's metadata log, --peer or --phase");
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

Outcome zookeeper_broker_remains(const Context& c) {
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

Outcome not_in_dual_write(const Context& c) {
  Outcome out;
  if (!c.phase.phase) {
    out.unknown(c.node.config_subject(), "nothing shows the phase of the migration");
  } else if (c.phase.phase < Phase::dual_write) {
    out.refuse(c.node.config_subject(),
               fmt::format("the cluster is in phase {}: KRaft does not have the metadata yet",
                           name_of(*c.phase.phase)));
  }
  return out;
}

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

}  // namespace

Rules migration_phase_rules() {
  return {
      {.id = "migration.would-finalize",
       .check = would_finalize,
       .gates = before_a_start_without_format,
       .summary = "a controller's start would finalize the migration",
       .why = "Any one controller that becomes leader without the flag ends dual-write. It checks "
              "nothing, and setting the flag again is ignored.",
       .remedy = "put the flag and zookeeper.connect back; or, if you do mean to finalize, ask the "
                 "finalize gate, which prints the waiver",
       .always = true},
      {.id = "migration.unfinalized-upgrade",
       .check = unfinalized_upgrade,
       .gates = {Gate::start, Gate::restart, Gate::finalize},
       .summary = "Kafka 4 meets a migration that is not finalized",
       .why = "Kafka 4 ignores the migration's state. On a controller, dual-write just stops; a "
              "broker cannot go back.",
       .remedy = "run Kafka 3.9 until the migration is finalized",
       .always = true},
      {.id = "migration.no-way-back",
       .check = no_way_back,
       .summary = "the cluster has left ZooKeeper for good, or never used it",
       .why = "Once finalized, ZooKeeper's copy is stale. One start of a new quorum without the "
              "flag makes it born in KRaft, and it cannot migrate.",
       .remedy = "stay in KRaft mode, and remove the migration flag. A new quorum that was started "
                 "without the flag by mistake holds "
                 "nothing yet: format all its controllers again",
       .log_lines = {"created in KRaft mode"},
       .supersedes = {"meta.version-blocks-rollback", "migration.id-above-reserved",
                      "migration.protocol-mismatch"}},
      {.id = "migration.zookeeper-broker-remains",
       .check = zookeeper_broker_remains,
       .gates = {Gate::finalize},
       .summary = "a broker is still in ZooKeeper mode",
       .why = "Finalizing does not check, and a finalized quorum turns such brokers away.",
       .remedy = "move that broker to KRaft mode first; if it is gone for good, unregister it with "
                 "kafka-cluster",
       .log_lines = {"does not support registering ZK brokers"},
       .supersedes = {"migration.would-finalize"}},
      {.id = "migration.not-in-dual-write",
       .check = not_in_dual_write,
       .gates = {Gate::finalize},
       .summary = "the migration has not reached dual-write",
       .why = "Until the copy is done, only ZooKeeper has the metadata.",
       .remedy = "ask the migrate gate for the next step"},
      {.id = "migration.phase-conflict",
       .check = phase_conflict,
       .gates = every_gate,
       .summary = "--phase and the evidence disagree",
       .why =
           "The evidence wins. A stopped node's copy can be old; a running peer's facts are newer.",
       .remedy = "correct --phase, or pass a running controller's facts with --peer"},
  };
}

}  // namespace preflight
