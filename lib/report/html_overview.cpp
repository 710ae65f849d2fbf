#include "html.hpp"

namespace preflight::html {
namespace {

std::string details_of(const Procedure& procedure, const Step& step) {
  std::string out;
  for (const auto& change : step.changes) out += "<li>" + prose(change) + "</li>";
  if (!out.empty()) out = "<ul>" + out + "</ul>";
  if (!shows_commands(procedure, step)) return out;
  for (const auto& command : step.commands) out += command_block(command);
  return out;
}

std::string row(std::string_view label, std::string_view markup) {
  return fmt::format("<dt>{}</dt><dd>{}</dd>\n", label, markup);
}

std::string card(std::string_view title, std::string_view rows) {
  return fmt::format(R"(<div class="card">{}<dl>{}</dl></div>)",
                     title.empty() ? "" : "<h3>" + escaped(title) + "</h3>", rows);
}

std::string rows_of(const Procedure& procedure) {
  auto out = row("Now", prose(procedure.position));
  for (const auto& step : procedure.ahead) {
    out += row(&step == procedure.ahead.data() ? "Next" : "Then",
               prose(step.action) + details_of(procedure, step));
  }
  return out;
}

/// One card for all nodes with the same steps. The steps of an upgrade begin with their number,
/// so that those that are due come first.
std::string steps_by_node(const Report& report) {
  constexpr std::size_t most_open = 4;
  auto nodes = addresses_of(report.nodes);
  std::erase_if(nodes, [](const NodeSummary* node) { return !node->procedure; });
  std::ranges::stable_sort(nodes, {}, [](const NodeSummary* node) {
    const auto& ahead = node->procedure->ahead;
    return std::pair(ahead.empty(), ahead.empty() ? "" : ahead.front().action);
  });
  const auto groups =
      grouped_by(nodes, [](const NodeSummary* node) { return rows_of(*node->procedure); });
  std::string open;
  std::string folded;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const auto& alike = groups[index];
    (index < most_open ? open : folded) +=
        card(fmt::format("Node{} {}", alike.size() == 1 ? "" : "s", node_ranges(nodes_of(alike))),
             rows_of(*alike.front()->procedure));
  }
  if (folded.empty()) return open;
  return fmt::format(
      "{}<details><summary>The steps of the other nodes</summary><div>{}</div></details>", open,
      folded);
}

/// For a gate that is no step of a procedure.
std::string state_and_advice(const Report& report) {
  const auto& only = report.nodes.front();
  const auto running = std::ranges::count_if(report.nodes, &NodeSummary::running);
  const auto now = report.nodes.size() == 1
                       ? fmt::format("Node {} ({}) is {}running.", only.node, only.role,
                                     only.running ? "" : "not ")
                       : fmt::format("{} of {} nodes {} running.", running, report.nodes.size(),
                                     running == 1 ? "is" : "are");
  std::string next = "Nothing blocks. Read below what was not examined, and then go ahead.";
  if (report.only_irreversible)
    next = "Read the warnings below. Without <code>--boot</code>, some of them would block.";
  if (report.batches && !report.batches->empty())
    next = "Ask again about the first of the batches below, and then stop its nodes.";
  if (report.verdict != Verdict::go) {
    next =
        is_worth_waiting(report)
            ? "Everything that blocks may pass by waiting. Ask again with <code>--wait 600</code>."
            : "Follow the remedies under “What blocks”, and ask again.";
  }
  return card("", row("Now", escaped(now)) + row("Next", next));
}

std::string describe(const QuorumSummary& quorum) {
  std::string rows;
  for (const auto& voter : quorum.voters) {
    std::string_view state = R"(<td class="unexamined">○ no facts</td>)";
    if (voter.running) {
      state = *voter.running ? R"(<td class="passed">✓ running</td>)"
                             : R"(<td class="warn">! not running</td>)";
    }
    rows += fmt::format("<tr><td>{}{}</td>{}</tr>\n", escaped(voter.node),
                        voter.leads ? " (the last known leader)" : "", state);
  }
  const bool all_are_seen = std::ranges::all_of(
      quorum.voters, [](const VoterSummary& voter) { return voter.running.has_value(); });
  std::string_view majority =
      all_are_seen ? "No majority of the voters is running."
                   : "The facts do not show that a majority of the voters is running.";
  if (quorum.has_majority) majority = "A majority of the voters is running.";
  return fmt::format(
      R"(<p><b>{}:</b> {}</p><table class="even"><thead><tr><th>Voter</th><th>State</th></tr></thead>{}</table>)",
      quorum.kind == "kraft" ? "KRaft" : "ZooKeeper", majority, rows);
}

/// A release that was only inferred or assumed says so.
std::string release_of(const NodeSummary* node) {
  if (node->release.empty()) return "not known";
  if (node->version.empty()) return "ZooKeeper " + node->release;
  return "Kafka " + (contains(node->version, "no jars found") ? node->version : node->release);
}

}  // namespace

std::string position(const Report& report) {
  if (report.nodes.empty()) return "";
  const auto* procedure = sole_procedure(report);
  auto steps = procedure != nullptr ? card("", rows_of(*procedure)) : steps_by_node(report);
  if (steps.empty()) return state_and_advice(report);
  if (report.verdict == Verdict::go) return steps;
  return R"(<p class="warn"><b>!</b> The verdict is not go. Read “What blocks” before you take a step.</p>)" +
         steps;
}

std::string releases(const Report& report) {
  auto nodes = addresses_of(report.nodes);
  const auto key_of = [](const NodeSummary* node) {
    return std::tuple(node->release.empty(), release_of(node), node->role);
  };
  std::ranges::stable_sort(nodes, {}, key_of);
  std::string rows;
  for (const auto& alike : grouped_by(nodes, key_of)) {
    rows += fmt::format("<tr><td>{}</td><td>{}</td><td>{}</td><td>{}&nbsp;of&nbsp;{}</td></tr>\n",
                        escaped(release_of(alike.front())), escaped(alike.front()->role),
                        escaped(node_ranges(nodes_of(alike))),
                        std::ranges::count_if(alike, &NodeSummary::running), alike.size());
  }
  if (rows.empty()) return rows;
  return "<table><thead><tr><th>Release</th><th>Role</th><th>Nodes</th><th>Running</th></tr></thead>\n" +
         rows + "</table>";
}

std::string quorums(const Report& report) {
  std::string out;
  for (const auto& quorum : report.quorums) out += describe(quorum);
  return out;
}

std::string batches(const Report& report) {
  if (!report.batches) return "";
  if (report.batches->empty()) return "<p>No node can stop now.</p>";
  const auto lines = batch_lines(report);
  std::string rows;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    // A long list is broken between two ids.
    rows += fmt::format("<tr><td>{}</td><td>{}</td><td><code>{}</code></td></tr>\n", index + 1,
                        report.batches->at(index).size(),
                        replace_all(escaped(lines[index]), ",", ",<wbr>"));
  }
  return fmt::format(
      R"(<p>{}</p><div class="scroll"><table class="batches"><thead><tr><th>Batch</th><th>Nodes</th><th>Ask with</th></tr></thead>{}</table></div>)",
      batches_title, rows);
}

}  // namespace preflight::html
