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

void ServiceUnit::merge(std::string_view text) {
  for (const auto& [key, value] : assignments(text, "Service")) {
    const auto items = split_command(value);
    const auto first = items.empty() ? "" : items.front();
    if (key == "ExecStart") exec_start = value;
    if (key == "User") user = first;
    if (key == "Group") group = first;
    if (key == "WorkingDirectory") working_dir = first.substr(first.starts_with('-') ? 1 : 0);
    if (key == "SupplementaryGroups") extend(supplementary_groups, items);
    if (key == "EnvironmentFile") extend(environment_files, items);
    if (key == "LimitNOFILE") open_files = parse_hard_limit(value);
    if (key == "TimeoutStopSec" || key == "TimeoutSec") stop_timeout_s = parse_seconds(value);
    if (key == "Environment") extend(environment, items);
  }
}

void ServiceUnit::merge_environment_file(std::string_view text) {
  for (const auto& [name, value] : assignments(text, ""))
    environment[name] = join(split_command(value), " ");
}

Strings ServiceUnit::command() const {
  const std::string_view text = exec_start;
  Strings expanded;
  for (const auto& word :
       split_command(text.substr(std::min(text.size(), text.find_first_not_of("-@+!:"))))) {
    if (word.starts_with('$') && !contains(word, "{") && !contains(word, "/")) {
      std::ranges::move(split_command(setting(environment, word.substr(1))),
                        std::back_inserter(expanded));
    } else {
      expanded.push_back(expand_braces(word, environment));
    }
  }
  return expanded;
}

}  // namespace preflight
