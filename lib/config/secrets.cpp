#include "preflight/config/secrets.hpp"

#include "preflight/base/text.hpp"
#include "preflight/config/kafka_settings.hpp"

namespace preflight {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view key_letters = "abcdefghijklmnopqrstuvwxyz0123456789._-";
constexpr auto sensitive_words =
    name_list("password", "passwd", "pwd", "secret", "token", "credential", "jaas", "loginmodule",
              "keystore.key", "user.info", "digest.super", "superdigest", "apikey", "api.key",
              "access.key", "bearer");

bool mentions_a_secret(std::string_view lower) {
  return std::ranges::any_of(sensitive_words, [&](auto word) { return contains(lower, word); });
}

/// A host may be called secret-zk, and then a port follows its colon.
bool is_a_port(std::string_view text) {
  constexpr std::size_t most_digits = 5;
  const auto port = text.substr(0, text.find_first_of(",/;: "));
  return port.size() <= most_digits && parse_integer(port);
}

/// Whether `text` could be what follows a key that is named like a secret.
bool starts_a_value(std::string_view text) {
  if (trim(text).empty() || trim(text).starts_with(',') || !contains("=: \t", text.substr(0, 1)))
    return false;
  return text.front() != ':' || !(is_a_port(text.substr(1)) || text.starts_with("://"));
}

std::size_t end_of_key(std::string_view lower, std::size_t from) {
  return std::min(lower.find_first_not_of(key_letters, from), lower.size());
}

/// Where a key that is named like a secret ends, with a value after it.
std::size_t end_of_sensitive_key(std::string_view lower) {
  auto first = npos;
  for (const auto word : sensitive_words) {
    for (auto at = lower.find(word); at < first; at = lower.find(word, end_of_key(lower, at))) {
      const auto end = end_of_key(lower, at);
      // A listener's name is followed by its security protocol.
      const bool maps_a_listener = lower.substr(end).starts_with(":sasl_") ||
                                   lower.substr(end).starts_with(":ssl") ||
                                   lower.substr(end).starts_with(":plaintext");
      if (starts_a_value(lower.substr(end)) && !maps_a_listener) first = std::min(first, end);
    }
  }
  return first;
}

/// Where the key of a swallowed line ends, unless that key is on the allow-list.
std::size_t end_of_swallowed_key(const Property& entry, std::string_view lower,
                                 KeyFilter is_public) {
  for (const auto line : entry.continuations) {
    // A line that was commented out is swallowed all the same.
    const auto start = std::min(lower.find_first_not_of("#! ", line), lower.size());
    const auto end = end_of_key(lower, start);
    const auto key = std::string_view(entry.value).substr(start, end - start);
    const auto rest = lower.substr(end);

    // With a colon, only a dotted key is told from a listener's name, and only by what is no port.
    const bool is_a_setting =
        trim(rest).starts_with('=') || (contains(key, ".") && starts_a_value(rest));
    if (!key.empty() && is_a_setting && !is_public(key)) return end;
  }
  return npos;
}

/// `${file:/etc/secrets:key}` names a secret, but is none.
std::string without_references(std::string text) {
  for (auto start = text.find("${"); start != npos; start = text.find("${", start)) {
    const auto end = text.find('}', start);
    if (end == npos) break;
    text.replace(start, end - start, end - start, '$');
  }
  return text;
}

bool has_user_and_password(std::string_view line) {
  for (auto at = line.find("://"); at != npos; at = line.find("://", at + 1)) {
    const auto authority = line.substr(at + 3, line.find_first_of("/ ,", at + 3) - (at + 3));
    if (contains(authority, "@") && contains(cut(authority, '@').first, ":")) return true;
  }
  return false;
}

/// ConfigDef quotes a value that it rejects, whatever its key, and whatever has run into it.
bool quotes_a_foreign_value(std::string_view line) {
  constexpr std::string_view opening = "Invalid value ";
  constexpr std::string_view closing = " for configuration ";
  const auto from = line.find(opening);
  const auto to = line.rfind(closing);
  if (from == npos) return false;
  if (to == npos || to < from) return true;
  return contains(line.substr(from, to - from), "=") ||
         !is_public_kafka_key(cut(line.substr(to + closing.size()), ':').first);
}

}  // namespace

std::string value_without_secrets(const Property& entry, KeyFilter is_public) {
  const auto lower = without_references(lower_case(entry.value));
  const auto end =
      std::min(end_of_sensitive_key(lower), end_of_swallowed_key(entry, lower, is_public));
  return end == npos ? entry.value : fmt::format("{}={}", entry.value.substr(0, end), hidden_mark);
}

std::string quote_without_secrets(std::string_view line, std::string_view sign) {
  if (mentions_a_secret(lower_case(line)) || has_user_and_password(line) ||
      quotes_a_foreign_value(line))
    return fmt::format("{} {}", trim(sign), hidden_mark);
  return std::string(line);
}

}  // namespace preflight
