#include "preflight/model/uuid.hpp"

#include <algorithm>

namespace preflight {
namespace {

constexpr std::string_view alphabet =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
constexpr std::size_t text_length = 22;

}  // namespace

std::optional<Uuid> Uuid::parse(std::string_view text) {
  if (text.ends_with("==")) text.remove_suffix(2);
  if (text.size() != text_length) return std::nullopt;
  Uuid uuid;
  unsigned pending = 0;
  unsigned bits = 0;
  std::size_t filled = 0;
  for (const char letter : text) {
    const auto value = alphabet.find(letter);
    if (value == std::string_view::npos) return std::nullopt;
    pending = pending << 6U | static_cast<unsigned>(value);
    bits += 6;
    if (bits >= 8) {
      bits -= 8;
      uuid.bytes.at(filled++) = static_cast<std::uint8_t>(pending >> bits);
    }
  }
  return uuid;
}

std::string Uuid::text() const {
  std::string text;
  unsigned pending = 0;
  unsigned bits = 0;
  for (const std::uint8_t byte : bytes) {
    pending = pending << 8U | byte;
    for (bits += 8; bits >= 6; bits -= 6) text += alphabet[(pending >> (bits - 6)) & 63U];
  }
  return text += alphabet[(pending << (6 - bits)) & 63U];
}

bool Uuid::is_reserved() const {
  const auto zero_up_to = [&](int end) {
    return std::all_of(bytes.begin(), bytes.begin() + end, [](auto byte) { return byte == 0; });
  };
  // Kafka compares the low half with 100 as a signed number, so negative ones are reserved too.
  return zero_up_to(8) && (bytes[8] >= 0x80 || (zero_up_to(15) && bytes[15] < 100));
}

}  // namespace preflight
