#include <fcntl.h>

#include <csignal>
#include <span>

#include "options.hpp"
#include "output.hpp"
#include "parse.hpp"
#include "preflight/base/error.hpp"
#include "preflight/probes/file.hpp"
#include "wrapped_command.hpp"

namespace preflight {
namespace {

constexpr int wrong_call = 2;
constexpr int not_established = 3;

/// A closed stdout must stay unwritable, and not become the next file that is opened.
void occupy_standard_descriptors() {
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(standard, F_GETFD) < 0) ::open("/", O_PATH);
  }
}

Settings read_environment() {
  Settings environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto [name, value] = cut(*entry, '=');
    environment.emplace(name, value);
  }
  return environment;
}

int run(const Strings& words) {
  Arguments bare{.environment = read_environment()};
  const Output help(bare);
  auto parsed = parse_command_line(words, help.terminal());
  if (const auto* text = std::get_if<std::string>(&parsed)) {
    help.write(*text);
    return 0;
  }
  auto& arguments = std::get<Arguments>(parsed);
  arguments.environment = std::move(bare.environment);
  const auto& command = *std::ranges::find(all_commands(), arguments.command, &Command::name);
  try {
    load_policy(command, arguments);
    return command.run(arguments);
  } catch (const std::exception& error) {
    const bool is_a_wrong_call = dynamic_cast<const UsageError*>(&error) != nullptr &&
                                 dynamic_cast<const NothingToJudge*>(&error) == nullptr;
    if (is_a_wrong_call || !arguments.flag("boot")) throw;
    complain(error.what(), {"Nothing was judged. With --boot, that does not block the start."});
  }
  if (!arguments.wrapped.empty()) execute(arguments.wrapped);
  return 0;
}

int run_reporting_errors(std::span<char*> command_line) {
  const Strings words(command_line.begin(), command_line.end());
  const auto fail = [&](const std::exception& error, int status, const Strings& choices = {}) {
    complain(error.what(), choices);
    return has(words, "--") ? command_not_run : status;
  };
  try {
    return run(words);
  } catch (const UsageError& error) {
    return fail(error, wrong_call, error.choices());
  } catch (const std::exception& error) {
    return fail(error, not_established);
  }
}

}  // namespace
}  // namespace preflight

int main(int argc, char** argv) {
  preflight::occupy_standard_descriptors();
  // A handler, unlike SIG_IGN, is not inherited by the command after `--`.
  std::signal(SIGPIPE, [](int /*signal*/) {});
  std::signal(SIGCHLD, SIG_DFL);
  return preflight::run_reporting_errors(
      std::span(argv, static_cast<std::size_t>(argc)).subspan(1));
}
