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
    out.refuse(
        c.node.config_subject(),
        fmt::format("Kafka {} has no {}.", c.node.version.text(),
                    c.node.kafka.has_zookeeper_mode ? "migration to KRaft" : "ZooKeeper mode"));
  }
  return out;
}

constexpr Rule unsupported_kafka_rule{
    .id = "migration.unsupported-kafka",
    .when = [](const Operation& it) { return it.changes_mode(); },
    .needs = {Need::config},
    .check = unsupported_kafka,
    .summary = "The installed Kafka release cannot migrate or roll back.",
    .why =
        "Only Kafka 3.4 to 3.9 support ZooKeeper mode, KRaft mode and the migration between them.",
    .example =
        "The brokers run Kafka 2.8 with ZooKeeper, and you want to reach Kafka 4. "
        "Kafka 2.8 cannot migrate, and Kafka 4 cannot start in ZooKeeper mode. "
        "You need a release in between.",
    .remedy = "Install Kafka 3.9.",
    .source = "KIP-866; KIP-833",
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
        fmt::format("{} is {}, but a migration on Kafka {} needs at least {}.",
                    founds_quorum ? "The quorum's metadata.version" : protocol_key,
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
    .summary = "inter.broker.protocol.version or metadata.version is too old for a migration.",
    .why =
        "The brokers' inter.broker.protocol.version becomes the quorum's metadata.version. "
        "It cannot change until the migration is finalized.",
    .example =
        "You upgraded the brokers to Kafka 3.9, but their config still has inter.broker.protocol.version=3.3 from an earlier upgrade. "
        "The first broker that you restart in migration mode exits.",
    .remedy =
        "Raise inter.broker.protocol.version to the installed release on every broker, with a rolling restart. "
        "Then format the controllers with the same version as --release-version.",
    .source = "KafkaConfig.validateValues; ActivationRecordsGenerator.recordsForEmptyLog",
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
            "The quorum's metadata.version is {}, but the inter.broker.protocol.version of this broker is {}. "
            "The controller will reject this broker.",
            metadata_level_name(*level), metadata_level_name(own)));
  }
  return out;
}

constexpr Rule protocol_mismatch_rule{
    .id = "migration.protocol-mismatch",
    .applies = will_run_flagged,
    .needs = {Need::config},
    .check = protocol_mismatch,
    .summary =
        "A broker's inter.broker.protocol.version differs from the quorum's metadata.version.",
    .why =
        "The two must be equal, including the -IV suffix. "
        "This also applies when a rollback returns the broker to ZooKeeper mode.",
    .example =
        "The brokers have inter.broker.protocol.version=3.8, and you format the controllers with Kafka 3.9 without --release-version. "
        "The quorum gets metadata.version 3.9-IV0, and rejects each broker that restarts in migration mode.",
    .remedy = "Set inter.broker.protocol.version to the quorum's metadata.version.",
    .source = "ClusterControlManager.registerBroker; KafkaServer.startup",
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
            "This broker has {}. "
            "A broker with more than one can migrate only with inter.broker.protocol.version 3.7-IV2 or later.",
            counted(std::ssize(c.node.settings.log_dirs), "log directory")));
  }
  return out;
}

constexpr Rule jbod_unsupported_rule{
    .id = "migration.jbod-unsupported",
    .needs = {Need::config},
    .check = jbod_unsupported,
    .summary = "A broker with several log directories (JBOD) cannot migrate at this version.",
    .why = "KRaft supports more than one log directory only since Kafka 3.7.",
    .example =
        "A broker on Kafka 3.9 has two entries in log.dirs, and still has inter.broker.protocol.version=3.6 in its config. "
        "It exits when you restart it in migration mode.",
    .remedy = "Upgrade to Kafka 3.9, and raise inter.broker.protocol.version to the same version.",
    .source = "KIP-858; KafkaConfig.validateValues",
    .log_lines = {"multiple log directories (aka JBOD)"},
};

Outcome generated_id(const Context& c) {
  if (!will_run_flagged(c) || !c.node.kafka.migration_needs_explicit_id) return not_applicable();
  Outcome out;
  if (!c.node.settings.id) {
    out.refuse(c.node.config_subject(),
               "broker.id is not set. "
               "With zookeeper.metadata.migration.enable=true, this broker will exit at startup.")
        .remedy =
        fmt::format("Set broker.id={} and broker.id.generation.enable=false in the config.",
                    c.node.id ? std::to_string(*c.node.id) : "<the id in meta.properties>");
  }
  return out;
}

constexpr Rule generated_id_rule{
    .id = "migration.generated-id",
    .needs = {Need::config},
    .check = generated_id,
    .summary = "The broker id is generated, and is not set in the config.",
    .why =
        "A broker in migration mode needs broker.id. "
        "A generated id is above reserved.broker.max.id, so you must also turn off the generation of ids.",
    .example =
        "A broker has no broker.id, and got the id 1001 from ZooKeeper at its first start. "
        "On Kafka 3.9, it exits when you restart it in migration mode.",
    .remedy =
        "Set broker.id to the id in meta.properties, and set broker.id.generation.enable=false in the config.",
    .source = "KafkaConfig.validateValues",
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
            fmt::format(
                "The broker id {} is above reserved.broker.max.id ({}). {}",
                settings.id.value_or(0), settings.highest_manual_id,
                settings.zookeeper_mode
                    ? "This broker will exit at startup."
                    : "KRaft mode accepts that, but the first restart of a rollback will fail."));
  }
  return out;
}

constexpr Rule id_above_reserved_rule{
    .id = "migration.id-above-reserved",
    .when = [](const Operation& it) { return it.starts && !it.finalizes; },
    .needs = {Need::config},
    .check = id_above_reserved,
    .summary = "The broker id is above reserved.broker.max.id.",
    .why =
        "Only ZooKeeper mode checks this limit. "
        "So a broker that was added in KRaft mode fails only in a rollback.",
    .example =
        "During dual-write you add a broker with node.id=2001, and it runs normally. "
        "In a rollback you restart it with broker.id=2001. "
        "It exits, because reserved.broker.max.id is 1000 by default.",
    .remedy = "Set broker.id.generation.enable=false in the config.",
    .source = "KafkaConfig.validateValues",
    .log_lines = {"not greater than reserved.broker.max.id"},
};

Outcome id_collision(const Context& c) {
  const auto voters = planned_voters(c);
  Outcome out;
  if (has(voters, c.node.id)) {
    out.refuse(
        c.node.config_subject(),
        fmt::format("A controller also has the id {}. This broker cannot move to KRaft mode.",
                    c.node.name()));
  }
  return out;
}

constexpr Rule id_collision_rule{
    .id = "migration.id-collision",
    .applies = will_run_flagged,
    .needs = {Need::planned_voters},
    .check = id_collision,
    .summary = "A broker has the same id as a controller.",
    .why =
        "In KRaft mode, brokers and controllers share one range of ids. "
        "In ZooKeeper mode, nothing checks this.",
    .example =
        "The brokers have the ids 0, 1 and 2, and you give the new controllers the same ids. "
        "Broker 0 fails partway through the migration.",
    .remedy = "Renumber the controllers. Never change the id of a broker.",
    .source = "KafkaConfig.validateValues",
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
               "listener.security.protocol.map has no entry for {}, the listener on which this controller reaches the brokers during the migration. "
               "This controller will exit at startup.",
               to_brokers))
        .remedy = fmt::format(
        "Add {} to listener.security.protocol.map, with the security protocol that it has on the brokers.",
        to_brokers);
  }
  for (const auto& name : names) {
    if (!mapped.empty() && !has(mapped, name)) {
      out.refuse(
          c.node.config_subject(),
          fmt::format("listener.security.protocol.map has no entry for the controller listener {}. "
                      "This node will exit at startup.",
                      name));
    } else if (settings.broker_only() && has(own, name) &&
               (!settings.zookeeper_mode || c.operation().migrates)) {
      out.refuse(c.node.config_subject(),
                 fmt::format("The setting listeners includes the controller listener {}. "
                             "In KRaft mode, this broker will exit at startup.",
                             name));
    }
  }
  return out;
}

constexpr Rule listener_conflict_rule{
    .id = "migration.listener-conflict",
    .needs = {Need::config},
    .check = listener_conflict,
    .summary = "The controller listener is not configured as KRaft requires.",
    .why =
        "Every node must know the security protocol of the controller listener. "
        "Only a controller may listen on it.",
    .example =
        "You add controller.listener.names=CONTROLLER to a broker that has listener.security.protocol.map=INTERNAL:SSL in its config. "
        "The map has no entry for CONTROLLER, so the broker exits at startup.",
    .remedy =
        "Add the controller listener to listener.security.protocol.map. "
        "On a broker, do not include it in the setting listeners.",
    .source = "KafkaConfig.validateValues",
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
               "Kafka " + node.version.text() + " cannot migrate a broker that has an authorizer.")
        .remedy = "Upgrade to Kafka 3.9 first, and keep the authorizer.";
  } else if (node.settings.zookeeper_mode
                 ? of_kraft
                 : of_zookeeper && node.settings.zookeeper_connect.empty()) {
    out.refuse(
        node.config_subject(),
        fmt::format("{} belongs to the other mode. A {} does not start with this authorizer.", name,
                    node.role()));
  } else if ((node.settings.zookeeper_mode ? c.operation().migrates : c.operation().rolls_back) &&
             node.settings.broker) {
    out.warn(node.config_subject(),
             of_zookeeper || of_kraft
                 ? name +
                       " must be replaced in the same restart that changes the mode. "
                       "The patch that -o patch prints does that."
                 : name +
                       " must work in the other mode too. "
                       "If it does not, replace it in the same restart that changes the mode.");
  }
  return out;
}

constexpr Rule wrong_authorizer_rule{
    .id = "migration.wrong-authorizer",
    .needs = {Need::config},
    .check = wrong_authorizer,
    .summary = "The authorizer does not match the mode of the node.",
    .why =
        "AclAuthorizer needs ZooKeeper, and StandardAuthorizer needs the KRaft metadata. "
        "Kafka's own rollback steps do not mention this.",
    .example =
        "You move broker 1 to KRaft mode and remove zookeeper.connect, but leave AclAuthorizer in its config. "
        "The authorizer has no ZooKeeper to connect to, and the broker does not start.",
    .remedy =
        "For authorizer.class.name, use kafka.security.authorizer.AclAuthorizer in ZooKeeper mode, and org.apache.kafka.metadata.authorizer.StandardAuthorizer in KRaft mode.",
    .source = "AclAuthorizer.configure; StandardAuthorizer; KafkaConfig.validateValues",
    .log_lines = {"does not yet support authorizers", "AclAuthorizer.configure"},
};

Outcome combined_mode(const Context& c) {
  const auto& settings = c.node.settings;
  Outcome out;
  if (settings.broker && settings.controller && settings.migration_enabled &&
      c.phase.phase == Phase::pre_migration) {
    out.refuse(
        c.node.config_subject(),
        "This node is both controller and broker. "
        "Its broker cannot register until the copy to KRaft is done, so the node will exit.");
  }
  return out;
}

constexpr Rule combined_mode_rule{
    .id = "migration.combined-mode",
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = combined_mode,
    .summary = "A controller for the migration is also a broker.",
    .why =
        "Kafka accepts this config, but no KRaft broker may register before the copy from ZooKeeper is done.",
    .example =
        "To save machines, you start the new controller with process.roles=broker,controller. "
        "Its own broker is rejected with \"Controller is in pre-migration mode\", and the node exits.",
    .remedy = "Run the controllers for the migration with process.roles=controller alone.",
    .source = "ClusterControlManager.registerBroker",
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
