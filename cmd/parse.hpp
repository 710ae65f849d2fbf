#pragma once

#include <variant>

#include "commands.hpp"
#include "preflight/report/render.hpp"

namespace preflight {

/// The arguments, or the text that --help or --version asks for. Throws UsageError.
[[nodiscard]] std::variant<Arguments, std::string> parse_command_line(Strings words,
                                                                      const Terminal& terminal);

}  // namespace preflight
