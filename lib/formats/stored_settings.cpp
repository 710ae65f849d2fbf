#include "stored_settings.hpp"

#include "preflight/base/unicode.hpp"

namespace preflight {
namespace {

constexpr char taken = '+';
constexpr char rejected = '-';
constexpr char lacking = ' ';

std::string fates_of(Scope scope, std::string_view key, std::string_view value) {
  std::string fates;
  for (const auto& release : known_releases()) {
    const auto* setting = find_setting(release, scope, key);
    if (setting == nullptr) {
      fates += lacking;
    } else {
      fates += unmet_demand(*setting, release, value).empty() ? taken : rejected;
    }
  }
  return fates;
}

}  // namespace

void StoredSettings::set(Scope scope, std::string_view owner, std::string_view key,
                         std::optional<std::string_view> value) {
  if (definitions_of(scope, key).empty()) return;
  // The server resolves a provider's variable before it looks at the value.
  const bool is_known = value && value->find("${") == std::string_view::npos;
  auto fates = is_known ? fates_of(scope, key, *value) : "";
  const std::pair place(scope, std::string(owner));
  if (is_known && fates.find_first_not_of(taken) != std::string::npos) {
    owners_[place][std::string(key)] = {harmless_value(scope, key, *value), std::move(fates)};
  } else if (const auto found = owners_.find(place); found != owners_.end()) {
    found->second.erase(std::string(key));
  }
}

std::vector<StoredSetting> StoredSettings::summary() const {
  std::vector<StoredSetting> all;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (const auto& [owner, settings] : owners_) {
    const auto& [scope, name] = owner;
    for (const auto& [key, value] : settings) {
      if (scope == Scope::broker) {
        all.push_back({.key = key, .value = value.harmless, .broker = parse_java_int(name)});
        continue;
      }
      const auto [place, is_new] = places.emplace(std::pair(key, value.fates), all.size());
      if (is_new) all.push_back({key, value.harmless});
      all[place->second].topics.add(name, value.harmless);
    }
  }
  return all;
}

}  // namespace preflight
