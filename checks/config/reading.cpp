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
    out.add(
        refuse_if(is_rejected(c, oddity) || stops_the_authorizer(c, oddity)), node.config_subject(),
        oddity.line > 0 ? fmt::format("line {}: {}", oddity.line, oddity.detail) : oddity.detail);
  }
  return out;
}

Outcome ignored_key(const Context& c) { return oddities(c, true); }

constexpr Rule ignored_key_rule{
    .id = "config.ignored-key",
    .nodes = server_nodes,
    .needs = {Need::config},
    .check = ignored_key,
    .summary = "a setting in the config has no effect",
    .why =
        "The server skips keys that it does not know without a word, and log.dirs beats log.dir even where log.dir is an override. "
        "The default applies, often under /tmp.",
    .remedy = "correct or remove the line; if data went to the wrong place, move it first",
};

Outcome misread_value(const Context& c) { return oddities(c, false); }

constexpr Rule misread_value_rule{
    .id = "config.misread-value",
    .nodes = server_nodes,
    .needs = {Need::config},
    .check = misread_value,
    .summary = "the server reads a value differently than it was meant",
    .why =
        "A properties file has no quotes and no trailing comments, treats a backslash as an escape, and is read as Latin-1. "
        "A misread path is simply another directory.",
    .remedy = "write the bare value, with comments on lines of their own",
};

Outcome default_log_dir(const Context& c) {
  Outcome out;
  if (c.setting("log.dirs").empty() && c.setting("log.dir").empty() &&
      c.node.settings.invalid.empty() && c.node.settings.broker) {
    out.warn(c.node.config_subject(), "log.dirs is not set, so Kafka's default was judged: " +
                                          join(c.node.settings.log_dirs));
  }
  return out;
}

constexpr Rule default_log_dir_rule{
    .id = "config.default-log-dir",
    .needs = {Need::config},
    .check = default_log_dir,
    .summary = "the config names no log dir",
    .why =
        "The default is under /tmp. "
        "Or the file is only a fragment, and a container image or a start script adds the real directory.",
    .remedy =
        "set log.dirs; if something else adds settings, pass them with --override or --from-env",
};

Outcome relative_path(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.configured.starts_with('/')) continue;
    out.warn(dir.facts.path,
             fmt::format("\"{}\" depends on the server's working directory; judged from {}",
                         dir.facts.configured, c.node.facts.config.working_dir));
  }
  return out;
}

constexpr Rule relative_path_rule{
    .id = "config.relative-path",
    .nodes = server_nodes,
    .needs = {Need::config},
    .check = relative_path,
    .summary = "a directory is given as a relative path",
    .why =
        "It is resolved against the server's working directory, not the config's. "
        "A start from elsewhere finds no data.",
    .remedy = "use an absolute path",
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
               "another setting has run into {}, and the server takes it as part of the path. That directory was not examined, since its name may hold a secret",
               key))
        .remedy =
        "put each setting on a line of its own, with no backslash at the end. If the server has run with this config, its data is in the directory with the long name: stop it, and rename that directory";
  }
  if (!keys.empty()) {
    out.unknown(c.node.config_subject(),
                "a config provider supplies " + join(keys) + ", and it cannot be asked from here");
  }
  return out;
}

constexpr Rule unresolved_value_rule{
    .id = "config.unresolved-value",
    .when = before_anything,
    .nodes = server_nodes,
    .needs = {Need::config},
    .check = unresolved_value,
    .summary = "the value of a setting is not known",
    .why =
        "File, directory and environment providers are evaluated. "
        "Any other, or a variable that this environment lacks, leaves the effective config unknown. "
        "So does a path into which a line with a secret has run.",
    .remedy =
        "pass the real value with --override KEY=VALUE, or run with the service's environment",
    .supersedes = {"config.", "meta.", "layout.", "quorum.", "migration.", "replica.", "access.",
                   "mount.", "space.", "log.", "zookeeper."},
    .always = true,
};

Outcome unknown_version(const Context& c) {
  Outcome out;
  const auto& service = c.node.facts.service;
  if (service.jar_versions.size() > 1) {
    out.unknown(service.jar_dir, "the jars are of several releases (" + join(service.jar_versions) +
                                     "), and the start script loads them all");
  } else if (!c.node.kafka.supported) {
    out.unknown(c.node.config_subject(), "Kafka " + c.node.version.text() +
                                             " is outside the releases that are known, 2.8 to 4.x");
  } else if (is_newer_than_known(c.node.version)) {
    out.warn(c.node.config_subject(),
             fmt::format(
                 "Kafka {} is newer than the releases that are known, so it was judged as Kafka {}",
                 c.node.version.text(), known_releases().back().version.line().text()))
        .remedy =
        "update kafka-preflight; until then, --ask-kafka has that release check its own config";
  }
  return out;
}

constexpr Rule unknown_version_rule{
    .id = "config.unknown-version",
    .when = before_any_change,
    .needs = {Need::service},
    .check = unknown_version,
    .summary = "it is not clear which Kafka release will run",
    .why =
        "The storage rules differ between releases, and with two sets of jars on the class path either may be loaded.",
    .remedy = "leave one release's jars in place, or name the release with --kafka-version",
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
          "it has changed since the baseline was taken" + (keys.empty() ? "" : ": " + join(keys)));
  return out;
}

constexpr Rule changed_rule{
    .id = "config.changed",
    .when = before_a_start_or_stop,
    .nodes = server_nodes,
    .applies = has_baselines,
    .needs = {Need::baseline},
    .check = config_changed,
    .summary = "the config has changed since the baseline",
    .why =
        "A checklist that was signed for one config says nothing of another. "
        "The migration's gates refuse; the others warn.",
    .remedy = "review the change, and take a new baseline",
};

}  // namespace

Rules config_reading_rules() {
  return {ignored_key_rule,      misread_value_rule,   default_log_dir_rule, relative_path_rule,
          unresolved_value_rule, unknown_version_rule, changed_rule};
}

}  // namespace preflight
