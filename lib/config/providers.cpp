#include "config_parts.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/config/kafka_settings.hpp"

namespace preflight {
namespace {

struct Lookup {
  /// Nothing: the variable stays as literal text.
  std::optional<std::string> value;
  bool answerable = true;
};

Lookup look_up(std::string_view variable, const Settings& all, const ConfigInput& input) {
  const auto [alias, rest] = cut(variable, ':');
  const auto aliases = setting(all, "config.providers");
  const auto prefix = fmt::format("config.providers.{}.", alias);
  const auto provider = setting(all, prefix + "class");
  if (!contains(variable, ":") || !has(split(aliases, ','), alias) || provider.empty()) return {};
  const auto [path, key] =
      contains(rest, ":") ? cut(rest, ':') : std::pair(std::string_view(), rest);

  if (trim(provider).ends_with(".FileConfigProvider")) {
    Lookup found;
    if (path.empty()) return found;
    for (auto& entry :
         parse_properties(input.read_file(std::string(path)), Encoding::utf8).entries) {
      if (entry.key == key) found.value = std::move(entry.value);
    }
    return found;
  }
  if (trim(provider).ends_with(".DirectoryConfigProvider") && !contains(key, "/")) {
    return {input.read_file(path_join(path, key))};
  }
  if (trim(provider).ends_with(".EnvVarConfigProvider") && path.empty()) {
    const auto found = input.environment.find(std::string(key));
    // The service may have a variable that the caller lacks.
    if (found != input.environment.end()) return {found->second};
  }
  return {.answerable = false};
}

}  // namespace

std::optional<std::string> apply_providers(std::string_view value, const Settings& all,
                                           const ConfigInput& input) {
  std::string result;
  while (true) {
    const auto start = value.find("${");
    const auto end = value.find('}', start);
    if (end == std::string_view::npos) return result.append(value);
    const auto found = look_up(value.substr(start + 2, end - start - 2), all, input);
    if (!found.answerable) return std::nullopt;
    result += value.substr(0, found.value ? start : end + 1);
    result += found.value.value_or("");
    value.remove_prefix(end + 1);
  }
}

}  // namespace preflight
