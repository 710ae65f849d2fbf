#include "preflight/base/unicode.hpp"

#include <utf8.h>

#include <array>
#include <limits>

#include "preflight/base/text.hpp"

namespace preflight {
namespace {

struct Decoded {
  char32_t code_point;
  std::size_t length;
};

std::optional<Decoded> decode_utf8(std::string_view text) {
  constexpr std::size_t longest_sequence = 4;
  text = text.substr(0, longest_sequence);
  const auto* next = text.begin();
  if (utf8::find_invalid(next, text.end()) == next) return std::nullopt;
  const char32_t code_point = utf8::unchecked::next(next);
  return Decoded{code_point, static_cast<std::size_t>(next - text.begin())};
}

template <class Keep>
std::string escape_unless(std::string_view text, Keep keep) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const auto next = decode_utf8(text);
    const auto bytes = text.substr(0, next ? next->length : 1);
    if (next && keep(next->code_point)) {
      result += bytes;
    } else {
      for (const char byte : bytes) {
        result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
      }
    }
    text.remove_prefix(bytes.size());
  }
  return result;
}

// The zero of each run of decimal digits that fits in a Java char.
constexpr std::array<char32_t, 37> digit_zeros{
    0x30,   0x660,  0x6f0,  0x7c0,  0x966,  0x9e6,  0xa66,  0xae6,  0xb66,  0xbe6,
    0xc66,  0xce6,  0xd66,  0xde6,  0xe50,  0xed0,  0xf20,  0x1040, 0x1090, 0x17e0,
    0x1810, 0x1946, 0x19d0, 0x1a80, 0x1a90, 0x1b50, 0x1bb0, 0x1c40, 0x1c50, 0xa620,
    0xa8d0, 0xa900, 0xa9d0, 0xa9f0, 0xaa50, 0xabf0, 0xff10};

}  // namespace

std::optional<std::int64_t> parse_java_long(std::string_view text) {
  if (const auto plain = parse_integer(text)) return plain;
  std::string ascii = text.starts_with('-') ? "-" : "";
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  while (!text.empty()) {
    const auto next = decode_utf8(text);
    if (!next) return std::nullopt;
    const char32_t letter = next->code_point;
    const auto* zero = std::ranges::find_if(
        digit_zeros, [&](char32_t first) { return letter >= first && letter < first + 10; });
    if (zero == digit_zeros.end()) return std::nullopt;
    ascii += static_cast<char>('0' + (letter - *zero));
    text.remove_prefix(next->length);
  }
  return parse_integer(ascii);
}

std::optional<std::int32_t> parse_java_int(std::string_view text) {
  using Limits = std::numeric_limits<std::int32_t>;
  const auto value = parse_java_long(text);
  if (!value || *value < Limits::min() || *value > Limits::max()) return std::nullopt;
  return static_cast<std::int32_t>(*value);
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(utf8::starts_with_bom(text.begin(), text.end()) ? std::size(utf8::bom) : 0);
}

void append_utf8(std::string& text, char32_t code_point) {
  // Unchecked, since a Java string may hold half of a surrogate pair.
  utf8::unchecked::append(code_point, std::back_inserter(text));
}

std::string valid_utf8(std::string_view text) {
  if (utf8::is_valid(text.begin(), text.end())) return std::string(text);
  return escape_unless(text, [](char32_t /*letter*/) { return true; });
}

std::string printable(std::string_view text) {
  return escape_unless(text, [](char32_t letter) {
    const bool control = letter < 0x20 || (letter >= 0x7f && letter < 0xa0);
    const bool reorders =
        (letter >= 0x2028 && letter <= 0x202e) || (letter >= 0x2066 && letter <= 0x2069);
    return !control && !reorders && letter != 0xfeff && letter != 0xfffe && letter != 0xffff;
  });
}

std::string properties_value(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto next =
        decode_utf8(text).value_or(Decoded{static_cast<unsigned char>(text.front()), 1});
    const std::uint32_t letter = next.code_point;
    if (letter > ' ' && letter < 0x7f && letter != '\\') {
      result += text.front();
    } else if (letter < 0x10000) {
      result += fmt::format("\\u{:04x}", letter);
    } else {
      result +=
          fmt::format("\\u{:04x}\\u{:04x}", 0xd7c0 + (letter >> 10U), 0xdc00 + (letter & 0x3ffU));
    }
    text.remove_prefix(next.length);
  }
  return result;
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view harmless =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
  if (!text.empty() && text.find_first_not_of(harmless) == std::string_view::npos) {
    return std::string(text);
  }
  if (printable(text) == text) return "'" + replace_all(text, "'", "'\\''") + "'";
  return "$'" + printable(replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'")) + "'";
}

}  // namespace preflight
