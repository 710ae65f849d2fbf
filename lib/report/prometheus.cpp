#include <map>

#include "markup.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/report/render.hpp"

namespace preflight {
namespace {

std::string label(std::string_view name, std::string_view value) {
  return fmt::format("{}=\"{}\"", name,
                     replace_all(replace_all(printable(value), "\\", "\\\\"), "\"", "\\\""));
}

/// A map, since the collector rejects a series that is repeated.
using Samples = std::map<std::string, std::int64_t>;

std::string gauge(std::string_view name, std::string_view help, const std::string& shared,
                  const Samples& samples) {
  auto out =
      fmt::format("# HELP kafka_preflight_{0} {1}\n# TYPE kafka_preflight_{0} gauge\n", name, help);
  for (const auto& [labels, value] : samples)
    out += fmt::format("kafka_preflight_{}{{{}{}}} {}\n", name, shared, labels, value);
  return out;
}

/// As released, whatever the enum's order.
std::int64_t number_of(Level level) {
  constexpr std::array numbered{Level::note, Level::warn, Level::unknown, Level::refuse};
  return std::ranges::find(numbered, level) - numbered.begin();
}

}  // namespace

std::string render_prometheus(const Report& report) {
  // Several nodes on one host write a file each, so every series names its node.
  const bool one_node = report.scope == "node" && report.nodes.size() == 1;
  const auto shared = label("gate", report.gate) + "," +
                      label("node", one_node ? report.nodes.front().node : "all");
  Samples verdicts;
  for (const auto name : names_of(Verdict{}))
    verdicts["," + label("verdict", name)] = name == name_of(report.verdict) ? 1 : 0;
  Samples levels;
  for (const auto name : names_of(Level{})) levels["," + label("level", name)] = 0;
  levels["," + label("level", "waived")] = 0;
  Samples rules;
  for (const auto& rule : report.passed) rules["," + label("rule", rule)] = 0;
  for (const auto& finding : report.findings) {
    ++levels["," + label("level", standing_of(finding))];
    auto& worst = rules["," + label("rule", finding.rule)];
    worst = std::max<std::int64_t>(worst, finding.waived ? 0 : number_of(finding.level));
  }
  return gauge("verdict", "1 for the verdict that the gate gave.", shared, verdicts) +
         gauge("findings", "Findings at each level.", shared, levels) +
         gauge("rule_level", "A rule's worst finding: 0 none, 1 warn, 2 unknown, 3 refuse.", shared,
               rules) +
         gauge("last_run_timestamp_seconds", "When the gate was asked.", shared,
               {{"", report.judged_at_ms / 1000}});
}

}  // namespace preflight
