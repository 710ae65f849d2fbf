#include "preflight/base/text.hpp"

#include <map>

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

/// `only_node` is null in a report on several. Its config is named above, and needs no repeating.
std::string describe_finding(const Finding& finding, const NodeSummary* only_node,
                             const Terminal& terminal) {
  auto label = std::string(standing_of(finding));
  std::ranges::transform(label, label.begin(), [](char letter) { return letter - 'a' + 'A'; });
  auto out = painted(label, tint_of(finding), terminal) + " " +
             painted(finding.rule, Tint::bold, terminal);
  if (only_node == nullptr && !finding.node.empty()) out += " on node " + printable(finding.node);
  if (finding.irreversible) out += " (irreversible)";
  if (finding.retryable) out += " (may pass by waiting)";
  out += "\n";
  const bool plain =
      only_node != nullptr && finding.subject == only_node->config && !blocks(finding.level);
  if (!finding.subject.empty() && !plain) out += paragraph(indent, finding.subject, {});
  for (const auto& subject : finding.also) out += paragraph(indent, subject, {});
  out += paragraph(indent, finding.message, terminal);
  if (finding.waived) return out + paragraph("  waived: ", finding.waiver_reason, terminal);
  if (!finding.remedy.empty()) out += paragraph("  remedy: ", finding.remedy, terminal);
  // Never wrapped, so that it can be pasted.
  if (!finding.command.empty()) out += paragraph("  run:    ", finding.command, {});
  return out;
}

std::string describe_procedure(const Procedure& procedure, const Terminal& terminal) {
  auto out = paragraph("Now:  ", procedure.position, terminal);
  for (const auto& step : procedure.ahead) {
    out += paragraph(&step == procedure.ahead.data() ? "Next: " : "Then: ", step.action, terminal);
    for (const auto& change : step.changes) out += paragraph("      - ", change, terminal);
    // Any other later step's commands would not work yet.
    if (&step != procedure.ahead.data() && !step.needs_go) continue;
    for (const auto& command : step.commands) out += paragraph("      run: ", command, {});
  }
  return out + "\n";
}

/// The node, if there is just one, and the findings. A fleet has most warnings on every node, so
/// those are spelled out for the first alone.
std::string describe_findings(std::span<const NodeSummary> nodes, std::span<const Finding> findings,
                              const Terminal& terminal) {
  const auto* only_node = nodes.size() == 1 ? &nodes.front() : nullptr;
  const auto kind_of = [](const Finding& finding) {
    return std::tuple(finding.rule, finding.level, finding.waived);
  };
  const auto is_advice = [](const Finding& finding) {
    return !blocks(finding) && finding.command.empty();
  };
  std::map<std::tuple<std::string, Level, bool>, Strings> nodes_by_kind;
  for (const auto& finding : findings) {
    auto& names = nodes_by_kind[kind_of(finding)];
    if (is_advice(finding) && !has(names, finding.node)) names.push_back(finding.node);
  }
  std::string out = only_node != nullptr ? describe_node(*only_node, terminal) + "\n" : "";
  for (const auto& finding : findings) {
    auto& names = nodes_by_kind[kind_of(finding)];
    if (is_advice(finding) && finding.node != names.front()) continue;
    out += describe_finding(finding, only_node, terminal);
    if (is_advice(finding) && names.size() > 1) {
      out += paragraph("  also:   ",
                       fmt::format("on {}; -o html or json lists each",
                                   name_nodes({names.begin() + 1, names.end()})),
                       terminal);
      names.resize(1);
    }
    if (blocks(finding)) out += "\n";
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
  for (auto group = groups.begin(); group != groups.end();) {
    const auto& [next, position] = group->first;
    out +=
        paragraph("Now:  ", fmt::format("{}: {}", name_nodes(group->second), position), terminal);
    if ((++group == groups.end() || group->first.first != next) && !next.empty())
      out += paragraph("Next: ", next, terminal);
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
  for (const auto& gap : gaps) rules_by_reason[gap.reason].push_back(gap.rule);
  std::string out = gaps.empty() ? "" : "Not examined:\n";
  for (const auto& [reason, rules] : rules_by_reason) {
    const auto named_rules = rules.size() > most_named
                                 ? counted(std::ssize(rules), "rule") + " (-o json lists them)"
                                 : join(rules);
    out += paragraph(indent, fmt::format("{}: {}", named_rules, reason), terminal);
  }
  return out.empty() ? out : painted(out.substr(0, out.size() - 1), Tint::dim, terminal) + "\n";
}

}  // namespace

std::string render_text(const Report& report, const Terminal& terminal) {
  auto out = describe_findings(report.nodes, report.findings, terminal);
  if (report.procedure) {
    out += describe_procedure(*report.procedure, terminal);
  } else if (report.nodes.size() == 1 && report.nodes.front().procedure) {
    out += describe_procedure(*report.nodes.front().procedure, terminal);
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
         last_line(verdict_line(report), report.verdict, terminal);
}

std::string render_edit(const EditReport& report, const Terminal& terminal) {
  auto out = describe_findings(report.nodes, report.findings, terminal);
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
