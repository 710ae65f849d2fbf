#include "preflight/base/paths.hpp"
#include "preflight/config/systemd_unit.hpp"

namespace preflight {

std::string_view UnitName::stem() const {
  return std::string_view(full).substr(0, full.rfind('.'));
}

std::string UnitName::with_instance(std::string_view other) const {
  return fmt::format("{}@{}.service", prefix(), other);
}

Strings UnitName::drop_in_names() const {
  Strings names;
  const auto add = [&](std::string_view start) {
    if (start != prefix() || instance().empty()) names.push_back(fmt::format("{}.service", start));
    if (instance().empty()) return;
    names.push_back(fmt::format("{}@.service", start));
    names.push_back(fmt::format("{}@{}.service", start, instance()));
  };
  for (auto dash = prefix().find('-', 1); dash != std::string_view::npos;
       dash = prefix().find('-', dash + 1))
    add(prefix().substr(0, dash + 1));
  add(prefix());
  return names;
}

std::string unescape_unit_name(std::string_view text) {
  constexpr std::size_t escape_size = 4;
  std::string result;
  while (!text.empty()) {
    const auto byte = text.size() >= escape_size && text.starts_with("\\x")
                          ? parse_integer(text.substr(2, 2), 16)
                          : std::nullopt;
    const char plain = text.front() == '-' ? '/' : text.front();
    result += byte ? static_cast<char>(*byte) : plain;
    text.remove_prefix(byte ? escape_size : 1);
  }
  return result;
}

std::string expand_specifiers(std::string_view text, const UnitName& unit, std::string_view host) {
  if (!contains(text, "%")) return std::string(text);
  const auto prefix = unit.prefix();
  const auto last_part = prefix.substr(prefix.rfind('-') + 1);
  const std::map<char, std::string> values{
      {'%', "%"},
      {'n', unit.full},
      {'N', std::string(unit.stem())},
      {'p', std::string(prefix)},
      {'P', unescape_unit_name(prefix)},
      {'i', std::string(unit.instance())},
      {'I', unescape_unit_name(unit.instance())},
      {'j', std::string(last_part)},
      {'J', unescape_unit_name(last_part)},
      {'f',
       absolute_path(unescape_unit_name(unit.instance().empty() ? prefix : unit.instance()), "/")},
      {'H', std::string(host)},
      {'l', std::string(cut(host, '.').first)},
      {'E', "/etc"},
      {'S', "/var/lib"},
      {'C', "/var/cache"},
      {'L', "/var/log"},
      {'t', "/run"},
      {'T', "/tmp"},
      {'V', "/var/tmp"},
      // These are the manager's, whatever User= says.
      {'h', "/root"},
      {'u', "root"},
      {'g', "root"},
      {'U', "0"},
      {'G', "0"}};
  std::string result;
  while (!text.empty()) {
    const auto found = text.size() > 1 && text.front() == '%' ? values.find(text[1]) : values.end();
    result += found == values.end() ? text.substr(0, 1) : found->second;
    text.remove_prefix(found == values.end() ? 1 : 2);
  }
  return result;
}

}  // namespace preflight
