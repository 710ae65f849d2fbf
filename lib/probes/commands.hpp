// Runs other people's programs, and trusts them neither to end nor to be brief.
#pragma once

#include <chrono>
#include <functional>

#include "preflight/base/text.hpp"

namespace preflight {

struct CommandLimits {
  std::chrono::milliseconds time{};
  std::size_t output_bytes = 0;
  std::size_t at_once = 1;
};

struct CommandResult {
  enum class End : std::uint8_t { exited, late, overflowed };

  End end = End::exited;
  /// As a shell gives it: 127 if it could not be run, and 128 more than a signal that ended it.
  int status = 0;
  std::string output;
  /// The end of what it wrote to stderr.
  std::string errors;
};

/// Runs each command with no shell and no input, and hands over its result as soon as it has one.
/// A command that breaks a limit is killed, with the processes that it started.
void run_commands(std::span<const Strings> commands, const CommandLimits& limits,
                  const std::function<void(std::size_t index, CommandResult)>& take);

/// For exec. They point into the words.
[[nodiscard]] std::vector<char*> pointers_to(Strings& words);

}  // namespace preflight
