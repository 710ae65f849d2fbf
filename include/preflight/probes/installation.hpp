#pragma once

#include <string>

#include "preflight/base/text.hpp"

namespace preflight {

struct Installation {
  std::string jar_dir;
  /// Distinct Apache Kafka versions; empty where no jars were found.
  Strings versions;
};

/// In this directory, or where a distribution keeps them below it.
[[nodiscard]] Installation installation_at(const std::string& home);

/// Looks for Kafka's jars at and around each path in turn: a script, a config, a classpath entry.
[[nodiscard]] Installation find_installation(const Strings& hints);

}  // namespace preflight
