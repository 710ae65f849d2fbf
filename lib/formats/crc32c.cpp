#include "preflight/formats/crc32c.hpp"

#include <array>
#include <cstring>

#if defined(__x86_64__)
#include <nmmintrin.h>
#define PREFLIGHT_CRC_TARGET __attribute__((target("sse4.2")))
#elif defined(__aarch64__)
#include <arm_acle.h>
#include <sys/auxv.h>
#define PREFLIGHT_CRC_TARGET __attribute__((target("+crc")))
#endif

namespace preflight {
namespace {

constexpr std::uint32_t polynomial = 0x82f63b78;  // Reflected, as all values here are.
using Table = std::array<std::uint32_t, 256>;

constexpr std::uint32_t times_x(std::uint32_t value) {
  return value >> 1U ^ ((value & 1U) != 0 ? polynomial : 0);
}

constexpr std::uint32_t multiply(std::uint32_t left, std::uint32_t right) {
  std::uint32_t product = 0;
  for (std::uint32_t bit = 1U << 31U; bit != 0; bit >>= 1U, right = times_x(right)) {
    if ((left & bit) != 0) product ^= right;
  }
  return product;
}

/// Advances a checksum's state over `Bytes` zero bytes, in four look-ups.
template <std::size_t Bytes>
class Shift {
 public:
  constexpr Shift() {
    std::uint32_t power = 1U << 31U;
    for (std::size_t bit = 0; bit < 8 * Bytes; ++bit) power = times_x(power);
    for (unsigned place = 0; place < 4; ++place) {
      for (unsigned byte = 0; byte < 256; ++byte)
        tables_[place][byte] = multiply(byte << (8 * place), power);
    }
  }
  constexpr std::uint32_t operator()(std::uint32_t state) const {
    return tables_[0][state & 255U] ^ tables_[1][state >> 8U & 255U] ^
           tables_[2][state >> 16U & 255U] ^ tables_[3][state >> 24U];
  }

 private:
  std::array<Table, 4> tables_{};
};

template <std::size_t Bytes>
constexpr Shift<Bytes> shift{};

template <class Word>
Word little_endian(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

#ifdef PREFLIGHT_CRC_TARGET

#if defined(__x86_64__)
PREFLIGHT_CRC_TARGET std::uint64_t step(std::uint64_t state, std::uint64_t word) {
  return _mm_crc32_u64(state, word);
}
PREFLIGHT_CRC_TARGET std::uint32_t step_byte(std::uint32_t state, std::uint8_t byte) {
  return _mm_crc32_u8(state, byte);
}
#else
PREFLIGHT_CRC_TARGET std::uint64_t step(std::uint64_t state, std::uint64_t word) {
  return __crc32cd(static_cast<std::uint32_t>(state), word);
}
PREFLIGHT_CRC_TARGET std::uint32_t step_byte(std::uint32_t state, std::uint8_t byte) {
  return __crc32cb(state, byte);
}
#endif

/// The instruction takes three cycles but can start every cycle, so three lanes run as fast as one.
template <std::size_t Lane>
PREFLIGHT_CRC_TARGET std::uint32_t three_lanes(std::uint32_t state, std::string_view& bytes) {
  for (; bytes.size() >= 3 * Lane; bytes.remove_prefix(3 * Lane)) {
    std::uint64_t first = state;
    std::uint64_t second = 0;
    std::uint64_t third = 0;
    const char* const end = bytes.data() + Lane;
#pragma GCC unroll 4
    for (const char* at = bytes.data(); at != end; at += 8) {
      first = step(first, little_endian<std::uint64_t>(at));
      second = step(second, little_endian<std::uint64_t>(at + Lane));
      third = step(third, little_endian<std::uint64_t>(at + 2 * Lane));
    }
    state = shift<Lane>(shift<Lane>(static_cast<std::uint32_t>(first)) ^
                        static_cast<std::uint32_t>(second)) ^
            static_cast<std::uint32_t>(third);
  }
  return state;
}

PREFLIGHT_CRC_TARGET std::uint32_t accelerated(std::string_view bytes, std::uint32_t previous) {
  std::uint32_t state = three_lanes<1024>(~previous, bytes);
  state = three_lanes<320>(state, bytes);
  state = three_lanes<64>(state, bytes);
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    state = static_cast<std::uint32_t>(step(state, little_endian<std::uint64_t>(&bytes.front())));
  }
  for (const char byte : bytes) state = step_byte(state, static_cast<std::uint8_t>(byte));
  return ~state;
}

#endif

}  // namespace

std::uint32_t crc32c_portable(std::string_view bytes, std::uint32_t previous) {
  std::uint32_t state = ~previous;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    state = shift<8>(state ^ little_endian<std::uint32_t>(&bytes.front())) ^
            shift<4>(little_endian<std::uint32_t>(bytes.data() + 4));
  }
  for (const char byte : bytes) state = shift<1>(state ^ static_cast<std::uint8_t>(byte));
  return ~state;
}

bool crc32c_is_accelerated() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("sse4.2");
#elif defined(__aarch64__)
  return (getauxval(AT_HWCAP) & HWCAP_CRC32) != 0;
#else
  return false;
#endif
}

std::uint32_t crc32c(std::string_view bytes, std::uint32_t previous) {
#ifdef PREFLIGHT_CRC_TARGET
  if (crc32c_is_accelerated()) return accelerated(bytes, previous);
#endif
  return crc32c_portable(bytes, previous);
}

}  // namespace preflight
