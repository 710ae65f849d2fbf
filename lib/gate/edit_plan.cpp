#include "judgement.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/gate/gate.hpp"
#include "preflight/view/identity.hpp"

namespace preflight {
namespace {

std::string lines_of(const Settings& values) {
  std::string text;
  for (const char* key : {"version", "broker.id", "node.id", "cluster.id", "directory.id"}) {
    if (values.contains(key)) text += fmt::format("{}={}\n", key, properties_value(values.at(key)));
  }
  return text;
}

MetaChange plan_change(const Context& c, const Dir& dir) {
  constexpr std::size_t digits_in_name = 12;
  const auto& old = dir.facts.kafka.meta;
  const bool version_1 = c.request.meta_version == 1;
  // A new file gets no directory.id: every release reads it that way, and 3.7 and later add their
  // own.
  Settings values{{"version", version_1 ? "1" : "0"},
                  {version_1 ? "node.id" : "broker.id", std::to_string(c.node.id.value_or(-1))},
                  {"cluster.id", c.cluster_id().value_or("")}};
  if (old.values.contains("directory.id")) values["directory.id"] = old.values.at("directory.id");
  MetaChange change{meta_path(dir.facts), lines_of(old.values), lines_of(values), old.sha256};
  if (!old.sha256.empty())
    change.backup = fmt::format("{}.{}.bak", change.path, old.sha256.substr(0, digits_in_name));
  return change;
}

}  // namespace

EditReport plan_edit(const Request& request, const Facts& facts, const Evidence& evidence) {
  const Cluster cluster(&facts, evidence);
  const Context context(request, cluster.nodes().front(), cluster);
  auto report = judge(request, cluster);
  EditReport plan{.command = std::move(report.gate),
                  .verdict = report.verdict,
                  .nodes = std::move(report.nodes),
                  .findings = std::move(report.findings),
                  .passed = std::move(report.passed),
                  .not_examined = std::move(report.not_examined)};
  if (plan.verdict != Verdict::go) return plan;
  for (const auto* dir : context.edit_targets()) plan.changes.push_back(plan_change(context, *dir));
  return plan;
}

}  // namespace preflight
