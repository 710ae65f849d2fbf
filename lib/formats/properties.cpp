// Mirrors java.util.Properties.load.
#include "preflight/formats/properties.hpp"

#include <optional>

#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"

namespace preflight {
namespace {

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\f'; }
bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }

struct LogicalLine {
  std::string text;
  std::int32_t number = 0;
  /// Where in the text each further line begins.
  std::vector<std::size_t> continuations;
};

/// Joins continued lines, and drops comments and blank lines.
class LineReader {
 public:
  explicit LineReader(std::string_view text) : rest_(text) {}

  std::optional<LogicalLine> next() {
    LogicalLine line;
    while (!rest_.empty()) {
      const auto physical = take_line();
      if (line.text.empty()) {
        if (physical.empty() || physical.front() == '#' || physical.front() == '!') continue;
        line.number = number_;
      }
      line.text += physical;
      const auto backslashes = physical.size() - (physical.find_last_not_of('\\') + 1);
      if (backslashes % 2 == 0) return line;
      line.text.pop_back();
      line.continuations.push_back(line.text.size());
      // Java yields the line, even an empty one, if the input ends within one character.
      if (rest_.empty() && !ended_with_crlf_) return line;
    }
    return line.text.empty() ? std::nullopt : std::optional(line);
  }

 private:
  std::string_view take_line() {
    ++number_;
    auto line = rest_.substr(
        0, static_cast<std::size_t>(std::ranges::find_if(rest_, ends_line) - rest_.begin()));
    rest_.remove_prefix(line.size());
    ended_with_crlf_ = rest_.starts_with("\r\n");
    rest_.remove_prefix(std::min<std::size_t>(ended_with_crlf_ ? 2 : 1, rest_.size()));
    while (!line.empty() && is_blank(line.front())) line.remove_prefix(1);
    return line;
  }

  std::string_view rest_;
  std::int32_t number_ = 0;
  bool ended_with_crlf_ = false;
};

std::optional<char32_t> take_unicode_escape(std::string_view& text) {
  if (text.size() < 6 || !text.starts_with("\\u") || text[2] == '-') return std::nullopt;
  const auto unit = parse_integer(text.substr(2, 4), 16);
  if (!unit) return std::nullopt;
  text.remove_prefix(6);
  return static_cast<char32_t>(*unit);
}

char32_t join_surrogates(char32_t high, std::string_view& text) {
  auto after = text;
  const auto low = take_unicode_escape(after);
  if (high < 0xd800 || high >= 0xdc00 || !low || *low < 0xdc00 || *low >= 0xe000) return high;
  text = after;
  return 0x10000 + ((high - 0xd800) << 10U) + (*low - 0xdc00);
}

std::optional<std::string> unescape(std::string_view text, Encoding encoding,
                                    bool& lost_backslash) {
  std::string result;
  while (!text.empty()) {
    if (text.starts_with("\\u")) {
      const auto unit = take_unicode_escape(text);
      if (!unit) return std::nullopt;
      append_utf8(result, join_surrogates(*unit, text));
      continue;
    }
    const bool escaped = text.front() == '\\' && text.size() > 1;
    char letter = text[escaped ? 1 : 0];
    text.remove_prefix(escaped ? 2 : 1);
    if (escaped) {
      lost_backslash = lost_backslash || !contains("\\=: #!", std::string_view(&letter, 1));
      const auto control = std::string_view("tnrf").find(letter);
      if (control != std::string_view::npos) letter = std::string_view("\t\n\r\f")[control];
    }
    if (encoding == Encoding::utf8) {
      result += letter;
    } else {
      append_utf8(result, static_cast<unsigned char>(letter));
    }
  }
  return result;
}

std::pair<std::string_view, std::string_view> key_and_value(std::string_view line) {
  const auto separates = [](char letter) { return letter == '=' || letter == ':'; };
  std::size_t end = 0;
  while (end < line.size() && !separates(line[end]) && !is_blank(line[end])) {
    end += line[end] == '\\' ? 2 : 1;
  }
  auto value = line.substr(std::min(end, line.size()));
  for (bool separated = false; !value.empty(); value.remove_prefix(1)) {
    if (is_blank(value.front())) continue;
    if (separated || !separates(value.front())) break;
    separated = true;
  }
  return {line.substr(0, end), value};
}

}  // namespace

Properties parse_properties(std::string_view text, Encoding encoding) {
  Properties properties;
  LineReader reader(text);
  while (const auto line = reader.next()) {
    const auto [raw_key, raw_value] = key_and_value(line->text);
    bool lost_backslash = false;
    auto key = unescape(raw_key, encoding, lost_backslash);
    auto value = unescape(raw_value, encoding, lost_backslash);
    if (!key || !value) {
      properties.malformed_line = line->number;
      break;
    }
    Property entry{std::move(*key), std::move(*value), line->number, lost_backslash};
    const auto value_at = line->text.size() - raw_value.size();
    std::size_t raw_done = 0;
    std::size_t done = 0;
    for (const auto start : line->continuations) {
      if (start < value_at) continue;
      // An escape that a line break splits cannot be read in halves; the next line then covers it.
      const auto piece = unescape(raw_value.substr(raw_done, start - value_at - raw_done), encoding,
                                  lost_backslash);
      if (!piece) continue;
      raw_done = start - value_at;
      done = std::min(done + piece->size(), entry.value.size());
      entry.continuations.push_back(done);
    }
    properties.entries.push_back(std::move(entry));
  }
  return properties;
}

}  // namespace preflight
