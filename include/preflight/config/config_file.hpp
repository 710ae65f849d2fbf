#pragma once

#include <functional>
#include <optional>
#include <string>

#include "preflight/base/text.hpp"
#include "preflight/model/facts.hpp"

namespace preflight {

/// Everything from which a server builds its effective config.
struct ConfigInput {
  /// Empty where there is no file.
  std::string path;
  std::string text;
  Strings overrides;
  Settings environment;
  /// Where no key shows whose config it is, it is Kafka's, with all its defaults.
  bool is_surely_a_config = false;
  /// Fetches a file that the config refers to, or throws UsageError.
  std::function<std::string(const std::string& path)> read_file;
};

struct NodeConfig {
  NodeKind kind = NodeKind::kafka;
  ConfigFacts facts;
  /// Every setting as written, secrets too. It is only for Kafka's own code to see.
  Settings effective;
  /// The files that the server opens because of it. A path may be relative.
  std::vector<NeededPath> paths;
  /// It opens the file of -Djava.security.auth.login.config.
  bool reads_login_file = false;
};

/// Resolves the config as the server would, and keeps the allow-listed keys.
/// Throws UsageError for a template, a file that Java cannot load, or some other program's config.
[[nodiscard]] NodeConfig resolve_config(const ConfigInput& input);

}  // namespace preflight
