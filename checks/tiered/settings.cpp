// What tiered storage needs of a broker's config.
#include <set>

#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/tiering.hpp"

namespace preflight {
namespace {

/// In ZooKeeper mode a broker validates the settings of every topic, and not just of its own.
std::set<std::string_view> tiered_topics(const Context& c) {
  std::set<std::string_view> names;
  for (const auto& replica : c.assigned->replicas) {
    if (replica.topic->tiered.value_or(false)) names.insert(replica.topic->name);
  }
  const auto* znodes = c.cluster.znodes();
  if (!c.node.settings.zookeeper_mode || znodes == nullptr || !znodes->topics) return names;
  for (const auto& topic : *znodes->topics) {
    if (topic.tiered.value_or(false)) names.insert(topic.name);
  }
  return names;
}

bool knows_every_topic(const Context& c) {
  return c.assigned->complete && std::ranges::all_of(c.assigned->replicas, [](const Replica& each) {
           return each.topic->tiered.has_value();
         });
}

bool may_have_tiered_topics(const Context& c) {
  if (!c.node.is_broker()) return false;
  // Before 3.6 a topic could have the setting, to no effect.
  return has_had_tiering(c.node) || has_tiering(c.node) ||
         (c.node.kafka.has_tiered_storage && !tiered_topics(c).empty());
}

Outcome switched_off(const Context& c) {
  Outcome out;
  if (has_tiering(c.node)) return out;
  if (has(c.node.facts.config.other_unresolved, tiering_flag)) throw SettingNotKnown(tiering_flag);
  const bool is_offered = c.node.kafka.has_tiered_storage;
  const auto cause = is_offered
                         ? fmt::format("{} is not true", tiering_flag)
                         : fmt::format("Kafka {} has no tiered storage", c.node.version.text());
  const auto topics = tiered_topics(c);
  if (topics.empty()) {
    if (knows_every_topic(c)) return out;
    out.warn(c.node.config_subject(),
             fmt::format("{}, but this broker has run with tiered storage. "
                         "Nothing shows whether a topic still uses it.",
                         cause))
        .remedy = fmt::format(
        "Pass new facts of a ZooKeeper server or a controller with --peer, and ask again. "
        "If no topic is tiered any more, move {} out of the log directory.",
        remote_index_cache);
    return out;
  }
  const bool exits = is_offered && c.node.settings.zookeeper_mode;
  auto& finding = out.refuse(
      c.node.config_subject(),
      fmt::format(
          "{}, but the topic {}{} has remote.storage.enable=true. {}", cause, *topics.begin(),
          topics.size() > 1 ? fmt::format(" (one of {})", counted(std::ssize(topics), "topic"))
                            : "",
          exits ? "The broker will exit."
                : "The broker will serve only its local segments. "
                  "As the leader, it makes the other replicas give up the remote segments."));
  finding.irreversible = !exits;
  if (!is_offered)
    finding.remedy = "Stay on Kafka 3.6 or later for as long as any topic is tiered.";
  return out;
}

constexpr Rule switched_off_rule{
    .id = "tiered.switched-off",
    .applies = may_have_tiered_topics,
    .needs = {Need::all_settings},
    .draws_on = {Probe::metadata},
    .check = switched_off,
    .summary = "A topic uses tiered storage, but this broker has tiered storage switched off.",
    .why =
        "In ZooKeeper mode, the broker exits. "
        "In KRaft mode it starts, and treats its first local segment as the start of the log.",
    .example =
        "A new config template leaves out remote.log.storage.system.enable, and you restart KRaft broker 1. "
        "Consumers can no longer read the remote segments of orders-0. "
        "When another broker later becomes the leader, it deletes those segments.",
    .remedy =
        "In the config file, set remote.log.storage.system.enable=true again, with the other remote.log settings as they were. "
        "You can switch tiered storage off only when no topic has remote.storage.enable=true.",
    .source = "KIP-405; LogConfig.validateRemoteStorageOnlyIfSystemEnabled",
    .log_lines = {"You have to delete all topics with the property remote.storage.enable=true"},
};

bool is_set(const Context& c, const std::string& key) {
  return c.node.facts.config.other_values.value().contains(key);
}

/// Kafka's own manager, with its settings under the default prefix.
bool keeps_metadata_in_a_topic(const Context& c) {
  constexpr const char* manager = "remote.log.metadata.manager.class.name";
  return !is_set(c, "remote.log.metadata.manager.impl.prefix") &&
         (!is_set(c, manager) || other_setting(c.node, manager)
                                     .value_or("")
                                     .ends_with(".TopicBasedRemoteLogMetadataManager"));
}

/// In lower case.
Strings advertised_listeners(const Context& c) {
  auto listeners = c.setting("advertised.listeners");
  if (listeners.empty()) listeners = c.setting("listeners");
  if (listeners.empty()) return {"plaintext"};
  const auto of_controllers = list_items(lower_case(c.setting("controller.listener.names")));
  Strings names;
  for (const auto& listener : list_items(lower_case(listeners))) {
    if (const auto name = cut(listener, ':').first; !has(of_controllers, name))
      names.emplace_back(name);
  }
  return names;
}

void check_listener(const Context& c, Outcome& out) {
  const auto name = c.setting(remote_metadata_listener);
  const auto remedy = fmt::format("Set {} to the name of an advertised listener, such as {}.",
                                  remote_metadata_listener, c.node.settings.inter_broker_listener);
  if (!name.empty() && !has(advertised_listeners(c), lower_case(name))) {
    out.refuse(
           c.node.config_subject(),
           fmt::format(
               "{} is {}, but the broker does not advertise that listener. The broker will exit.",
               remote_metadata_listener, name))
        .remedy = remedy;
  } else if (name.empty() && keeps_metadata_in_a_topic(c) &&
             c.setting(remote_metadata_servers).empty()) {
    out.refuse(c.node.config_subject(),
               fmt::format("{} is not set, so the broker cannot reach {}. "
                           "The broker will stop, or it will serve no remote segment.",
                           remote_metadata_listener, remote_metadata_topic))
        .remedy = remedy;
  }
}

std::optional<std::int64_t> number_of(const Context& c, const std::string& key) {
  return parse_java_long(other_setting(c.node, key).value_or(""));
}

/// KafkaConfig.logRetentionTimeMillis. Nothing where it is not known.
std::optional<std::int64_t> retention_ms(const Context& c) {
  constexpr std::int64_t minute = 60'000;
  constexpr std::int64_t hour = 60 * minute;
  if (is_set(c, "log.retention.ms")) return number_of(c, "log.retention.ms");
  for (const auto& [key, unit] :
       {std::pair("log.retention.minutes", minute), std::pair("log.retention.hours", hour)}) {
    if (!is_set(c, key)) continue;
    const auto count = parse_java_int(other_setting(c.node, key).value_or(""));
    return count ? std::optional(*count * unit) : std::nullopt;
  }
  return 168 * hour;
}

/// LogConfig.validateBrokerLogConfigValues.
void check_retention(const Context& c, std::string_view unit, std::optional<std::int64_t> whole,
                     Outcome& out) {
  const auto key = fmt::format("log.local.retention.{}", unit);
  const auto local = number_of(c, key);
  if (!local || !whole || *whole < 0 || (*local != -1 && *local <= *whole)) return;
  out.refuse(
         c.node.config_subject(),
         fmt::format(
             "{} is {}, which keeps more than the total retention of {} {}. The broker will exit.",
             key, *local, *whole, unit))
      .remedy = fmt::format("Set {} to {} or less.", key, *whole);
}

Outcome unusable_config(const Context& c) {
  constexpr const char* manager = "remote.log.storage.manager.class.name";
  Outcome out;
  if (!is_set(c, manager)) {
    out.refuse(c.node.config_subject(),
               fmt::format("{} is not set. The broker will exit.", manager))
        .remedy = fmt::format("Set {} to the class of your remote storage plug-in.", manager);
  }
  if (c.node.settings.log_dirs.size() > 1 && !c.node.kafka.tiers_with_several_dirs) {
    out.refuse(
           c.node.config_subject(),
           fmt::format(
               "log.dirs has {}, but Kafka {} supports tiered storage with only one log directory. "
               "The broker will exit.",
               counted(std::ssize(c.node.settings.log_dirs), "entry"), c.node.version.text()))
        .remedy =
        "Run Kafka 3.8 or later. Do not take a directory out of log.dirs while it holds replicas.";
  }
  check_retention(c, "bytes", c.node.settings.retention_bytes, out);
  check_retention(c, "ms", retention_ms(c), out);
  check_listener(c, out);
  return out;
}

constexpr Rule unusable_config_rule{
    .id = "tiered.unusable-config",
    .applies = [](const Context& c) { return has_tiering(c.node); },
    .needs = {Need::all_settings},
    .check = unusable_config,
    .summary = "The broker cannot run tiered storage with these settings.",
    .why =
        "Tiered storage needs a remote storage plug-in, and a listener through which the broker reaches __remote_log_metadata. "
        "The local retention must not be longer than the total retention. "
        "Before Kafka 3.8, the broker must also have only one log directory.",
    .example =
        "You rename the broker's listener from INTERNAL to BROKER, but remote.log.metadata.manager.listener.name still says INTERNAL. "
        "The broker exits at its next start.",
    .remedy = "Correct the setting. Do not switch tiered storage off while a topic is tiered.",
    .source = "RemoteLogManagerConfig; LogConfig.validateBrokerLogConfigValues",
    .log_lines = {"Tiered storage is not supported with multiple log dirs",
                  "are not supported when remote log storage is enabled",
                  "Should be set as a listener name within valid broker listener name list"},
};

/// What the evidence shows of __remote_log_metadata.
struct MetadataTopic {
  /// At least.
  std::int64_t partitions = 0;
  bool is_exact = false;

  void take_from(const std::vector<AssignedTopic>& topics) {
    const auto* topic = topic_named(topics, remote_metadata_topic);
    if (topic != nullptr && !topic->partitions.empty())
      partitions = std::max<std::int64_t>(partitions, topic->partitions.back().index + 1LL);
  }
};

MetadataTopic metadata_topic(const Context& c) {
  MetadataTopic found;
  const auto* source = c.assigned->source;
  if (source == nullptr) return found;
  if (source->is_zookeeper()) {
    found.take_from(c.cluster.znodes()->topics.value());
    found.is_exact = true;
    return found;
  }
  const auto& log = *source->metadata();
  found.take_from(log.topics);
  if (log.other_topics) found.take_from(*log.other_topics);
  std::int64_t own = 0;
  for (const auto& topic : log.topics) own += std::ssize(topic.partitions);
  found.is_exact = log.other_topics || own == log.partition_count;
  return found;
}

std::int64_t known_brokers(const Context& c) {
  const auto* source = c.assigned->source;
  auto ids =
      source->is_zookeeper() ? c.cluster.znodes()->live_brokers : source->metadata()->brokers;
  return std::ssize(ids) + (has(ids, c.node.id) ? 0 : 1);
}

Outcome unusable_metadata_topic(const Context& c) {
  if (!keeps_metadata_in_a_topic(c)) return not_applicable();
  const auto topic = metadata_topic(c);
  const auto partitions = parse_java_int(c.setting(remote_metadata_partitions)).value_or(50);
  const auto replicas = parse_java_int(c.setting(remote_metadata_replicas)).value_or(3);
  Outcome out;
  if (topic.partitions > partitions ||
      (topic.is_exact && topic.partitions > 0 && topic.partitions != partitions)) {
    out.refuse(
        c.node.config_subject(),
        fmt::format(
            "{} has {}{}, but {} is {}. The broker will stop, or it will serve no remote segment.",
            remote_metadata_topic, topic.is_exact ? "" : "at least ",
            counted(topic.partitions, "partition"), remote_metadata_partitions, partitions));
  } else if (topic.is_exact && topic.partitions == 0 && replicas > known_brokers(c)) {
    out.warn(c.node.config_subject(),
             fmt::format("{} does not exist yet and needs {}, but the cluster has only {}. "
                         "Tiered storage fails unless the other brokers start within two minutes.",
                         remote_metadata_topic, counted(replicas, "replica"),
                         counted(known_brokers(c), "broker")))
        .remedy = fmt::format("Start the brokers together, or lower {}.", remote_metadata_replicas);
  }
  if (!topic.is_exact && out.findings.empty())
    out.also_needs = c.node.settings.zookeeper_mode ? Need::whole_assignment : Need::listed_topics;
  return out;
}

constexpr Rule unusable_metadata_topic_rule{
    .id = "tiered.unusable-metadata-topic",
    .applies = [](const Context& c) { return has_tiering(c.node); },
    .needs = {Need::all_settings},
    .check = unusable_metadata_topic,
    .summary =
        "__remote_log_metadata does not match the config, or cannot be created as configured.",
    .why =
        "That topic lists the remote segments. "
        "Kafka finds a partition's entries with a hash that depends on the topic's number of partitions. "
        "So Kafka does not use the topic if that number differs from the config.",
    .example =
        "__remote_log_metadata was created with 5 partitions. "
        "You remove rlmm.config.remote.log.metadata.topic.num.partitions from the config, so the default of 50 applies. "
        "After the restart, Kafka 3.9 serves no remote segment, and Kafka 4.3 stops.",
    .remedy =
        "Set rlmm.config.remote.log.metadata.topic.num.partitions to the number of partitions with which the topic was created. "
        "Never add partitions to that topic, and never delete it.",
    .source = "TopicBasedRemoteLogMetadataManager; RemoteLogMetadataTopicPartitioner",
    .log_lines = {"is not same as the expected partition count"},
};

}  // namespace

Rules tiered_settings_rules() {
  return {switched_off_rule, unusable_config_rule, unusable_metadata_topic_rule};
}

}  // namespace preflight
