// Where the effective config is not what was meant, or is not known.
#include <set>

#include "preflight/rules/rule.hpp"
#include "preflight/view/release.hpp"

namespace preflight {
namespace {

/// KAFKA-14962: the authorizer reads this one value itself.
bool stops_the_authorizer(const Context& c, const ConfigOddity& oddity) {
  return oddity.key == authorizer_flag && !oddity.ignored && !c.node.kafka.trims_authorizer_flag &&
         c.setting("authorizer.class.name").ends_with(".AclAuthorizer");
}

bool is_rejected(const Context& c, const ConfigOddity& oddity) {
  const bool is_removed = !definitions_of(Scope::broker, oddity.key).empty() &&
                          lacks_setting(c.node, Scope::broker, oddity.key);
  return oddity.rejected && !is_removed;
}

Outcome oddities(const Context& c, bool ignored) {
  const auto& node = c.node;
  Outcome out;
  for (const auto& oddity : node.facts.config.oddities) {
    if (oddity.ignored != ignored) continue;
    out.add(refuse_if(is_rejected(c, oddity) || stops_the_authorizer(c, oddity)),
            node.config_subject(),
            oddity.line > 0 ? fmt::format("On line {}, {}.", oddity.line, oddity.detail)
                            : fmt::format("In the config, {}.", oddity.detail));
  }
  return out;
}

Outcome ignored_key(const Context& c) { return oddities(c, true); }

constexpr Rule ignored_key_rule{
    .id = "config.ignored-key",
    .nodes = server_nodes,
    .needs = {Need::config},
    .check = ignored_key,
    .summary = "A setting in the config has no effect.",
    .why =
        "The server ignores keys that it does not know, and uses the default instead. "
        "For a directory, the default is often under /tmp. "
        "Kafka also ignores log.dir whenever log.dirs is set, even if log.dir is given with --override.",
    .example =
        "An editor saves server.properties with a byte order mark before the first line, which sets log.dirs. "
        "Kafka reads the mark as part of the key. "
        "It ignores the line, and uses /tmp/kafka-logs instead.",
    .remedy =
        "Correct or remove the line. "
        "If the server has already written data to the wrong place, move that data first.",
    .source = "Utils.loadProps; KafkaConfig.logDirs; QuorumPeerConfig.parseProperties",
};

Outcome misread_value(const Context& c) { return oddities(c, false); }

constexpr Rule misread_value_rule{
    .id = "config.misread-value",
    .nodes = server_nodes,
    .needs = {Need::config},
    .check = misread_value,
    .summary = "The server reads a value differently from how it was meant.",
    .why =
        "In a properties file, quotes and comments after a value are part of the value. "
        "A backslash is an escape character, and the file is read as Latin-1. "
        "If the server misreads a path, it simply uses another directory.",
    .example =
        "You write \"log.dirs=/data/kafka # new disk\". "
        "Kafka uses a directory with the name \"/data/kafka # new disk\", which holds none of the data.",
    .remedy =
        "Write only the value, without quotes or other text after it. "
        "Put each comment on its own line.",
    .source = "KAFKA-14962; Utils.loadProps; QuorumPeerConfig.parseProperties",
};

Outcome default_log_dir(const Context& c) {
  Outcome out;
  if (c.setting("log.dirs").empty() && c.setting("log.dir").empty() &&
      c.node.settings.invalid.empty() && c.node.settings.broker) {
    out.warn(c.node.config_subject(),
             fmt::format("log.dirs is not set, so Kafka's default directory {} was checked.",
                         join(c.node.settings.log_dirs)));
  }
  return out;
}

constexpr Rule default_log_dir_rule{
    .id = "config.default-log-dir",
    .needs = {Need::config},
    .check = default_log_dir,
    .summary = "The config does not name a log directory.",
    .why =
        "The default directory is under /tmp, which many systems clean. "
        "It is also possible that this file is only a part of the config, and that a container image or a start script adds the real directory.",
    .example =
        "Your start script adds --override log.dirs=/data/kafka, but you give kafka-preflight only the config file. "
        "It then checks /tmp/kafka-logs and not the real data.",
    .remedy =
        "Set log.dirs in the config. "
        "If something else adds settings, pass them to kafka-preflight with the --override or --from-env option.",
    .source = "KafkaConfig.logDirs",
};

Outcome relative_path(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.configured.starts_with('/')) continue;
    out.warn(dir.facts.path,
             fmt::format("The path \"{}\" depends on the server's working directory. "
                         "This check assumed that the server starts in \"{}\".",
                         dir.facts.configured, c.node.facts.config.working_dir));
  }
  return out;
}

constexpr Rule relative_path_rule{
    .id = "config.relative-path",
    .nodes = server_nodes,
    .needs = {Need::config},
    .check = relative_path,
    .summary = "The config gives a directory as a relative path.",
    .why =
        "The server resolves the path from its working directory, not from the directory of the config file. "
        "If it is started from another directory, it finds no data.",
    .example =
        "With log.dirs=./kafka-data, you start the broker by hand in /opt/kafka. "
        "Later systemd starts it in the root directory, and the broker looks for its data in /kafka-data instead.",
    .remedy = "Use an absolute path.",
    .source = "LogManager.createAndValidateLogDirs; systemd.exec(5)",
};

Outcome unresolved_value(const Context& c) {
  Outcome out;
  const auto& config = c.node.facts.config;
  Strings keys;
  for (const auto& key : config.unresolved) {
    if (!config.values.contains(key)) {
      keys.push_back(key);
      continue;
    }
    out.unknown(
           c.node.config_subject(),
           fmt::format(
               "Another setting has become part of the value of {}, and the server reads it as part of the path. "
               "That directory was not examined, because its name may contain a secret.",
               key))
        .remedy =
        "Put each setting on its own line, with no backslash at the end. "
        "If the server has already run with this config, its data is in the directory with the long name. "
        "In that case, stop the server, and rename that directory.";
  }
  if (!keys.empty()) {
    out.unknown(c.node.config_subject(),
                fmt::format("{} supplies {}. kafka-preflight cannot ask it from here.",
                            config.from_environment ? "A command or a config provider"
                                                    : "A config provider",
                            join(keys)));
  }
  return out;
}

constexpr Rule unresolved_value_rule{
    .id = "config.unresolved-value",
    .when = before_anything,
    .nodes = server_nodes,
    .needs = {Need::config},
    .check = unresolved_value,
    .summary = "The value of a setting is not known.",
    .why =
        "kafka-preflight can evaluate Kafka's file, directory and environment config providers. "
        "It cannot evaluate other providers, or a variable that is missing from its own environment. "
        "It also does not examine a path that has been joined with a line that may contain a secret.",
    .example =
        "The config has log.dirs=${env:DATA_DIR}, and only the service has that variable. "
        "You run kafka-preflight from your own shell, where it cannot tell which directory to check.",
    .remedy =
        "Pass the real value with --override KEY=VALUE, or run kafka-preflight with the service's environment.",
    .source = "AbstractConfig.resolveConfigVariables",
    .supersedes = {"config.", "meta.", "layout.", "quorum.", "migration.", "replica.", "access.",
                   "mount.", "space.", "log.", "zookeeper."},
    .always = true,
};

Outcome unknown_version(const Context& c) {
  Outcome out;
  const auto& service = c.node.facts.service;
  if (service.jar_versions.size() > 1) {
    out.unknown(
        service.jar_dir,
        fmt::format(
            "The jars here belong to several releases ({}). The start script loads all of them.",
            join(service.jar_versions)));
  } else if (!c.node.kafka.supported) {
    out.unknown(c.node.config_subject(),
                "Kafka " + c.node.version.text() +
                    " is outside the releases that kafka-preflight knows, which are 2.8 to 4.x.");
  } else if (is_newer_than_known(c.node.version)) {
    out.warn(c.node.config_subject(),
             fmt::format("Kafka {} is newer than the releases that kafka-preflight knows. "
                         "It was checked as if it were Kafka {}.",
                         c.node.version.text(), known_releases().back().version.line().text()))
        .remedy =
        "Update kafka-preflight. "
        "Until then, add --ask-kafka so that this Kafka release checks its own config.";
  }
  return out;
}

constexpr Rule unknown_version_rule{
    .id = "config.unknown-version",
    .when = before_any_change,
    .needs = {Need::service},
    .check = unknown_version,
    .summary = "It is not clear which Kafka release will run.",
    .why =
        "The rules for storage differ between releases. "
        "If the jars of two releases are on the class path, Java may load either one.",
    .example =
        "You unpack Kafka 3.9.2 over an installation of 3.6.2. "
        "The libs directory now holds the jars of both releases, and the start script puts all of them on the class path.",
    .remedy =
        "Keep the jars of only one release, or name the release with the --kafka-version option.",
    .source = "kafka-run-class.sh",
    .always = true,
};

Outcome config_changed(const Context& c) {
  const auto& before = c.cluster.baseline_of(c.node)->facts;
  Outcome out;
  const auto& now = c.node.facts.config;
  std::set<std::string> keys;
  for (const auto* values : {&before.config.values, &now.values}) {
    for (const auto& [key, value] : *values) {
      const bool comparable = before.config.knows(key) && now.knows(key);
      if (comparable && setting(before.config.values, key) != setting(now.values, key))
        keys.insert(key);
    }
  }
  if (keys.empty() && before.config.sha256 == now.sha256) return out;
  out.add(refuse_if(c.operation().is_migration_step()), c.node.config_subject(),
          "The config has changed since the baseline was taken." +
              (keys.empty() ? "" : fmt::format(" It differs in {}.", join(keys))));
  return out;
}

constexpr Rule changed_rule{
    .id = "config.changed",
    .when = before_a_start_or_stop,
    .nodes = server_nodes,
    .applies = [](const Context& c) { return has_baselines(c) && !c.cluster.state_file(); },
    .needs = {Need::baseline},
    .check = config_changed,
    .summary = "The config has changed since the baseline.",
    .why =
        "A checklist that was approved for one config proves nothing about another. "
        "The checks for the steps of a migration refuse a changed config. "
        "The other checks only warn.",
    .example =
        "You approve the migration checklist on Monday. "
        "On Tuesday your automation changes the listeners of broker 3. "
        "On Wednesday kafka-preflight migrate refuses, because the config no longer matches the baseline.",
    .remedy = "Review the change. Then take a new baseline (kafka-preflight inspect -o json).",
    .source = "kafka-preflight-migrate(1); kafka-preflight-inspect(1)",
};

}  // namespace

Rules config_reading_rules() {
  return {ignored_key_rule,      misread_value_rule,   default_log_dir_rule, relative_path_rule,
          unresolved_value_rule, unknown_version_rule, changed_rule};
}

}  // namespace preflight
