#pragma once

#include <variant>

#include "commands.hpp"

namespace preflight {

/// The arguments, or the text that --help or --version asks for. Throws UsageError.
[[nodiscard]] std::variant<Arguments, std::string> parse_command_line(Strings words);

}  // namespace preflight
