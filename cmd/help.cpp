#include "help.hpp"

#include "preflight/report/render.hpp"

namespace preflight {
namespace {

constexpr Terminal page{.width = 79};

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

std::string program_help() {
  std::string out =
      "Usage: kafka-preflight COMMAND [OPTION...]\n\n"
      "Says whether an operation is safe on a Kafka or ZooKeeper node's storage.\n"
      "A gate only judges; it never performs the operation that it is named for.\n\nCommands:\n";
  for (const auto& command : all_commands()) {
    out += paragraph(fmt::format("  {:14}", command.name), command.summary, page);
  }
  return out +
         "\nExit status: 0 go, 1 refuse, 2 wrong call, 3 unknown.\n"
         "`kafka-preflight COMMAND --help` shows the options; --version the version.\n\n"
         "Example:\n  kafka-preflight rollback -c /etc/kafka/server.properties\n";
}

std::string command_help(const Command& command) {
  auto out = fmt::format("Usage: {}\n\n{}\nOptions:\n", usage_of(command),
                         paragraph("", command.description, page));
  for (const auto name : command.options) {
    const auto& option = option_named(name);
    out += paragraph(fmt::format("  {:26}", spelling_of(option)), option.help, page);
  }
  return fmt::format("{}\nExample:\n  {}\n", out, command.example);
}

}  // namespace preflight
