#include "preflight/base/text.hpp"
#include "preflight/report/render.hpp"

namespace preflight {

std::string render_rule(const RulePage& page, const Terminal& terminal) {
  auto out =
      painted(page.id, Tint::bold, terminal) + "\n" + paragraph("  ", page.summary, terminal);
  const auto section = [&](std::string_view title, const Strings& lines) {
    if (lines.empty() || lines.front().empty()) return;
    out += "\n" + painted(title, Tint::bold, terminal) + "\n";
    for (const auto& line : lines) out += paragraph("  ", line, terminal);
  };
  section("Why it matters", {page.why});
  section("Example", {page.example});
  section("Remedy", {page.remedy});
  section("Run by", {join(commands_of(page))});
  section("The server logs", page.log_lines);
  section("Source", {page.source});
  return out;
}

std::string render_rule_list(std::span<const RulePage> pages, const Terminal& terminal) {
  std::size_t widest = 0;
  for (const auto& page : pages) widest = std::max(widest, page.id.size());
  std::string out;
  std::string_view family;
  for (const auto& page : pages) {
    if (!out.empty() && cut(page.id, '.').first != family) out += "\n";
    family = cut(page.id, '.').first;
    out += definition(page.id, widest + 2, page.summary, terminal);
  }
  return out;
}

}  // namespace preflight
