#pragma once

#include <optional>
#include <string_view>

namespace preflight {

/// Java's Double.parseDouble, of a value that is trimmed.
[[nodiscard]] std::optional<double> parse_java_double(std::string_view value);

}  // namespace preflight
