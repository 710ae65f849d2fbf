// Configs on which the server exits.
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
    auto& finding = out.refuse(
        node.config_subject(),
        fmt::format(
            "{} is \"{}\", but for Kafka {} it must be {}: the server exits as it reads the config",
            key, value, node.version.text(), objection.demand));
    if (key == protocol_key && node.settings.zookeeper_mode && metadata_level_of(value))
      finding.remedy =
          "run a release that knows this version; Kafka promises no downgrade once the brokers have run with it";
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
    out.refuse(c.node.config_subject(), problem + ": the server exits as it reads the config");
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
    .summary = "the server rejects a value",
    .why =
        "Each value is checked against its type and range before any storage is opened, and those differ between releases.",
    .remedy = "correct the value",
    .cause = Cause::invalid_config,
    .log_lines = {"Invalid value ", "At least one log directory must be defined",
                  "Unknown process role", "Invalid config, exiting abnormally"},
    .supersedes = {"config.rejected-by-kafka", "config.missing-setting", "config.forbidden-setting",
                   "config.voter-id-conflict", "meta.", "layout.", "quorum.", "migration.",
                   "replica.", "zookeeper."},
};

Outcome rejected_by_kafka(const Context& c) {
  const auto& answer = *kafkas_answer(c.node);
  Outcome out;
  if (!answer.problem.empty()) {
    out.unknown(c.node.config_subject(), "Kafka could not be asked: " + answer.problem).remedy =
        "set JAVA_HOME to the service's Java, and KAFKA_HOME to the installation; for an upgrade, give --to the new installation's directory";
  } else if (!answer.rejection.empty()) {
    out.refuse(c.node.config_subject(),
               fmt::format("Kafka {} exits on this config: {}", answer.release, answer.rejection));
  }
  return out;
}

constexpr Rule rejected_by_kafka_rule{
    .id = "config.rejected-by-kafka",
    .needs = {Need::kafkas_answer},
    .check = rejected_by_kafka,
    .summary = "the release's own code rejects the config",
    .why =
        "No table knows the rules across settings, your plug-ins, or each patch release. "
        "With --ask-kafka the release's jars load the effective config, as the service's user.",
    .remedy = "correct the config, and ask again: Kafka names only its first fault",
    .cause = Cause::invalid_config,
};

Outcome id_conflict(const Context& c) {
  Outcome out;
  if (c.node.settings.ids_conflict) {
    out.refuse(c.node.config_subject(),
               fmt::format("node.id is {} and broker.id is {}: Kafka exits unless they are equal",
                           c.setting("node.id"), c.setting("broker.id")));
  }
  return out;
}

constexpr Rule id_conflict_rule{
    .id = "config.id-conflict",
    .when = before_a_start_or_edit,
    .needs = {Need::config},
    .check = id_conflict,
    .summary = "node.id and broker.id differ",
    .why = "From Kafka 3.1 the two are one setting under two names.",
    .remedy = "keep the one that matches meta.properties, and remove the other",
    .log_lines = {"to the same value as"},
    .supersedes = {"config.missing-setting", "config.forbidden-setting", "config.voter-id-conflict",
                   "meta.", "layout.", "quorum.", "migration.", "replica.", "zookeeper."},
};

Outcome no_zookeeper_mode(const Context& c) {
  Outcome out;
  if (!c.node.kafka.has_zookeeper_mode && c.node.settings.zookeeper_mode) {
    out.refuse(c.node.config_subject(), "process.roles is not set, and Kafka " +
                                            c.node.version.text() + " has no ZooKeeper mode");
  }
  return out;
}

constexpr Rule no_zookeeper_mode_rule{
    .id = "config.no-zookeeper-mode",
    .needs = {Need::config},
    .check = no_zookeeper_mode,
    .summary = "a ZooKeeper-mode config meets Kafka 4",
    .why = "Kafka 4.0 removed ZooKeeper mode and the migration with it.",
    .remedy = "run Kafka 3.9 until the migration to KRaft is finalized",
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
    out.refuse(c.node.config_subject(), fmt::format("a {} does not start without {}", c.node.role(),
                                                    join(missing, " and ")));
  }
  return out;
}

constexpr Rule missing_setting_rule{
    .id = "config.missing-setting",
    .needs = {Need::config},
    .check = missing_setting,
    .summary = "a setting that this mode needs is absent",
    .why =
        "Each mode has settings without which Kafka exits. "
        "A migrating broker needs those of both modes, during a rollback too.",
    .remedy = "add the setting",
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
               fmt::format("a {} does not start while {} is set", c.node.role(), key));
  }
  return out;
}

constexpr Rule forbidden_setting_rule{
    .id = "config.forbidden-setting",
    .needs = {Need::config},
    .check = forbidden_setting,
    .summary = "a setting of the other mode was left in the config",
    .why =
        "A plain ZooKeeper-mode broker rejects controller.listener.names, and a KRaft node rejects control.plane.listener.name.",
    .remedy = "remove the setting",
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
        fmt::format("node {} is {}a controller, but is {}among the voters ({}): {}", *settings.id,
                    votes ? "not " : "", votes ? "" : "not ", join(settings.static_voters),
                    c.node.kafka.broker_id_may_not_vote ? "Kafka exits" : "it can never lead"));
  }
  return out;
}

constexpr Rule voter_id_conflict_rule{
    .id = "config.voter-id-conflict",
    .needs = {Need::config},
    .check = voter_id_conflict,
    .summary = "the node's role and the voter list disagree",
    .why = "A controller's id must be in controller.quorum.voters, and a broker's must not.",
    .remedy = "correct the voter list; if ids collide, renumber the controllers, never a broker",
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
