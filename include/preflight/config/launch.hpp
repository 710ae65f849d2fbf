#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "preflight/base/text.hpp"
#include "preflight/model/request.hpp"

// The command line of a server or a tool.
namespace preflight {

struct Launch {
  enum class Program : std::uint8_t { other, kafka, zookeeper, storage_format, features };

  Program program = Program::other;
  bool through_shell = false;
  /// The script and class path entries: places near Kafka's jars.
  Strings jar_hints;
  /// Empty where the command names none.
  std::string config;
  Strings overrides;
  /// From `sudo -u` or `runuser -u` in front of it.
  std::optional<std::string> user;
  std::optional<std::string> cluster_id;
  /// The flags of kafka-storage format, by long name.
  Settings format_flags;
  /// Of kafka-features, where it changes any.
  FeatureChange feature_change;
  /// The JVM, where the command names it by its path.
  std::string java;
  /// Empty where the command is the JVM itself.
  std::string script;
  /// Of `zkServer.sh --config`.
  std::string config_folder;
  /// What stands between the JVM and the main class, but for the class path.
  Strings java_options;
  /// The entries of the class path that may be, or hold, ZooKeeper's jar.
  Strings zookeeper_jars;
  /// The NAME=value words in front of it.
  Settings assignments;
  /// Only sudo's own config says which variables it passes on.
  bool drops_environment = false;
  /// The script sends the server's output to a file, and returns.
  bool daemonizes = false;
};

/// Knows Kafka's and ZooKeeper's scripts and main classes, also behind sudo, runuser, env and `sh
/// -c`.
[[nodiscard]] Launch parse_launch(const Strings& command);

/// Splits at white space, honouring quotes and backslashes. Nothing is expanded or run.
[[nodiscard]] Strings split_command(std::string_view text);

}  // namespace preflight
