#pragma once

#include <cstdint>
#include <string_view>

namespace preflight {

/// CRC-32C (Castagnoli), by the processor's own instructions where it has them.
/// `previous` is the checksum of the bytes that came before.
[[nodiscard]] std::uint32_t crc32c(std::string_view bytes, std::uint32_t previous = 0);
[[nodiscard]] std::uint32_t crc32c_portable(std::string_view bytes, std::uint32_t previous = 0);
[[nodiscard]] bool crc32c_is_accelerated();

}  // namespace preflight
