// Stands alone, so that it can be cross-compiled and run under an emulator.
#include <cstdio>
#include <string>

#include "preflight/formats/crc32c.hpp"

int main() {
  using namespace preflight;
  constexpr std::uint32_t check_value = 0xe3069283;
  bool equal = crc32c("123456789") == check_value && crc32c_portable("123456789") == check_value;
  std::string bytes;
  for (std::uint32_t length = 0; length < 7000; ++length) {
    bytes += static_cast<char>(length * 2654435761U >> 24U);
    const auto unaligned = std::string_view(bytes).substr(length % 8);
    equal = equal && crc32c(unaligned, length) == crc32c_portable(unaligned, length);
  }
  std::printf("%s, and %s the portable form\n",
              crc32c_is_accelerated() ? "accelerated" : "not accelerated",
              equal ? "equal to" : "different from");
  return equal ? 0 : 1;
}
