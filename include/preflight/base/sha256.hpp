#pragma once

#include <string>
#include <string_view>

namespace preflight {

[[nodiscard]] std::string sha256_hex(std::string_view bytes);

}  // namespace preflight
