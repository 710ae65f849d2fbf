#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace preflight {

using Strings = std::vector<std::string>;

/// Java's String.trim: drops every character up to the space from both ends.
[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
/// An entry that ends in a dot stands for every name that starts with it.
[[nodiscard]] inline bool names_or_prefixes(std::string_view entry, std::string_view name) {
  return entry.ends_with('.') ? name.starts_with(entry) : name == entry;
}
template <class Range, class Value>
[[nodiscard]] bool has(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

/// Every piece, empty ones too. The pieces point into `text`.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
/// The runs of characters between white space.
[[nodiscard]] std::vector<std::string_view> words(std::string_view text);
/// The trimmed, non-empty items of a comma list.
[[nodiscard]] Strings list_items(std::string_view text);
/// The text before and after the first `separator`; all of it and nothing where there is none.
[[nodiscard]] std::pair<std::string_view, std::string_view> cut(std::string_view text,
                                                                char separator);
[[nodiscard]] std::string replace_all(std::string_view text, std::string_view from,
                                      std::string_view to);

template <class Range>
[[nodiscard]] std::string join(const Range& items, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += fmt::format("{}{}", before, item);
    before = separator;
  }
  return text;
}

/// "true" or "false" in any case, or nothing.
[[nodiscard]] std::optional<bool> parse_flag(std::string_view text);

/// The whole text as a number, or nothing.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text, int base = 10);
}  // namespace preflight
