#include "preflight/probes/other_hosts.hpp"

#include "commands.hpp"
#include "node_parts.hpp"
#include "preflight/base/error.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/config/secrets.hpp"
#include "preflight/probes/facts_file.hpp"

namespace preflight {
namespace {

/// The program there may itself wait out one timeout for a dead disk, and must still be heard.
constexpr int patience_factor = 3;
constexpr std::size_t hosts_at_once = 32;

/// Their messages name a password, and hold none.
constexpr auto refusals_of_a_login =
    name_list("Permission denied", "a password is required", "Host key verification failed");

/// The last lines, since a banner comes first.
std::string message_in(std::string_view errors) {
  constexpr std::size_t most_lines = 4;
  constexpr std::size_t longest_line = 300;
  Strings lines;
  for (const auto line : split(errors, '\n')) {
    const auto* const refusal =
        std::ranges::find_if(refusals_of_a_login, [&](auto each) { return contains(line, each); });
    const auto quoted =
        quote_without_secrets(trim(line), refusal == refusals_of_a_login.end() ? "" : *refusal);
    if (!quoted.empty()) lines.push_back(quoted.substr(0, longest_line));
  }
  if (lines.size() > most_lines) lines.erase(lines.begin(), lines.end() - most_lines);
  return lines.empty() ? "" : ": " + join(lines, " / ");
}

bool is_set_up_wrongly(const CommandResult& result) {
  constexpr std::array wrong_call_or_no_program{2, 126, 127};
  return has(wrong_call_or_no_program, result.status) ||
         contains(result.errors, "Name or service not known") ||
         std::ranges::any_of(refusals_of_a_login,
                             [&](auto each) { return contains(result.errors, each); });
}

std::vector<std::int64_t> numbers_of(std::string_view release) {
  std::vector<std::int64_t> numbers;
  for (const auto part : split(release, '.')) numbers.push_back(parse_integer(part).value_or(0));
  return numbers;
}

void interpret(const CommandResult& result, const CommandLimits& limits, HostAnswer& answer) {
  auto& host = answer.host;
  if (result.end == CommandResult::End::late) {
    host.failure = "it gave no answer in " + duration_text(limits.time.count());
    host.may_recover = true;
  } else if (result.end == CommandResult::End::overflowed) {
    host.failure = "it printed more than " + byte_size(largest_facts_file);
  } else if (result.status != 0) {
    host.failure = fmt::format("the command ended with status {}", result.status);
    host.may_recover = !is_set_up_wrongly(result);
  } else {
    try {
      answer.facts = parse_facts(result.output, "what it printed is not its facts alone");
    } catch (const UsageError& error) {
      host.failure = result.output.empty() ? "it printed nothing" : error.what();
    }
  }
  if (!answer.facts) {
    host.failure += message_in(result.errors);
  } else if (numbers_of(answer.facts->written_by) < numbers_of(blank_facts().written_by)) {
    host.older_release = answer.facts->written_by;
  }
}

}  // namespace

std::vector<HostAnswer> ask_hosts(std::span<const Host> hosts, std::string_view via,
                                  const Patience& patience, const FactsReceiver& receive) {
  std::vector<Strings> commands;
  std::vector<HostAnswer> answers;
  for (const auto& host : hosts) {
    commands.push_back(inspect_command(via, host));
    answers.push_back({{host.entry()}});
  }
  const CommandLimits limits{patience.timeout * patience_factor, largest_facts_file, hosts_at_once};
  run_commands(commands, limits, [&](std::size_t index, const CommandResult& result) {
    interpret(result, limits, answers[index]);
    if (receive && answers[index].facts) receive(hosts[index], result.output);
  });
  return answers;
}

}  // namespace preflight
