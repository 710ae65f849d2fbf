#include "preflight/probes/worker.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "preflight/model/text.hpp"
#include "preflight/model/wording.hpp"
#include "preflight/probes/account.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

// A worker writes any number of lines "+<bytes read> <bytes expected>", then "=<result>" or
// "!<error>", and exits.
constexpr int channel = 3;
constexpr std::int64_t beat_interval_ms = 50;

std::int64_t steady_ms() {
  using std::chrono::milliseconds;
  return duration_cast<milliseconds>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void keep_only_channel(int pipe) {
  ::dup2(pipe, channel);
  // A chroot may have no /dev/null. A descriptor that cannot be read or written does as well.
  const int inert = ::open("/", O_PATH);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    inert >= 0 ? ::dup2(inert, standard) : ::close(standard);
  }
  if (::close_range(channel + 1, ~0U, 0) == 0) return;
  constexpr int usual_limit = 1024;
  for (int other = channel + 1; other < usual_limit; ++other) ::close(other);
}

[[noreturn]] void work_and_exit(const Job& job, int pipe) {
  keep_only_channel(pipe);
  std::string line;
  try {
    if (job.user) become(*job.user);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    Heartbeat heartbeat(channel);
    line = "=" + job.work(heartbeat);
  } catch (const std::exception& error) {
    line = fmt::format("!{}", error.what());
  }
  ::_exit(write_all(channel, line) == 0 ? 0 : 1);
}

class Worker {
 public:
  explicit Worker(const Job& job) : heard_at_ms_(steady_ms()) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
      throw std::system_error(errno, std::generic_category(), "pipe");
    pipe_ = Descriptor(ends[0]);
    const Descriptor writing_end(ends[1]);
    pid_ = ::fork();
    if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
    if (pid_ == 0) work_and_exit(job, writing_end.get());
  }

  [[nodiscard]] int pipe() const { return pipe_.get(); }
  [[nodiscard]] std::int64_t bytes_read() const { return bytes_read_; }
  [[nodiscard]] std::int64_t bytes_expected() const { return bytes_expected_; }
  [[nodiscard]] JobResult take_result() { return std::move(result_); }

  void listen() {
    constexpr std::size_t chunk = 65536;
    const auto filled = pending_.size();
    pending_.resize(filled + chunk);
    const auto got = ::read(pipe(), &pending_[filled], chunk);
    pending_.resize(filled + static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
    heard_at_ms_ = steady_ms();
    while (pending_.starts_with('+') && contains(pending_, "\n")) {
      const auto line = cut(pending_, '\n').first;
      const auto [done, total] = cut(line.substr(1), ' ');
      bytes_read_ = parse_integer(done).value_or(0);
      bytes_expected_ = parse_integer(total).value_or(0);
      pending_.erase(0, line.size() + 1);
    }
    if (got > 0) return;
    int status = 0;
    ::waitpid(pid_, &status, 0);
    pipe_ = Descriptor();
    if (status == 0 && pending_.starts_with('=')) {
      result_.text = pending_.substr(1);
    } else if (status == 0 && pending_.starts_with('!')) {
      result_.failure = pending_.substr(1);
    } else {
      result_.failure = fmt::format("the process that examined it died (wait status {})", status);
    }
  }

  /// Never waits for the process: one that is stuck in the kernel outlives SIGKILL.
  void abandon_if_silent(std::chrono::milliseconds timeout) {
    if (!pipe_ || steady_ms() - heard_at_ms_ < timeout.count()) return;
    ::kill(pid_, SIGKILL);
    pipe_ = Descriptor();
    result_ = {.failure = "no answer for " + duration_text(timeout.count())};
  }

 private:
  Descriptor pipe_;
  pid_t pid_ = -1;
  std::int64_t heard_at_ms_;
  std::int64_t bytes_read_ = 0;
  std::int64_t bytes_expected_ = 0;
  std::string pending_;
  JobResult result_;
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

std::vector<JobResult> run_jobs(std::span<const Job> jobs, std::chrono::milliseconds timeout,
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
      workers[index].abandon_if_silent(timeout);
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
