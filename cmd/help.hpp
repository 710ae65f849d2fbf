#pragma once

#include "commands.hpp"

namespace preflight {

[[nodiscard]] std::string version_text();
[[nodiscard]] std::string usage_of(const Command& command);
/// "-c, --config FILE".
[[nodiscard]] std::string spelling_of(const Option& option);
[[nodiscard]] std::string program_help();
[[nodiscard]] std::string command_help(const Command& command);

}  // namespace preflight
