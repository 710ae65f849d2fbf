#pragma once

#include <cstddef>
#include <functional>

namespace preflight {

/// The cores that this process may use, and at most 8.
[[nodiscard]] std::size_t usable_cores();

/// Calls `work` with each number below `count`, from up to that many threads. They have all ended
/// when it returns. If calls throw, it throws what that with the lowest number did.
void in_parallel(std::size_t count, std::size_t threads,
                 const std::function<void(std::size_t)>& work);

}  // namespace preflight
