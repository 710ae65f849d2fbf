#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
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
};

struct JobResult {
  std::optional<std::string> text;
  /// Why there is no text.
  std::string failure;
};

/// Told, now and then, how many bytes all workers have read, and expect to.
using Progress = std::function<void(std::int64_t done, std::int64_t total)>;

/// Runs each job in a forked process of its own, side by side. A worker that stays silent for
/// `timeout` is abandoned; it holds none of the caller's descriptors, so it cannot keep a pipe
/// open. The calling process must have no other threads; it runs `meanwhile` once all have begun.
[[nodiscard]] std::vector<JobResult> run_jobs(std::span<const Job> jobs,
                                              std::chrono::milliseconds timeout,
                                              const Progress& progress = {},
                                              const std::function<void()>& meanwhile = {});

}  // namespace preflight
