#include "preflight/base/parallel.hpp"

#include <sched.h>

#include <atomic>
#include <future>
#include <map>
#include <mutex>

namespace preflight {

std::size_t usable_cores() {
  constexpr int most = 8;
  cpu_set_t usable;
  const int cores = ::sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
  return static_cast<std::size_t>(std::min(cores, most));
}

void in_parallel(std::size_t count, std::size_t threads,
                 const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::mutex failures_mutex;
  std::map<std::size_t, std::exception_ptr> failures;
  const auto take_turns = [&] {
    for (auto number = next++; number < count; number = next++) {
      try {
        work(number);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(failures_mutex);
        failures.emplace(number, std::current_exception());
      }
    }
  };
  // Where no thread can be started, this policy defers the call, which then finds nothing left to
  // do.
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(threads, count))
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, take_turns));
  take_turns();
  for (auto& helper : helpers) helper.get();
  if (!failures.empty()) std::rethrow_exception(failures.begin()->second);
}

}  // namespace preflight
