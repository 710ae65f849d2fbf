#include "options.hpp"
#include "output.hpp"
#include "preflight/model/json.hpp"

namespace preflight {

int run_inspect(const Arguments& arguments) {
  const Output output(arguments, {Format::text, Format::json});
  auto query = node_query(arguments);
  query.scan.for_peers = output.format() == Format::json;
  // Enough for most nodes, and over in a moment.
  if (query.scan.for_peers) query.scan.coordinator_limit_bytes = std::int64_t{64} << 20U;
  const auto facts = collect_facts(query);
  // With no config there are no facts to show, only the reason.
  if (!facts.probed.contains(Probe::config)) {
    throw std::runtime_error(
        facts.failures.empty()
            ? facts.io_faults.listed.back().path + ": " + facts.io_faults.listed.back().error
            : facts.failures.front().subject + ": " + facts.failures.front().detail);
  }
  output.write(output.format() == Format::json ? to_json(facts)
                                               : render_facts(facts, output.terminal()));
  return 0;
}

}  // namespace preflight
