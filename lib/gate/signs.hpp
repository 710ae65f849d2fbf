// The lines that `diagnose` knows.
#pragma once

#include "preflight/gate/diagnose.hpp"

namespace preflight {

/// ZooKeeper says this of a record above jute.maxbuffer, and of a damaged length.
inline constexpr std::string_view over_the_limit = "Unreasonable length = ";

[[nodiscard]] std::vector<Sign> all_signs();
[[nodiscard]] Sign::Weight weight_of(Cause cause);
[[nodiscard]] bool is_storage(Cause cause);
/// The few things of note that the servers log as mere information.
[[nodiscard]] bool shows_in_quiet_lines(const Sign& sign);
[[nodiscard]] bool is_a_cut_by_recovery(const Sign& sign);

}  // namespace preflight
