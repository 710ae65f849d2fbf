// The releases and settings that would stop a later step of the migration, or the way back.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/migration.hpp"

namespace preflight {
namespace {

Outcome unsupported_kafka(const Context& c) {
  const bool never_left =
      c.operation().rolls_back && c.node.settings.zookeeper_mode && c.node.kafka.has_zookeeper_mode;
  Outcome out;
  if (!c.node.kafka.has_migration && !never_left) {
    out.refuse(c.node.config_subject(),
               fmt::format("Kafka {} has no {}", c.node.version.text(),
                           c.node.kafka.has_zookeeper_mode ? "migration" : "ZooKeeper mode"));
  }
  return out;
}

constexpr Rule unsupported_kafka_rule{
    .id = "migration.unsupported-kafka",
    .when = [](const Operation& it) { return it.changes_mode(); },
    .needs = {Need::config},
    .check = unsupported_kafka,
    .summary = "the installed Kafka cannot migrate or roll back",
    .why = "Only 3.4 to 3.9 run both modes and the bridge between them.",
    .remedy = "install Kafka 3.9",
    .supersedes = {"migration."},
};

/// A ZooKeeper-mode broker that is about to run with the flag, now or at its next step.
bool will_run_flagged(const Context& c) {
  const auto& settings = c.node.settings;
  return settings.zookeeper_mode && c.node.kafka.has_migration &&
         (settings.migration_enabled || c.operation().migrates);
}

Outcome old_protocol(const Context& c) {
  const auto& node = c.node;
  const bool founds_quorum =
      node.settings.controller && node.settings.migration_enabled && node.metadata() == nullptr;
  if (!will_run_flagged(c) && !founds_quorum) return not_applicable();
  const auto level = founds_quorum ? planned_level(c) : protocol_level(node);
  Outcome out;
  if (level < node.kafka.oldest_migration_level) {
    out.refuse(
        node.config_subject(),
        fmt::format("{} is {}, and a migration on Kafka {} needs at least {}",
                    founds_quorum ? "the quorum's metadata.version" : protocol_key,
                    founds_quorum ? metadata_level_name(level) : c.setting(protocol_key),
                    node.version.text(), metadata_level_name(node.kafka.oldest_migration_level)));
  }
  return out;
}

constexpr Rule old_protocol_rule{
    .id = "migration.old-protocol",
    .needs = {Need::config},
    .draws_on = {Probe::metadata},
    .check = old_protocol,
    .summary = "the protocol or metadata version is too old to migrate",
    .why =
        "The brokers' inter.broker.protocol.version becomes the quorum's metadata.version, and is frozen until the end.",
    .remedy =
        "raise inter.broker.protocol.version to the installed release on every broker, with a rolling restart, and format the controllers for it",
    .log_lines = {"to 3.4 or higher", "does not support ZK migrations"},
    .supersedes = {"migration.protocol-mismatch", "migration.jbod-unsupported"},
};

Outcome protocol_mismatch(const Context& c) {
  const auto level = quorum_level(c);
  if (!level) return resting_on(Need::quorum_level);
  Outcome out;
  if (const auto own = protocol_level(c.node); own != *level) {
    out.refuse(
        c.node.config_subject(),
        fmt::format(
            "this broker's protocol is {}, and the quorum's metadata.version is {}: the controller turns it away",
            metadata_level_name(own), metadata_level_name(*level)));
  }
  return out;
}

constexpr Rule protocol_mismatch_rule{
    .id = "migration.protocol-mismatch",
    .applies = will_run_flagged,
    .needs = {Need::config},
    .check = protocol_mismatch,
    .summary = "a broker's protocol version is not the quorum's metadata.version",
    .why =
        "The two must be equal, IV included, also when a rollback brings the broker back to ZooKeeper mode.",
    .remedy = "set inter.broker.protocol.version to the quorum's metadata.version",
    .log_lines = {"does not support finalized version", "UNSUPPORTED_VERSION"},
};

constexpr int jbod_level = 17;  // 3.7-IV2

Outcome jbod_unsupported(const Context& c) {
  if (!will_run_flagged(c) || c.node.settings.log_dirs.size() < 2) return not_applicable();
  Outcome out;
  if (protocol_level(c.node) < jbod_level) {
    out.refuse(
        c.node.config_subject(),
        fmt::format(
            "the broker has {}, and only protocol 3.7-IV2 and later can migrate more than one",
            counted(std::ssize(c.node.settings.log_dirs), "log dir")));
  }
  return out;
}

constexpr Rule jbod_unsupported_rule{
    .id = "migration.jbod-unsupported",
    .needs = {Need::config},
    .check = jbod_unsupported,
    .summary = "a JBOD broker cannot migrate at this version",
    .why = "KRaft learned about directories in 3.7.",
    .remedy = "upgrade to Kafka 3.9, and raise inter.broker.protocol.version with it",
    .log_lines = {"multiple log directories (aka JBOD)"},
};

Outcome generated_id(const Context& c) {
  if (!will_run_flagged(c) || !c.node.kafka.migration_needs_explicit_id) return not_applicable();
  Outcome out;
  if (!c.node.settings.id) {
    out.refuse(c.node.config_subject(),
               "broker.id is not set: with the migration flag, Kafka exits")
        .remedy = fmt::format("set broker.id={} and broker.id.generation.enable=false",
                              c.node.id ? std::to_string(*c.node.id) : "its id");
  }
  return out;
}

constexpr Rule generated_id_rule{
    .id = "migration.generated-id",
    .needs = {Need::config},
    .check = generated_id,
    .summary = "the broker's id is generated, not configured",
    .why =
        "A migrating broker needs broker.id, and a generated one lies above reserved.broker.max.id.",
    .remedy = "set broker.id to the id in meta.properties, and broker.id.generation.enable=false",
    .log_lines = {"broker.id generation is incompatible"},
};

bool may_roll_back(const Context& c) {
  return c.node.kafka.has_zookeeper_mode && c.phase.phase.value_or(Phase::kraft) != Phase::kraft;
}

Outcome id_above_reserved(const Context& c) {
  const auto& settings = c.node.settings;
  const bool fatal = settings.zookeeper_mode || c.operation().changes_mode();
  if (!settings.broker_only() || !c.node.kafka.has_zookeeper_mode || (!fatal && !may_roll_back(c)))
    return not_applicable();
  Outcome out;
  if (settings.generates_ids && settings.id > settings.highest_manual_id) {
    out.add(refuse_if(fatal), c.node.config_subject(),
            fmt::format("id {} is above reserved.broker.max.id ({}): {}", settings.id.value_or(0),
                        settings.highest_manual_id,
                        settings.zookeeper_mode
                            ? "Kafka exits"
                            : "KRaft mode accepts that, but the first rollback restart fails"));
  }
  return out;
}

constexpr Rule id_above_reserved_rule{
    .id = "migration.id-above-reserved",
    .when = [](const Operation& it) { return it.starts && !it.finalizes; },
    .needs = {Need::config},
    .check = id_above_reserved,
    .summary = "the broker's id is above reserved.broker.max.id",
    .why =
        "Only ZooKeeper mode checks this, so a broker added in KRaft mode fails only on a rollback.",
    .remedy = "set broker.id.generation.enable=false",
    .log_lines = {"not greater than reserved.broker.max.id"},
};

Outcome id_collision(const Context& c) {
  const auto voters = planned_voters(c);
  Outcome out;
  if (has(voters, c.node.id)) {
    out.refuse(c.node.config_subject(),
               fmt::format("id {} is also a controller's: the broker cannot move to KRaft mode",
                           c.node.name()));
  }
  return out;
}

constexpr Rule id_collision_rule{
    .id = "migration.id-collision",
    .applies = will_run_flagged,
    .needs = {Need::planned_voters},
    .check = id_collision,
    .summary = "a broker has the id of a controller",
    .why =
        "Brokers and controllers share one range of ids in KRaft mode. In ZooKeeper mode nothing checks it.",
    .remedy = "renumber the controllers, never the brokers",
};

Outcome listener_conflict(const Context& c) {
  const auto& settings = c.node.settings;
  const auto names = list_items(lower_case(c.setting("controller.listener.names")));
  if (names.empty() || (settings.zookeeper_mode && !settings.migration_enabled))
    return not_applicable();
  const auto mapped = listener_names(c.setting("listener.security.protocol.map"));
  const auto own = listener_names(c.setting("listeners"));
  Outcome out;
  const auto to_brokers = c.setting("inter.broker.listener.name");
  if (settings.controller && settings.migration_enabled && !to_brokers.empty() &&
      protocol_of(c.node, to_brokers).empty()) {
    out.refuse(
           c.node.config_subject(),
           fmt::format(
               "listener.security.protocol.map has no entry for {}, on which a migration's controller reaches the brokers: Kafka exits",
               to_brokers))
        .remedy = fmt::format(
        "add {} to listener.security.protocol.map, with the security protocol that it has on the brokers",
        to_brokers);
  }
  for (const auto& name : names) {
    if (!mapped.empty() && !has(mapped, name)) {
      out.refuse(
          c.node.config_subject(),
          fmt::format(
              "listener.security.protocol.map has no entry for the controller listener {}: Kafka exits",
              name));
    } else if (settings.broker_only() && has(own, name) &&
               (!settings.zookeeper_mode || c.operation().migrates)) {
      out.refuse(
          c.node.config_subject(),
          fmt::format(
              "listeners includes the controller listener {}: in KRaft mode a broker exits on that",
              name));
    }
  }
  return out;
}

constexpr Rule listener_conflict_rule{
    .id = "migration.listener-conflict",
    .needs = {Need::config},
    .check = listener_conflict,
    .summary = "the controller listener is not set up as KRaft needs",
    .why = "Every node needs its security protocol, and only a controller may listen on it.",
    .remedy =
        "add the controller listener to listener.security.protocol.map, and keep it out of a broker's listeners",
    .log_lines = {"No security protocol defined for listener",
                  "defined in controller.listener.names not found",
                  "must not contain a value appearing in the 'listeners'"},
};

Outcome wrong_authorizer(const Context& c) {
  const auto& node = c.node;
  const auto name = c.setting("authorizer.class.name");
  if (name.empty()) return not_applicable();
  const bool of_zookeeper = name.ends_with(".AclAuthorizer");
  const bool of_kraft = name.ends_with(".StandardAuthorizer");
  Outcome out;
  if (will_run_flagged(c) && !node.kafka.migrates_with_authorizer) {
    out.refuse(node.config_subject(),
               "Kafka " + node.version.text() + " cannot migrate a broker that has an authorizer")
        .remedy = "upgrade to Kafka 3.9 first, and keep the authorizer";
  } else if (node.settings.zookeeper_mode
                 ? of_kraft
                 : of_zookeeper && node.settings.zookeeper_connect.empty()) {
    out.refuse(node.config_subject(),
               fmt::format("{} belongs to the other mode: a {} does not come up with it", name,
                           node.role()));
  } else if ((node.settings.zookeeper_mode ? c.operation().migrates : c.operation().rolls_back) &&
             node.settings.broker) {
    out.warn(
        node.config_subject(),
        of_zookeeper || of_kraft
            ? name +
                  " must be swapped in the same restart that changes the mode; -o patch does that"
            : name + " must work in the other mode too, or be swapped with it");
  }
  return out;
}

constexpr Rule wrong_authorizer_rule{
    .id = "migration.wrong-authorizer",
    .needs = {Need::config},
    .check = wrong_authorizer,
    .summary = "the authorizer does not fit the mode",
    .why =
        "AclAuthorizer needs ZooKeeper, and StandardAuthorizer the KRaft metadata. "
        "Kafka's rollback steps do not mention it.",
    .remedy =
        "use kafka.security.authorizer.AclAuthorizer in ZooKeeper mode, and org.apache.kafka.metadata.authorizer.StandardAuthorizer in KRaft mode",
    .log_lines = {"does not yet support authorizers", "AclAuthorizer.configure"},
};

Outcome combined_mode(const Context& c) {
  const auto& settings = c.node.settings;
  Outcome out;
  if (settings.broker && settings.controller && settings.migration_enabled &&
      c.phase.phase == Phase::pre_migration) {
    out.refuse(
        c.node.config_subject(),
        "this node is controller and broker: its broker half is turned away until the copy is done, and the node exits");
  }
  return out;
}

constexpr Rule combined_mode_rule{
    .id = "migration.combined-mode",
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = combined_mode,
    .summary = "a migration's controller is also a broker",
    .why =
        "Nothing in the config check stops it, but no KRaft broker may register before the copy is done.",
    .remedy = "run the migration's controllers with process.roles=controller alone",
    .log_lines = {"Controller is in pre-migration mode"},
    .supersedes = {"migration.unproven-zookeeper"},
};

}  // namespace

Rules migration_settings_rules() {
  return {unsupported_kafka_rule, old_protocol_rule,      protocol_mismatch_rule,
          jbod_unsupported_rule,  generated_id_rule,      id_above_reserved_rule,
          id_collision_rule,      listener_conflict_rule, wrong_authorizer_rule,
          combined_mode_rule};
}

}  // namespace preflight
