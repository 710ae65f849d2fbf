#include "markup.hpp"
#include "preflight/base/text.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/model/operation.hpp"
#include "preflight/report/render.hpp"

namespace preflight {
namespace {

std::string describe_audit(const Report& report) {
  const bool damaged = std::ranges::any_of(
      report.findings, [](const Finding& each) { return each.damage && blocks(each); });
  std::string_view found = damaged ? "damage" : "that the storage cannot be read";
  if (report.verdict == Verdict::unknown) found = "no damage in what could be read";
  if (report.verdict == Verdict::go) {
    const bool accepted = std::ranges::any_of(report.findings, [](const Finding& each) {
      return each.damage && each.damage->effect != Effect::cuts_tail;
    });
    found = accepted || !report.not_examined.empty() ? "no damage but what the policy accepts"
                                                     : "no damage";
  }
  return fmt::format("found {} ({}, {})", found, counted(report.scanned->files, "file"),
                     byte_size(report.scanned->bytes));
}

std::string_view judgement_of(const Report& report) {
  if (report.verdict == Verdict::refuse) return "is not safe";
  if (report.verdict == Verdict::unknown) return "cannot be shown to be safe";
  return report.only_irreversible
             ? "is not shown to be safe, but --boot blocks only known, irreversible harm"
             : "is safe";
}

std::string describe_readiness(const Report& report) {
  const auto who = report.nodes.size() == 1 ? "node " + report.nodes.front().node : "the cluster";
  std::string_view state = report.verdict == Verdict::go ? "is ready" : "is not ready";
  if (report.verdict == Verdict::unknown) state = "cannot be shown to be ready";
  const auto counts = replica_counts(report);
  return fmt::format("{} {}{}{}", who, state, counts.empty() ? "" : ", with ", counts);
}

std::string describe_question(const Report& report) {
  if (report.gate == operations::ready.name) return describe_readiness(report);
  auto text = fmt::format("{} {}", report.gate, judgement_of(report));
  if (report.batches)
    return text + (report.verdict == Verdict::go ? " for one node at a time"
                                                 : " for every node, even one at a time");
  if (report.together.empty()) return text;
  return fmt::format("{} for {}{}", text, name_nodes(report.together),
                     report.together.size() > 1 ? " together" : "");
}

std::string describe_gate(const Report& report) {
  auto scope = report.peers > 0 ? "with " + counted(report.peers, "peer") : "this node only";
  if (report.scope == "cluster") scope = counted(std::ssize(report.nodes), "node");
  Strings counts;
  for (const auto& [level, noun] : {std::pair(Level::refuse, "refusal"),
                                    {Level::unknown, "unknown"},
                                    {Level::warn, "warning"}}) {
    if (const auto count = count_at(report, level); count > 0)
      counts.push_back(counted(count, noun));
  }
  if (const auto waived = std::ranges::count_if(report.findings, &Finding::waived); waived > 0)
    counts.push_back(fmt::format("{} waived", waived));
  counts.push_back(fmt::format("{} passed", report.passed.size()));
  if (report.waited_ms > 0) scope += "; after waiting " + duration_text(report.waited_ms);
  return fmt::format("{} ({}; {})", describe_question(report), join(counts), scope);
}

std::string left_out(const Report& report) {
  Strings missing;
  for (const auto& gap : report.not_examined) {
    if (gap.matters && !has(missing, gap.missing)) missing.push_back(gap.missing);
  }
  return missing.empty() ? "" : "; not examined: " + join(missing);
}

}  // namespace

std::string replica_counts(const Report& report) {
  std::optional<ReplicaCount> total;
  for (const auto& node : report.nodes) {
    if (!node.replicas) continue;
    if (!total) total.emplace();
    total->assigned += node.replicas->assigned;
    total->in_sync += node.replicas->in_sync;
  }
  const bool all_run = std::ranges::all_of(report.nodes, &NodeSummary::running);
  return total ? fmt::format("{} of {} in sync{}", total->in_sync,
                             counted(total->assigned, "replica"),
                             all_run ? "" : " on the nodes that run")
               : "";
}

std::string verdict_line(const Report& report) {
  return fmt::format("{}: {}{}", name_of(report.verdict),
                     report.scanned ? describe_audit(report) : describe_gate(report),
                     left_out(report));
}

}  // namespace preflight
