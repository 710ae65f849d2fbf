#include "preflight/base/text.hpp"

#include <charconv>

namespace preflight {
namespace {

constexpr std::string_view white_space = " \t\n\v\f\r";

}  // namespace

std::string_view trim(std::string_view text) {
  const auto blank = [](char letter) { return static_cast<unsigned char>(letter) <= ' '; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> found;
  for (auto start = text.find_first_not_of(white_space); start != std::string_view::npos;) {
    const auto end = text.find_first_of(white_space, start);
    found.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(white_space, end);
  }
  return found;
}

Strings list_items(std::string_view text) {
  Strings items;
  for (const auto piece : split(text, ',')) {
    if (!trim(piece).empty()) items.emplace_back(trim(piece));
  }
  return items;
}

std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const auto at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::optional<bool> parse_flag(std::string_view text) {
  const auto word = lower_case(text);
  return word == "true" || word == "false" ? std::optional(word == "true") : std::nullopt;
}

std::optional<std::int64_t> parse_integer(std::string_view text, int base) {
  // The name of a segment is mostly zeros.
  while (text.size() > 1 && text[0] == '0' && text[1] != '-') text.remove_prefix(1);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

}  // namespace preflight
