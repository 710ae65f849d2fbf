#include "preflight/probes/worker.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "preflight/base/error.hpp"
#include "preflight/base/text.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/probes/account.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {

class Reaper {
 public:
  explicit Reaper(pid_t pid) : pid_(pid) {}
  Reaper(const Reaper&) = delete;
  Reaper(Reaper&&) = delete;
  Reaper& operator=(const Reaper&) = delete;
  Reaper& operator=(Reaper&&) = delete;
  ~Reaper() { ::waitpid(pid_, nullptr, 0); }

 private:
  pid_t pid_;
};

namespace {

// A worker writes any number of lines "+<bytes read> <bytes expected>", then one of these marks
// and its text, then `end_of_text`. Where the text has parts, they are separated by NUL.
enum Mark : std::uint8_t {
  done = '=',
  wrong_call = '?',
  nothing_to_judge = '-',
  io_error = '#',
  own_failure = '!',
  silent = '~'
};

constexpr std::string_view end_of_text("\0\0.", 3);

std::string marked(Mark mark, std::string_view text) {
  return static_cast<char>(mark) + std::string(text);
}

constexpr std::int64_t beat_interval_ms = 50;

std::int64_t steady_ms() {
  using std::chrono::milliseconds;
  return duration_cast<milliseconds>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Returns the descriptor that the pipe then has.
int give_up_descriptors(int pipe, bool keeps_inputs) {
  // A chroot may have no /dev/null. A descriptor that cannot be read or written does as well.
  const int inert = ::open("/", O_PATH);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (standard != STDIN_FILENO || !keeps_inputs)
      inert >= 0 ? ::dup2(inert, standard) : ::close(standard);
  }
  if (keeps_inputs) return pipe;
  constexpr int channel = 3;
  ::dup2(pipe, channel);
  if (::close_range(channel + 1, ~0U, 0) != 0) {
    constexpr int usual_limit = 1024;
    for (int other = channel + 1; other < usual_limit; ++other) ::close(other);
  }
  return channel;
}

std::string last_word(const Job& job, int channel) {
  constexpr std::string_view separator("\0", 1);
  try {
    if (job.user) become(*job.user);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    Heartbeat heartbeat(channel);
    return marked(done, job.work(heartbeat));
  } catch (const NothingToJudge& error) {
    return marked(nothing_to_judge, error.what());
  } catch (const UsageError& error) {
    Strings parts{error.what()};
    parts.insert(parts.end(), error.choices().begin(), error.choices().end());
    return marked(wrong_call, join(parts, separator));
  } catch (const IoError& error) {
    return marked(io_error, join(std::array{error.path(), error.cause()}, separator));
  } catch (const NoResult& error) {
    return marked(error.kind() == ProbeFailure::Kind::silent ? silent : own_failure, error.what());
  } catch (const std::exception& error) {
    return marked(own_failure, error.what());
  }
}

[[noreturn]] void work_and_exit(const Job& job, int pipe) {
  const int channel = give_up_descriptors(pipe, job.keeps_inputs);
  ::_exit(write_all(channel, last_word(job, channel).append(end_of_text)) == 0 ? 0 : 1);
}

std::string describe_death(int status) {
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS) {
    return "a filter of system calls killed its worker process. In a systemd unit, set SystemCallErrorNumber=EPERM";
  }
  return WIFSIGNALED(status)
             ? fmt::format("its worker process was ended by signal {}", WTERMSIG(status))
             : fmt::format("its worker process exited with status {}", WEXITSTATUS(status));
}

class Worker {
 public:
  explicit Worker(const Job& job) : heard_at_ms_(steady_ms()) {
    std::array<int, 2> ends{};
    const bool has_pipe = ::pipe2(ends.data(), O_CLOEXEC) == 0;
    Descriptor reading_end(has_pipe ? ends[0] : -1);
    const Descriptor writing_end(has_pipe ? ends[1] : -1);
    pid_ = has_pipe ? ::fork() : -1;
    if (pid_ == 0) work_and_exit(job, writing_end.get());
    if (pid_ > 0) {
      pipe_ = std::move(reading_end);
    } else {
      pending_ = marked(own_failure, "no worker process can be started: " + error_text(errno));
    }
  }

  [[nodiscard]] int pipe() const { return pipe_.get(); }
  [[nodiscard]] std::int64_t bytes_read() const { return bytes_read_; }
  [[nodiscard]] std::int64_t bytes_expected() const { return bytes_expected_; }
  [[nodiscard]] JobResult take_result() { return {std::move(pending_), std::move(reaper_)}; }

  void listen() {
    constexpr std::size_t chunk = 65536;
    std::array<char, chunk> bytes;  // NOLINT(*-member-init): the kernel fills it
    const auto got = ::read(pipe(), bytes.data(), bytes.size());
    pending_.append(bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
    heard_at_ms_ = steady_ms();
    while (pending_.starts_with('+') && contains(pending_, "\n")) {
      const auto line = cut(pending_, '\n').first;
      const auto [read, total] = cut(line.substr(1), ' ');
      bytes_read_ = parse_integer(read).value_or(0);
      bytes_expected_ = parse_integer(total).value_or(0);
      pending_.erase(0, line.size() + 1);
    }
    if (pending_.ends_with(end_of_text)) {
      pending_.resize(pending_.size() - end_of_text.size());
      reaper_ = std::make_shared<Reaper>(pid_);
    } else if (got > 0) {
      return;
    } else {
      int status = 0;
      ::waitpid(pid_, &status, 0);
      pending_ = marked(own_failure, describe_death(status));
    }
    pipe_ = Descriptor();
  }

  /// Never waits for the process: one that is stuck in the kernel outlives SIGKILL.
  void abandon_if_overdue(const Patience& patience) {
    const auto timeout_ms = patience.timeout.count();
    const bool is_silent = steady_ms() - heard_at_ms_ >= timeout_ms;
    const bool is_late = patience.deadline && std::chrono::steady_clock::now() > *patience.deadline;
    if (!pipe_ || (!is_silent && !is_late)) return;
    ::kill(pid_, SIGKILL);
    pipe_ = Descriptor();
    pending_ = marked(silent, is_silent ? "no answer for " + duration_text(timeout_ms)
                                        : "no answer in the time that --boot has");
  }

 private:
  Descriptor pipe_;
  pid_t pid_ = -1;
  std::int64_t heard_at_ms_;
  std::int64_t bytes_read_ = 0;
  std::int64_t bytes_expected_ = 0;
  std::string pending_;
  std::shared_ptr<Reaper> reaper_;
};

}  // namespace

void Heartbeat::beat(std::int64_t bytes) {
  const auto total = bytes_ += bytes;
  const auto now = steady_ms();
  auto last = last_sent_ms_.load();
  if (descriptor_ < 0 || now - last < beat_interval_ms) return;
  if (last_sent_ms_.compare_exchange_strong(last, now) &&
      write_all(descriptor_, fmt::format("+{} {}\n", total, expected_.load())) != 0) {
    ::_exit(1);  // Nobody is listening any more.
  }
}

std::string_view JobResult::text() const {
  const auto rest = std::string_view(message_).substr(1);
  const auto [first, others] = cut(rest, '\0');
  switch (message_.front()) {
    case done:
      return rest;
    case wrong_call: {
      const auto choices = others.empty() ? std::vector<std::string_view>() : split(others, '\0');
      throw UsageError(std::string(first), {choices.begin(), choices.end()});
    }
    case nothing_to_judge:
      throw NothingToJudge(std::string(rest));
    case io_error:
      throw IoError(std::string(first), std::string(others));
    default:
      throw NoResult(
          message_.front() == silent ? ProbeFailure::Kind::silent : ProbeFailure::Kind::own,
          std::string(rest));
  }
}

std::string run_job(const std::string& subject, const Job& job, const Patience& patience) {
  try {
    return std::string(run_jobs({&job, 1}, patience).front().text());
  } catch (const NoResult& error) {
    throw NoResult(error.kind(), fmt::format("{}: {}", subject, error.what()));
  }
}

std::vector<JobResult> run_jobs(std::span<const Job> jobs, const Patience& patience,
                                const Progress& progress, const std::function<void()>& meanwhile) {
  std::vector<Worker> workers(jobs.begin(), jobs.end());
  if (meanwhile) meanwhile();
  std::vector<pollfd> pipes(workers.size());
  while (std::ranges::any_of(workers, [](const auto& worker) { return worker.pipe() >= 0; })) {
    std::ranges::transform(workers, pipes.begin(),
                           [](const auto& worker) { return pollfd{worker.pipe(), POLLIN, 0}; });
    ::poll(pipes.data(), pipes.size(), beat_interval_ms);
    std::int64_t bytes = 0;
    std::int64_t expected = 0;
    for (std::size_t index = 0; index < workers.size(); ++index) {
      if (pipes[index].revents != 0) workers[index].listen();
      workers[index].abandon_if_overdue(patience);
      bytes += workers[index].bytes_read();
      expected += workers[index].bytes_expected();
    }
    if (progress) progress(bytes, expected);
  }
  std::vector<JobResult> results;
  results.reserve(workers.size());
  for (auto& worker : workers) results.push_back(worker.take_result());
  return results;
}

}  // namespace preflight
