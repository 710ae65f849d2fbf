// Whether the hosts that --host names have given their facts.
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

bool asks_hosts(const Context& c) { return !c.cluster.asked_hosts().empty(); }

Outcome no_facts(const Context& c) {
  Outcome out;
  for (const auto& host : c.cluster.asked_hosts()) {
    if (!host.failure.empty())
      out.unknown(host.entry, "there are no facts from this host: " + host.failure).retryable =
          host.may_recover;
  }
  return out;
}

constexpr Rule no_facts_rule{
    .id = "host.no-facts",
    .when = before_any_change,
    .nodes = every_node,
    .applies = asks_hosts,
    .check = no_facts,
    .summary = "a host failed, stayed silent, or printed something else than its facts",
    .why =
        "Its node may be the one that cannot spare this one. The other hosts' facts are still judged.",
    .remedy =
        "check how the host and its config are spelled; a file of hosts is --host @FILE. Check that the command in --via reaches the host with no prompt, and finds kafka-preflight there. If the host is only slow, raise --timeout. If it is down for good, take it out of the list, and also name its node with --absent",
    .supersedes = {"cluster.missing-facts", "quorum.unknown-state", "replica.unknown-state",
                   "ready.unknown-state"},
    .always = true,
    .across_nodes = true,
};

Outcome older_program(const Context& c) {
  Outcome out;
  for (const auto& host : c.cluster.asked_hosts()) {
    if (!host.older_release.empty())
      out.warn(host.entry,
               fmt::format("it has kafka-preflight {}, whose facts lack what some rules need",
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
    .summary = "a host has an older release of this program",
    .why = "Its facts are used, but the rules that need newer ones are not examined.",
    .remedy = "install this release of kafka-preflight on that host",
    .across_nodes = true,
};

}  // namespace

Rules host_answers_rules() { return {no_facts_rule, older_program_rule}; }

}  // namespace preflight
