#include "preflight/model/text.hpp"

#include <array>
#include <charconv>
#include <limits>
#include <numeric>

namespace preflight {
namespace {

constexpr std::string_view white_space = " \t\n\v\f\r";

struct Decoded {
  char32_t code_point;
  std::size_t length;
};

std::optional<Decoded> decode_utf8(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return Decoded{lead, 1};
  const std::size_t length = 2U + (lead >= 0xe0 ? 1U : 0U) + (lead >= 0xf0 ? 1U : 0U);
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return std::nullopt;
  char32_t value = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if ((byte & 0xc0U) != 0x80) return std::nullopt;
    value = value << 6U | (byte & 0x3fU);
  }
  constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xd800 && value < 0xe000;
  if (value < smallest.at(length) || value > 0x10ffff || surrogate) return std::nullopt;
  return Decoded{value, length};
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

std::size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : left) {
    std::size_t diagonal = row[0]++;
    for (std::size_t index = 1; index < row.size(); ++index) {
      const std::size_t replace = diagonal + (letter == right[index - 1] ? 0 : 1);
      diagonal = row[index];
      row[index] = std::min({replace, row[index] + 1, row[index - 1] + 1});
    }
  }
  return row.back();
}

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

std::optional<std::int64_t> parse_integer(std::string_view text, int base) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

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

void append_utf8(std::string& text, char32_t code_point) {
  if (code_point < 0x80) {
    text += static_cast<char>(code_point);
    return;
  }
  unsigned following = 1U + (code_point >= 0x800 ? 1U : 0U) + (code_point >= 0x10000 ? 1U : 0U);
  text += static_cast<char>((0xff80U >> following) | (code_point >> (6 * following)));
  while (following-- > 0) {
    text += static_cast<char>(0x80U | ((code_point >> (6 * following)) & 0x3fU));
  }
}

std::string valid_utf8(std::string_view text) {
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

std::string counted(std::int64_t count, std::string_view noun) {
  if (count != 1 && noun.ends_with('y')) {
    return fmt::format("{} {}ies", count, noun.substr(0, noun.size() - 1));
  }
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string byte_size(std::int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes) / 1024;
  std::string_view prefixes = "KMGTPE";
  while (size >= 1024) {
    size /= 1024;
    prefixes.remove_prefix(1);
  }
  return fmt::format("{:.1f} {}iB", size, prefixes.front());
}

std::string duration_text(std::int64_t milliseconds) {
  const std::int64_t seconds = milliseconds / 1000;
  if (seconds < 2) return fmt::format("{} ms", milliseconds);
  if (seconds < 120) return fmt::format("{} s", seconds);
  if (seconds < 7200) return fmt::format("{} min", seconds / 60);
  if (seconds < 172800) return fmt::format("{} h", seconds / 3600);
  return fmt::format("{} days", seconds / 86400);
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates,
                         std::size_t most_edits) {
  constexpr std::size_t longest_word = 100;
  std::string_view best;
  std::size_t best_distance = most_edits + 1;
  for (const auto candidate : candidates) {
    const auto distance =
        edit_distance(lower_case(word.substr(0, longest_word)), lower_case(candidate));
    if (distance < best_distance) {
      best_distance = distance;
      best = candidate;
    }
  }
  return best;
}

std::string suggestion(std::string_view word, std::span<const std::string_view> candidates) {
  const auto meant = nearest(word, candidates, std::max<std::size_t>(2, word.size() / 3));
  return meant.empty() ? "" : fmt::format("; did you mean {}?", meant);
}

bool is_within(std::string_view path, std::string_view directory) {
  if (directory.empty() || !path.starts_with(directory)) return false;
  return path.size() == directory.size() || directory.ends_with('/') ||
         path[directory.size()] == '/';
}

std::string path_join(std::string_view directory, std::string_view name) {
  return fmt::format("{}{}{}", directory, directory.ends_with('/') ? "" : "/", name);
}

std::string parent_path(std::string_view path) {
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string absolute_path(std::string_view path, std::string_view working_dir) {
  const auto whole = path.starts_with('/') ? std::string(path) : path_join(working_dir, path);
  std::string result;
  for (const auto part : split(whole, '/')) {
    if (!part.empty() && part != ".") result.append("/").append(part);
  }
  return result.empty() ? "/" : result;
}

}  // namespace preflight
