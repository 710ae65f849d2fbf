// Configs on which the server exits.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/migration.hpp"
#include "preflight/view/release.hpp"

namespace preflight {
namespace {

void judge_by_tables(const Context& c, Outcome& out) {
  const auto& node = c.node;
  out.also_needs =
      node.facts.config.other_unresolved.empty() ? Need::all_settings : Need::kafkas_answer;
  for (const auto& [key, value] : judged_values(node)) {
    const auto is_reported = [&, start = key + " is "](const auto& problem) {
      return problem.starts_with(start);
    };
    if (std::ranges::any_of(node.settings.invalid, is_reported)) continue;
    const auto is_misread = [&, &name = key](const auto& oddity) {
      return oddity.rejected && oddity.key == name;
    };
    if (std::ranges::any_of(node.facts.config.oddities, is_misread)) continue;
    const auto objection = objection_to(node, Scope::broker, key, value);
    if (!objection.is_certain) out.also_needs = Need::release;
    if (!objection.is_certain || objection.demand.empty()) continue;
    auto& finding = out.refuse(node.config_subject(),
                               fmt::format("{} is \"{}\", but for Kafka {} it must be {}. "
                                           "The server will exit when it reads the config.",
                                           key, value, node.version.text(), objection.demand));
    if (key == protocol_key && node.settings.zookeeper_mode && metadata_level_of(value))
      finding.remedy =
          "Run a Kafka release that knows this version. "
          "Kafka promises no downgrade after the brokers have run with this inter.broker.protocol.version.";
  }
}

Outcome invalid_value(const Context& c) {
  // Its own code knows the very build, where the tables know one patch release of each line.
  const auto* answer = kafkas_answer(c.node);
  const bool is_accepted =
      answer != nullptr && answer->problem.empty() && answer->rejection.empty();
  Outcome out;
  for (const auto& problem :
       c.node.is_kafka() ? c.node.settings.invalid : c.node.zookeeper.invalid) {
    out.refuse(
        c.node.config_subject(),
        fmt::format("In the config, {}. The server will exit when it reads the config.", problem));
  }
  if (c.node.is_kafka() && !is_accepted) judge_by_tables(c, out);
  return out;
}

constexpr Rule invalid_value_rule{
    .id = "config.invalid-value",
    .when = before_a_start_or_edit,
    .nodes = server_nodes,
    .needs = {Need::config},
    .check = invalid_value,
    .summary = "The server rejects a value in its config.",
    .why =
        "The server checks the type and the range of each value before it opens any storage. "
        "The allowed values differ between releases.",
    .example =
        "A broker runs on Kafka 3.9 with log.segment.bytes=65536. "
        "Kafka 4.0 needs at least 1048576, so the broker does not start after the upgrade.",
    .remedy = "Correct the value in the config.",
    .source = "ConfigDef.parseValue; QuorumPeerConfig.parseProperties",
    .cause = Cause::invalid_config,
    .log_lines = {"Invalid value ", "At least one log directory must be defined",
                  "' values must not be empty", "Unknown process role",
                  "Invalid config, exiting abnormally"},
    .supersedes = {"config.rejected-by-kafka", "config.missing-setting", "config.forbidden-setting",
                   "config.voter-id-conflict", "meta.", "layout.", "quorum.", "migration.",
                   "replica.", "zookeeper."},
};

Outcome rejected_by_kafka(const Context& c) {
  const auto& answer = *kafkas_answer(c.node);
  Outcome out;
  if (!answer.problem.empty()) {
    out.unknown(c.node.config_subject(),
                as_sentence("Kafka could not be asked to check the config: " + answer.problem))
        .remedy =
        "Set JAVA_HOME to the Java that the service uses, and KAFKA_HOME to the Kafka installation. "
        "For an upgrade, give the directory of the new installation with the --to option.";
  } else if (!answer.rejection.empty()) {
    out.refuse(c.node.config_subject(),
               fmt::format("Kafka {} rejects this config, and will exit. Its error is \"{}\".",
                           answer.release, answer.rejection));
  }
  return out;
}

constexpr Rule rejected_by_kafka_rule{
    .id = "config.rejected-by-kafka",
    .needs = {Need::kafkas_answer},
    .check = rejected_by_kafka,
    .summary = "Kafka's own code rejects the config.",
    .why =
        "kafka-preflight checks each setting by itself. "
        "It does not know most rules that involve several settings, your plug-ins, or every patch release. "
        "With --ask-kafka, the jars of the release load the effective config, as the service's user.",
    .example =
        "You set inter.broker.listener.name=INTERNAL, but no listener has that name. "
        "Each value is valid by itself, but Kafka rejects the combination and exits.",
    .remedy =
        "Correct the config, and ask again. "
        "Kafka reports only the first error that it finds.",
    .source = "KafkaConfig.validateValues",
    .cause = Cause::invalid_config,
};

Outcome id_conflict(const Context& c) {
  Outcome out;
  if (c.node.settings.ids_conflict) {
    out.refuse(
        c.node.config_subject(),
        fmt::format("node.id is {} and broker.id is {}. Kafka will exit unless they are equal.",
                    c.setting("node.id"), c.setting("broker.id")));
  }
  return out;
}

constexpr Rule id_conflict_rule{
    .id = "config.id-conflict",
    .when = before_a_start_or_edit,
    .needs = {Need::config},
    .check = id_conflict,
    .summary = "node.id and broker.id have different values.",
    .why = "From Kafka 3.1, these are two names for the same setting.",
    .example =
        "You add node.id=3 to a config that still has broker.id=0 from a template. "
        "Kafka exits when it reads the config.",
    .remedy = "Keep the setting that matches the id in meta.properties, and remove the other.",
    .source = "KafkaConfig.populateSynonyms",
    .log_lines = {"to the same value as", "must be set to the same value"},
    .supersedes = {"config.missing-setting", "config.forbidden-setting", "config.voter-id-conflict",
                   "meta.", "layout.", "quorum.", "migration.", "replica.", "zookeeper."},
};

Outcome no_zookeeper_mode(const Context& c) {
  Outcome out;
  if (!c.node.kafka.has_zookeeper_mode && c.node.settings.zookeeper_mode) {
    out.refuse(
        c.node.config_subject(),
        fmt::format(
            "process.roles is not set, and Kafka {} has no ZooKeeper mode. This broker will not start.",
            c.node.version.text()));
  }
  return out;
}

constexpr Rule no_zookeeper_mode_rule{
    .id = "config.no-zookeeper-mode",
    .needs = {Need::config},
    .check = no_zookeeper_mode,
    .summary = "The config is for ZooKeeper mode, which Kafka 4 does not have.",
    .why = "Kafka 4.0 removed ZooKeeper mode, and also the migration from ZooKeeper to KRaft.",
    .example =
        "A container image with the tag \"latest\" moves a ZooKeeper-mode broker from Kafka 3.9 to 4.0. "
        "The broker exits, because process.roles is now required.",
    .remedy = "Run Kafka 3.9 until the migration to KRaft is finalized.",
    .source = "KRaftConfigs",
    .log_lines = {"Missing required configuration \"process.roles\""},
    .supersedes = {"config.rejected-by-kafka", "release.", "config.missing-setting",
                   "config.forbidden-setting", "config.voter-id-conflict", "meta.", "layout.",
                   "quorum.", "migration.", "replica.", "zookeeper."},
};

Outcome missing_setting(const Context& c) {
  const auto& settings = c.node.settings;
  const bool joins_quorum = !settings.zookeeper_mode || settings.migration_enabled;
  Strings missing;
  if (!settings.id && (!settings.zookeeper_mode || !settings.generates_ids)) {
    missing.emplace_back(settings.zookeeper_mode ? "broker.id" : "node.id");
  }
  if ((settings.zookeeper_mode || settings.migration_enabled) &&
      settings.zookeeper_connect.empty()) {
    missing.emplace_back(settings.zookeeper_mode ? "zookeeper.connect (or process.roles)"
                                                 : "zookeeper.connect");
  }
  if (joins_quorum && !settings.has_quorum_address) {
    missing.emplace_back(c.node.kafka.has_dynamic_quorum
                             ? "controller.quorum.voters (or controller.quorum.bootstrap.servers)"
                             : "controller.quorum.voters");
  }
  if (joins_quorum && c.setting("controller.listener.names").empty()) {
    missing.emplace_back("controller.listener.names");
  }
  Outcome out;
  if (!missing.empty()) {
    out.refuse(c.node.config_subject(), fmt::format("A {} does not start without {} in its config.",
                                                    c.node.role(), join(missing, " and ")));
  }
  return out;
}

constexpr Rule missing_setting_rule{
    .id = "config.missing-setting",
    .needs = {Need::config},
    .check = missing_setting,
    .summary = "A setting that this mode needs is missing from the config.",
    .why =
        "ZooKeeper mode and KRaft mode each need certain settings, and Kafka exits without them. "
        "A migrating broker needs the settings of both modes, also during a rollback.",
    .example =
        "For the first restart of a rollback, you remove process.roles and set zookeeper.metadata.migration.enable=true again. "
        "You forget to put zookeeper.connect back, and the broker exits.",
    .remedy = "In this node's config, add the setting that is missing.",
    .source = "KafkaConfig.validateValues",
    .log_lines = {"Missing required configuration", "Missing configuration `node.id`",
                  "must contain a parseable", "must also be set",
                  "controller.listener.names must "},
    .supersedes = {"meta.", "quorum.", "migration."},
};

Outcome forbidden_setting(const Context& c) {
  const auto& settings = c.node.settings;
  if (!c.node.kafka.rejects_kraft_keys_in_zookeeper_mode || !c.node.kafka.has_zookeeper_mode) {
    return not_applicable();
  }
  const char* key =
      settings.zookeeper_mode ? "controller.listener.names" : "control.plane.listener.name";
  const bool migrating = settings.zookeeper_mode && settings.migration_enabled;
  Outcome out;
  if (!migrating && !list_items(c.setting(key)).empty()) {
    out.refuse(c.node.config_subject(),
               fmt::format("A {} does not start while {} is set.", c.node.role(), key));
  }
  return out;
}

constexpr Rule forbidden_setting_rule{
    .id = "config.forbidden-setting",
    .needs = {Need::config},
    .check = forbidden_setting,
    .summary = "The config still has a setting that belongs to the other mode.",
    .why =
        "A ZooKeeper-mode broker that is not migrating rejects controller.listener.names. "
        "A KRaft node rejects control.plane.listener.name.",
    .example =
        "For the second restart of a rollback, you remove zookeeper.metadata.migration.enable=true, but keep controller.listener.names. "
        "The broker exits when it reads the config.",
    .remedy = "In this node's config, remove the setting.",
    .source = "KafkaConfig.validateValues",
    .log_lines = {"must be empty when not running in KRaft mode", "is not supported in KRaft mode"},
};

Outcome voter_id_conflict(const Context& c) {
  const auto& settings = c.node.settings;
  if (settings.zookeeper_mode || settings.static_voters.empty() || !settings.id) {
    return not_applicable();
  }
  const bool votes = has(settings.static_voters, *settings.id);
  Outcome out;
  if (settings.controller ? !votes : votes && c.node.kafka.broker_id_may_not_vote) {
    out.refuse(
        c.node.config_subject(),
        fmt::format(
            "Node {} is {}a controller, but it is {}among the voters in controller.quorum.voters ({}). "
            "{}",
            *settings.id, votes ? "not " : "", votes ? "" : "not ", join(settings.static_voters),
            c.node.kafka.broker_id_may_not_vote ? "Kafka will exit."
                                                : "It can never become the active controller."));
  }
  return out;
}

constexpr Rule voter_id_conflict_rule{
    .id = "config.voter-id-conflict",
    .needs = {Need::config},
    .check = voter_id_conflict,
    .summary = "The node's role does not match controller.quorum.voters.",
    .why =
        "The id of a controller must be in controller.quorum.voters. "
        "The id of a node that is only a broker must not be in it.",
    .example =
        "The brokers have the ids 1, 2 and 3, and you give the new controllers the same ids. "
        "When you restart broker 1 in KRaft mode, it finds its own id among the voters, and exits.",
    .remedy =
        "Correct controller.quorum.voters. "
        "If a broker and a controller have the same id, give the controllers new ids. "
        "Never change the id of a broker.",
    .source = "KafkaConfig.validateValues",
    .log_lines = {"be included in the set of voters"},
    .supersedes = {"quorum."},
};

}  // namespace

Rules config_rejected_rules() {
  return {invalid_value_rule,     rejected_by_kafka_rule, id_conflict_rule,
          no_zookeeper_mode_rule, missing_setting_rule,   forbidden_setting_rule,
          voter_id_conflict_rule};
}

}  // namespace preflight
