#include "folding.hpp"
#include "markup.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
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

/// What all findings of the kind have in common, or else what this one has of its own.
std::string describe_texts(const Kind& kind, const Finding& finding, bool shared) {
  const std::string_view lead = shared ? "" : "  ";
  std::string out;
  if (kind.shares_message == shared)
    out += fmt::format("{}- Found: {}\n", lead, prose(finding.message));
  if (finding.waived)
    return shared ? out + "- Waived: " + prose(finding.waiver_reason) + "\n" : out;
  if (kind.shares_remedy == shared)
    out += fmt::format("{}- Remedy: {}\n", lead, prose(finding.remedy));
  // A command is one line that starts with a word, so it cannot close the fence.
  if (kind.shares_command == shared && !finding.command.empty())
    out += fmt::format("\n{0}```sh\n{0}{1}\n{0}```\n", lead, printable(finding.command));
  return out;
}

std::string describe(const Kind& kind, Detail detail) {
  const auto& first = kind.first();
  const auto heading = fmt::format(
      "### {}: `{}`{}{}{}\n\n", standing_of(first), first.rule,
      kind.nodes.empty() ? "" : " on " + prose(list_nodes(kind.nodes)), marks_of(first),
      kind.instances.size() > 1 ? ": " + counted(std::ssize(kind.findings), "finding") : "");
  std::string out;
  for (const auto& [finding, nodes, count] : examples_of(kind.instances, false)) {
    auto places = subject_lines(*finding, detail.all_findings);
    if (nodes != kind.nodes && !nodes.empty()) places.insert(places.begin(), list_nodes(nodes));
    if (!places.empty()) out += "- Where: " + prose(join(places)) + "\n";
    out += describe_texts(kind, *finding, false);
  }
  if (const auto rest = rest_of(kind); !rest.empty()) out += "- " + rest + "\n";
  return heading + kind.in_reading_order(describe_texts(kind, first, true), out) + "\n";
}

std::string describe(const Procedure& procedure, bool with_caution) {
  auto out = fmt::format("### Position\n\n{}\n\n", prose(procedure.position));
  if (procedure.ahead.empty()) return out;
  if (with_caution) out += fmt::format("**{}**\n\n", caution_before_steps);
  const auto& next = procedure.ahead.front();
  out += fmt::format("Next: {}\n\n", prose(next.action));
  for (const auto& change : next.changes) out += "- " + prose(change) + "\n";
  for (const auto& command : next.commands) out += "\n```sh\n" + printable(command) + "\n```\n";
  return out + "\n";
}

/// A row for each node, or in a large cluster for all that are alike.
std::string node_table(const Report& report, Detail detail) {
  constexpr std::size_t most_rows = 12;
  if (report.nodes.empty()) return "";
  const bool apart = detail.all_findings || report.nodes.size() <= most_rows;
  const auto position_of = [](const NodeSummary* node) {
    return node->procedure ? node->procedure->position : "";
  };
  std::string out = "| Node | Host | Role | Release | Step |\n|---|---|---|---|---|\n";
  for (const auto& alike : grouped_by(addresses_of(report.nodes), [&](const NodeSummary* node) {
         return std::tuple(apart ? node : nullptr, node->role, node->release, position_of(node));
       })) {
    const auto* node = alike.front();
    out += fmt::format("| {} | {} | {} | {} | {} |\n", prose(node_ranges(nodes_of(alike))),
                       alike.size() == 1 ? prose(node->host) : counted(std::ssize(alike), "node"),
                       prose(node->role), prose(node->release), prose(position_of(node)));
  }
  return out + "\n";
}

}  // namespace

std::string render_markdown(const Report& report, Detail detail) {
  auto out = fmt::format("## kafka-preflight {}\n\n**{}**\n\nJudged at {}.\n\n", report.gate,
                         prose(verdict_line(report)), timestamp_text(report.judged_at_ms));
  out += node_table(report, detail);
  for (const auto& kind : kinds_of(report.findings, detail.all_findings))
    out += describe(kind, detail);
  if (const auto* procedure = sole_procedure(report))
    out += describe(*procedure, needs_caution(report));
  const auto batches = batch_lines(report);
  if (!batches.empty()) out += fmt::format("### Batches\n\n{}\n\n", batches_title);
  for (const auto& line : batches)
    out += "1. " + prose(line) + (&line == &batches.back() ? "\n\n" : "\n");
  auto gaps = report.not_examined;
  std::erase_if(gaps, [](const NotExamined& gap) { return gap.routine; });
  if (!gaps.empty()) out += "### Not examined\n\n";
  for (const auto& gap : gaps) out += fmt::format("- `{}`: {}\n", gap.rule, prose(gap.reason));
  return out;
}

}  // namespace preflight
