#pragma once

#include <cstdint>
#include <optional>

namespace preflight {

/// A positive number, or nothing. A facts file has 0 for nothing, as its schema was released.
struct Stated : std::optional<std::int32_t> {
  using optional::optional;

  [[nodiscard]] static Stated if_positive(std::optional<std::int32_t> number) {
    return number > 0 ? Stated(*number) : Stated();
  }
};

}  // namespace preflight
