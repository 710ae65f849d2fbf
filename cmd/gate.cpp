#include "preflight/gate/gate.hpp"

#include "evidence.hpp"
#include "options.hpp"
#include "output.hpp"
#include "patch.hpp"
#include "release_options.hpp"
#include "state_file.hpp"
#include "waiting.hpp"
#include "wrapped_command.hpp"

namespace preflight {

int run_gate(const Arguments& arguments) {
  const Output output(arguments);
  auto request = request_for(arguments, gate_named(arguments.command));
  auto query = node_query(arguments);
  query.target_jars = read_release_options(arguments, request);
  query.target = request.target;
  query.of_next_start = request.operation.starts;
  if (!arguments.wrapped.empty()) adopt_command(arguments, query, request);
  if (output.format() == Format::patch) check_offers_patch(arguments, request.operation);
  ConfigFacts config;
  Witnesses witnesses(arguments, arguments.values("peer"), query.patience);
  const auto report = judge_patiently(arguments, request, [&] {
    auto& evidence = witnesses.gather();
    if (!evidence.state) recall_state(arguments, query.patience, evidence);
    query.peers_version = commonest_release(evidence.peers);
    const auto facts = collect_facts(query);
    witnesses.excuse_host_of(facts);
    config = facts.config;
    request.now_ms = now_ms();
    const auto asked = as_the_image_does(request, facts, arguments.flag("cluster-id"));
    renew_state(asked, facts, query.patience, evidence);
    return judge_node(asked, facts, evidence);
  });
  if (output.format() == Format::patch)
    return deliver_patch(output, report, request.operation, config);
  const int status = [&] {
    try {
      return output.deliver(report);
    } catch (const std::runtime_error& error) {
      // At boot the verdict counts, whether or not anyone can read it.
      if (!request.boot) throw;
      complain(error.what(), {verdict_line(report)});
      return exit_status(report.verdict);
    }
  }();
  if (arguments.wrapped.empty()) return status;
  if (report.verdict != Verdict::go) return command_not_run;
  execute(arguments.wrapped);
}

}  // namespace preflight
