#pragma once

#include "preflight/base/text.hpp"

namespace preflight {

/// What one of the host's own programs prints, or "". It is named by its path, and gets no
/// environment.
[[nodiscard]] std::string output_of(Strings command);

}  // namespace preflight
