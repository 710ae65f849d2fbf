#include "preflight/gate/gate.hpp"

#include "findings.hpp"

namespace preflight {
namespace {

bool runs(const Rule& rule, const Context& c) {
  if (!rule.gates.contains(c.gate()) || !rule.nodes.contains(c.node.facts.kind)) return false;
  return rule.always || !c.format_does_nothing() || rule.family() == "meta" ||
         rule.family() == "config";
}

std::string origin_of_version(const ServiceFacts& service) {
  if (service.version_source == Source::option) return "given";
  return service.version_source == Source::assumed ? "assumed: no jars found"
                                                   : "from " + service.jar_dir;
}

std::string_view origin_of_user(Source source) {
  if (source == Source::option) return "given";
  if (source == Source::process) return "of the running process";
  if (source == Source::unit) return "from the unit";
  return source == Source::files ? "owns the data" : "the caller";
}

NodeSummary summarise(const Context& c) {
  const auto& facts = c.node.facts;
  NodeSummary summary{.node = c.node.name(),
                      .host = facts.host,
                      .role = c.node.role(),
                      .running = c.node.running,
                      .config = facts.config.path,
                      .user = fmt::format("{} ({})", facts.service.user.name,
                                          origin_of_user(facts.service.user_source))};
  if (c.node.is_kafka()) {
    summary.version =
        fmt::format("{} ({})", facts.service.version, origin_of_version(facts.service));
  }
  if (const auto& [phase, evidence] = c.phase; phase) {
    summary.phase =
        fmt::format("{} ({})", name_of(*phase), evidence.empty() ? "given" : "from " + evidence);
  }
  return summary;
}

}  // namespace

Report judge_node(const Request& request, const Facts& facts) {
  const Node node(facts);
  const Context context(request, node);
  Report report{.gate = std::string(name_of(request.gate)), .judged_at_ms = request.now_ms};
  report.nodes.push_back(summarise(context));
  for (const auto& rule : all_rules()) {
    if (!runs(rule, context)) continue;
    auto outcome = rule.check(context);
    if (!outcome.not_examined.empty()) {
      report.not_examined.push_back({std::string(rule.id), outcome.not_examined});
    } else if (outcome.applies && outcome.findings.empty()) {
      report.passed.emplace_back(rule.id);
    }
    for (auto& finding : outcome.findings) {
      finding.rule = rule.id;
      finding.node = node.name();
      if (finding.remedy.empty()) finding.remedy = rule.remedy;
      report.findings.push_back(std::move(finding));
    }
  }
  fold_consequences(report.findings, facts.directories);
  conclude(report);
  return report;
}

}  // namespace preflight
