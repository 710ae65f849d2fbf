#include <map>
#include <set>

#include "markup.hpp"
#include "preflight/report/render.hpp"

namespace preflight {
namespace {

constexpr std::string_view style = R"(
body{font:15px/1.45 system-ui,sans-serif;margin:2rem auto;max-width:78rem;padding:0 1rem;color:#1c2128;background:#fff}
h1{font-size:1.3rem;padding:.7rem 1rem;border-radius:6px}h2{font-size:1.1rem;margin-top:2rem}
.refuse{background:#fdd8d6}.unknown{background:#e8dcfb}.warn{background:#fdf0c2}.go,.pass{background:#d9f4de}.note,.waived{background:#eaeef2}
details{margin:.3rem 0;border:1px solid #d0d7de;border-radius:6px}summary{padding:.35rem .7rem;cursor:pointer}
details>div{padding:.2rem 1rem;overflow-wrap:anywhere}pre{white-space:pre-wrap;background:#f6f8fa;padding:.5rem}
table{border-collapse:collapse;width:100%;font-size:13px}th{position:sticky;top:0;background:#fff}
td,th{border:1px solid #d0d7de;padding:.2rem .4rem;text-align:left;vertical-align:top}td a{color:inherit;display:block}
.disk{margin:.1rem 0;overflow-wrap:anywhere}.disk small{color:#57606a}
.bar{display:inline-block;width:5rem;height:.6rem;border:1px solid #8c959f;margin-right:.4rem}.bar i{display:block;height:100%;background:#4c8dd6}
)";

std::string describe(const Finding& finding, std::size_t number) {
  auto out = fmt::format(R"(<details{}><summary class="{}"><b>{}</b> {}{}</summary><div id="f{}">)",
                         number < 3 && blocks(finding) ? " open" : "", standing_of(finding),
                         standing_of(finding), finding.rule,
                         finding.node.empty() ? "" : " on node " + escaped(finding.node), number);
  for (const auto& subject : subjects_of(finding))
    out += "<code>" + escaped(subject) + "</code><br>";
  out += fmt::format("<p>{}</p><p><b>{}:</b> {}</p>", escaped(finding.message),
                     finding.waived ? "Waived" : "Remedy",
                     escaped(finding.waived ? finding.waiver_reason : finding.remedy));
  if (!finding.command.empty()) out += "<pre>" + escaped(finding.command) + "</pre>";
  return out + "</div></details>\n";
}

std::string draw_disks(const NodeSummary& node) {
  std::string out;
  for (const auto& dir : node.directories) {
    out += fmt::format(
        R"(<div class="disk"><span class="bar"><i style="width:{0}%"></i></span>{0}% {1} <small>on {2}</small></div>)",
        dir.used_percent.value_or(0), escaped(dir.path),
        escaped(dir.disks.empty() ? "?" : join(dir.disks)));
  }
  return out;
}

/// Findings are sorted worst first, so the first that is seen for a place is its worst.
std::string draw_matrix(const Report& report) {
  std::set<std::string_view> families;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> worst_in_cell;
  std::map<std::string_view, std::size_t> worst_of_node;
  for (const auto& rule : report.passed) families.insert(cut(rule, '.').first);
  for (std::size_t number = 0; number < report.findings.size(); ++number) {
    const auto& finding = report.findings[number];
    families.insert(cut(finding.rule, '.').first);
    worst_in_cell.emplace(
        std::pair<std::string_view, std::string_view>(finding.node, cut(finding.rule, '.').first),
        number);
    worst_of_node.emplace(finding.node, number);
  }
  auto nodes = report.nodes;
  if (worst_of_node.contains("")) nodes.push_back({.role = "the cluster as a whole"});
  std::ranges::stable_sort(nodes, {}, [&](const NodeSummary& node) {
    return worst_of_node.contains(node.node) ? worst_of_node.at(node.node) : report.findings.size();
  });
  std::string out = "<table><tr><th>Node</th>";
  for (const auto family : families) out += fmt::format("<th>{}</th>", family);
  out += "<th>Disks</th></tr>\n";
  for (const auto& node : nodes) {
    out += fmt::format("<tr><td><b>{}</b> {}<br><small>{}</small></td>", escaped(node.node),
                       escaped(node.host), escaped(node.role));
    for (const auto family : families) {
      const auto found = worst_in_cell.find({node.node, family});
      out += found == worst_in_cell.end()
                 ? R"(<td class="pass"></td>)"
                 : fmt::format(R"(<td class="{0}"><a href="#f{1}">{0}</a></td>)",
                               standing_of(report.findings[found->second]), found->second);
    }
    out += "<td>" + draw_disks(node) + "</td></tr>\n";
  }
  return out + "</table>\n";
}

std::string describe(const Procedure& procedure) {
  auto out = fmt::format("<p>{}</p>", escaped(procedure.position));
  if (procedure.ahead.empty()) return out;
  const auto& next = procedure.ahead.front();
  out += fmt::format("<p>Next: {}</p><ul>", escaped(next.action));
  for (const auto& change : next.changes) out += "<li>" + escaped(change) + "</li>";
  out += "</ul>";
  for (const auto& command : next.commands) out += "<pre>" + escaped(command) + "</pre>";
  return out;
}

}  // namespace

std::string render_html(const Report& report) {
  std::string blockers;
  std::string others;
  for (std::size_t number = 0; number < report.findings.size(); ++number) {
    const auto& finding = report.findings[number];
    (blocks(finding) ? blockers : others) += describe(finding, number);
  }
  std::string gaps;
  for (const auto& gap : report.not_examined)
    gaps += fmt::format("<li>{}: {}</li>", gap.rule, escaped(gap.reason));
  std::string batches;
  for (const auto& line : batch_lines(report)) batches += "<li>" + escaped(line) + "</li>";
  const auto section = [](std::string_view title, const std::string& body) {
    return body.empty() ? "" : fmt::format("<h2>{}</h2>\n{}", title, body);
  };
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
      "<title>kafka-preflight {}</title><style>{}</style></head><body>\n<h1 class=\"{}\">{}</h1>\n<p>Judged at {}.</p>\n{}{}{}{}{}{}</body></html>\n",
      report.gate, style, name_of(report.verdict), escaped(verdict_line(report)),
      timestamp_text(report.judged_at_ms), section("Blockers", blockers),
      section("Position", report.procedure ? describe(*report.procedure) : ""),
      section("Batches",
              batches.empty() ? "" : fmt::format("<p>{}</p><ol>{}</ol>", batches_title, batches)),
      section("Nodes", report.nodes.empty() ? "" : draw_matrix(report)),
      section("Other findings", others),
      section("Not examined", gaps.empty() ? "" : "<ul>" + gaps + "</ul>"));
}

}  // namespace preflight
