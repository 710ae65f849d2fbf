#include "config_parts.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/config/kafka_settings.hpp"

namespace preflight {
namespace {

// A UTF-8 byte order mark, after Java has read it as Latin-1.
constexpr std::string_view misread_bom = "\xc3\xaf\xc2\xbb\xc2\xbf";

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text,
                             [](char byte) { return static_cast<unsigned char>(byte) < 0x80; });
}

/// The file's own bytes, from text that was decoded as Latin-1.
std::string original_bytes(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto lead = static_cast<unsigned char>(text[at]);
    if ((lead & 0xfeU) == 0xc2 && at + 1 < text.size()) {
      bytes += static_cast<char>(lead << 6U | (static_cast<unsigned char>(text[++at]) & 0x3fU));
    } else {
      bytes += text[at];
    }
  }
  return bytes;
}

std::string ascii_only(std::string text) {
  std::erase_if(text, [](char byte) { return static_cast<unsigned char>(byte) >= 0x80; });
  return text;
}

std::optional<ConfigOddity> ignored_key(const Property& entry, KeyFilter is_public) {
  const auto key = ascii_only(entry.key);
  const auto ignored = [&](std::string meant_key, std::string_view why) {
    auto detail = fmt::format("{} is not set: {}", meant_key, why);
    return ConfigOddity{std::move(meant_key), entry.line, true, std::move(detail),
                        std::string(trim(entry.value))};
  };
  if (key != entry.key && is_public(key)) {
    return ignored(key, entry.key.starts_with(misread_bom)
                            ? "a byte order mark (BOM) before it is read as part of the key"
                            : "an invisible or non-ASCII character is read as part of the key");
  }
  if (is_public(lower_case(key))) return ignored(lower_case(key), "keys are case-sensitive");
  return std::nullopt;
}

bool is_quoted(std::string_view value) {
  return value.size() >= 2 && contains("\"'", value.substr(0, 1)) && value.back() == value.front();
}

std::string_view before_comment(std::string_view value) {
  for (const std::string_view opener : {" #", "\t#", " (", " //", " ;"})
    value = value.substr(0, value.find(opener));
  return value;
}

/// A number or a boolean with something around it. The value itself stays out of the report.
std::optional<ConfigOddity> spoiled_scalar(const Property& entry) {
  const auto definitions = definitions_of(Scope::broker, entry.key);
  const auto value = trim(entry.value);
  const auto bare =
      trim(is_quoted(value) ? value.substr(1, value.size() - 2) : before_comment(value));
  const bool scalar = parse_integer(bare) || bare == "true" || bare == "false";
  if (bare == value || !scalar || definitions.empty() ||
      definitions.back().type > ValueType::fraction)
    return std::nullopt;
  return ConfigOddity{
      .key = entry.key,
      .line = entry.line,
      .detail = fmt::format("{} {}, which Kafka takes for part of the value, and exits", entry.key,
                            is_quoted(value) ? "is in quotes" : "has a comment after it"),
      .rejected = true};
}

std::optional<ConfigOddity> misread_value(const Property& entry) {
  const auto value = trim(entry.value);
  const auto misread = [&](std::string_view why, std::string_view meant = {}) {
    return ConfigOddity{entry.key, entry.line, false,
                        fmt::format("{} is read as \"{}\": {}", entry.key, value, why),
                        std::string(trim(meant))};
  };
  if (is_quoted(value)) {
    return misread("the quotes are part of the value", value.substr(1, value.size() - 2));
  }
  if (before_comment(value) != value)
    return misread("a comment after a value is part of the value", before_comment(value));
  if (entry.lost_backslash) return misread("a single backslash is an escape; write it twice");
  if (!entry.continuations.empty() && contains(value, "=")) {
    return misread("the line ends in a backslash, which swallows the next line");
  }
  if (value.ends_with(hidden_mark))
    return misread("another setting has run into it; put each on a line of its own");
  if (!is_ascii(value) && valid_utf8(original_bytes(value)) == original_bytes(value)) {
    return misread("the file is read as Latin-1, not as UTF-8", original_bytes(value));
  }
  if (entry.key == authorizer_flag && value != entry.value)
    return misread("white space follows it, on which AclAuthorizer exits before Kafka 3.6");
  if (value.starts_with("~/")) return misread("~ is not expanded");
  return std::nullopt;
}

}  // namespace

std::vector<ConfigOddity> find_oddities(const Properties& file, KeyFilter is_public) {
  std::vector<ConfigOddity> oddities;
  for (const auto& entry : file.entries) {
    const bool known = is_public(entry.key);
    // A later line for the same key replaces an earlier one, oddity and all.
    std::erase_if(oddities, [&](const auto& old) { return old.key == entry.key; });
    auto oddity = known ? misread_value(entry) : ignored_key(entry, is_public);
    if (!oddity && !known) oddity = spoiled_scalar(entry);
    if (oddity && oddities.size() < most_oddities) oddities.push_back(std::move(*oddity));
  }
  return oddities;
}

}  // namespace preflight
