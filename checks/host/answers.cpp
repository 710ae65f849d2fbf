// Whether the hosts that --host names have given their facts.
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

bool asks_hosts(const Context& c) { return !c.cluster.asked_hosts().empty(); }

Outcome no_facts(const Context& c) {
  Outcome out;
  for (const auto& host : c.cluster.asked_hosts()) {
    if (!host.failure.empty())
      out.unknown(host.entry, fmt::format("There are no facts from this host ({}).", host.failure))
          .retryable = host.may_recover;
  }
  return out;
}

constexpr Rule no_facts_rule{
    .id = "host.no-facts",
    .when = before_any_change,
    .nodes = every_node,
    .applies = asks_hosts,
    .check = no_facts,
    .summary = "A host failed, gave no answer, or printed something other than its facts.",
    .why =
        "The node on that host may be the one that makes this operation unsafe. "
        "The facts of the other hosts are still judged.",
    .example =
        "You run kafka-preflight restart --host @hosts on broker 1, and ssh to kafka-3 needs a password. "
        "Broker 3 may have crashed a moment ago and still be listed in the ISR, so the verdict is unknown.",
    .remedy =
        "Check the spelling of the host and of its config path. "
        "For a file of hosts, write --host @FILE. "
        "Check that the command in --via reaches the host with no prompt, and finds kafka-preflight there. "
        "If the host is only slow, raise --timeout. "
        "If the host is permanently down, remove it from the list, and also name its node with --absent.",
    .source = "kafka-preflight-restart(1)",
    .supersedes = {"cluster.missing-facts", "quorum.unknown-state", "replica.unknown-state",
                   "ready.unknown-state"},
    .always = true,
    .across_nodes = true,
};

Outcome older_program(const Context& c) {
  Outcome out;
  for (const auto& host : c.cluster.asked_hosts()) {
    if (!host.older_release.empty())
      out.warn(
          host.entry,
          fmt::format("This host has kafka-preflight {}, whose facts lack what some rules need.",
                      host.older_release));
  }
  return out;
}

constexpr Rule older_program_rule{
    .id = "host.older-program",
    .when = before_any_change,
    .nodes = every_node,
    .applies = asks_hosts,
    .check = older_program,
    .summary = "A host has an older release of kafka-preflight.",
    .why = "The facts of that host are used, but the rules that need newer facts are not examined.",
    .example =
        "You upgrade kafka-preflight on kafka-1 only, and run it there with --host @hosts. "
        "The other hosts answer with release 1.0.0, and the report lists some rules as not examined.",
    .remedy = "Install this release of kafka-preflight on that host.",
    .source = "kafka-preflight-inspect(1)",
    .across_nodes = true,
};

}  // namespace

Rules host_answers_rules() { return {no_facts_rule, older_program_rule}; }

}  // namespace preflight
