#include "families.hpp"

namespace preflight {
namespace {

/// KAFKA-14962: the authorizer reads this one value itself.
bool stops_the_authorizer(const Node& node, const ConfigOddity& oddity) {
  return oddity.key == authorizer_flag && !oddity.ignored && !node.kafka.trims_authorizer_flag &&
         setting(node.facts.config.values, "authorizer.class.name").ends_with(".AclAuthorizer");
}

Outcome oddities(const Node& node, bool ignored) {
  Outcome out;
  for (const auto& oddity : node.facts.config.oddities) {
    if (oddity.ignored != ignored) continue;
    out.add(
        refuse_if(oddity.rejected || stops_the_authorizer(node, oddity)), node.config_subject(),
        oddity.line > 0 ? fmt::format("line {}: {}", oddity.line, oddity.detail) : oddity.detail);
  }
  return out;
}

Outcome ignored_key(const Context& c) { return oddities(c.node, true); }
Outcome misread_value(const Context& c) { return oddities(c.node, false); }

Outcome default_log_dir(const Context& c) {
  const auto& values = c.node.facts.config.values;
  Outcome out;
  if (!values.contains("log.dirs") && !values.contains("log.dir") && c.node.settings.broker) {
    out.warn(c.node.config_subject(), "log.dirs is not set, so Kafka's default was judged: " +
                                          join(c.node.settings.log_dirs));
  }
  return out;
}

Outcome relative_path(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (dir.facts.configured.starts_with('/')) continue;
    out.warn(dir.facts.path,
             fmt::format("\"{}\" depends on the server's working directory; judged from {}",
                         dir.facts.configured, c.node.facts.config.working_dir));
  }
  return out;
}

Outcome unresolved_value(const Context& c) {
  Outcome out;
  if (const auto& keys = c.node.facts.config.unresolved; !keys.empty()) {
    out.unknown(c.node.config_subject(),
                "a config provider supplies " + join(keys) + ", and it cannot be asked from here");
  }
  return out;
}

Outcome unknown_version(const Context& c) {
  Outcome out;
  const auto& service = c.node.facts.service;
  if (service.jar_versions.size() > 1) {
    out.unknown(service.jar_dir, "the jars are of several releases (" + join(service.jar_versions) +
                                     "), and the start script loads them all");
  } else if (!c.node.kafka.supported) {
    out.unknown(c.node.config_subject(),
                "Kafka " + service.version + " is outside the releases that are known, 2.8 to 4.x");
  }
  return out;
}

Outcome invalid_value(const Context& c) {
  Outcome out;
  for (const auto& problem :
       c.node.is_kafka() ? c.node.settings.invalid : c.node.zookeeper.invalid) {
    out.refuse(c.node.config_subject(), problem + ": the server exits as it reads the config");
  }
  return out;
}

Outcome id_conflict(const Context& c) {
  Outcome out;
  if (const auto& values = c.node.facts.config.values; c.node.settings.ids_conflict) {
    out.refuse(c.node.config_subject(),
               fmt::format("node.id is {} and broker.id is {}: Kafka exits unless they are equal",
                           setting(values, "node.id"), setting(values, "broker.id")));
  }
  return out;
}

Outcome no_zookeeper_mode(const Context& c) {
  Outcome out;
  if (!c.node.kafka.has_zookeeper_mode && c.node.settings.zookeeper_mode) {
    out.refuse(c.node.config_subject(), "process.roles is not set, and Kafka " +
                                            c.node.version.text() + " has no ZooKeeper mode");
  }
  return out;
}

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
  if (joins_quorum && setting(c.node.facts.config.values, "controller.listener.names").empty()) {
    missing.emplace_back("controller.listener.names");
  }
  Outcome out;
  if (!missing.empty()) {
    out.refuse(c.node.config_subject(), fmt::format("a {} does not start without {}", c.node.role(),
                                                    join(missing, " and ")));
  }
  return out;
}

Outcome forbidden_setting(const Context& c) {
  const auto& settings = c.node.settings;
  if (!c.node.kafka.rejects_kraft_keys_in_zookeeper_mode || !c.node.kafka.has_zookeeper_mode) {
    return not_applicable();
  }
  const char* key =
      settings.zookeeper_mode ? "controller.listener.names" : "control.plane.listener.name";
  const bool migrating = settings.zookeeper_mode && settings.migration_enabled;
  Outcome out;
  if (!migrating && !setting(c.node.facts.config.values, key).empty()) {
    out.refuse(c.node.config_subject(),
               fmt::format("a {} does not start while {} is set", c.node.role(), key));
  }
  return out;
}

Outcome voter_id_conflict(const Context& c) {
  const auto& settings = c.node.settings;
  if (settings.zookeeper_mode || settings.static_voters.empty() || !settings.id) {
    return not_applicable();
  }
  const bool votes = has(settings.static_voters, *settings.id);
  Outcome out;
  if (settings.controller ? !votes : votes && c.node.kafka.broker_id_may_not_vote) {
    out.refuse(c.node.config_subject(),
               fmt::format("node {} is {}a controller, but is {}among the voters ({}): Kafka exits",
                           *settings.id, votes ? "not " : "", votes ? "" : "not ",
                           join(settings.static_voters)));
  }
  return out;
}

}  // namespace

Rules config_rules() {
  const std::vector<std::string_view> what_follows_from_config{"config.missing-setting",
                                                               "config.forbidden-setting",
                                                               "config.voter-id-conflict",
                                                               "meta.",
                                                               "layout.",
                                                               "quorum.",
                                                               "migration.",
                                                               "replica.",
                                                               "zookeeper."};
  return {
      {.id = "config.ignored-key",
       .check = ignored_key,
       .nodes = server_nodes,
       .summary = "a setting in the config has no effect",
       .why = "The server skips keys that it does not know without a word, and log.dirs beats "
              "log.dir even where log.dir is an override. The default applies, often under /tmp.",
       .remedy = "correct or remove the line; if data went to the wrong place, move it first"},
      {.id = "config.misread-value",
       .check = misread_value,
       .nodes = server_nodes,
       .summary = "the server reads a value differently than it was meant",
       .why = "A properties file has no quotes and no trailing comments, treats a backslash as an "
              "escape, and is read as Latin-1. A misread path is simply another directory.",
       .remedy = "write the bare value, with comments on lines of their own"},
      {.id = "config.default-log-dir",
       .check = default_log_dir,
       .summary = "the config names no log dir",
       .why = "The default is under /tmp. Or the file is only a fragment, and a container image or "
              "a start script adds the real directory.",
       .remedy = "set log.dirs; if something else adds settings, pass them with --override or "
                 "--from-env"},
      {.id = "config.relative-path",
       .check = relative_path,
       .nodes = server_nodes,
       .summary = "a directory is given as a relative path",
       .why = "It is resolved against the server's working directory, not the config's. A start "
              "from elsewhere finds no data.",
       .remedy = "use an absolute path"},
      {.id = "config.unresolved-value",
       .check = unresolved_value,
       .gates = every_gate,
       .summary = "a setting comes from a provider that cannot be asked",
       .why = "File, directory and environment providers are evaluated. Any other, or a variable "
              "that this environment lacks, leaves the effective config unknown.",
       .remedy =
           "pass the real value with --override KEY=VALUE, or run with the service's environment",
       .supersedes = {"config.", "meta.", "layout.", "quorum.", "migration.", "replica.", "access.",
                      "mount.", "space.", "log."},
       .always = true},
      {.id = "config.unknown-version",
       .check = unknown_version,
       .gates = every_gate,
       .summary = "it is not clear which Kafka release will run",
       .why = "The storage rules differ between releases, and with two sets of jars on the class "
              "path either may be loaded.",
       .remedy = "leave one release's jars in place, or name the release with --kafka-version",
       .always = true},
      {.id = "config.invalid-value",
       .check = invalid_value,
       .nodes = server_nodes,
       .summary = "the server rejects a value",
       .why = "Numbers, booleans, roles and lists are checked before any storage is opened.",
       .remedy = "correct the value",
       .log_lines = {"Invalid value ", "At least one log directory must be defined",
                     "Unknown process role", "Invalid config, exiting abnormally"},
       .supersedes = what_follows_from_config},
      {.id = "config.id-conflict",
       .check = id_conflict,
       .summary = "node.id and broker.id differ",
       .why = "From Kafka 3.1 the two are one setting under two names.",
       .remedy = "keep the one that matches meta.properties, and remove the other",
       .log_lines = {"to the same value as"},
       .supersedes = what_follows_from_config},
      {.id = "config.no-zookeeper-mode",
       .check = no_zookeeper_mode,
       .summary = "a ZooKeeper-mode config meets Kafka 4",
       .why = "Kafka 4.0 removed ZooKeeper mode and the migration with it.",
       .remedy = "run Kafka 3.9 until the migration to KRaft is finalized",
       .log_lines = {"Missing required configuration \"process.roles\""},
       .supersedes = what_follows_from_config},
      {.id = "config.missing-setting",
       .check = missing_setting,
       .summary = "a setting that this mode needs is absent",
       .why = "Each mode has settings without which Kafka exits. A migrating broker needs those "
              "of both modes, during a rollback too.",
       .remedy = "add the setting",
       .log_lines = {"Missing required configuration", "Missing configuration `node.id`",
                     "must contain a parseable", "must also be set",
                     "controller.listener.names must "},
       .supersedes = {"meta.", "quorum.", "migration."}},
      {.id = "config.forbidden-setting",
       .check = forbidden_setting,
       .summary = "a setting of the other mode was left in the config",
       .why = "A plain ZooKeeper-mode broker rejects controller.listener.names, and a KRaft node "
              "rejects control.plane.listener.name.",
       .remedy = "remove the setting",
       .log_lines = {"must be empty when not running in KRaft mode",
                     "is not supported in KRaft mode"}},
      {.id = "config.voter-id-conflict",
       .check = voter_id_conflict,
       .summary = "the node's role and the voter list disagree",
       .why = "A controller's id must be in controller.quorum.voters, and a broker's must not.",
       .remedy = "correct the voter list; if ids collide, renumber the controllers, never a broker",
       .log_lines = {"be included in the set of voters"},
       .supersedes = {"quorum."}},
  };
}

}  // namespace preflight
