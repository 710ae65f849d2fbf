// What --host and --via say. All of it throws UsageError.
#pragma once

#include "preflight/base/text.hpp"

namespace preflight {

inline constexpr std::string_view default_via = "ssh -o BatchMode=yes {} sudo -n kafka-preflight";
inline constexpr std::size_t most_hosts = 10'000;

/// Neither part can be taken for an option, or means anything to a shell.
struct Host {
  std::string name;
  /// Empty where the node is to be discovered.
  std::string config;

  [[nodiscard]] std::string entry() const { return config.empty() ? name : name + ":" + config; }
  bool operator==(const Host&) const = default;
};

/// NAME or NAME:CONFIG. An error starts with `origin`.
[[nodiscard]] Host parse_host(std::string_view entry, std::string_view origin);
/// One entry a line. Blank lines and comments are skipped.
[[nodiscard]] std::vector<Host> parse_host_list(std::string_view text, std::string_view path);

/// The words of the command that prints the host's facts.
[[nodiscard]] Strings inspect_command(std::string_view via, const Host& host);

}  // namespace preflight
