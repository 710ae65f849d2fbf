#include <array>

#include "config_parts.hpp"
#include "preflight/base/error.hpp"

namespace preflight {
namespace {

bool is_template_line(std::string_view line) {
  constexpr auto openers = name_list("{%", "{{", "<#", "</#", "<%", "#init#");
  return std::ranges::any_of(openers, [&](auto opener) { return line.starts_with(opener); });
}

}  // namespace

std::string_view placeholder_in(std::string_view value) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> brackets{
      {{"{{", "}}"}, {"{%", "%}"}, {"${", "}"}, {"_{", "}"}, {"$(", ")"}, {"<", ">"}}};
  for (const auto& [open, close] : brackets) {
    const auto start = value.find(open);
    const auto end = value.find(close, start);
    if (end != std::string_view::npos) return value.substr(start, end + close.size() - start);
  }
  const auto dollar = value.find('$');
  const bool shell_variable = dollar != std::string_view::npos && dollar + 1 < value.size() &&
                              value[dollar + 1] >= 'A' && value[dollar + 1] <= 'Z' &&
                              (dollar == 0 || contains("/:,@", value.substr(dollar - 1, 1)));
  return shell_variable ? cut(value.substr(dollar), '/').first : std::string_view();
}

void reject_templates(const ConfigInput& input, const Properties& file, KeyFilter is_public) {
  const auto reject = [&](std::int32_t line, std::string_view what) {
    throw UsageError(fmt::format("{}:{}: an unrendered template ({}); check the rendered file",
                                 input.path, line, what));
  };
  std::int32_t number = 0;
  for (const auto line : split(input.text, '\n')) {
    ++number;
    if (is_template_line(trim(line))) reject(number, "the line starts with a template tag");
  }
  // Other values may be secrets, which can hold anything: only a whole expression counts.
  for (const auto& entry : file.entries) {
    const auto value = trim(entry.value);
    if (!is_public(entry.key) && value.starts_with("{{ ") && value.ends_with(" }}")) {
      reject(entry.line, "the value is a {{ }} expression");
    }
  }
}

}  // namespace preflight
