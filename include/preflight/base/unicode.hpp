// What depends on the characters of a text, and not just its bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace preflight {

/// Java's Long.parseLong and Integer.parseInt: a sign, any script's digits, no white space.
[[nodiscard]] std::optional<std::int64_t> parse_java_long(std::string_view text);
[[nodiscard]] std::optional<std::int32_t> parse_java_int(std::string_view text);

/// Editors on Windows put one before UTF-8.
[[nodiscard]] std::string_view without_byte_order_mark(std::string_view text);
void append_utf8(std::string& text, char32_t code_point);
/// Bytes that are no valid UTF-8 become `\xNN`.
[[nodiscard]] std::string valid_utf8(std::string_view text);
/// As valid_utf8, and so do control characters, so that a terminal shows one plain line.
[[nodiscard]] std::string printable(std::string_view text);
/// A value as a Java properties file must spell it.
[[nodiscard]] std::string properties_value(std::string_view text);
/// One word for a POSIX shell, quoted only where it must be.
[[nodiscard]] std::string shell_word(std::string_view text);

}  // namespace preflight
