#include "preflight/gate/diagnose.hpp"

#include "options.hpp"
#include "output.hpp"
#include "preflight/model/json.hpp"
#include "preflight/probes/server_logs.hpp"

namespace preflight {
namespace {

constexpr int storage_cause = 1;
constexpr int unusable_input = 2;

std::optional<NodeNow> node_now(const Arguments& arguments) {
  if (!arguments.flag("config") && !arguments.flag("unit") && !arguments.flag("from-env"))
    return std::nullopt;
  auto facts = collect_facts(node_query(arguments));
  auto request =
      request_for(arguments, facts.service.pid ? operations::restart : operations::start);
  return NodeNow{std::move(request), std::move(facts)};
}

}  // namespace

int run_diagnose(const Arguments& arguments) {
  const Output output(arguments, {Format::text, Format::json});
  if (arguments.operands.empty())
    throw UsageError("diagnose needs a log file, a folder of logs, or - for the standard input.");
  LogReader reader(node_now(arguments));
  auto logs = read_server_logs(
      arguments.operands,
      [&](const std::string& file, const Stream& bytes) { return reader.read(file, bytes); });
  auto diagnosis = reader.diagnosis();
  // A report on no lines at all would read like a clean result.
  if (logs.files.empty() || diagnosis.lines == 0) {
    for (const auto& log : logs.unread) complain(log.file + ": " + log.reason, {log.remedy});
    return unusable_input;
  }
  diagnosis.files = std::move(logs.files);
  diagnosis.unread = std::move(logs.unread);
  diagnosis.passed_over = std::move(logs.passed_over);
  output.write(output.format() == Format::json ? to_json(diagnosis)
                                               : render_diagnosis(diagnosis, output.terminal()));
  // The report may have gone to a file or to a program.
  for (const auto& log : diagnosis.unread) complain(log.file + " was not read in full.");
  if (diagnosis.storage_cause_found) return storage_cause;
  return diagnosis.unread.empty() ? 0 : unusable_input;
}

}  // namespace preflight
