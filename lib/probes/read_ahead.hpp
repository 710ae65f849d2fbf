#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <vector>

namespace preflight {

/// A walk asks for one small block at a time, which leaves a disk idle while the cache is cold.
/// Once the walk is seen to wait, threads rehearse its next steps, and so bring their blocks into
/// the cache. They report nothing: whatever is wrong there, the walk meets it again.
class ReadAhead {
 public:
  ReadAhead(std::size_t steps, std::function<void(std::size_t)> rehearse);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead(ReadAhead&&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ReadAhead& operator=(ReadAhead&&) = delete;
  ~ReadAhead();

  /// The walk is about to take this step. It takes each, in order.
  void reach(std::size_t step);

 private:
  void run_ahead();

  std::size_t steps_;
  std::function<void(std::size_t)> rehearse_;
  std::int64_t waits_;
  std::atomic<std::size_t> reached_ = 0;
  std::atomic<std::size_t> next_ = 0;
  std::vector<std::future<void>> threads_;
};

}  // namespace preflight
