#include "preflight/config/systemd_unit.hpp"

#include <array>
#include <limits>

#include "preflight/base/unicode.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/launch.hpp"

namespace preflight {
namespace {

/// The assignments in one section, in order, with continued lines joined.
std::vector<std::pair<std::string, std::string>> assignments(std::string_view text,
                                                             std::string_view section) {
  std::vector<std::pair<std::string, std::string>> found;
  std::string current;
  std::string line;
  for (const auto raw : split(text, '\n')) {
    const auto part = trim(raw);
    if (part.starts_with('#') || part.starts_with(';')) continue;
    line += part;
    if (line.ends_with('\\')) {
      line.back() = ' ';
      continue;
    }
    if (line.starts_with('[')) {
      current = cut(line.substr(1), ']').first;
    } else if (current == section && contains(line, "=")) {
      found.emplace_back(trim(cut(line, '=').first), trim(cut(line, '=').second));
    }
    line.clear();
  }
  return found;
}

/// "90", "5min", "1min 30s" or "infinity"; 0 means no limit too.
std::optional<std::int64_t> parse_seconds(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 5> units{
      {{"ms", 1}, {"m", 60'000}, {"h", 3'600'000}, {"s", 1000}, {"", 1000}}};
  if (text == "infinity" || text == "0") return -1;
  if (text.empty()) return std::nullopt;
  std::int64_t milliseconds = 0;
  while (!text.empty()) {
    const auto digits = text.substr(0, text.find_first_not_of("0123456789"));
    const auto number = parse_java_int(digits);
    text.remove_prefix(digits.size());
    const auto unit = text.substr(0, text.find_first_of("0123456789"));
    text.remove_prefix(unit.size());
    if (!number || milliseconds > std::numeric_limits<std::int32_t>::max()) return std::nullopt;
    const auto* scale = std::ranges::find_if(
        units, [&](const auto& each) { return trim(unit).starts_with(each.first); });
    milliseconds += *number * scale->second;
  }
  return milliseconds / 1000;
}

std::optional<std::int64_t> parse_hard_limit(std::string_view text) {
  const auto hard = text.substr(text.rfind(':') + 1);
  // The kernel's fs.nr_open decides what infinity is; this is its default.
  constexpr std::int64_t usual_ceiling = 1048576;
  return hard == "infinity" ? usual_ceiling : parse_integer(hard);
}

void extend(Strings& list, const Strings& more) {
  if (more.empty()) list.clear();
  list.insert(list.end(), more.begin(), more.end());
}

void extend(Settings& environment, const Strings& pairs) {
  if (pairs.empty()) environment.clear();
  for (const auto& pair : pairs) {
    if (contains(pair, "=")) environment[std::string(cut(pair, '=').first)] = cut(pair, '=').second;
  }
}

std::string expand_braces(std::string_view word, const Settings& environment) {
  std::string result;
  for (auto start = word.find("${"); word.find('}', start) != std::string_view::npos;
       start = word.find("${")) {
    const auto end = word.find('}', start);
    result += word.substr(0, start);
    result += setting(environment, std::string(word.substr(start + 2, end - start - 2)));
    word.remove_prefix(end + 1);
  }
  return result.append(word);
}

}  // namespace

std::string unit_value(std::string_view text, std::string_view section, std::string_view key) {
  std::string last;
  for (auto& [name, value] : assignments(text, section)) {
    if (name == key) last = std::move(value);
  }
  return last;
}

void ServiceUnit::merge_defaults(std::string_view text) {
  for (const auto& [key, value] : assignments(text, "Manager")) {
    if (key == "DefaultLimitNOFILE") open_files = parse_hard_limit(value).value_or(open_files);
    if (key == "DefaultTimeoutStopSec")
      stop_timeout_s = parse_seconds(value).value_or(stop_timeout_s);
    if (key == "DefaultEnvironment") extend(environment, split_command(value));
  }
}

void ServiceUnit::merge(std::string_view text) {
  const auto expanded = [&](Strings items) {
    for (auto& item : items) item = expand_specifiers(item, name, host);
    return items;
  };
  // No line takes a dependency away again, and a backslash is part of a unit's name.
  for (const auto& [key, value] : assignments(text, "Unit")) {
    const auto items = split_command(replace_all(value, "\\x", "\\\\x"));
    std::ranges::move(expanded(items), std::back_inserter(words[key]));
  }
  for (const auto& [key, value] : assignments(text, "Service")) {
    if (key == "ExecStart") {
      exec_marks = value.substr(0, value.find_first_not_of("-@+!:"));
      exec_start = expanded(split_command(value.substr(exec_marks.size())));
    } else if (key == "LimitNOFILE") {
      open_files = parse_hard_limit(value).value_or(open_files);
    } else if (key == "TimeoutStopSec" || key == "TimeoutSec") {
      stop_timeout_s = parse_seconds(value).value_or(stop_timeout_s);
    } else if (key == "Environment") {
      extend(environment, expanded(split_command(value)));
    } else {
      const bool is_one_word =
          has(name_list("ExecStartPre", "WorkingDirectory", "EnvironmentFile"), key);
      extend(words[key],
             expanded(is_one_word && !value.empty() ? Strings{value} : split_command(value)));
    }
  }
}

void ServiceUnit::merge_environment_file(std::string_view text) {
  for (const auto& [variable, value] : assignments(text, ""))
    environment[variable] = join(split_command(value), " ");
}

Strings ServiceUnit::all(std::string_view key) const {
  const auto found = words.find(key);
  return found == words.end() ? Strings() : found->second;
}

std::string ServiceUnit::last(std::string_view key) const {
  const auto values = all(key);
  return values.empty() ? "" : values.back();
}

Strings ServiceUnit::command() const {
  Strings expanded;
  for (const auto& word : exec_start) {
    if (word.starts_with('$') && !contains(word, "{") && !contains(word, "/")) {
      std::ranges::move(split_command(setting(environment, word.substr(1))),
                        std::back_inserter(expanded));
    } else {
      expanded.push_back(expand_braces(word, environment));
    }
  }
  return expanded;
}

std::string ServiceUnit::working_dir() const {
  const auto written = last("WorkingDirectory");
  const auto path = written.substr(written.starts_with('-') ? 1 : 0);
  return path.starts_with('/') ? path : "/";
}

}  // namespace preflight
