#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "preflight/base/text.hpp"
#include "preflight/model/request.hpp"

// How a server or a tool is started: a command line, a systemd unit, a container image.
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
};

/// Knows Kafka's and ZooKeeper's scripts and main classes, also behind sudo, runuser, env and `sh
/// -c`.
[[nodiscard]] Launch parse_launch(const Strings& command);

/// Splits at white space, honouring quotes and backslashes. Nothing is expanded or run.
[[nodiscard]] Strings split_command(std::string_view text);

/// The [Service] section of a unit and its drop-ins.
struct ServiceUnit {
  std::string exec_start;
  std::string user;
  std::string group;
  Strings supplementary_groups;
  std::string working_dir;
  Settings environment;
  Strings environment_files;
  /// One of them could not be read.
  bool lacks_variables = false;
  std::optional<std::int64_t> open_files;
  /// Negative for no limit.
  std::optional<std::int64_t> stop_timeout_s;

  /// Applies one more file; later ones win.
  void merge(std::string_view text);
  void merge_environment_file(std::string_view text);
  /// ExecStart, with the unit's variables expanded.
  [[nodiscard]] Strings command() const;
};

/// The last value of a key in one section of a unit file, or "".
[[nodiscard]] std::string unit_value(std::string_view text, std::string_view section,
                                     std::string_view key);

enum class ContainerImage : std::uint8_t { apache, confluent, bitnami };

struct ImageConfig {
  std::string_view image;
  /// A mounted file that the settings are added to, if it exists.
  std::string mounted_file;
  /// That file disables the variables altogether.
  bool mounted_file_wins = false;
  /// The file that applies when there is neither a mounted one nor a variable.
  std::string default_file;
  Strings settings;
};

/// Which image's rules an environment calls for.
[[nodiscard]] ContainerImage image_of(const Settings& environment);
[[nodiscard]] ImageConfig image_config(ContainerImage image, const Settings& environment);

}  // namespace preflight
