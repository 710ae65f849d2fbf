// Settings in the node's file that mean something else to the release that will run.
#include "preflight/base/unicode.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/migration.hpp"
#include "preflight/view/release.hpp"
#include "preflight/view/upgrade.hpp"

namespace preflight {
namespace {

/// Nothing where the facts at hand do not list every topic.
std::optional<bool> has_topic(const Context& c, std::string_view name) {
  const auto* metadata = freshest_metadata(c);
  if (metadata == nullptr) return std::nullopt;
  if (topic_named(metadata->topics, name) != nullptr) return true;
  if (metadata->other_topics) return topic_named(*metadata->other_topics, name) != nullptr;
  std::int64_t listed = 0;
  for (const auto& topic : metadata->topics) listed += std::ssize(topic.partitions);
  return listed == metadata->partition_count ? std::optional(false) : std::nullopt;
}

Outcome invalid_internal_topic(const Context& c) {
  const auto values = judged_values(c.node);
  Outcome out;
  for (const auto& [key, topic] :
       {std::pair("offsets.topic.segment.bytes", "__consumer_offsets"),
        {"transaction.state.log.segment.bytes", "__transaction_state"},
        {"share.coordinator.state.topic.segment.bytes", "__share_group_state"}}) {
    const auto value = setting(values, key);
    const auto exists = has_topic(c, topic);
    if (!parse_java_int(value) || exists.value_or(false)) continue;
    const auto objection = objection_to(c.node, Scope::topic, "segment.bytes", value);
    if (!objection.is_certain) out.also_needs = Need::release;
    if (!objection.is_certain || objection.demand.empty()) continue;
    out.add(refuse_if(exists && c.operation().changes_release), c.node.config_subject(),
            fmt::format("{} is {}, but Kafka {} needs a topic's segment.bytes to be {}. "
                        "The broker starts, but it cannot create {}{}.",
                        key, value, c.node.version.text(), objection.demand, topic,
                        exists ? "" : ", if that topic does not exist yet"));
  }
  return out;
}

constexpr Rule invalid_internal_topic_rule{
    .id = "release.invalid-internal-topic",
    .applies = [](const Context& c) { return c.node.settings.broker; },
    .needs = {Need::all_settings},
    .check = invalid_internal_topic,
    .summary =
        "The broker cannot create an internal topic with the segment size in its config file.",
    .why =
        "A setting such as offsets.topic.segment.bytes becomes the segment.bytes of an internal topic. "
        "Kafka checks the value only when it first needs that topic. "
        "If the topic cannot be created, consumer groups or transactions time out.",
    .example =
        "A broker has transaction.state.log.segment.bytes=100000, and no client has used transactions yet. "
        "You upgrade to Kafka 4.2, and the broker starts normally. "
        "The first transactional producer then times out, because __transaction_state cannot be created.",
    .remedy = "Raise the value, or remove the line from the config file.",
    .source = "LogConfig",
    .cause = Cause::invalid_config,
};

Outcome ignored_key(const Context& c) {
  Strings keys;
  for (const auto& [key, value] : judged_values(c.node)) {
    const auto name = setting_behind(key);
    // On the way down, what the installed release ignores too is no news.
    const bool is_in_effect =
        c.node.version >= c.node.installed
            ? !definitions_of(Scope::broker, name).empty()
            : find_setting(releases_like(c.node.installed).back(), Scope::broker, name) != nullptr;
    if (is_in_effect && lacks_setting(c.node, Scope::broker, name)) keys.push_back(key);
  }
  Outcome out;
  if (!keys.empty()) {
    out.warn(c.node.config_subject(),
             fmt::format("Kafka {} does not know {}, and will silently ignore {}.",
                         c.node.version.text(), join(keys), keys.size() == 1 ? "it" : "them"));
  }
  return out;
}

constexpr Rule ignored_key_rule{
    .id = "release.ignored-key",
    .when = before_a_change_of_release,
    .needs = {Need::all_settings},
    .check = ignored_key,
    .summary = "The config file has a setting that the target release does not have.",
    .why =
        "Kafka accepts any setting that it does not know. "
        "So a setting that was removed simply has no effect any more.",
    .example =
        "A broker on Kafka 3.9 rejects old records because of log.message.timestamp.difference.max.ms. "
        "You upgrade to Kafka 4.0, which does not have that setting. "
        "The broker starts, and now accepts those records.",
    .remedy =
        "Check that you do not rely on the setting. "
        "Remove the line once you are sure that you will not go back to the installed release.",
    .source = "AbstractConfig; KafkaConfig",
};

std::string describe_default(std::string_view value) {
  if (value.empty()) return "none";
  return parse_integer(value) == INT64_MAX ? "no limit" : std::string(value);
}

Outcome changed_default(const Context& c) {
  Strings changes;
  Strings lines;
  for (const auto& [key, present, coming] : changed_defaults(c.node)) {
    changes.push_back(
        fmt::format("{} from {} to {}", key, describe_default(present), describe_default(coming)));
    lines.push_back(fmt::format("{}={}", key, present));
  }
  Outcome out;
  if (!changes.empty()) {
    out.warn(
           c.node.config_subject(),
           fmt::format(
               "The config file does not have these settings, and Kafka {} changes their defaults: {}.",
               c.node.version.text(), join(changes, "; ")))
        .remedy = "To keep the present behaviour, add to the config file: " + join(lines, " and ");
  }
  return out;
}

constexpr Rule changed_default_rule{
    .id = "release.changed-default",
    .when = before_a_change_of_release,
    .needs = {Need::all_settings, Need::installed_release},
    .check = changed_default,
    .summary = "The target release has a different default for a setting that affects storage.",
    .why =
        "If the config file does not have a setting, the default of the running release applies. "
        "From Kafka 4.0, the default of log.message.timestamp.after.max.ms makes a broker reject records whose timestamp is more than one hour in the future.",
    .example =
        "A producer's clock is two hours ahead, and Kafka 3.9 accepts its records. "
        "After the upgrade to Kafka 4.0, the same producer gets InvalidTimestampException.",
    .remedy = "To keep the present behaviour, write the present value into the config file.",
    .source = "ServerLogConfigs",
};

}  // namespace

Rules release_file_settings_rules() {
  return {invalid_internal_topic_rule, ignored_key_rule, changed_default_rule};
}

}  // namespace preflight
