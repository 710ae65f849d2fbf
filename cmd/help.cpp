#include "help.hpp"

namespace preflight {
namespace {

/// Help is for reading, so it is wrapped in a pipe too.
Terminal page_for(Terminal terminal) {
  if (terminal.width == 0) terminal.width = 79;
  return terminal;
}

std::string heading(std::string_view title, const Terminal& page) {
  return fmt::format("\n{}\n", painted(fmt::format("{}:", title), Tint::bold, page));
}

Option option_of(const Command& command, std::string_view name) {
  auto option = option_named(name);
  const auto own = std::ranges::find(command.own_help, name, &OwnHelp::option);
  if (own != command.own_help.end()) option.help = own->help;
  return option;
}

}  // namespace

std::string version_text() {
  return "kafka-preflight " PREFLIGHT_VERSION
         "\ntested against Apache Kafka " PREFLIGHT_TESTED_KAFKA "\n";
}

std::string usage_of(const Command& command) {
  return fmt::format("kafka-preflight {} [OPTION...]{}{}", command.name,
                     command.operands.empty() ? "" : " ",
                     command.run == run_gate ? " [-- COMMAND...]" : command.operands);
}

std::string spelling_of(const Option& option) {
  return fmt::format("{}--{}{}{}", option.letter.empty() ? "" : fmt::format("-{}, ", option.letter),
                     option.name, option.value.empty() ? "" : " ", option.value);
}

std::vector<OptionGroup> option_groups(const Command& command) {
  std::vector<OptionGroup> groups{{"Common options"}};
  for (const auto name : command.common) groups.back().options.push_back(option_of(command, name));
  for (const auto topic : values_of<Topic>()) {
    groups.push_back({name_of(topic)});
    for (const auto& option : all_options()) {
      if (option.topic == topic && has(command.options, option.name) &&
          !has(command.common, option.name) && !has(command.unlisted, option.name))
        groups.back().options.push_back(option_of(command, option.name));
    }
  }
  std::erase_if(groups, [](const OptionGroup& group) { return group.options.empty(); });
  return groups;
}

std::string program_help(const Terminal& terminal) {
  const auto page = page_for(terminal);
  auto out = paragraph("Usage: ", "kafka-preflight COMMAND [OPTION...]", page) + "\n" +
             paragraph("",
                       "Says whether an operation is safe on a Kafka or ZooKeeper node's storage. "
                       "A gate only judges; it never performs the operation that it is named for.",
                       page) +
             heading("Commands", page);
  for (const auto& command : all_commands())
    out += definition(fmt::format("  {}", command.name), 16, command.summary, page);
  return out + "\n" + paragraph("Exit status: ", "0 go, 1 refuse, 2 wrong call, 3 unknown.", page) +
         paragraph(
             "",
             "`kafka-preflight COMMAND --help` shows the options of a command, and --version shows the version.",
             page) +
         heading("Example", page) + "  kafka-preflight rollback -c /etc/kafka/server.properties\n";
}

std::string command_help(const Command& command, const Terminal& terminal) {
  const auto page = page_for(terminal);
  auto out = paragraph("Usage: ", usage_of(command), page) + "\n" +
             paragraph("", command.description, page);
  for (const auto& [title, options] : option_groups(command)) {
    out += heading(title, page);
    for (const auto& option : options)
      out += definition("  " + spelling_of(option), 27, option.help, page);
  }
  return fmt::format("{}{}  {}\n", out, heading("Example", page), command.example);
}

}  // namespace preflight
