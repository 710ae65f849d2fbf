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
    out.add(
        refuse_if(exists && c.operation().changes_release), c.node.config_subject(),
        fmt::format(
            "{} is {}, and Kafka {} needs a topic's segment.bytes to be {}. The broker starts, but cannot create {}{}",
            key, value, c.node.version.text(), objection.demand, topic,
            exists ? "" : ", if that does not exist yet"));
  }
  return out;
}

constexpr Rule invalid_internal_topic_rule{
    .id = "release.invalid-internal-topic",
    .applies = [](const Context& c) { return c.node.settings.broker; },
    .needs = {Need::all_settings},
    .check = invalid_internal_topic,
    .summary = "a broker could not create an internal topic with the segment size in its file",
    .why =
        "Those settings become the topic's segment.bytes when it is first needed, and only then are they checked. "
        "Consumer groups or transactions then time out.",
    .remedy = "raise the value, or remove the line",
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
    out.warn(c.node.config_subject(),
             fmt::format("the file leaves these to their defaults, which Kafka {} changes: {}",
                         c.node.version.text(), join(changes, "; ")))
        .remedy = "to keep the present behaviour, add to the file: " + join(lines, " and ");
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

Rules release_file_settings_rules() {
  return {invalid_internal_topic_rule, ignored_key_rule, changed_default_rule};
}

}  // namespace preflight
