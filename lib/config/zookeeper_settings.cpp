#include "preflight/config/zookeeper_settings.hpp"

#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/config/kafka_settings.hpp"

namespace preflight {
namespace {

constexpr auto numeric_keys =
    name_list("clientPort", "secureClientPort", "tickTime", "initLimit", "syncLimit",
              "maxClientCnxns", "autopurge.purgeInterval", "autopurge.snapRetainCount");
constexpr auto other_keys =
    name_list("dataDir", "dataLogDir", "dynamicConfigFile", "standaloneEnabled", "forceSync",
              "preAllocSize", "snapCount", "fsync.warningthresholdms", "snapshot.trust.empty",
              "snapshot.compression.method", "4lw.commands.whitelist", "peerType");

constexpr auto numbered_keys = name_list("server.", "group.", "weight.");

/// Mirrors QuorumHierarchical.parse.
void read_groups(const Settings& values, ZooKeeperSettings& settings) {
  for (const auto& [key, value] : values) {
    const auto number = parse_java_long(cut(key, '.').second);
    if (number && key.starts_with("weight."))
      settings.weight_of[*number] = parse_java_int(value).value_or(1);
    if (!number || !key.starts_with("group.")) continue;
    for (const auto member : split(value, ':')) {
      if (const auto id = parse_java_long(member)) settings.group_of[*id] = *number;
    }
  }
}

void read_servers(const Settings& values, ZooKeeperSettings& settings) {
  for (const auto& [key, value] : values) {
    if (!key.starts_with("server.")) continue;
    const auto id = parse_java_long(cut(key, '.').second);
    const auto address = cut(value, ';').first;
    if (!id || !contains(address, ":")) {
      settings.invalid.push_back(
          fmt::format("{}={} is not of the form server.N=host:port:port", key, value));
      continue;
    }
    settings.servers.push_back(*id);
    if (!lower_case(address).ends_with(":observer")) settings.voters.push_back(*id);
  }
  std::ranges::sort(settings.servers);
  std::ranges::sort(settings.voters);
  const bool may_stand_alone = lower_case(setting(values, "standaloneEnabled")) != "false";
  settings.standalone = may_stand_alone && settings.voters.size() <= 1;
}

}  // namespace

bool is_public_zookeeper_key(std::string_view key) {
  return has(numeric_keys, key) || has(other_keys, key) ||
         (has(numbered_keys, key.substr(0, key.find('.') + 1)) &&
          parse_integer(cut(key, '.').second));
}

Strings public_zookeeper_keys() {
  Strings keys(numbered_keys.begin(), numbered_keys.end());
  keys.insert(keys.end(), numeric_keys.begin(), numeric_keys.end());
  keys.insert(keys.end(), other_keys.begin(), other_keys.end());
  return keys;
}

std::string meant_zookeeper_key(std::string_view key) {
  constexpr std::string_view needless_prefix = "zookeeper.";
  if (key.starts_with(needless_prefix)) key.remove_prefix(needless_prefix.size());
  std::vector<std::string_view> known(numeric_keys.begin(), numeric_keys.end());
  known.insert(known.end(), other_keys.begin(), other_keys.end());
  // ZooKeeper has many more keys than these, so only a very near miss counts.
  return std::string(nearest(key, known, key.size() > 12 ? 2 : 1));
}

ZooKeeperSettings zookeeper_settings(const Settings& values) {
  ZooKeeperSettings settings{.data_dir = setting(values, "dataDir"),
                             .data_log_dir = setting(values, "dataLogDir")};
  const auto number = [&](const char* key) { return parse_java_long(setting(values, key)); };
  for (const auto key : numeric_keys) {
    const auto found = values.find(std::string(key));
    if (found != values.end() && !parse_java_int(found->second)) {
      settings.invalid.push_back(
          fmt::format("{} is \"{}\", but must be a whole number", key, found->second));
    }
  }
  read_servers(values, settings);
  read_groups(values, settings);
  if (settings.data_dir.empty()) settings.invalid.emplace_back("dataDir is not set");
  for (const char* key : {"tickTime", "initLimit", "syncLimit"}) {
    const bool has_default = std::string_view(key) == "tickTime";
    if (!settings.standalone && (values.contains(key) ? number(key) == 0 : !has_default)) {
      settings.invalid.push_back(fmt::format("{} is not set, and an ensemble needs it", key));
    }
  }
  settings.force_sync = setting(values, "forceSync") != "no";
  settings.trusts_empty_snapshot = lower_case(setting(values, "snapshot.trust.empty")) == "true";
  settings.purge_interval_hours = number("autopurge.purgeInterval").value_or(0);
  if (const auto kibibytes = parse_java_int(setting(values, "preAllocSize"))) {
    settings.preallocation_bytes = std::int64_t{*kibibytes} * 1024;
  }
  settings.fsync_warning_ms = parse_java_int(setting(values, "fsync.warningthresholdms"));
  return settings;
}

std::vector<DirFacts> zookeeper_directories(const ZooKeeperSettings& settings,
                                            std::string_view working_dir) {
  std::vector<DirFacts> dirs;
  if (settings.data_dir.empty()) return dirs;
  const auto data_path = absolute_path(settings.data_dir, working_dir);
  const auto log_path =
      settings.data_log_dir.empty() ? data_path : absolute_path(settings.data_log_dir, working_dir);
  dirs.push_back({.configured = settings.data_dir,
                  .path = data_path,
                  .use = {.snapshots = true, .transaction_log = log_path == data_path}});
  if (log_path != data_path) {
    dirs.push_back(
        {.configured = settings.data_log_dir, .path = log_path, .use = {.transaction_log = true}});
  }
  return dirs;
}

}  // namespace preflight
