#include "preflight/model/text.hpp"

#include "preflight/report/render.hpp"

namespace preflight {
namespace {

constexpr std::string_view indent = "  ";

Tint tint_of(const Finding& finding) {
  if (finding.waived || finding.level == Level::note) return Tint::dim;
  if (finding.level == Level::refuse) return Tint::red;
  return finding.level == Level::unknown ? Tint::magenta : Tint::yellow;
}

Tint tint_of(Verdict verdict) {
  if (verdict == Verdict::go) return Tint::green;
  return verdict == Verdict::refuse ? Tint::red : Tint::magenta;
}

std::string describe_node(const NodeSummary& node, const Terminal& terminal) {
  auto out = painted(printable(fmt::format("Node {}: {}, {}", node.node, node.role,
                                           node.running ? "running" : "not running")),
                     Tint::bold, terminal) +
             "\n";
  const auto config =
      node.config_source == "given" || node.config_source.empty()
          ? node.config
          : std::string(trim(fmt::format("{} ({})", node.config, node.config_source)));
  const auto limits = node.limits_source.empty() ? "" : "from " + node.limits_source;
  for (const auto& [label, value] : {std::pair("config", config),
                                     {"kafka", node.version},
                                     {"user", node.user},
                                     {"limits", limits},
                                     {"phase", node.phase}}) {
    if (!value.empty()) out += paragraph(fmt::format("{}{:7}", indent, label), value, terminal);
  }
  return out;
}

std::string describe_finding(const Finding& finding, bool name_node, const Terminal& terminal) {
  constexpr auto labels = name_list("NOTE", "WARN", "UNKNOWN", "REFUSE");
  const auto label = finding.waived ? "WAIVED" : labels.at(static_cast<std::size_t>(finding.level));
  auto out = painted(label, tint_of(finding), terminal) + " " +
             painted(finding.rule, Tint::bold, terminal);
  if (name_node && !finding.node.empty()) out += " on node " + printable(finding.node);
  if (finding.irreversible) out += " (irreversible)";
  if (finding.retryable) out += " (may pass by waiting)";
  out += "\n";
  if (!finding.subject.empty()) out += paragraph(indent, finding.subject, {});
  for (const auto& subject : finding.also) out += paragraph(indent, subject, {});
  out += paragraph(indent, finding.message, terminal);
  if (finding.waived) return out + paragraph("  waived: ", finding.waiver_reason, terminal);
  if (!finding.remedy.empty()) out += paragraph("  remedy: ", finding.remedy, terminal);
  // Never wrapped, so that it can be pasted.
  if (!finding.command.empty()) out += paragraph("  run:    ", finding.command, {});
  return out;
}

std::string describe_gaps(const Report& report, const Terminal& terminal) {
  Strings reasons;
  for (const auto& gap : report.not_examined) {
    if (!has(reasons, gap.reason)) reasons.push_back(gap.reason);
  }
  std::string out;
  for (const auto& reason : reasons) {
    Strings rules;
    for (const auto& gap : report.not_examined) {
      if (gap.reason == reason) rules.push_back(gap.rule);
    }
    out += paragraph("Not examined: ", fmt::format("{} ({})", join(rules), reason), terminal);
  }
  return out.empty() ? out : painted(out.substr(0, out.size() - 1), Tint::dim, terminal) + "\n";
}

}  // namespace

std::string verdict_line(const Report& report) {
  if (report.scanned) {
    constexpr auto results = name_list("no damage", "no damage in what could be read", "damage");
    return fmt::format("{}: found {} ({}, {})", name_of(report.verdict),
                       results.at(static_cast<std::size_t>(report.verdict)),
                       counted(report.scanned->files, "file"), byte_size(report.scanned->bytes));
  }
  constexpr auto judgements = name_list("is safe", "cannot be shown to be safe", "is not safe");
  Strings counts;
  for (const auto& [level, noun] : {std::pair(Level::refuse, "refusal"),
                                    {Level::unknown, "unknown"},
                                    {Level::warn, "warning"}}) {
    if (const auto count = count_at(report, level); count > 0)
      counts.push_back(counted(count, noun));
  }
  counts.push_back(counted(std::ssize(report.passed), "rule") + " passed");
  return fmt::format("{}: {} {} ({}; this node only)", name_of(report.verdict), report.gate,
                     judgements.at(static_cast<std::size_t>(report.verdict)), join(counts));
}

std::string render_text(const Report& report, const Terminal& terminal) {
  const bool one_node = report.nodes.size() == 1;
  std::string out = one_node ? describe_node(report.nodes.front(), terminal) + "\n" : "";
  for (const auto& finding : report.findings)
    out += describe_finding(finding, !one_node, terminal) + "\n";
  out += describe_gaps(report, terminal);
  const auto line = paragraph("", verdict_line(report), terminal);
  const auto [verdict, rest] = cut(line, ':');
  return fmt::format("{}{}:{}", out, painted(verdict, tint_of(report.verdict), terminal), rest);
}

}  // namespace preflight
