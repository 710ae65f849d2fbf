// Mirrors output_json, output_verbose and output_short in systemd's logs-show.c.
#include "journal_output.hpp"

#include <utility>

#include "loose_json.hpp"
#include "preflight/base/names.hpp"

namespace preflight {
namespace {

constexpr std::string_view field_indent = "    ";
constexpr std::string_view message_field = "    MESSAGE=";

/// The time, then the cursor in brackets.
bool starts_a_verbose_entry(std::string_view line) {
  return line.ends_with(']') && !line.starts_with(' ') && contains(line, " [s=") &&
         contains(line, ";i=");
}

/// A value that is not printable comes as an array of its bytes, and a field that an entry has
/// several times as an array of its values. Returns whether journalctl gave all of them.
bool append_value(LooseJson value, std::string& text) {
  text += value.text();
  bool is_complete = value.is_text() || value.is_array();
  value.each_item([&](LooseJson item) {
    if (item.is_int()) {
      text += static_cast<char>(item.small_number());
      return;
    }
    if (!text.empty()) text += '\n';
    is_complete = append_value(item, text) && is_complete;
  });
  return is_complete;
}

}  // namespace

void JournalOutput::add(std::int64_t number, std::string_view line) {
  if (takes_as_pretty(number, line) || takes_as_verbose(number, line)) return;
  if (is_entry(line)) {
    read_entry(number, line);
  } else {
    pass_on(number, line);
  }
}

LogFault JournalOutput::finish() {
  end_pretty();
  if (has_broken_entries_) return LogFault::broken_entries;
  return has_withheld_messages_ ? LogFault::withheld_messages : LogFault::none;
}

bool JournalOutput::takes_as_verbose(std::int64_t number, std::string_view line) {
  if (starts_a_verbose_entry(line)) {
    verbose_ = Verbose::in_entry;
    return true;
  }
  if (!line.starts_with(field_indent)) verbose_ = Verbose::outside;
  if (verbose_ == Verbose::outside) return false;
  // The further lines of a value stand under its first.
  const bool continues = line.find_first_not_of(' ') > field_indent.size();
  if (!continues)
    verbose_ = line.starts_with(message_field) ? Verbose::in_message : Verbose::in_entry;
  if (verbose_ == Verbose::in_message)
    pass_on(number, line.substr(std::min(message_field.size(), line.size())));
  return true;
}

bool JournalOutput::takes_as_pretty(std::int64_t number, std::string_view line) {
  const bool closes = line == "}";
  if (!pretty_.empty() && pretty_.size() + line.size() < longest_journal_entry &&
      (closes || line.starts_with('\t') || line.starts_with(' '))) {
    pretty_.append("\n").append(line);
    if (closes) end_pretty();
    return true;
  }
  end_pretty();
  if (line != "{") return false;
  pretty_ = line;
  pretty_number_ = number;
  return true;
}

void JournalOutput::end_pretty() {
  if (pretty_.empty()) return;
  const auto text = std::exchange(pretty_, {});
  if (is_entry(text)) return read_entry(pretty_number_, text);
  for (const auto line : split(text, '\n')) pass_on(pretty_number_++, line);
}

/// The fields come in any order, so an entry that is cut may have only one of these left.
bool JournalOutput::is_entry(std::string_view text) const {
  constexpr auto keys = name_list("\"__CURSOR\"", "\"__REALTIME_TIMESTAMP\"", "\"_BOOT_ID\"",
                                  "\"_CMDLINE\"", "\"SYSLOG_IDENTIFIER\"");
  if (has_entries_ && text.starts_with('{')) return true;
  return contains(text, "\"") &&
         std::ranges::any_of(keys, [&](auto key) { return contains(text, key); });
}

/// Nothing of a broken entry is passed on: its other fields, such as the command line, may hold
/// secrets.
void JournalOutput::read_entry(std::int64_t number, std::string_view text) {
  has_entries_ = true;
  const JsonText entry(text.substr(std::min(text.find('{'), text.size())));
  if (!entry.root().is_object()) has_broken_entries_ = true;
  if (!entry["MESSAGE"].is_there()) return;
  std::string message;
  if (!append_value(entry["MESSAGE"], message)) {
    has_withheld_messages_ = true;
    if (message.empty()) return;
  }
  if (message.ends_with('\n')) message.pop_back();
  for (const auto line : split(message, '\n')) visit_(number, line);
}

void JournalOutput::pass_on(std::int64_t number, std::string_view line) {
  if (line.ends_with(" blob data]")) has_withheld_messages_ = true;
  visit_(number, line);
}

}  // namespace preflight
