#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/report/render.hpp"

namespace preflight {
namespace {

/// What stays on one line: a word, or all words up to the backtick that ends a command.
std::vector<std::string_view> unbreakable_pieces(std::string_view text) {
  std::vector<std::string_view> pieces;
  std::size_t begin = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '`') {
      if (const auto end = text.find('`', at + 1); end != std::string_view::npos) at = end;
    } else if (text[at] == ' ') {
      pieces.push_back(text.substr(begin, at - begin));
      begin = at + 1;
    }
  }
  pieces.push_back(text.substr(begin));
  return pieces;
}

}  // namespace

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
  for (const auto word : unbreakable_pieces(safe)) {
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

std::string definition(std::string_view term, std::size_t column, std::string_view text,
                       const Terminal& terminal) {
  constexpr std::size_t least_room = 48;
  if (terminal.width == 0 || terminal.width >= column + least_room)
    return paragraph(fmt::format("{:{}}  ", term, column - 2), text, terminal);
  const std::string under(term.find_first_not_of(' ') + 4, ' ');
  return fmt::format("{}\n{}", term, paragraph(under, text, terminal));
}

}  // namespace preflight
