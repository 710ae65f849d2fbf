#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "preflight/model/release_facts.hpp"
#include "preflight/releases/settings.hpp"

namespace preflight {

/// Of a cluster's topic and dynamic broker settings, keeps those on which releases disagree.
class StoredSettings {
 public:
  /// `owner` is a topic, a broker's id, or anything else for all brokers. No value removes it.
  void set(Scope scope, std::string_view owner, std::string_view key,
           std::optional<std::string_view> value);
  void remove_topic(const std::string& name) { owners_.erase({Scope::topic, name}); }
  [[nodiscard]] std::vector<StoredSetting> summary() const;

 private:
  struct Value {
    std::string harmless;
    /// A letter for each known release.
    std::string fates;
  };

  std::map<std::pair<Scope, std::string>, std::map<std::string, Value>> owners_;
};

}  // namespace preflight
