#include "pages.hpp"
#include "preflight/config/policy.hpp"
#include "preflight/gate/catalogue.hpp"
#include "preflight/model/diagnosis.hpp"
#include "preflight/model/edit_report.hpp"
#include "preflight/model/json.hpp"
#include "preflight/report/render.hpp"

namespace preflight {
namespace {

std::string example_policy() {
  std::string out = R"(# An example for `kafka-preflight --policy`. As it stands it changes nothing.
version = 1

# Defaults for the long options. The command line wins.
[options]
# user = "kafka"
# timeout = 30

# off, note, warn, unknown or refuse.
[levels]
# "mount.volatile" = "refuse"
# "disk.smart-failing" = "refuse"

# A volume that must be mounted. type and source are optional.
# [[mounts]]
# path = "/srv/kafka"
# type = "xfs"

# A finding to accept. node, path and expires are optional.
# [[waivers]]
# rule = "disk.shared-by-jbod"
# node = 4
# path = "/srv/kafka/b"
# reason = "the second disk is on order"
# expires = 2027-01-31

[thresholds]
)";
  for (const auto& each : all_thresholds()) {
    out += replace_all(paragraph("# ", each.meaning, {.width = 96}), "\n  ", "\n# ") +
           fmt::format("{} = {}\n", each.key, Thresholds().*each.member);
  }
  return out;
}

std::string run_by(const Rule& rule) {
  auto page = page_of(rule);
  Strings others;
  for (const auto& operation : operations::all) {
    if (operation.is_gate() && !rule.when(operation)) others.emplace_back(operation.title());
  }
  if (others.size() < 3)
    page.gates = {others.empty() ? "all gates" : "all gates but " + join(others, " and ")};
  return join(commands_of(page));
}

std::string rule_table() {
  std::string out = R"(# Rules

`kafka-preflight explain RULE` and `man kafka-preflight-rules` say why each rule matters and what to do.
This page is generated from the rules' definitions.

A finding is `refuse` only where the operation would fail, lose data or close the way back. It is `unknown`
where something that decides safety could not be read. The rest is `warn` or `note`. A finding that follows
from another is left out until that one is mended or waived.
)";
  std::string_view family;
  for (const auto& rule : all_rules()) {
    if (rule.family() != family)
      out += fmt::format("\n## {}\n\n| Rule | Finds | Run by |\n|---|---|---|\n", rule.family());
    family = rule.family();
    out += fmt::format("| `{}` | {} | {} |\n", rule.id, replace_all(rule.summary, "__", "\\_\\_"),
                       run_by(rule));
  }
  return out;
}

}  // namespace

Files references() {
  return {
      {"docs/rules.md", rule_table()},
      {"share/policy.example.toml", example_policy()},
      {"share/schemas/report.schema.json", json_schema<Report>("kafka-preflight report")},
      {"share/schemas/facts.schema.json", json_schema<Facts>("kafka-preflight facts")},
      {"share/schemas/meta.schema.json",
       json_schema<EditReport>("kafka-preflight meta init and meta convert")},
      {"share/schemas/diagnosis.schema.json", json_schema<Diagnosis>("kafka-preflight diagnose")}};
}

}  // namespace preflight
