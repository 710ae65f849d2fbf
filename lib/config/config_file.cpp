#include "config_parts.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/zookeeper_settings.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/model/error.hpp"

namespace preflight {
namespace {

std::string origin_of(const ConfigInput& input) {
  return input.path.empty() ? "the given settings" : input.path;
}

Properties load(const ConfigInput& input) {
  const std::string_view text = input.text;
  const bool wide =
      text.size() >= 4 && ((text[1] == 0 && text[3] == 0) != (text[0] == 0 && text[2] == 0));
  if (wide || text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw UsageError(input.path +
                     ": the file is UTF-16, which the server cannot read; save it as ASCII");
  }
  auto file = parse_properties(text);
  if (file.malformed_line != 0) {
    throw UsageError(fmt::format(
        "{}:{}: malformed \\uxxxx escape, so Java cannot load the file; write a backslash as \\\\",
        input.path, file.malformed_line));
  }
  return file;
}

std::optional<NodeKind> kind_of(const Settings& all) {
  constexpr auto kafka_keys =
      name_list("process.roles", "node.id", "broker.id", "log.dirs", "log.dir", "metadata.log.dir",
                "controller.quorum.voters", "zookeeper.connect");
  const auto is_set = [&](std::string_view key) { return all.contains(std::string(key)); };
  if (std::ranges::any_of(name_list("dataDir", "dataLogDir", "tickTime", "clientPort"), is_set) &&
      std::ranges::none_of(kafka_keys, is_set)) {
    return NodeKind::zookeeper;
  }
  return std::ranges::any_of(kafka_keys, is_set) ? std::optional(NodeKind::kafka) : std::nullopt;
}

/// An ensemble that can be reconfigured keeps its members in a second file.
void add_dynamic_members(const ConfigInput& input, Settings& all) {
  const std::string path(trim(setting(all, "dynamicConfigFile")));
  if (path.empty()) return;
  for (const auto& entry : parse_properties(input.read_file(path)).entries) {
    if (entry.key.starts_with("server.")) all[entry.key] = entry.value;
  }
}

void note_mistyped_zookeeper_keys(const Properties& file, ConfigFacts& facts) {
  for (const auto& entry : file.entries) {
    const bool noted =
        std::ranges::find(facts.oddities, entry.line, &ConfigOddity::line) != facts.oddities.end();
    if (noted || is_public_zookeeper_key(entry.key) || facts.oddities.size() >= most_oddities)
      continue;
    const auto meant = meant_zookeeper_key(entry.key);
    if (meant.empty()) continue;
    facts.oddities.push_back({meant, entry.line, true,
                              fmt::format("{} has no effect; did you mean {}?", entry.key, meant)});
  }
}

std::int32_t line_of(const Properties& file, std::string_view key) {
  std::int32_t line = 0;
  for (const auto& entry : file.entries) {
    if (entry.key == key) line = entry.line;
  }
  return line;
}

void note_ignored_log_dir(const Properties& file, ConfigFacts& facts) {
  const auto singular = setting(facts.values, "log.dir");
  if (singular.empty() || !facts.values.contains("log.dirs")) return;
  if (singular == facts.values.at("log.dirs")) return;
  facts.oddities.push_back(
      {.key = "log.dir",
       .line = has(facts.overridden, "log.dir") ? 0 : line_of(file, "log.dir"),
       .ignored = true,
       .detail = fmt::format("log.dir={} has no effect, because log.dirs is set", singular),
       .meant = singular});
}

}  // namespace

NodeConfig resolve_config(const ConfigInput& input) {
  const auto file = load(input);
  NodeConfig config;
  auto& facts = config.facts;
  facts.path = input.path;
  if (!input.path.empty()) facts.sha256 = sha256_hex(input.text);

  Settings all;
  for (const auto& entry : file.entries) all[entry.key] = entry.value;
  for (const auto& pair : input.overrides)
    all[std::string(cut(pair, '=').first)] = cut(pair, '=').second;
  const auto kind = kind_of(all);
  const KeyFilter is_public =
      kind == NodeKind::zookeeper ? is_public_zookeeper_key : is_public_kafka_key;
  reject_templates(input, file, is_public);
  if (!kind) {
    throw UsageError(origin_of(input) +
                     ": not a Kafka or ZooKeeper server config: it sets none of log.dirs, node.id, "
                     "broker.id, process.roles, zookeeper.connect or dataDir");
  }
  config.kind = *kind;
  for (const auto& pair : input.overrides) {
    const auto key = cut(pair, '=').first;
    if (is_public(key) && !has(facts.overridden, key)) facts.overridden.emplace_back(key);
  }
  if (kind == NodeKind::zookeeper) add_dynamic_members(input, all);

  for (const auto& [key, written] : all) {
    if (!is_public(key)) continue;
    const auto value = apply_providers(written, all, input);
    if (!value) {
      facts.unresolved.push_back(key);
      continue;
    }
    if (const auto placeholder = placeholder_in(*value); !placeholder.empty()) {
      const bool in_file = !has(facts.overridden, key);
      throw UsageError(fmt::format(
          "{}: {} holds {}, an unrendered placeholder that the server would take literally",
          in_file ? fmt::format("{}:{}", origin_of(input), line_of(file, key)) : "--override", key,
          placeholder));
    }
    facts.values[key] = trim(*value);
  }
  facts.oddities = find_oddities(file, is_public);
  std::erase_if(facts.oddities,
                [&](const auto& oddity) { return has(facts.overridden, oddity.key); });
  note_ignored_log_dir(file, facts);
  if (kind == NodeKind::zookeeper) note_mistyped_zookeeper_keys(file, facts);
  return config;
}

}  // namespace preflight
