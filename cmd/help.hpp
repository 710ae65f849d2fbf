#pragma once

#include "commands.hpp"
#include "preflight/report/render.hpp"

namespace preflight {

[[nodiscard]] std::string version_text();
[[nodiscard]] std::string usage_of(const Command& command);
/// "-c, --config FILE".
[[nodiscard]] std::string spelling_of(const Option& option);

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;
};
/// The options that bear on the command, each once: the common ones, then the rest by topic.
[[nodiscard]] std::vector<OptionGroup> option_groups(const Command& command);

[[nodiscard]] std::string program_help(const Terminal& terminal);
[[nodiscard]] std::string command_help(const Command& command, const Terminal& terminal);

}  // namespace preflight
