#include "config_parts.hpp"
#include "preflight/base/error.hpp"
#include "preflight/base/sha256.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/zookeeper_settings.hpp"

namespace preflight {
namespace {

constexpr auto directory_keys =
    name_list("log.dirs", "log.dir", "metadata.log.dir", "dataDir", "dataLogDir");

constexpr std::size_t most_settings = 10'000;
constexpr std::size_t most_public_settings = 300;
constexpr std::size_t longest_value = 65536;

std::string origin_of(const ConfigInput& input) {
  return input.path.empty() ? "the given settings" : input.path;
}

Properties load(const ConfigInput& input) {
  auto file = parse_properties(input.text);
  if (file.malformed_line != 0) {
    throw UsageError(fmt::format(
        "{}:{}: malformed \\uxxxx escape, so Java cannot load the file; write a backslash as \\\\",
        input.path, file.malformed_line));
  }
  if (file.entries.size() > most_settings)
    throw UsageError(fmt::format("{}: more than {} settings", input.path, most_settings));
  return file;
}

std::int32_t line_of(const Properties& file, std::string_view key) {
  std::int32_t line = 0;
  for (const auto& entry : file.entries) {
    if (entry.key == key) line = entry.line;
  }
  return line;
}

[[noreturn]] void reject_stranger(const ConfigInput& input, const Settings& all) {
  const bool has_variables = std::ranges::any_of(all, [](const auto& entry) {
    return entry.first.starts_with("KAFKA_") || entry.first.starts_with("ZOOKEEPER_");
  });
  throw UsageError(fmt::format(
      "{}: not a Kafka or ZooKeeper server config: {}", origin_of(input),
      has_variables
          ? "it holds a container's variables; run with those in the environment, and --from-env"
          : "it sets none of log.dirs, node.id, broker.id, process.roles, zookeeper.connect or dataDir, in that very spelling"));
}

/// Keeps the allow-listed keys, each with the value that the server would see.
void resolve_values(const ConfigInput& input, const Properties& file, const Settings& all,
                    KeyFilter is_public, ConfigFacts& facts) {
  for (const auto& [key, written] : all) {
    if (!is_public(key)) continue;
    const auto reject = [&, &name = key](std::string_view cause) {
      const auto place = has(facts.overridden, name)
                             ? "--override"
                             : fmt::format("{}:{}", origin_of(input), line_of(file, name));
      throw UsageError(fmt::format("{}: {} {}", place, name, cause));
    };
    if (std::ranges::count(written, '$') > most_variables)
      reject(fmt::format("has more than {} variables", most_variables));
    const auto value = apply_providers(written, all, input);
    if (!value) {
      facts.unresolved.push_back(key);
      continue;
    }
    if (value->size() > longest_value) reject("is longer than " + byte_size(longest_value));
    if (facts.values.size() == most_public_settings) reject("is one server too many");
    if (const auto placeholder = placeholder_in(*value); !placeholder.empty())
      reject(fmt::format("holds {}, an unrendered placeholder that the server would take literally",
                         placeholder));
    facts.values[key] =
        trim(*value == written ? *value : value_without_secrets({key, *value}, is_public));
    // What is left of such a path is not the directory that the server would use.
    if (facts.values[key].ends_with(hidden_mark) && has(directory_keys, key))
      facts.unresolved.push_back(key);
  }
}

/// Of a listener's own settings only the classes count, since Kafka checks no other as it starts.
bool is_judged(std::string_view key) {
  const auto name = setting_behind(key);
  const auto definitions = definitions_of(Scope::broker, name);
  return !definitions.empty() && (name == key || definitions.back().is(Setting::names_class));
}

/// No provider is asked for a secret: a release takes any text as a password.
std::optional<std::string> value_to_judge(const ConfigInput& input, const Settings& all,
                                          std::string_view name, const std::string& written) {
  const auto& setting = definitions_of(Scope::broker, name).back();
  const bool is_free = setting.type == ValueType::password ||
                       (setting.type == ValueType::text && setting.allowed.empty() &&
                        !setting.is(Setting::names_class));
  if (is_free) return written;
  if (std::ranges::count(written, '$') > most_variables) return std::nullopt;
  try {
    return apply_providers(written, all, input);
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

void carry_other_values(const ConfigInput& input, const Settings& all, ConfigFacts& facts) {
  auto& values = facts.other_values.emplace();
  for (const auto& [key, written] : all) {
    if (is_public_kafka_key(key) || !is_judged(key)) continue;
    const auto name = setting_behind(key);
    const auto value = value_to_judge(input, all, name, written);
    values[key] = value ? harmless_value(Scope::broker, name, *value) : hidden_mark;
    if (!value) facts.other_unresolved.push_back(key);
  }
}

/// It is not on the allow-list, since a rack that cannot be resolved must not stand in a gate's
/// way.
std::optional<std::string> rack_in(const ConfigInput& input, const Settings& all) {
  constexpr std::size_t longest = 256;
  Property rack{"broker.rack", setting(all, "broker.rack")};
  try {
    if (rack.value.size() <= longest)
      rack.value = trim(apply_providers(rack.value, all, input).value_or(rack.value));
  } catch (const UsageError&) {
    return std::nullopt;
  }
  // Otherwise a variable is left in it, or another setting has run into it.
  const bool is_plain = rack.value.size() <= longest &&
                        rack.value.find_first_of("={") == std::string::npos &&
                        value_without_secrets(rack, is_public_kafka_key) == rack.value;
  return is_plain ? std::optional(rack.value) : std::nullopt;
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

/// From here on, nothing has the text that a malformed line brought into an allow-listed value.
void hide_secrets(Properties& file, KeyFilter is_public, const Strings& overridden, Settings& all) {
  for (auto& entry : file.entries) {
    // Every entry, since a misspelt key's value is shown too, as the one that was meant.
    entry.value = value_without_secrets(entry, is_public);
    if (is_public(entry.key) && !has(overridden, entry.key)) all[entry.key] = entry.value;
  }
  for (const auto& key : overridden) all[key] = value_without_secrets({key, all[key]}, is_public);
}

/// An ensemble that can be reconfigured keeps its members in a second file.
void add_dynamic_members(const ConfigInput& input, Settings& all) {
  const std::string path(trim(setting(all, "dynamicConfigFile")));
  if (path.empty()) return;
  for (const auto& entry : parse_properties(input.read_file(path)).entries) {
    if (entry.key.starts_with("server."))
      all[entry.key] = value_without_secrets(entry, is_public_zookeeper_key);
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
  auto file = load(input);
  NodeConfig config;
  auto& facts = config.facts;
  facts.path = input.path;
  if (!input.path.empty()) facts.sha256 = sha256_hex(input.text);

  Settings all;
  for (const auto& entry : file.entries) all[entry.key] = entry.value;
  for (const auto& pair : input.overrides)
    all[std::string(cut(pair, '=').first)] = cut(pair, '=').second;
  auto kind = kind_of(all);
  if (!kind && input.is_surely_a_config) kind = NodeKind::kafka;
  const KeyFilter is_public =
      kind == NodeKind::zookeeper ? is_public_zookeeper_key : is_public_kafka_key;
  reject_templates(input, file, is_public);
  if (!kind) reject_stranger(input, all);
  config.kind = *kind;
  for (const auto& pair : input.overrides) {
    const auto key = cut(pair, '=').first;
    if (is_public(key) && !has(facts.overridden, key)) facts.overridden.emplace_back(key);
  }
  facts.carried = kind == NodeKind::zookeeper ? public_zookeeper_keys() : public_kafka_keys();
  config.effective = all;
  find_needed_paths(input, config);
  if (kind == NodeKind::kafka) {
    carry_other_values(input, all, facts);
    facts.rack = rack_in(input, all);
    facts.secret_marks = marks_of_secrets(all, input);
    facts.super_users = super_users_in(all);
  }
  hide_secrets(file, is_public, facts.overridden, all);
  if (kind == NodeKind::zookeeper) add_dynamic_members(input, all);

  resolve_values(input, file, all, is_public, facts);
  facts.oddities = find_oddities(file, is_public);
  std::erase_if(facts.oddities, [&](const auto& oddity) {
    return std::ranges::any_of(
        input.overrides, [&](const auto& pair) { return cut(pair, '=').first == oddity.key; });
  });
  note_ignored_log_dir(file, facts);
  if (kind == NodeKind::zookeeper) note_mistyped_zookeeper_keys(file, facts);
  return config;
}

}  // namespace preflight
