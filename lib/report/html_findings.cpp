#include "html.hpp"
#include "preflight/base/wording.hpp"

namespace preflight::html {
namespace {

/// What all findings of the kind have in common, or else what this one has of its own.
std::string texts_of(const Kind& kind, const Finding& finding, bool shared) {
  auto out = kind.shares_message == shared ? "<p>" + prose(finding.message) + "</p>" : "";
  if (finding.waived)
    return shared ? out + "<p><b>Waived:</b> " + prose(finding.waiver_reason) + "</p>" : out;
  if (kind.shares_remedy == shared) out += "<p><b>Remedy:</b> " + prose(finding.remedy) + "</p>";
  return kind.shares_command == shared ? out + command_block(finding.command) : out;
}

std::string instances_of(const Kind& kind) {
  std::string out;
  for (const auto& [finding, nodes, count] : kind.instances) {
    Strings places;
    if (!nodes.empty()) {
      places.push_back(fmt::format("<b>Node{} {}</b>", nodes.size() == 1 ? "" : "s",
                                   escaped(node_ranges(nodes))));
    }
    for (const auto& subject : subjects_of(*finding))
      places.push_back("<code>" + escaped(subject) + "</code>");
    out += fmt::format("<tr><td>{}{}</td></tr>\n", join(places, places.size() > 2 ? "<br>" : " "),
                       texts_of(kind, *finding, false));
  }
  return fmt::format(R"(<div class="scroll"><table>{}</table></div>)", out);
}

std::string describe(const Kind& kind, std::size_t number) {
  constexpr std::size_t most_open = 3;
  const auto& first = kind.first();
  return fmt::format(
      R"(<details{0}><summary class="{1}"><b>{2} {1}</b> {3}{4}{5}{6}</summary><div id="f{7}">{8}</div></details>)"
      "\n",
      number < most_open && blocks(first) ? " open" : "", standing_of(first),
      symbol_of(standing_of(first)), first.rule,
      kind.nodes.empty() ? "" : " on " + escaped(list_nodes(kind.nodes)), marks_of(first),
      kind.instances.size() > 1 ? ": " + counted(std::ssize(kind.findings), "finding") : "", number,
      kind.in_reading_order(texts_of(kind, first, true), instances_of(kind)));
}

}  // namespace

std::string findings(std::span<const Kind> kinds, bool blocking) {
  std::string out;
  for (std::size_t number = 0; number < kinds.size(); ++number) {
    if (blocks(kinds[number].first()) == blocking) out += describe(kinds[number], number);
  }
  return out;
}

std::string gaps(const Report& report) {
  std::string rows;
  for (const auto& alike : grouped_by(addresses_of(report.not_examined),
                                      [](const NotExamined* gap) { return gap->reason; })) {
    Strings rules;
    for (const auto* gap : alike) rules.push_back(gap->rule);
    rows += fmt::format("<tr><td>{}</td><td>{}</td></tr>\n",
                        prose(as_sentence(alike.front()->reason)), join(rules));
  }
  if (rows.empty()) return rows;
  return "<table><thead><tr><th>Why</th><th>Rules</th></tr></thead>\n" + rows + "</table>";
}

}  // namespace preflight::html
