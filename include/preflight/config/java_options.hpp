// The -D options that a server's JVM gets, wherever its start script collects them from.
#pragma once

#include <functional>

#include "preflight/config/launch.hpp"

namespace preflight {

/// A server's command, and the surroundings in which it runs.
struct Invocation {
  Launch launch;
  std::string working_dir;
  /// Nothing where a part of it could not be read.
  std::optional<Settings> environment;
};

/// Gives "" for a file that is not there, and nothing for one that cannot be read.
using ScriptReader = std::function<std::optional<std::string>(const std::string& path)>;

/// Longer scripts are not read.
inline constexpr std::int64_t longest_script = 256 << 10;

/// What the JVM will be given.
struct JavaCommand {
  /// The last one wins.
  Strings options;
  /// Of its start script.
  Settings environment;
};

/// Nothing where only a shell could tell.
[[nodiscard]] std::optional<JavaCommand> java_command_of(const Invocation& invocation,
                                                         const ScriptReader& read);

/// The files and directories that the JVM and its start script need. A path may be relative.
[[nodiscard]] std::vector<NeededPath> paths_of_java(const Launch& launch,
                                                    const JavaCommand& command,
                                                    bool reads_login_file,
                                                    const ScriptReader& read);

/// The allow-listed properties, with sizes in decimal. Nothing where only a shell could tell them.
[[nodiscard]] std::optional<Settings> java_properties_of(const Invocation& invocation,
                                                         const ScriptReader& read);

/// Java's Integer.decode, which Integer.getInteger uses: decimal, 0x or # for hex, 0 for octal.
[[nodiscard]] std::optional<std::int32_t> decode_java_int(std::string_view text);

}  // namespace preflight
