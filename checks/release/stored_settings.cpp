// Topics' and dynamic settings that mean something else to the release that will run.
#include "preflight/base/unicode.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/dry_run.hpp"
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

/// When all nodes change their release or their mode, what holds for each is said of the first
/// broker alone.
bool speaks_for_the_cluster(const Context& c) {
  if (!c.cluster.is_judged_whole() ||
      (!c.operation().changes_release && !c.operation().changes_mode()))
    return true;
  const auto first = std::ranges::find_if(c.cluster.nodes(), [&](const Node& node) {
    return node.is_broker() && node.settings.zookeeper_mode == c.node.settings.zookeeper_mode;
  });
  return first == c.cluster.nodes().end() || &*first == &c.node;
}

Outcome invalid_topic_setting(const Context& c) {
  Outcome out;
  if (!speaks_for_the_cluster(c)) return out;
  const auto [source, settings] = cluster_settings(c);
  for (const auto& stored : settings) {
    if (stored.topics.count == 0) continue;
    const auto objection = objection_to(c.node, Scope::topic, stored.key, stored.value);
    if (!objection.is_certain) out.also_needs = Need::release;
    if (!objection.is_certain || objection.demand.empty()) continue;
    auto& finding = add_topics(
        out, refuse_if(c.node.settings.broker), stored,
        fmt::format("Kafka {} needs {} to be {}, but this topic has another value{}. "
                    "Every broker exits when it loads its logs.",
                    c.node.version.text(), stored.key, objection.demand, according_to(c, *source)));
    finding.command = alter_topic(c, stored);
    if (source->is_zookeeper() && !c.operation().changes_release) {
      finding.remedy =
          "kafka-configs.sh fails on such a value. Read the znode with the command below. "
          "Then write it back with the set command of zookeeper-shell.sh, with that key corrected or left out. "
          "Keep all other keys as they are.";
      finding.command =
          znode_command(c.cluster, "get", "/config/topics/" + stored.topics.first().path);
    }
  }
  return out;
}

constexpr Rule invalid_topic_setting_rule{
    .id = "release.invalid-topic-setting",
    .applies = joins_a_cluster,
    .needs = {Need::cluster_settings},
    .draws_on_peers = cluster_state,
    .check = invalid_topic_setting,
    .summary = "A topic has a setting that this release rejects.",
    .why =
        "At its start, a broker checks the settings of all topics, even those of which it has no replica. "
        "From Kafka 4.1, segment.bytes must be at least 1 MiB.",
    .example =
        "The topic orders has segment.bytes=65536, which Kafka 4.0 accepts. "
        "You restart a broker with Kafka 4.1. "
        "It logs \"Error starting LogManager\" and exits, and so would every other broker.",
    .remedy =
        "While the cluster still runs its present release, change the setting of each such topic. "
        "Set BROKER to the host:port of a running broker. "
        "If the setting was changed after this node stopped, pass a running node's facts with --peer instead.",
    .source = "LogConfig; LogManager.fetchTopicConfigOverrides",
    .cause = Cause::invalid_config,
    .log_lines = {"for configuration segment.bytes"},
};

void add_broker_setting(const Context& c, const StoredSetting& stored, Outcome& out) {
  const auto objection = objection_to(c.node, Scope::broker, stored.key, stored.value);
  if (!objection.is_certain) out.also_needs = Need::release;
  const bool is_removed =
      c.operation().changes_release && lacks_setting(c.node, Scope::broker, stored.key);
  if (!is_removed && (!objection.is_certain || objection.demand.empty())) return;
  out.warn(stored.broker ? fmt::format("broker {}", *stored.broker) : "all brokers",
           fmt::format(
               "The dynamic setting {} is \"{}\", but Kafka {} {}. "
               "The broker ignores this value, and uses its config file or the default instead.",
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
      if (stored.broker ? stored.broker == c.node.id : speaks_for_the_cluster(c))
        add_broker_setting(c, stored, out);
    } else if (c.operation().changes_release && speaks_for_the_cluster(c) &&
               lacks_setting(c.node, Scope::topic, stored.key)) {
      add_topics(
          out, Level::warn, stored,
          fmt::format(
              "Kafka {} has no such setting for topics, and ignores it. "
              "While the topic has this setting, Kafka may reject any other change to the topic's settings.",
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
    .summary = "A topic setting or a dynamic broker setting will have no effect.",
    .why =
        "Kafka skips a stored setting that the release does not have. "
        "It also skips a dynamic broker setting whose value is out of range. "
        "The broker starts, but behaves differently.",
    .example =
        "The cluster has the dynamic default log.segment.bytes=65536, and you upgrade to Kafka 4.0. "
        "The broker logs an error and ignores that value. "
        "Segments now grow to the default of 1 GiB.",
    .remedy =
        "While the cluster still runs its present release, delete the setting, or give it a value that both releases accept. "
        "Set BROKER to the host:port of a running broker.",
    .source = "DynamicBrokerConfig; LogConfig",
    .log_lines = {"config contains invalid values in"},
};

}  // namespace

Rules release_stored_settings_rules() {
  return {invalid_topic_setting_rule, ignored_dynamic_setting_rule};
}

}  // namespace preflight
