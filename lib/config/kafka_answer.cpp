#include "preflight/config/kafka_answer.hpp"

#include <set>

#include "preflight/base/unicode.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/secrets.hpp"

namespace preflight {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t longest_message = 1000;

bool is_a_word_letter(char letter) {
  return static_cast<unsigned char>(letter) > '~' ||
         contains("abcdefghijklmnopqrstuvwxyz0123456789", lower_case({&letter, 1}));
}

/// Visits the runs of letters and digits, and what lies between them.
template <class Visit>
void each_piece(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const bool is_word = is_a_word_letter(text.front());
    const auto* end = std::ranges::find(text, !is_word, is_a_word_letter);
    const auto piece = text.substr(0, end - text.begin());
    visit(piece, is_word);
    text.remove_prefix(piece.size());
  }
}

/// Kafka quotes values in many shapes: cut, split, or in capitals. So they are hidden word by word.
std::set<std::string> secret_words(const Settings& effective) {
  std::set<std::string> secret;
  std::set<std::string> shown;
  const auto collect = [](std::string_view text, std::set<std::string>& into) {
    each_piece(lower_case(text), [&](std::string_view piece, bool is_word) {
      if (is_word) into.emplace(piece);
    });
  };
  for (const auto& [key, value] : effective) {
    collect(value, secret);
    collect(is_public_kafka_key(key) ? value_without_secrets({key, value}, is_public_kafka_key)
                                     : harmless_value(Scope::broker, setting_behind(key), value),
            shown);
  }
  // Where these are hidden, the message names no setting, and its gaps give the word away.
  for (const auto& setting : all_settings()) collect(setting.name, shown);
  std::erase_if(secret, [&](const std::string& word) { return shown.contains(word); });
  return secret;
}

std::string without_secrets(std::string_view message, const Settings& effective) {
  // What a provider supplied is in no value that is known here, so only the settings are kept.
  const bool has_variables = std::ranges::any_of(effective, [&](const auto& entry) {
    return contains(entry.second, "${") && contains(message, entry.first);
  });
  const auto secret = secret_words(effective);
  std::string shown;
  if (has_variables) {
    Strings keys;
    for (const auto& [key, value] : effective) {
      if (contains(message, key) && !definitions_of(Scope::broker, key).empty())
        keys.push_back(key);
    }
    return fmt::format("{}, about {}", hidden_mark, join(keys));
  }
  each_piece(message, [&](std::string_view piece, bool is_word) {
    shown += is_word && secret.contains(lower_case(piece)) ? hidden_mark : piece;
  });
  return shown.substr(0, longest_message);
}

}  // namespace

std::string properties_text(const Settings& settings) {
  std::string text;
  for (const auto& [key, value] : settings) {
    // No setting and no provider's alias has such a key.
    if (key.empty() || key.find_first_of(" \t\f\r\n=:#!\\") != std::string::npos) continue;
    text += fmt::format("{}={}\n", properties_value(key), properties_value(value));
  }
  return text;
}

KafkaAnswer parse_kafka_answer(std::string_view output, const Settings& effective) {
  constexpr std::string_view opening = "Exception in thread \"main\" ";
  const auto start = output.find(opening);
  const auto trace = start == npos ? "" : output.substr(start + opening.size());
  // The tool goes on to the directories only with a config that it has accepted.
  if (contains(trace, "StorageTool$.infoCommand") || contains(trace, "StorageTool$.configToLog"))
    return {};
  const auto thrown = trace.substr(0, trace.find("\n\tat "));
  if (contains(trace, "\tat kafka.server.KafkaConfig") && !contains(thrown, "OutOfMemoryError")) {
    const auto message = trim(cut(thrown, ':').second);
    return {.rejection = without_secrets(message.empty() ? thrown : message, effective)};
  }
  const auto is_a_report = [](std::string_view line) {
    return line.starts_with("Found log director") || line.starts_with("Found problem");
  };
  if (start == npos && std::ranges::any_of(split(output, '\n'), is_a_report)) return {};
  if (contains(output, "UnsupportedClassVersionError"))
    return {.problem = "it is too old for these jars"};
  const auto said = trim(start == npos ? cut(trim(output), '\n').first : thrown);
  return {.problem = said.empty() ? "it gave no answer" : without_secrets(said, effective)};
}

}  // namespace preflight
