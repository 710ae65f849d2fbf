#include "read_ahead.hpp"

#include <sys/resource.h>

#include <stdexcept>
#include <utility>

namespace preflight {
namespace {

constexpr std::size_t reads_in_flight = 16;
/// The walk looks at its waits, and tells the threads where it is, after so many steps.
constexpr std::size_t stride = 32;
/// Further ahead, a small cache might lose the blocks again before the walk comes.
constexpr std::size_t longest_lead = 512;

std::int64_t waits_of_this_thread() {
  rusage usage{};
  ::getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;  // NOLINT(*-union-access): the C library's own layout
}

}  // namespace

ReadAhead::ReadAhead(std::size_t steps, std::function<void(std::size_t)> rehearse)
    : steps_(steps), rehearse_(std::move(rehearse)), waits_(waits_of_this_thread()) {}

ReadAhead::~ReadAhead() {
  next_ = steps_;
  reached_ = steps_;
  reached_.notify_all();
}

void ReadAhead::reach(std::size_t step) {
  if (step == 0 || step % stride != 0) return;
  reached_ = step;
  reached_.notify_all();
  if (!threads_.empty()) return;
  const auto before = std::exchange(waits_, waits_of_this_thread());
  if (std::cmp_less(waits_ - before, stride / 2)) return;
  next_ = step + 1;
  // Where no thread can be started, this policy defers the call for ever.
  while (threads_.size() < reads_in_flight)
    threads_.push_back(
        std::async(std::launch::async | std::launch::deferred, [this] { run_ahead(); }));
}

void ReadAhead::run_ahead() {
  for (auto step = next_++; step < steps_; step = next_++) {
    for (auto seen = reached_.load(); step > seen + longest_lead; seen = reached_)
      reached_.wait(seen);
    try {
      if (step > reached_) rehearse_(step);
    } catch (const std::runtime_error&) {
      // More reads would only burden a failing disk.
      next_ = steps_;
    }
  }
}

}  // namespace preflight
