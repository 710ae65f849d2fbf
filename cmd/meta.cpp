#include "options.hpp"
#include "output.hpp"
#include "preflight/edit/meta_writer.hpp"
#include "preflight/gate/gate.hpp"
#include "preflight/model/json.hpp"

namespace preflight {
namespace {

Edit edit_of(const Arguments& arguments) {
  if (arguments.command == "meta init") return Edit::init;
  const auto version = arguments.value("to");
  if (version != "0" && version != "1") throw UsageError("meta convert needs --to 0 or --to 1");
  return version == "0" ? Edit::to_version_0 : Edit::to_version_1;
}

}  // namespace

int run_meta(const Arguments& arguments) {
  const Output output(arguments, {Format::text, Format::json});
  auto request = gate_request(arguments, Gate::format);
  request.edit = edit_of(arguments);
  const auto facts = collect_facts(node_query(arguments));
  if (facts.kind != NodeKind::kafka)
    throw UsageError(facts.config.path + ": not a Kafka broker's config");
  auto plan = plan_edit(request, facts, read_evidence(arguments));
  if (arguments.flag("apply") && !plan.changes.empty()) {
    apply_changes(plan.changes, facts);
    plan.changed = true;
  }
  output.write(output.format() == Format::json ? to_json(plan)
                                               : render_edit(plan, output.terminal()));
  return exit_status(plan.verdict);
}

}  // namespace preflight
