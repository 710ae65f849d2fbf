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
        fmt::format("Kafka {} needs it to be {}, and every broker exits as it loads its logs{}",
                    c.node.version.text(), objection.demand, according_to(c, *source)));
    finding.command = alter_topic(c, stored);
    if (source->is_zookeeper() && !c.operation().changes_release) {
      finding.remedy =
          "kafka-configs fails on such a value. Read the znode with the command below. Then write it again with zookeeper-shell's set, with that key corrected or left out, and all others as they are";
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
    .summary = "a topic has a setting that this release rejects",
    .why =
        "A broker checks the settings of all topics as it starts, also of those that it has no replica of. "
        "From Kafka 4.1, segment.bytes must be at least 1 MiB.",
    .remedy =
        "while the cluster runs its present release, change the setting of each such topic; set BROKER to the host:port of a running broker. "
        "If that was done after this node stopped, pass a running node's facts with --peer",
    .cause = Cause::invalid_config,
    .log_lines = {"for configuration segment.bytes"},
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
      if (stored.broker ? stored.broker == c.node.id : speaks_for_the_cluster(c))
        add_broker_setting(c, stored, out);
    } else if (c.operation().changes_release && speaks_for_the_cluster(c) &&
               lacks_setting(c.node, Scope::topic, stored.key)) {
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

}  // namespace

Rules release_stored_settings_rules() {
  return {invalid_topic_setting_rule, ignored_dynamic_setting_rule};
}

}  // namespace preflight
