// The lines that `diagnose` knows.
#pragma once

#include "preflight/gate/diagnose.hpp"

namespace preflight {

[[nodiscard]] std::vector<LogReader::Sign> all_signs();
[[nodiscard]] LogReader::Sign::Weight weight_of(Cause cause);

}  // namespace preflight
