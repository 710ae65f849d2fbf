#include "findings.hpp"
#include "preflight/view/procedure.hpp"
#include "preflight/view/readiness.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {

NodeSummary summarise(const Context& context) {
  const auto& facts = context.node.facts;
  NodeSummary summary{.node = context.node.name(),
                      .host = facts.host,
                      .role = context.node.role(),
                      .running = context.node.running,
                      .config = facts.config.path,
                      .config_source = facts.config.source,
                      .version = describe_version(facts.service),
                      .user = describe_user(facts.service),
                      .limits_source = facts.service.limits.origin,
                      .procedure = procedure_of(context),
                      .release = facts.service.version,
                      .rack = facts.config.rack.value_or(""),
                      .pid = facts.service.pid};
  if (context.operation().follows_a_start) summary.replicas = count_replicas(context);
  if (const auto& [phase, evidence, recorded] = context.phase; phase) {
    summary.phase =
        fmt::format("{} ({})", name_of(*phase), evidence.empty() ? "given" : "from " + evidence);
  }
  if (const auto* source = context.assigned->source)
    summary.metadata = describe_source(context, *source);
  for (const auto& dir : facts.directories) {
    summary.directories.push_back(
        {dir.path, dir.mount.point, dir.disks.physical,
         dir.space ? std::optional(used_percent(*dir.space)) : std::nullopt});
  }
  return summary;
}

void report_on_files(Report& report, const Facts& facts) {
  report.nodes.clear();
  for (auto& finding : report.findings) finding.node.clear();
  report.scanned.emplace();
  for (const auto& dir : facts.directories) {
    report.scanned->files += dir.scan.files;
    report.scanned->bytes += dir.scan.bytes;
  }
}

}  // namespace preflight
