// Settings, in the file or in the cluster, that mean something else to the release that will run.
#include "preflight/base/unicode.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/release.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

std::string alter_topic(const Context& c, const StoredSetting& stored) {
  const auto* setting = find_setting(c.node.releases.back(), Scope::topic, stored.key);
  const auto least = setting == nullptr ? "" : cut(setting->allowed, ':').first;
  const bool is_too_low =
      parse_integer(stored.value) && parse_integer(stored.value) < parse_integer(least);
  return fmt::format(
      R"(kafka-configs.sh --bootstrap-server "$BROKER" --alter --entity-type topics --entity-name {} {})",
      shell_word(stored.topics.first().path),
      is_too_low ? fmt::format("--add-config {}={}", stored.key, least)
                 : "--delete-config " + stored.key);
}

Finding& add_topics(Outcome& out, Level level, const StoredSetting& stored, std::string_view fate) {
  auto topics = stored.topics;
  for (auto& topic : topics.examples) {
    topic.path = "topic " + topic.path;
    topic.detail = fmt::format("{} is \"{}\"", stored.key, topic.detail);
  }
  return out.add(level, topics, fate);
}

bool joins_a_cluster(const Context& c) {
  return !c.request.new_cluster && (c.node.settings.broker || c.operation().changes_release);
}

Outcome invalid_topic_setting(const Context& c) {
  Outcome out;
  const auto [source, settings] = cluster_settings(c);
  for (const auto& stored : settings) {
    if (stored.topics.count == 0) continue;
    const auto objection = objection_to(c.node, Scope::topic, stored.key, stored.value);
    if (!objection.is_certain) out.also_needs = Need::release;
    if (!objection.is_certain || objection.demand.empty()) continue;
    add_topics(
        out, refuse_if(c.node.settings.broker), stored,
        fmt::format("Kafka {} needs it to be {}, and every broker exits as it loads its logs{}",
                    c.node.version.text(), objection.demand, according_to(c, *source)))
        .command = alter_topic(c, stored);
  }
  return out;
}

constexpr Rule invalid_topic_setting_rule{
    .id = "release.invalid-topic-setting",
    .applies = joins_a_cluster,
    .needs = {Need::cluster_settings},
    .draws_on_peers = cluster_state,
    .check = invalid_topic_setting,
    .summary = "a topic has a setting that this release rejects",
    .why =
        "A broker checks the settings of all topics as it starts, also of those that it has no replica of. "
        "From Kafka 4.1, segment.bytes must be at least 1 MiB.",
    .remedy =
        "while the cluster runs its present release, change the setting of each such topic; set BROKER to the host:port of a running broker. "
        "If that was done after this node stopped, pass a running node's facts with --peer",
    .cause = Cause::invalid_config,
    .log_lines = {"Error starting LogManager"},
};

void add_broker_setting(const Context& c, const StoredSetting& stored, Outcome& out) {
  const auto objection = objection_to(c.node, Scope::broker, stored.key, stored.value);
  if (!objection.is_certain) out.also_needs = Need::release;
  const bool is_removed =
      c.operation().changes_release && lacks_setting(c.node, Scope::broker, stored.key);
  if (!is_removed && (!objection.is_certain || objection.demand.empty())) return;
  out.warn(
         stored.broker ? fmt::format("broker {}", *stored.broker) : "all brokers",
         fmt::format(
             "the dynamic {} is \"{}\", but Kafka {} {}: it ignores this, and uses the file's value or its default",
             stored.key, stored.value, c.node.version.text(),
             is_removed ? "has no such setting" : "needs it to be " + objection.demand))
      .command = fmt::format(
      R"(kafka-configs.sh --bootstrap-server "$BROKER" --alter --entity-type brokers {} --delete-config {})",
      stored.broker ? fmt::format("--entity-name {}", *stored.broker) : "--entity-default",
      stored.key);
}

Outcome ignored_dynamic_setting(const Context& c) {
  Outcome out;
  for (const auto& stored : cluster_settings(c).settings) {
    if (stored.topics.count == 0) {
      if (!stored.broker || stored.broker == c.node.id) add_broker_setting(c, stored, out);
    } else if (c.operation().changes_release && lacks_setting(c.node, Scope::topic, stored.key)) {
      add_topics(
          out, Level::warn, stored,
          fmt::format(
              "Kafka {} has no such setting. It ignores this one, and may reject any other change to the topic's settings while it is there",
              c.node.version.text()))
          .command = alter_topic(c, stored);
    }
  }
  return out;
}

constexpr Rule ignored_dynamic_setting_rule{
    .id = "release.ignored-dynamic-setting",
    .applies = joins_a_cluster,
    .needs = {Need::cluster_settings},
    .draws_on_peers = cluster_state,
    .check = ignored_dynamic_setting,
    .summary = "a topic's or a dynamic broker setting will have no effect",
    .why =
        "A release skips a stored setting that it does not have, and a dynamic broker setting that is out of its range. "
        "The broker starts, and behaves differently.",
    .remedy =
        "while the cluster runs its present release, delete the setting, or give it a value that both releases take; set BROKER to the host:port of a running broker",
};

Outcome ignored_key(const Context& c) {
  Strings keys;
  for (const auto& [key, value] : judged_values(c.node)) {
    const auto name = setting_behind(key);
    if (!definitions_of(Scope::broker, name).empty() && lacks_setting(c.node, Scope::broker, name))
      keys.push_back(key);
  }
  Outcome out;
  if (!keys.empty()) {
    out.warn(c.node.config_subject(),
             fmt::format("Kafka {} does not know {}, and will ignore {} without a word",
                         c.node.version.text(), join(keys), keys.size() == 1 ? "it" : "them"));
  }
  return out;
}

constexpr Rule ignored_key_rule{
    .id = "release.ignored-key",
    .when = before_a_change_of_release,
    .needs = {Need::all_settings},
    .check = ignored_key,
    .summary = "the file has a setting that the other release does not have",
    .why =
        "Kafka accepts any key that it does not know, so a setting that was removed just stops working.",
    .remedy =
        "check that you do not rely on it; remove the line once you no longer need the way back",
};

bool touches_storage(const Setting& setting) {
  constexpr auto families =
      name_list("log.", "metadata.log.", "metadata.max.retention.", "num.recovery.",
                "offsets.retention.", "min.insync.", "unclean.");
  return setting.scope == Scope::broker && setting.type != ValueType::protocol &&
         std::ranges::any_of(families,
                             [&](auto family) { return setting.name.starts_with(family); });
}

/// A setting that is new has at first a default that changes nothing.
const Setting* nearest_definition(const KnownRelease& from, std::string_view name) {
  for (const auto& release : known_releases()) {
    const auto* setting = find_setting(release, Scope::broker, name);
    if (setting != nullptr && release.version >= from.version) return setting;
  }
  return nullptr;
}

std::string describe_default(const Setting& setting) {
  if (setting.default_value.empty()) return "none";
  return parse_integer(setting.default_value) == INT64_MAX ? "no limit"
                                                           : std::string(setting.default_value);
}

Outcome changed_default(const Context& c) {
  const auto values = judged_values(c.node);
  Strings changes;
  for (const auto& setting : all_settings()) {
    if (!touches_storage(setting) || values.contains(std::string(setting.name))) continue;
    if (!setting.lines.contains(c.node.releases.back())) continue;
    if (!c.node.settings.broker && !setting.name.starts_with("metadata.")) continue;
    if (c.node.settings.zookeeper_mode && setting.name.starts_with("metadata.")) continue;
    const auto* before = nearest_definition(releases_like(c.node.installed).front(), setting.name);
    if (before == nullptr || before->default_value == setting.default_value) continue;
    changes.push_back(fmt::format("{} from {} to {}", setting.name, describe_default(*before),
                                  describe_default(setting)));
  }
  Outcome out;
  if (!changes.empty()) {
    out.warn(c.node.config_subject(),
             fmt::format("the file leaves these to their defaults, which Kafka {} changes: {}",
                         c.node.version.text(), join(changes, "; ")));
  }
  return out;
}

constexpr Rule changed_default_rule{
    .id = "release.changed-default",
    .when = before_a_change_of_release,
    .needs = {Need::all_settings, Need::installed_release},
    .check = changed_default,
    .summary = "a default that touches storage changes with the release",
    .why =
        "A setting that the file leaves out follows the release. "
        "From Kafka 4.0, log.message.timestamp.after.max.ms makes a broker reject records that are dated over an hour ahead.",
    .remedy = "to keep the present behaviour, write the present value into the file",
};

}  // namespace

Rules release_settings_rules() {
  return {invalid_topic_setting_rule, ignored_dynamic_setting_rule, ignored_key_rule,
          changed_default_rule};
}

}  // namespace preflight
