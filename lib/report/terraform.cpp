#include "markup.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/model/json.hpp"
#include "preflight/report/render.hpp"

namespace preflight {

std::string render_terraform(const Report& report) {
  Strings lines{verdict_line(report)};
  for (const auto& finding : report.findings) {
    if (!blocks(finding)) continue;
    lines.push_back(
        printable(fmt::format("{} on node {}: {}: {} Remedy: {}", finding.rule, finding.node,
                              finding.subject, finding.message, finding.remedy)));
  }
  const Settings result{{"verdict", std::string(name_of(report.verdict))},
                        {"summary", join(lines, "\n")},
                        {"report", to_json(report, JsonStyle::one_line)}};
  return to_json(result);
}

}  // namespace preflight
