#pragma once

#include "preflight/view/context.hpp"

namespace preflight {

/// Whether the voters other than this node could carry the quorum on their own.
struct Majority {
  enum class State : std::uint8_t { unknown, holds, lacking };

  State state = State::unknown;
  std::size_t voters = 0;
  /// "101 is caught up; 102 is not running".
  std::string account;
};

[[nodiscard]] Majority majority_without(const Context& c);

}  // namespace preflight
