#include "markup.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/report/render.hpp"

namespace preflight {
namespace {

std::string prose(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text)) {
    if (std::string_view("\\`*_[]<>|&~#!@$").find(letter) != std::string_view::npos) safe += '\\';
    safe += letter;
  }
  return safe;
}

std::string describe(const Finding& finding) {
  auto out = fmt::format("### {}: `{}`{}\n\n", standing_of(finding), finding.rule,
                         finding.node.empty() ? "" : " on node " + prose(finding.node));
  for (const auto& subject : subjects_of(finding)) out += "- Where: " + prose(subject) + "\n";
  out += "- Found: " + prose(finding.message) + "\n";
  out += finding.waived ? "- Waived: " + prose(finding.waiver_reason) + "\n"
                        : "- Remedy: " + prose(finding.remedy) + "\n";
  // A command is one line that starts with a word, so it cannot close the fence.
  if (!finding.waived && !finding.command.empty())
    out += "\n```sh\n" + printable(finding.command) + "\n```\n";
  return out + "\n";
}

std::string describe(const Procedure& procedure) {
  auto out = fmt::format("### Position\n\n{}\n\n", prose(procedure.position));
  if (procedure.ahead.empty()) return out;
  const auto& next = procedure.ahead.front();
  out += fmt::format("Next: {}\n\n", prose(next.action));
  for (const auto& change : next.changes) out += "- " + prose(change) + "\n";
  for (const auto& command : next.commands) out += "\n```sh\n" + printable(command) + "\n```\n";
  return out + "\n";
}

}  // namespace

std::string render_markdown(const Report& report) {
  auto out = fmt::format("## kafka-preflight {}\n\n**{}**\n\nJudged at {}.\n\n", report.gate,
                         prose(verdict_line(report)), timestamp_text(report.judged_at_ms));
  if (!report.nodes.empty())
    out += "| Node | Host | Role | Kafka | Step |\n|---|---|---|---|---|\n";
  for (const auto& node : report.nodes) {
    out += fmt::format("| {} | {} | {} | {} | {} |\n", prose(node.node), prose(node.host),
                       prose(node.role), prose(node.release),
                       prose(node.procedure ? node.procedure->position : ""));
  }
  out += "\n";
  for (const auto& finding : report.findings) out += describe(finding);
  if (report.procedure) out += describe(*report.procedure);
  const auto batches = batch_lines(report);
  if (!batches.empty()) out += fmt::format("### Batches\n\n{}\n\n", batches_title);
  for (const auto& line : batches)
    out += "1. " + prose(line) + (&line == &batches.back() ? "\n\n" : "\n");
  if (!report.not_examined.empty()) out += "### Not examined\n\n";
  for (const auto& gap : report.not_examined)
    out += fmt::format("- `{}`: {}\n", gap.rule, prose(gap.reason));
  return out;
}

}  // namespace preflight
