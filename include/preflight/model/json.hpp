#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace preflight {

enum class JsonStyle : std::uint8_t { one_line, indented };

/// These exist for the types that lib/model/json_*.cpp instantiate them with.
/// Bytes that are no valid UTF-8 are written as the text `\xNN`.
template <class Value>
[[nodiscard]] std::string to_json(const Value& value, JsonStyle style = JsonStyle::indented);

/// Unknown fields and values are skipped and absent ones keep their default, so that any release
/// reads any other's files of the same schema. Throws UsageError, naming `origin` and the field.
template <class Value>
[[nodiscard]] Value from_json(std::string_view text, std::string_view origin);

template <class Value>
[[nodiscard]] std::string json_schema(std::string_view title);

}  // namespace preflight
