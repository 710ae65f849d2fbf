#include "preflight/base/wording.hpp"

#include <numeric>

#include "preflight/base/text.hpp"

namespace preflight {
namespace {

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

std::string as_sentence(std::string_view clause) {
  std::string text(trim(clause));
  if (text.empty()) return text;
  const auto first_word = cut(cut(text, ' ').first, ',').first;
  if (!first_word.empty() &&
      first_word.find_first_not_of("abcdefghijklmnopqrstuvwxyz'") == std::string::npos)
    text.front() = static_cast<char>(text.front() - 'a' + 'A');
  return text.ends_with('.') || text.ends_with('?') ? text : text + '.';
}

std::string with_source(std::string_view sentences, std::string_view source) {
  if (sentences.ends_with('.')) sentences.remove_suffix(1);
  return fmt::format("{}{}.", sentences, source);
}

std::string counted(std::int64_t count, std::string_view noun) {
  if (count != 1 && noun.ends_with('y')) {
    return fmt::format("{} {}ies", count, noun.substr(0, noun.size() - 1));
  }
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string name_all(std::span<const std::string> names, std::string_view noun) {
  constexpr std::size_t most_named = 12;
  if (names.size() > most_named) return counted(std::ssize(names), noun);
  return fmt::format("{}{} {}", noun, names.size() == 1 ? "" : "s", join(names));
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

}  // namespace preflight
