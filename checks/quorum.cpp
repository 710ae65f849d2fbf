#include "families.hpp"

namespace preflight {
namespace {

Outcome unproven_format(const Context& c) {
  const auto& node = c.node;
  const bool blank_voter =
      node.settings.controller && std::ranges::any_of(node.dirs, [](const Dir& dir) {
        return dir.facts.use.metadata_log && dir.unformatted();
      });
  if (!blank_voter || node.settings.static_voters.size() == 1) return not_applicable();
  Outcome out;
  if (!c.request.new_cluster) {
    out.unknown(
        node.config_subject(),
        "this blank voter may replace one whose log the quorum still needs, and nothing here "
        "shows the other voters");
  }
  return out;
}

}  // namespace

Rules quorum_rules() {
  return {
      {.id = "quorum.unproven-format",
       .check = unproven_format,
       .gates = {Gate::format},
       .summary = "a voter is to be formatted with no evidence of the quorum",
       .why =
           "A formatted voter has forgotten what it acknowledged. It may then help elect a leader "
           "that lacks committed metadata.",
       .remedy = "pass the other voters' facts with --peer, or --new-cluster if this quorum is "
                 "being founded"},
  };
}

}  // namespace preflight
