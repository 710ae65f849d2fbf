#include "preflight/config/kafka_settings.hpp"

#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"

namespace preflight {
namespace {

constexpr auto public_keys = name_list(
    "advertised.listeners", "authorizer.class.name", "broker.id", "broker.id.generation.enable",
    "control.plane.listener.name", "controller.listener.names",
    "controller.quorum.bootstrap.servers", "controller.quorum.voters", "inter.broker.listener.name",
    "inter.broker.protocol.version", "listener.security.protocol.map", "listeners", "log.dir",
    "log.dirs", "log.index.interval.bytes", "log.index.size.max.bytes", "log.retention.bytes",
    "log.segment.bytes", "max.connections.per.ip.overrides", "metadata.log.dir",
    "metadata.max.idle.interval.ms", "min.insync.replicas", "node.id", "process.roles",
    "reserved.broker.max.id", "security.inter.broker.protocol", "unclean.leader.election.enable",
    "zookeeper.connect", authorizer_flag, cordon_key, migration_flag, remote_metadata_listener,
    remote_metadata_servers, remote_metadata_partitions, remote_metadata_replicas);

/// Reads typed values, and collects what Kafka would reject.
class Reader {
 public:
  Reader(const Settings& values, Strings& invalid) : values_(values), invalid_(invalid) {}

  void reject(const std::string& key, std::string_view expected) {
    invalid_.push_back(
        fmt::format("{} is \"{}\", but must be {}", key, setting(values_, key), expected));
  }

  template <class Parse>
  std::int64_t number(const std::string& key, std::int64_t fallback, Parse parse) {
    if (!values_.contains(key)) return fallback;
    if (const auto value = parse(values_.at(key))) return *value;
    reject(key, "a whole number");
    return fallback;
  }

  bool flag(const std::string& key, bool fallback) {
    if (!values_.contains(key)) return fallback;
    const auto value = parse_flag(values_.at(key));
    if (!value) reject(key, "true or false");
    return value.value_or(false);
  }

 private:
  const Settings& values_;
  Strings& invalid_;
};

void read_roles(const Settings& values, const KafkaTraits& kafka, Reader& reader,
                KafkaSettings& settings) {
  auto roles = list_items(setting(values, "process.roles"));
  std::ranges::sort(roles);
  if (kafka.drops_repeated_list_items) roles.erase(std::ranges::unique(roles).begin(), roles.end());
  if (roles.empty()) return;
  settings.zookeeper_mode = false;
  settings.broker = has(roles, "broker");
  settings.controller = has(roles, "controller");
  if (std::ssize(roles) != (settings.broker ? 1 : 0) + (settings.controller ? 1 : 0)) {
    reader.reject("process.roles", "broker, controller or both");
  }
}

void read_id(const Settings& values, const KafkaTraits& kafka, Reader& reader,
             KafkaSettings& settings) {
  const auto node = reader.number("node.id", -1, parse_java_int);
  const auto broker = reader.number("broker.id", -1, parse_java_int);
  const bool has_node = values.contains("node.id");
  const bool use_node = kafka.ids_are_synonyms ? has_node : !settings.zookeeper_mode;
  settings.ids_conflict =
      kafka.ids_are_synonyms && has_node && values.contains("broker.id") && node != broker;
  if (const auto id = use_node ? node : broker; id >= 0)
    settings.id = static_cast<std::int32_t>(id);
}

void read_dirs(const Settings& values, const KafkaTraits& kafka, Reader& reader,
               KafkaSettings& settings) {
  const std::string key = values.contains("log.dirs") ? "log.dirs" : "log.dir";
  const auto text = values.contains(key) ? values.at(key) : "/tmp/kafka-logs";
  const auto items = list_items(text);
  if (items.empty()) reader.reject(key, "at least one directory");
  for (const auto& item : items) {
    if (!kafka.drops_repeated_list_items || !has(settings.log_dirs, item)) {
      settings.log_dirs.push_back(item);
    }
  }
  settings.metadata_dir = setting(values, "metadata.log.dir");
  if (settings.metadata_dir.empty() && !items.empty()) settings.metadata_dir = items.front();
}

void read_quorum(const Settings& values, const KafkaTraits& kafka, Reader& reader,
                 KafkaSettings& settings) {
  for (const auto& voter : list_items(setting(values, "controller.quorum.voters"))) {
    const auto [id_text, address] = cut(voter, '@');
    const auto id = parse_java_int(id_text);
    if (!id || !contains(address, ":") || !parse_integer(address.substr(address.rfind(':') + 1))) {
      reader.reject("controller.quorum.voters", "a list of id@host:port");
      return;
    }
    if (!has(settings.static_voters, *id)) settings.static_voters.push_back(*id);
  }
  std::ranges::sort(settings.static_voters);
  settings.has_quorum_address =
      !settings.static_voters.empty() ||
      (kafka.has_dynamic_quorum && !setting(values, "controller.quorum.bootstrap.servers").empty());
}

}  // namespace

bool is_public_kafka_key(std::string_view key) { return has(public_keys, key); }

Strings public_kafka_keys() { return {public_keys.begin(), public_keys.end()}; }

std::string setting(const Settings& values, const std::string& key) {
  const auto found = values.find(key);
  return found == values.end() ? "" : found->second;
}

KafkaSettings kafka_settings(const Settings& values, const KafkaTraits& kafka) {
  KafkaSettings settings;
  Reader reader(values, settings.invalid);
  read_roles(values, kafka, reader, settings);
  read_id(values, kafka, reader, settings);
  read_dirs(values, kafka, reader, settings);
  read_quorum(values, kafka, reader, settings);
  settings.migration_enabled = kafka.has_migration && reader.flag(migration_flag, false);
  settings.zookeeper_connect = setting(values, "zookeeper.connect");
  for (const auto& name :
       {std::string("PLAINTEXT"), setting(values, "security.inter.broker.protocol"),
        setting(values, "inter.broker.listener.name")}) {
    if (!name.empty()) settings.inter_broker_listener = name;
  }
  // KafkaConfig.interBrokerProtocolVersion. The tables know the versions of each release.
  if (!settings.zookeeper_mode && kafka.has_zookeeper_mode && kafka.metadata_is_replayable &&
      metadata_level_of(setting(values, "inter.broker.protocol.version")) == 0) {
    reader.reject("inter.broker.protocol.version", "at least 3.0-IV1 in KRaft mode");
  }
  if (kafka.has_zookeeper_mode) {
    settings.generates_ids = reader.flag("broker.id.generation.enable", true);
    settings.highest_manual_id =
        reader.number("reserved.broker.max.id", settings.highest_manual_id, parse_java_int);
  }
  settings.min_insync_replicas = reader.number("min.insync.replicas", 1, parse_java_int);
  settings.unclean_election = reader.flag("unclean.leader.election.enable", false);
  settings.segment_bytes =
      reader.number("log.segment.bytes", settings.segment_bytes, parse_java_int);
  settings.retention_bytes = reader.number("log.retention.bytes", -1, parse_java_long);
  auto& indexes = settings.indexes;
  indexes.interval_bytes =
      reader.number("log.index.interval.bytes", indexes.interval_bytes, parse_java_int);
  indexes.max_bytes = reader.number("log.index.size.max.bytes", indexes.max_bytes, parse_java_int);
  return settings;
}

std::int64_t index_limit(const KafkaSettings& settings,
                         const std::optional<MetadataFacts>& metadata, std::string_view topic) {
  const auto* assigned =
      metadata && !settings.zookeeper_mode ? topic_named(metadata->topics, topic) : nullptr;
  return assigned != nullptr && assigned->index_max_bytes ? *assigned->index_max_bytes
                                                          : settings.indexes.max_bytes;
}

std::vector<DirFacts> kafka_directories(const KafkaSettings& settings,
                                        std::string_view working_dir) {
  std::vector<DirFacts> dirs;
  // Kafka tells directories apart by their text in the config, and so must we.
  const auto use_of = [&](const std::string& configured) -> DirUse& {
    const auto found = std::ranges::find(dirs, configured, &DirFacts::configured);
    if (found != dirs.end()) return found->use;
    dirs.push_back({.configured = configured, .path = absolute_path(configured, working_dir)});
    return dirs.back().use;
  };
  for (const auto& each : settings.log_dirs) use_of(each).partitions = settings.broker;
  if (!settings.metadata_dir.empty()) use_of(settings.metadata_dir).metadata_log = true;
  return dirs;
}

}  // namespace preflight
