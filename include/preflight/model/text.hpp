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

/// The whole text as a number, or nothing.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text, int base = 10);
/// Java's Long.parseLong and Integer.parseInt: a sign, any script's digits, no white space.
[[nodiscard]] std::optional<std::int64_t> parse_java_long(std::string_view text);
[[nodiscard]] std::optional<std::int32_t> parse_java_int(std::string_view text);

void append_utf8(std::string& text, char32_t code_point);
/// Bytes that are no valid UTF-8 become `\xNN`.
[[nodiscard]] std::string valid_utf8(std::string_view text);
/// As valid_utf8, and so do control characters, so that a terminal shows one plain line.
[[nodiscard]] std::string printable(std::string_view text);
/// A value as a Java properties file must spell it.
[[nodiscard]] std::string properties_value(std::string_view text);
/// One word for a POSIX shell, quoted only where it must be.
[[nodiscard]] std::string shell_word(std::string_view text);

/// "1 file", "3 files".
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);
[[nodiscard]] std::string byte_size(std::int64_t bytes);
[[nodiscard]] std::string duration_text(std::int64_t milliseconds);
/// The candidate within `most_edits` of the word, whatever the case, or "".
[[nodiscard]] std::string_view nearest(std::string_view word,
                                       std::span<const std::string_view> candidates,
                                       std::size_t most_edits);
/// "; did you mean X?" for the candidate nearest to a mistyped word, or "" if none is near.
[[nodiscard]] std::string suggestion(std::string_view word,
                                     std::span<const std::string_view> candidates);

/// Whether `path` is `directory` or lies under it, going by the text alone.
[[nodiscard]] bool is_within(std::string_view path, std::string_view directory);
[[nodiscard]] std::string path_join(std::string_view directory, std::string_view name);
[[nodiscard]] std::string parent_path(std::string_view path);
[[nodiscard]] std::string_view file_name(std::string_view path);
/// An absolute path without `.`, doubled or trailing slashes. `..` stays: links may precede it.
[[nodiscard]] std::string absolute_path(std::string_view path, std::string_view working_dir);

}  // namespace preflight
