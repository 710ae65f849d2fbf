#include "preflight/releases/settings.hpp"

#include <set>

#include "preflight/base/text.hpp"
#include "value_syntax.hpp"

namespace preflight {
namespace {

struct Name {
  std::string_view text;
  Lines lines;
};

using enum Scope;
using enum ValueType;
using enum Setting::Mark;

// NOLINTBEGIN(*-c-arrays): std::to_array takes minutes to compile at this length.
constexpr Setting settings[] = {
#include "tables/settings.inc"
};
// NOLINTEND(*-c-arrays)

constexpr auto classes = std::to_array<Name>({
#include "tables/classes.inc"
});

constexpr auto protocols = std::to_array<Name>({
#include "tables/protocols.inc"
});

constexpr auto key_of(const Setting& setting) { return std::pair(setting.name, setting.scope); }
static_assert(std::ranges::is_sorted(settings, {}, key_of));

bool is_listed(std::span<const Name> names, std::string_view name, const KnownRelease* release) {
  return std::ranges::any_of(names, [&](const Name& each) {
    return each.text == name && (release == nullptr || each.lines.contains(*release));
  });
}

/// MetadataVersion.fromVersionString ignores what follows the release.
std::string protocol_in(std::string_view value) {
  auto parts = split(value, '.');
  while (!parts.empty() && parts.back().empty()) parts.pop_back();
  const std::size_t counted = !parts.empty() && parts.front() == "0" ? 3 : 2;
  return parts.size() < counted ? std::string(value) : join(std::span(parts).first(counted), ".");
}

bool is_allowed_word(const Setting& setting, std::string_view word) {
  if (!setting.is(any_case)) return has(words(setting.allowed), word);
  return has(words(lower_case(setting.allowed)), lower_case(word));
}

bool has_repeats(const std::vector<std::string_view>& items) {
  return std::set(items.begin(), items.end()).size() < items.size();
}

std::string demand_on_words(const Setting& setting, std::string_view value) {
  const auto items = setting.type == list ? trimmed_items(value) : std::vector{value};
  const auto allowed = words(setting.allowed);
  if (setting.is(not_empty) && value.empty() && allowed.empty()) return "given a value";
  if (setting.is(no_empty_item) && has(items, "")) return "a list with no empty item";
  if (setting.is(no_repeat) && has_repeats(items)) return "a list with no item in it twice";
  if (allowed.empty()) return "";
  if (setting.is(needs_first_word) && !has(items, allowed.front()))
    return fmt::format("a list that has {}", allowed.front());
  const auto fits = [&](std::string_view item) {
    const bool may_be_a_plug_in =
        setting.is(names_class) && !item.empty() && !is_kafkas_class(item);
    return may_be_a_plug_in || is_allowed_word(setting, item);
  };
  if (value.empty() ? !setting.is(not_empty) : std::ranges::all_of(items, fits)) return "";
  return fmt::format("{} {}{}", setting.type == list ? "a list of" : "one of", join(allowed),
                     setting.is(names_class) ? ", or a plug-in" : "");
}

std::string harmless_word(std::span<const Setting> definitions, std::string_view word) {
  const bool is_kafkas = std::ranges::any_of(definitions, [&](const Setting& each) {
    return has(words(lower_case(each.allowed)), lower_case(word)) ||
           (each.is(names_class) && looks_like_kafkas_class(word));
  });
  return std::string(word.empty() || is_kafkas ? word : hidden_mark);
}

/// Of the repeats, it keeps only that there is one.
std::string harmless_list(std::span<const Setting> definitions,
                          const std::vector<std::string_view>& items) {
  std::set<std::string> kept;
  for (const auto item : items) kept.insert(harmless_word(definitions, item));
  const auto text = join(kept, ",");
  return has_repeats(items) ? fmt::format("{},{}", text, *kept.rbegin()) : text;
}

}  // namespace

std::span<const Setting> all_settings() { return settings; }

std::span<const Setting> definitions_of(Scope scope, std::string_view name) {
  return std::ranges::equal_range(settings, std::pair(name, scope), {}, key_of);
}

const Setting* find_setting(const KnownRelease& release, Scope scope, std::string_view name) {
  for (const auto& each : definitions_of(scope, name)) {
    if (each.lines.contains(release)) return &each;
  }
  return nullptr;
}

std::string_view setting_behind(std::string_view key) {
  if (!key.starts_with("listener.name.")) return key;
  for (auto rest = key; !rest.empty(); rest = cut(rest, '.').second) {
    if (!definitions_of(broker, rest).empty()) return rest;
  }
  return key;
}

std::string unmet_demand(const Setting& setting, const KnownRelease& release,
                         std::string_view value) {
  value = trim(value);
  switch (setting.type) {
    case password:
      return "";
    case flag:
      return parse_flag(value) ? "" : "true or false";
    case protocol:
      return is_listed(protocols, protocol_in(value), &release)
                 ? ""
                 : fmt::format("a Kafka version up to {}", release.version.line().text());
    case text:
    case list: {
      auto demand = demand_on_words(setting, value);
      return demand.empty() ? demand_on_syntax(setting, release.version, value) : demand;
    }
    default:
      return demand_on_number(setting, value);
  }
}

bool is_kafkas_class(std::string_view name) { return is_listed(classes, name, nullptr); }

bool has_class(const KnownRelease& release, std::string_view name) {
  return is_listed(classes, name, &release);
}

bool looks_like_kafkas_class(std::string_view name) {
  constexpr std::size_t longest = 200;
  return (name.starts_with("kafka.") || name.starts_with("org.apache.kafka.")) &&
         name.size() <= longest &&
         lower_case(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.") ==
             std::string::npos;
}

std::string harmless_value(Scope scope, std::string_view name, std::string_view value) {
  const auto definitions = definitions_of(scope, name);
  value = trim(value);
  if (definitions.empty() || value.empty()) return "";
  switch (definitions.back().type) {
    case password:
      return std::string(hidden_mark);
    case flag:
      return std::string(
          has(words("true false yes no on off 0 1"), lower_case(value)) ? value : hidden_mark);
    case protocol:
      return is_listed(protocols, protocol_in(value), nullptr) ? protocol_in(value)
                                                               : harmless_number(value);
    case text:
      return harmless_word(definitions, value);
    case list:
      return harmless_list(definitions, trimmed_items(value));
    default:
      return harmless_number(value);
  }
}

}  // namespace preflight
