#include "commands.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <list>

#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

using Clock = std::chrono::steady_clock;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
      throw std::runtime_error("no pipe can be made: " + error_text(errno));
    reading = Descriptor(ends[0]);
    writing = Descriptor(ends[1]);
    ::fcntl(reading.get(), F_SETFL, O_NONBLOCK);
  }

  /// Takes what is there now, until the text is longer than `limit`.
  void drain_into(std::string& text, std::size_t limit) {
    constexpr std::size_t chunk = 65536;
    std::array<char, chunk> bytes;  // NOLINT(*-member-init): the kernel fills it
    while (reading && text.size() <= limit) {
      const auto got = ::read(reading.get(), bytes.data(), bytes.size());
      if (got == 0) reading = Descriptor();
      if (got <= 0) return;
      text.append(bytes.data(), static_cast<std::size_t>(got));
    }
  }

  Descriptor reading;
  Descriptor writing;
};

[[noreturn]] void become_command(Strings command, const Pipe& output, const Pipe& errors) {
  constexpr int not_run = 127;
  // With no terminal, ssh and sudo fail where they would ask for a password.
  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Its input is at its end from the start, so it cannot eat the lines of the caller's loop.
  std::array<int, 2> input{};
  if (::pipe2(input.data(), O_CLOEXEC) == 0) ::dup2(input[0], STDIN_FILENO);
  ::dup2(output.writing.get(), STDOUT_FILENO);
  ::dup2(errors.writing.get(), STDERR_FILENO);
  ::execvp(command.front().c_str(), pointers_to(command).data());
  std::ignore = write_all(STDERR_FILENO,
                          fmt::format("{} cannot be run: {}", command.front(), error_text(errno)));
  ::_exit(not_run);
}

class Child {
 public:
  Child(std::size_t index, const Strings& command, const CommandLimits& limits)
      : index_(index), limits_(limits), deadline_(Clock::now() + limits.time), pid_(::fork()) {
    if (pid_ < 0) throw std::runtime_error("no process can be started: " + error_text(errno));
    if (pid_ == 0) become_command(command, output_, errors_);
    output_.writing = Descriptor();
    errors_.writing = Descriptor();
  }

  [[nodiscard]] std::size_t index() const { return index_; }

  void watch(std::vector<pollfd>& pipes) const {
    for (const auto* pipe : {&output_, &errors_}) pipes.push_back({pipe->reading.get(), POLLIN, 0});
  }

  /// Nothing while it runs. The end of its pipes is not awaited: ssh's ControlPersist keeps them.
  std::optional<CommandResult> advance() {
    constexpr int after_signal = 128;
    int status = 0;
    const bool ended = ::waitpid(pid_, &status, WNOHANG) != 0;
    listen();
    if (result_.output.size() > limits_.output_bytes) {
      result_.end = CommandResult::End::overflowed;
    } else if (ended) {
      result_.status = WIFEXITED(status) ? WEXITSTATUS(status) : after_signal + WTERMSIG(status);
    } else if (Clock::now() > deadline_) {
      result_.end = CommandResult::End::late;
    } else {
      return std::nullopt;
    }
    if (!ended) abandon();
    return std::move(result_);
  }

 private:
  void listen() {
    constexpr std::size_t errors_kept = 4096;
    constexpr std::size_t errors_at_once = 1U << 20U;
    output_.drain_into(result_.output, limits_.output_bytes);
    errors_.drain_into(result_.errors, errors_at_once);
    if (result_.errors.size() > errors_kept)
      result_.errors.erase(0, result_.errors.size() - errors_kept);
  }

  /// It is not waited for: a process of another user, or one that is stuck, outlives the signal.
  void abandon() const {
    ::kill(-pid_, SIGKILL);
    ::kill(pid_, SIGKILL);
  }

  std::size_t index_;
  CommandLimits limits_;
  Clock::time_point deadline_;
  Pipe output_;
  Pipe errors_;
  pid_t pid_;
  CommandResult result_;
};

}  // namespace

std::vector<char*> pointers_to(Strings& words) {
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

void run_commands(std::span<const Strings> commands, const CommandLimits& limits,
                  const std::function<void(std::size_t index, CommandResult)>& take) {
  constexpr int interval_ms = 10;
  std::list<Child> children;
  for (std::size_t next = 0; next < commands.size() || !children.empty();) {
    for (; next < commands.size() && children.size() < limits.at_once; ++next)
      children.emplace_back(next, commands[next], limits);
    std::vector<pollfd> pipes;
    for (const auto& child : children) child.watch(pipes);
    ::poll(pipes.data(), pipes.size(), interval_ms);
    children.remove_if([&](Child& child) {
      auto result = child.advance();
      if (result) take(child.index(), std::move(*result));
      return result.has_value();
    });
  }
}

}  // namespace preflight
