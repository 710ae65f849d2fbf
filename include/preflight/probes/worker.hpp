#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "preflight/model/facts.hpp"

namespace preflight {

/// A worker's sign of life. Any of its threads may beat.
class Heartbeat {
 public:
  /// With no descriptor, beats go nowhere.
  explicit Heartbeat(int descriptor = -1) : descriptor_(descriptor) {}
  /// Call it after each step that the filesystem answered, with the bytes that the step read.
  void beat(std::int64_t bytes = 0);
  /// Announces bytes that are yet to be read, for a progress bar.
  void expect(std::int64_t bytes) { expected_ += bytes; }

 private:
  int descriptor_;
  std::atomic<std::int64_t> bytes_ = 0;
  std::atomic<std::int64_t> expected_ = 0;
  std::atomic<std::int64_t> last_sent_ms_ = 0;
};

struct Job {
  /// The worker becomes this user first, where the caller is root.
  std::optional<Account> user;
  std::function<std::string(Heartbeat&)> work;
  /// It may read the caller's own pipes, as in `-c /dev/stdin`.
  bool keeps_inputs = false;
};

struct Patience {
  /// How long a worker may stay silent.
  std::chrono::milliseconds timeout{10'000};
  /// When even a worker that is making progress is given up.
  std::optional<std::chrono::steady_clock::time_point> deadline;
};

/// A worker fell silent, or this program failed.
class NoResult : public std::runtime_error {
 public:
  NoResult(ProbeFailure::Kind kind, const std::string& detail)
      : std::runtime_error(detail), kind_(kind) {}

  [[nodiscard]] ProbeFailure::Kind kind() const { return kind_; }

 private:
  ProbeFailure::Kind kind_;
};

/// Waits for a worker that has said its last word, once nobody refers to it.
class Reaper;
/// A caller that keeps these goes on with its work while the processes wind down.
using Reapers = std::vector<std::shared_ptr<Reaper>>;

class JobResult {
 public:
  /// `message` is a worker's last word: a mark, then the text.
  JobResult(std::string message, std::shared_ptr<Reaper> reaper)
      : message_(std::move(message)), reaper_(std::move(reaper)) {}

  /// Throws the job's own UsageError or IoError, or NoResult.
  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] const std::shared_ptr<Reaper>& reaper() const { return reaper_; }

 private:
  std::string message_;
  /// The process winds down while its text is decoded.
  std::shared_ptr<Reaper> reaper_;
};

/// Told, now and then, how many bytes all workers have read, and expect to.
using Progress = std::function<void(std::int64_t done, std::int64_t total)>;

/// Runs each job in a forked process of its own, side by side. A worker that exhausts
/// the patience is abandoned; it holds none of the caller's output descriptors, so it cannot keep a
/// pipe open. The calling process must have no other threads; it runs `meanwhile` once all have
/// begun.
[[nodiscard]] std::vector<JobResult> run_jobs(std::span<const Job> jobs, const Patience& patience,
                                              const Progress& progress = {},
                                              const std::function<void()>& meanwhile = {});

/// One job about one file, for a caller that cannot go on without it. An error names `subject`.
[[nodiscard]] std::string run_job(const std::string& subject, const Job& job,
                                  const Patience& patience);

}  // namespace preflight
