#include "preflight/config/zookeeper_settings.hpp"

#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/config/java_options.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "zookeeper_parser.hpp"

namespace preflight {
namespace {

/// A near miss of one of these is reported.
constexpr auto usual_keys =
    name_list("clientPort", "secureClientPort", "tickTime", "initLimit", "syncLimit",
              "maxClientCnxns", "autopurge.purgeInterval", "autopurge.snapRetainCount", "dataDir",
              "dataLogDir", "dynamicConfigFile", "standaloneEnabled", "forceSync", "preAllocSize",
              "snapCount", "fsync.warningthresholdms", "snapshot.trust.empty",
              "snapshot.compression.method", "4lw.commands.whitelist", "peerType");
constexpr auto other_keys =
    name_list("clientPortAddress", "secureClientPortAddress", "oraclePath", "datadir.autocreate",
              "digest.enabled", "serializeLastProcessedZxid.enabled", "jute.maxbuffer",
              "jute.maxbuffer.extrasize", "reconfigEnabled");
constexpr auto numbered_keys = name_list("server.", "group.", "weight.");

/// A key K that the parser does not know becomes the property zookeeper.K, over any -D option.
std::optional<std::string> property(const Facts& facts, const std::string& key) {
  if (facts.config.values.contains(key)) return facts.config.values.at(key);
  const auto& options = facts.service.java_properties;
  const auto name = "zookeeper." + key;
  return options && options->contains(name) ? std::optional(options->at(name)) : std::nullopt;
}

RecordLimit record_limit(const Facts& facts, const ZooKeeperTraits& release) {
  constexpr std::int64_t least_extra = 1024;
  const auto options = facts.service.java_properties.value_or(Settings());
  RecordLimit limit;
  if (const auto size = decode_java_int(setting(options, "jute.maxbuffer")))
    limit.max_buffer = *size;
  const auto extra = decode_java_int(property(facts, "jute.maxbuffer.extrasize").value_or(""));
  limit.extra_size = release.has_extra_buffer
                         ? std::max(least_extra, extra ? std::int64_t{*extra} : limit.max_buffer)
                         : least_extra;
  limit.overflows = limit.bytes() > INT32_MAX && !release.caps_buffer_sum;
  return limit;
}

void read_properties(const Facts& facts, ZooKeeperSettings& settings) {
  const auto& release = settings.release;
  const auto flag = [&](const char* key, const char* otherwise) {
    return lower_case(property(facts, key).value_or(otherwise)) == "true";
  };
  settings.force_sync = property(facts, "forceSync") != "no";
  settings.trusts_empty_snapshot =
      !release.needs_a_snapshot ||
      (release.can_trust_empty_snapshot && flag("snapshot.trust.empty", "false"));
  settings.creates_directories =
      !release.may_not_create_directories || flag("datadir.autocreate", "true");
  settings.misreads_digests = release.reads_last_zxid && !flag("digest.enabled", "true") &&
                              flag("serializeLastProcessedZxid.enabled", "true");
  settings.record_limit = record_limit(facts, release);
  if (const auto kibibytes = parse_java_int(property(facts, "preAllocSize").value_or("")))
    settings.preallocation_bytes = std::int64_t{*kibibytes} * 1024;
  const auto options = facts.service.java_properties.value_or(Settings());
  settings.fsync_warning_ms =
      parse_java_int(property(facts, "fsync.warningthresholdms")
                         .value_or(setting(options, "fsync.warningthresholdms")));
}

}  // namespace

bool is_public_zookeeper_key(std::string_view key) {
  return has(usual_keys, key) || has(other_keys, key) || has(typed_zookeeper_keys(), key) ||
         (has(numbered_keys, key.substr(0, key.find('.') + 1)) &&
          parse_integer(cut(key, '.').second));
}

Strings public_zookeeper_keys() {
  Strings keys(numbered_keys.begin(), numbered_keys.end());
  keys.insert(keys.end(), usual_keys.begin(), usual_keys.end());
  keys.insert(keys.end(), other_keys.begin(), other_keys.end());
  for (const auto key : typed_zookeeper_keys()) {
    if (!has(keys, key)) keys.emplace_back(key);
  }
  return keys;
}

std::string meant_zookeeper_key(std::string_view key) {
  constexpr std::string_view needless_prefix = "zookeeper.";
  if (key.starts_with(needless_prefix)) key.remove_prefix(needless_prefix.size());
  // ZooKeeper has many more keys than these, so only a very near miss counts.
  return std::string(nearest(key, usual_keys, key.size() > 12 ? 2 : 1));
}

ZooKeeperSettings zookeeper_settings(const Facts& facts) {
  const auto& values = facts.config.values;
  const auto version = ZooKeeperVersion::parse(facts.service.zookeeper_version.value_or(""));
  ZooKeeperSettings settings{
      .version = version,
      .release = zookeeper_traits(version.value_or(ZooKeeperVersion())),
      .command_is_known = facts.service.java_properties.has_value(),
      .data_dir = setting(values, "dataDir"),
      .data_log_dir = setting(values, "dataLogDir"),
      .purge_interval_hours =
          parse_java_long(setting(values, "autopurge.purgeInterval")).value_or(0)};
  check_zookeeper_values(values, settings);
  read_zookeeper_members(facts, settings);
  read_properties(facts, settings);
  return settings;
}

ZooKeeperSettings zookeeper_settings(const Settings& values) {
  return zookeeper_settings(Facts{.config = {.values = values}});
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
