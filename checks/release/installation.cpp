// What the release needs of the host, and what its jars no longer have.
#include "preflight/config/plug_ins.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/release.hpp"

namespace preflight {
namespace {

void judge_class(const Context& c, const std::string& key, const std::string& name, Outcome& out) {
  const auto& releases = c.node.releases;
  const auto having = std::ranges::count_if(
      releases, [&](const auto& release) { return has_class(release, name); });
  if (having > 0) {
    if (having < std::ssize(releases)) out.also_needs = Need::release;
  } else if (is_kafkas_class(name)) {
    const bool is_fatal = names_needed_classes(key, c.node.facts.config.values);
    auto& finding = out.add(
        refuse_if(is_fatal), c.node.config_subject(),
        fmt::format("{} names {}, a class that Kafka {} does not have. The server exits{}.", key,
                    name, c.node.version.text(), is_fatal ? "" : " if it needs that class"));
    if (key == "authorizer.class.name" && !c.node.settings.zookeeper_mode)
      finding.remedy =
          "Set authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer in the config file.";
  } else if (!out.also_needs) {
    out.also_needs = Need::kafkas_answer;
  }
}

Outcome missing_class(const Context& c) {
  Outcome out;
  for (const auto& [key, value] : judged_values(c.node)) {
    const auto name = setting_behind(key);
    if (lacks_setting(c.node, Scope::broker, name)) continue;
    const auto& setting = definitions_of(Scope::broker, name).back();
    if (!setting.is(Setting::names_class)) continue;
    for (const auto& item : list_items(value)) {
      if (!has(split(setting.default_value, ','), item) || is_kafkas_class(item))
        judge_class(c, key, item, out);
    }
  }
  return out;
}

constexpr Rule missing_class_rule{
    .id = "release.missing-class",
    .needs = {Need::all_settings},
    .check = missing_class,
    .summary = "A setting names a Kafka class that this release does not have.",
    .why =
        "Kafka 4.0 removed AclAuthorizer, and the OAuth handlers in the package oauthbearer.secured. "
        "This check knows Kafka's own classes, but not those of your plug-ins.",
    .example =
        "After a migration to KRaft, a config file still has authorizer.class.name=kafka.security.authorizer.AclAuthorizer. "
        "You start the node with Kafka 4.0, and it exits with ClassNotFoundException.",
    .remedy =
        "Correct the class name, or put your plug-in's jar on the class path. "
        "If Kafka has removed the class, name the class that replaces it. "
        "For an OAuth handler, use the class of the same name in the package org.apache.kafka.common.security.oauthbearer instead.",
    .source = "ConfigDef; AbstractConfig.getConfiguredInstance",
    .cause = Cause::invalid_config,
    .log_lines = {"ClassNotFoundException"},
    .supersedes = {"migration.wrong-authorizer"},
};

Outcome old_java(const Context& c) {
  const auto& java = *c.node.facts.service.java;
  const auto needed = c.node.releases.front().oldest_java;
  Outcome out;
  if (java.version < needed) {
    out.add(refuse_if(java.is_the_services), java.path,
            fmt::format("This is Java {}, but Kafka {} needs at least Java {}. {}", *java.version,
                        c.node.version.text(), needed,
                        java.is_the_services
                            ? "The JVM cannot load the server."
                            : "This is the Java of the user who runs this check. "
                              "No process or unit shows which Java the service uses."));
  }
  return out;
}

constexpr Rule old_java_rule{
    .id = "release.old-java",
    .applies =
        [](const Context& c) {
          return c.node.releases.front().oldest_java > known_releases().front().oldest_java;
        },
    .needs = {Need::java},
    .check = old_java,
    .summary = "The service's Java is too old for this Kafka release.",
    .why =
        "From Kafka 4.0, the server needs Java 17 or later. "
        "Kafka's start script takes Java from JAVA_HOME, or from PATH if JAVA_HOME is not set.",
    .example =
        "A broker runs Kafka 3.9 on Java 11. "
        "You stop it and switch to Kafka 4.0, but JAVA_HOME stays the same. "
        "The JVM exits at once with UnsupportedClassVersionError.",
    .remedy = "Install a newer Java, and set JAVA_HOME to its directory in the service's unit.",
    .source = "kafka.Kafka; java(1)",
    .log_lines = {"UnsupportedClassVersionError"},
};

}  // namespace

Rules release_installation_rules() { return {missing_class_rule, old_java_rule}; }

}  // namespace preflight
