#include "evidence.hpp"
#include "option_values.hpp"
#include "options.hpp"
#include "output.hpp"
#include "output_file.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/model/json.hpp"
#include "preflight/probes/other_hosts.hpp"

namespace preflight {
namespace {

std::string file_name_for(const Host& host) {
  return replace_all(replace_all(host.entry(), ":/", "+"), "/", "+") + ".json";
}

void reject_options_of_this_node(const Arguments& arguments) {
  for (const auto& name : arguments.given) {
    if (!has(name_list("host", "via", "timeout", "policy", "output", "output-file"), name))
      throw UsageError(fmt::format(
          "--{} is about this node, and does not reach another host; leave it out, or leave out --host",
          name));
  }
}

int inspect_hosts(const Arguments& arguments, const Output& output) {
  reject_options_of_this_node(arguments);
  const auto hosts = hosts_of(arguments);
  const auto patience = patience_of(arguments);
  const auto folder = arguments.value("output-file");
  const bool as_json = output.format() == Format::json;
  if (as_json && !folder && hosts.size() > 1)
    throw UsageError(
        "each host has a facts file of its own; name a folder for them with --output-file");
  if (folder) make_output_folder(*folder, patience);
  const auto answers =
      ask_hosts(hosts, via_of(arguments), patience, [&](const Host& host, std::string_view text) {
        if (folder) write_output_file(path_join(*folder, file_name_for(host)), text, patience);
        if (!folder && as_json) output.write(text);
      });
  int status = 0;
  for (const auto& [host, facts] : answers) {
    if (!facts) {
      complain(fmt::format("there are no facts from {}: {}", host.entry, host.failure));
      status = exit_status(Verdict::unknown);
    } else if (!folder && !as_json) {
      output.write(
          fmt::format("Host {}\n{}\n", host.entry, render_facts(*facts, output.terminal())));
    }
  }
  return status;
}

}  // namespace

int run_inspect(const Arguments& arguments) {
  const Output output(arguments, {Format::text, Format::json});
  // A policy's hosts are the gates' evidence; with that policy, a node still gives its own facts.
  if (has(arguments.given, "host")) return inspect_hosts(arguments, output);
  if (has(arguments.given, "via")) throw UsageError("--via needs --host");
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
