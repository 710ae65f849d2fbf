#include "parse.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "help.hpp"
#include "preflight/base/error.hpp"
#include "preflight/base/wording.hpp"

namespace preflight {
namespace {

/// The commands whose names start so, each with what it is for.
Strings commands_like(std::string_view prefix) {
  Strings lines;
  for (const auto& command : all_commands()) {
    if (command.name.starts_with(prefix))
      lines.push_back(fmt::format("{:14}{}", command.name, command.summary));
  }
  return lines;
}

/// Finds the subcommand, and takes its one or two words off the front.
const Command& take_command(Strings& words) {
  const auto one = words.front();
  const auto two = words.size() > 1 ? one + " " + words[1] : one;
  std::vector<std::string_view> names;

  for (const auto& command : all_commands()) {
    if (command.name == one || command.name == two) {
      words.erase(words.begin(), words.begin() + (command.name == one ? 1 : 2));
      return command;
    }
    names.push_back(command.name);
  }
  if (const auto group = commands_like(one + " "); !group.empty())
    throw UsageError("choose one:", group);
  if (one.starts_with('-'))
    throw UsageError("the command comes first, before " + one + ":", commands_like(""));
  auto hint = suggestion(one, names);
  if (hint.empty()) hint = suggestion(two, names);
  if (hint.empty())
    throw UsageError("no command is called " + one + "; these are:", commands_like(""));
  throw UsageError("no command is called " + one + hint);
}

void take_operands(const Command& command, const Strings& rest, Arguments& arguments) {
  for (const auto& word : rest) {
    if (word.size() > 1 && word.starts_with('-')) {
      Strings names;
      for (const auto name : command.options) names.push_back("--" + std::string(name));
      const std::vector<std::string_view> views(names.begin(), names.end());
      const auto given = cut(word, '=').first;
      throw UsageError(
          fmt::format("{} has no option {}{}", command.name, given, suggestion(given, views)));
    }
    const bool room = command.operands.ends_with("...") || command.operands.ends_with("...]") ||
                      (!command.operands.empty() && arguments.operands.empty());
    if (!room) {
      throw UsageError(
          fmt::format("{} does not take \"{}\"{}", command.name, word,
                      has(command.options, "config") ? "; a config goes after -c" : ""));
    }
    arguments.operands.push_back(word);
  }
}

void take_options(const Command& command, Strings words, Arguments& arguments) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  for (const auto name : command.options) {
    const auto& option = option_named(name);
    const auto names =
        fmt::format("--{}{}{}", name, option.letter.empty() ? "" : ",-", option.letter);
    auto* added = option.value.empty() ? app.add_flag(names)->disable_flag_override()
                                       : app.add_option(names)->expected(1);
    if (option.repeatable) added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    // Kafka's tools take -t=ID, the only safe form for an id that starts with a dash.
    for (auto& word : words) {
      if (!option.letter.empty() && word.starts_with(fmt::format("-{}=", option.letter))) {
        word = fmt::format("--{}{}", name, word.substr(2));
      }
    }
  }
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  for (const auto name : command.options) {
    const auto* option = app.get_option("--" + std::string(name));
    if (option->count() == 0) continue;
    if (option->count() > 1 && !option_named(name).repeatable &&
        !option_named(name).value.empty()) {
      throw UsageError(fmt::format("--{} may be given only once", name));
    }
    arguments.options[std::string(name)] = option->results();
    arguments.given.emplace_back(name);
  }
  take_operands(command, app.remaining(), arguments);
}

}  // namespace

std::variant<Arguments, std::string> parse_command_line(Strings words, const Terminal& terminal) {
  Arguments arguments;
  const auto separator = std::ranges::find(words, "--");
  if (separator != words.end()) {
    arguments.wrapped.assign(separator + 1, words.end());
    if (arguments.wrapped.empty()) throw UsageError("no command follows --");
    words.erase(separator, words.end());
  }
  if (words.empty())
    throw UsageError("a command is needed; --help after it shows its options:", commands_like(""));
  if (words.front() == "--version") return version_text();
  if (words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const auto asks_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
  if (asks_help(words.front()) ||
      (words.size() == 2 && words[0] == "meta" && asks_help(words[1]))) {
    return program_help(terminal);
  }
  const auto& command = take_command(words);
  if (std::ranges::any_of(words, asks_help)) return command_help(command, terminal);
  arguments.command = command.name;
  take_options(command, std::move(words), arguments);
  if (!arguments.wrapped.empty() && command.run != run_gate)
    throw UsageError(fmt::format("{} runs no command after --", command.name));
  return arguments;
}

}  // namespace preflight
