#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/report/render.hpp"

namespace preflight {

std::string painted(std::string_view text, Tint tint, const Terminal& terminal) {
  constexpr auto codes = name_list("1", "2", "1;31", "1;32", "1;33", "1;35");
  if (!terminal.colour) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(tint)), text);
}

std::string paragraph(std::string_view lead, std::string_view text, const Terminal& terminal) {
  const auto safe = printable(text);
  std::string out(lead);
  std::size_t column = lead.size();
  bool first = true;
  for (const auto word : split(safe, ' ')) {
    if (!first && terminal.width > 0 && column + 1 + word.size() > terminal.width) {
      out.append("\n").append(lead.size(), ' ');
      column = lead.size();
    } else if (!first) {
      out += ' ';
      ++column;
    }
    out += word;
    column += word.size();
    first = false;
  }
  return out + "\n";
}

}  // namespace preflight
