#include "preflight/base/text.hpp"

#include <map>
#include <utility>

#include "folding.hpp"
#include "markup.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/model/operation.hpp"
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
      node.config_source == given_config || node.config_source.empty()
          ? node.config
          : std::string(trim(fmt::format("{} ({})", node.config, node.config_source)));
  const auto limits = node.limits_source.empty() ? "" : "from " + node.limits_source;
  for (const auto& [label, value] :
       {std::pair("config", config),
        {"kafka", node.version},
        {"user", node.user},
        {"limits", limits},
        {"phase", node.phase},
        {"ISR", node.metadata.empty() ? "" : "from " + node.metadata}}) {
    if (!value.empty()) out += paragraph(fmt::format("{}{:7}", indent, label), value, terminal);
  }
  return out;
}

/// `only_node` is null in a report on several.
std::string heading_of(const Kind& kind, const NodeSummary* only_node, const Terminal& terminal) {
  const auto& first = kind.first();
  auto label = std::string(standing_of(first));
  std::ranges::transform(label, label.begin(), [](char letter) { return letter - 'a' + 'A'; });
  auto out =
      painted(label, tint_of(first), terminal) + " " + painted(first.rule, Tint::bold, terminal);
  if (only_node == nullptr && !kind.nodes.empty())
    out += " on " + printable(list_nodes(kind.nodes));
  out += marks_of(first);
  if (kind.instances.size() > 1) out += ": " + counted(std::ssize(kind.findings), "finding");
  return out + "\n";
}

/// What all findings of the kind have in common, or else what this one has of its own.
std::string describe_texts(const Kind& kind, const Finding& finding, bool shared,
                           const Terminal& terminal) {
  const std::string lead(shared ? indent.size() : 2 * indent.size(), ' ');
  auto out = kind.shares_message == shared ? paragraph(lead, finding.message, terminal) : "";
  if (finding.waived)
    return shared ? out + paragraph(lead + "waived: ", finding.waiver_reason, terminal) : out;
  if (kind.shares_remedy == shared && !finding.remedy.empty())
    out += paragraph(lead + "remedy: ", finding.remedy, terminal);
  // Never wrapped, so that it can be pasted.
  if (kind.shares_command == shared && !finding.command.empty())
    out += paragraph(lead + "run:    ", finding.command, {});
  return out;
}

std::string describe_kind(const Kind& kind, const NodeSummary* only_node, const Terminal& terminal,
                          Detail detail) {
  std::string out;
  for (const auto& [finding, nodes, count] : examples_of(kind.instances, false)) {
    auto subjects = subject_lines(*finding, detail.all_findings);
    // The node's config is named above, and needs no repeating.
    if (only_node != nullptr && kind.instances.size() == 1 && !subjects.empty() &&
        finding->subject == only_node->config && !blocks(finding->level))
      subjects.erase(subjects.begin());
    if (nodes != kind.nodes && !nodes.empty()) {
      if (subjects.empty()) subjects.emplace_back();
      subjects.front() = trim(fmt::format("{}: {}", list_nodes(nodes), subjects.front()));
    }
    for (const auto& subject : subjects) out += paragraph(indent, subject, {});
    out += describe_texts(kind, *finding, false, terminal);
  }
  if (const auto rest = rest_of(kind); !rest.empty()) out += paragraph(indent, rest, terminal);
  return heading_of(kind, only_node, terminal) +
         kind.in_reading_order(describe_texts(kind, kind.first(), true, terminal), out);
}

std::string describe_procedure(const Procedure& procedure, const Terminal& terminal) {
  auto out = paragraph("Now:  ", procedure.position, terminal);
  for (const auto& step : procedure.ahead) {
    out += paragraph(&step == procedure.ahead.data() ? "Next: " : "Then: ", step.action, terminal);
    for (const auto& change : step.changes) out += paragraph("      - ", change, terminal);
    if (!shows_commands(procedure, step)) continue;
    for (const auto& command : step.commands) out += paragraph("      run: ", command, {});
  }
  return out + "\n";
}

/// The node, if there is just one, and the findings.
std::string describe_findings(std::span<const NodeSummary> nodes, std::span<const Finding> findings,
                              const Terminal& terminal, Detail detail) {
  // With no heading for the node, each finding must name it.
  const auto* only_node = nodes.size() == 1 && !detail.quiet ? &nodes.front() : nullptr;
  std::string out = only_node != nullptr ? describe_node(*only_node, terminal) + "\n" : "";
  for (const auto& kind : kinds_of(findings, detail.all_findings)) {
    if (detail.quiet && !blocks(kind.first())) continue;
    out += describe_kind(kind, only_node, terminal, detail);
    if (blocks(kind.first())) out += "\n";
  }
  return out.empty() || out.ends_with("\n\n") ? out : out + "\n";
}

/// The nodes of a cluster, grouped by their step in an upgrade.
std::string describe_positions(const Report& report, const Terminal& terminal) {
  std::map<std::pair<std::string, std::string>, Strings> groups;
  for (const auto& node : report.nodes) {
    if (!node.procedure) continue;
    const auto& [position, ahead] = *node.procedure;
    groups[{ahead.empty() ? "" : ahead.front().action, position}].push_back(node.node);
  }
  std::string out;
  std::string_view lead = "Next: ";
  for (auto group = groups.begin(); group != groups.end();) {
    const auto& [next, position] = group->first;
    out +=
        paragraph("Now:  ", fmt::format("{}: {}", list_nodes(group->second), position), terminal);
    if ((++group == groups.end() || group->first.first != next) && !next.empty())
      out += paragraph(std::exchange(lead, "Then: "), next, terminal);
  }
  return out.empty() ? out : out + "\n";
}

std::string describe_batches(const Report& report, const Terminal& terminal) {
  std::string out;
  std::size_t number = 0;
  for (const auto& line : batch_lines(report))
    out += paragraph(fmt::format("{}{}. ", indent, ++number), line, {});
  return out.empty() ? out : paragraph("", batches_title, terminal) + out + "\n";
}

std::string last_line(std::string_view text, Verdict verdict, const Terminal& terminal) {
  const auto line = paragraph("", text, terminal);
  const auto [word, rest] = cut(line, ':');
  return fmt::format("{}:{}", painted(word, tint_of(verdict), terminal), rest);
}

std::string describe_gaps(std::span<const NotExamined> gaps, const Terminal& terminal) {
  constexpr std::size_t most_named = 6;
  std::map<std::string, Strings> rules_by_reason;
  for (const auto& gap : gaps) {
    if (!gap.routine) rules_by_reason[gap.reason].push_back(gap.rule);
  }
  std::string out = rules_by_reason.empty() ? "" : "Not examined:\n";
  for (const auto& [reason, rules] : rules_by_reason) {
    const auto named_rules = rules.size() > most_named
                                 ? counted(std::ssize(rules), "rule") + " (-o json lists them)"
                                 : join(rules);
    out += paragraph(indent, fmt::format("{}: {}", named_rules, reason), terminal);
  }
  return out.empty() ? out : painted(out.substr(0, out.size() - 1), Tint::dim, terminal) + "\n";
}

}  // namespace

std::string render_text(const Report& report, const Terminal& terminal, Detail detail) {
  if (detail.quiet && report.verdict == Verdict::go) return "";
  auto out = describe_findings(report.nodes, report.findings, terminal, detail);
  const auto verdict = last_line(verdict_line(report), report.verdict, terminal);
  if (detail.quiet) return out + verdict;
  if (needs_caution(report)) out += paragraph("", caution_before_steps, terminal);
  if (const auto* procedure = sole_procedure(report)) {
    out += describe_procedure(*procedure, terminal);
  } else if (report.gate == operations::retire.name && !report.together.empty()) {
    for (const auto& node : report.nodes) {
      if (node.procedure)
        out +=
            paragraph("Node ", node.node, terminal) + describe_procedure(*node.procedure, terminal);
    }
  } else {
    out += describe_positions(report, terminal);
  }
  return out + describe_batches(report, terminal) + describe_gaps(report.not_examined, terminal) +
         verdict;
}

std::string render_edit(const EditReport& report, const Terminal& terminal, Detail detail) {
  // Silence after a plan would look as if the files had been written.
  const bool is_a_plan = !report.changed && !report.changes.empty();
  if (detail.quiet && report.verdict == Verdict::go && !is_a_plan) return "";
  auto out = describe_findings(report.nodes, report.findings, terminal, detail);
  for (const auto& change : report.changes) {
    out += painted(printable(change.path), Tint::bold, terminal) + "\n";
    for (const auto line : words(change.before)) {
      if (!has(words(change.after), line)) out += paragraph("  - ", line, {});
    }
    for (const auto line : words(change.after))
      out += paragraph(has(words(change.before), line) ? "    " : "  + ", line, {});
    out += (change.backup.empty() ? "" : paragraph("  backup: ", change.backup, {})) + "\n";
  }
  const auto files = counted(std::ssize(report.changes), "file");
  auto result =
      report.changed ? "wrote " + files : "would write " + files + "; add --apply to do it";
  if (report.changes.empty())
    result = report.verdict == Verdict::go ? "has nothing to write" : "wrote nothing";
  return out + last_line(fmt::format("{}: {} {}", name_of(report.verdict), report.command, result),
                         report.verdict, terminal);
}

}  // namespace preflight
