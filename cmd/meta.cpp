#include "evidence.hpp"
#include "options.hpp"
#include "output.hpp"
#include "preflight/edit/meta_writer.hpp"
#include "preflight/gate/gate.hpp"
#include "preflight/model/json.hpp"

namespace preflight {
namespace {

Request request_to_edit(const Arguments& arguments) {
  if (arguments.command == operations::meta_init.name)
    return request_for(arguments, operations::meta_init);
  const auto version = arguments.value("to");
  if (version != "0" && version != "1") throw UsageError("meta convert needs --to 0 or --to 1");
  auto request = request_for(arguments, operations::meta_convert);
  request.meta_version = version == "0" ? 0 : 1;
  return request;
}

}  // namespace

int run_meta(const Arguments& arguments) {
  const Output output(arguments, {Format::text, Format::json});
  auto request = request_to_edit(arguments);
  const auto query = node_query(arguments);
  Witnesses witnesses(arguments, arguments.values("peer"), query.patience);
  const auto& evidence = witnesses.gather();
  const auto facts = collect_facts(query);
  witnesses.excuse_host_of(facts);
  request.now_ms = now_ms();
  if (facts.kind != NodeKind::kafka)
    throw UsageError(facts.config.path + ": not a Kafka broker's config");
  auto plan = plan_edit(request, facts, evidence);
  if (arguments.flag("apply") && !plan.changes.empty()) {
    apply_changes(plan.changes, facts, query.patience);
    plan.changed = true;
  }
  output.write(output.format() == Format::json
                   ? to_json(plan)
                   : render_edit(plan, output.terminal(), output.detail()));
  return exit_status(plan.verdict);
}

}  // namespace preflight
