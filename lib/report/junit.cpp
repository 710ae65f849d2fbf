#include "markup.hpp"
#include "preflight/report/render.hpp"

namespace preflight {

std::string render_junit(const Report& report) {
  std::string cases;
  std::int64_t count = 0;
  std::int64_t skipped = std::ssize(report.not_examined);
  const auto add = [&](std::string_view group, std::string_view name, std::string_view body) {
    ++count;
    cases += fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"0\">{}</testcase>\n",
                         escaped(group), escaped(name), body);
  };
  for (const auto& finding : report.findings) {
    const auto message = escaped(finding.message);
    const auto detail =
        escaped(fmt::format("{} Remedy: {}{}{}", finding.message, finding.remedy,
                            finding.command.empty() ? "" : " Run: ", finding.command));
    // JUnit has no warning, so that is a pass with some output.
    auto body = fmt::format("<system-out>{}: {}</system-out>", name_of(finding.level), detail);
    if (finding.waived) {
      ++skipped;
      body = fmt::format("<skipped message=\"waived: {}\"/>", escaped(finding.waiver_reason));
    } else if (blocks(finding)) {
      body = fmt::format("<{0} message=\"{1}\">{2}</{0}>",
                         finding.level == Level::refuse ? "failure" : "error", message, detail);
    }
    add(fmt::format("{}.node-{}", report.gate, finding.node),
        fmt::format("{} {} #{}", finding.rule, finding.subject, count + 1), body);
  }
  for (const auto& gap : report.not_examined)
    add(report.gate, gap.rule, fmt::format("<skipped message=\"{}\"/>", escaped(gap.reason)));
  for (const auto& rule : report.passed) add(report.gate, rule, "");
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"kafka-preflight {}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" timestamp=\"{}\">\n"
      "{}  </testsuite>\n</testsuites>\n",
      report.gate, count, count_at(report, Level::refuse), count_at(report, Level::unknown),
      skipped, timestamp_text(report.judged_at_ms), cases);
}

}  // namespace preflight
