#include "preflight/base/java_double.hpp"

#include <cstdlib>

#include "preflight/base/names.hpp"
#include "preflight/base/text.hpp"

namespace preflight {

std::optional<double> parse_java_double(std::string_view value) {
  const auto body = value.substr(value.starts_with('-') || value.starts_with('+') ? 1 : 0);
  const auto lower = lower_case(body);
  const bool is_a_word = body == "NaN" || body == "Infinity";
  if (!is_a_word && (lower.find_first_of("0123456789.") != 0 ||
                     (lower.starts_with("0x") && !contains(lower, "p"))))
    return std::nullopt;
  const std::string text(value);
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  const auto rest = std::string_view(text).substr(end - text.c_str());
  return has(name_list("", "f", "F", "d", "D"), rest) && rest != text ? std::optional(number)
                                                                      : std::nullopt;
}

}  // namespace preflight
