#pragma once

#define ZLIB_CONST
#include <zlib.h>

#include <cstdint>
#include <string_view>

namespace preflight {

inline const Bytef* zlib_bytes(std::string_view bytes) {
  return reinterpret_cast<const Bytef*>(bytes.data());
}

inline std::uint32_t crc32_ieee(std::string_view bytes, std::uint32_t previous) {
  return bytes.empty()
             ? previous
             : static_cast<std::uint32_t>(crc32_z(previous, zlib_bytes(bytes), bytes.size()));
}

inline std::uint32_t adler32_of(std::string_view bytes, std::uint32_t previous = 1) {
  return bytes.empty()
             ? previous
             : static_cast<std::uint32_t>(adler32_z(previous, zlib_bytes(bytes), bytes.size()));
}

}  // namespace preflight
