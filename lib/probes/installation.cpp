#include "preflight/probes/installation.hpp"

#include "preflight/base/paths.hpp"
#include "preflight/probes/file.hpp"
#include "preflight/releases/kafka_version.hpp"

namespace preflight {
namespace {

Strings versions_in(const std::string& directory) {
  Strings versions;
  for (const auto& name : list_directory(directory).names) {
    const auto version = KafkaVersion::of_jar(name);
    if (version && !has(versions, version->text())) versions.push_back(version->text());
  }
  return versions;
}

/// bin/x.sh and config/x lie one level below the installation, config/kraft/x and etc/kafka/x two.
Strings places_near(const std::string& path) {
  Strings places;
  if (path.ends_with(".jar") || path.ends_with('*')) places.push_back(parent_path(path));
  auto home = parent_path(path);
  for (int level = 0; level < 2; ++level) {
    home = parent_path(home);
    places.push_back(path_join(home, "libs"));
    places.push_back(path_join(home, "share/java/kafka"));
  }
  return places;
}

}  // namespace

Installation installation_at(const std::string& home) {
  for (const auto& place : {home, path_join(home, "libs"), path_join(home, "share/java/kafka")}) {
    if (auto versions = versions_in(place); !versions.empty()) return {place, std::move(versions)};
  }
  return {};
}

Installation find_installation(const Strings& hints) {
  Strings tried;
  for (const auto& hint : hints) {
    if (hint.empty()) continue;
    for (const auto& path : {hint, status_of(hint).error == 0 ? real_path(hint) : hint}) {
      for (const auto& place : places_near(path)) {
        if (has(tried, place)) continue;
        if (auto versions = versions_in(place); !versions.empty())
          return {place, std::move(versions)};
        tried.push_back(place);
      }
    }
  }
  return {};
}

}  // namespace preflight
