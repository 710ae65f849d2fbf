// Whether the nodes that stay can still find the controllers, or ZooKeeper.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/quorum.hpp"
#include "preflight/view/voter_change.hpp"
#include "preflight/view/zookeeper_users.hpp"

namespace preflight {
namespace {

bool knows_only_those_that_go(const Context& c, const Node& asker, const Strings& addresses) {
  return std::ranges::all_of(addresses, [&](const std::string& address) {
    return std::ranges::any_of(c.cluster.nodes(), [&](const Node& node) {
      return node.facts.kind == c.node.facts.kind &&
             (&node == &c.node || c.stops_with(node.name())) && is_address_of(node, address, asker);
    });
  });
}

/// Such a voter's address was there to be listed, whenever a broker started.
bool keeps_a_first_voter(const Context& c) {
  const auto* log = c.cluster.authority() == nullptr ? nullptr : c.cluster.authority()->metadata();
  const auto voters = quorum_of(c.node, c.cluster).ids();
  return log != nullptr && std::ranges::any_of(log->first_voters, [&](const Voter& first) {
           return has(voters, first.id) && first.id != c.node.id &&
                  !c.stops_with(std::to_string(first.id));
         });
}

Outcome sole_address(const Context& c) {
  Strings cut_off;
  Strings voters;
  Strings in_doubt;
  for (const auto& asker : c.cluster.nodes()) {
    const auto addresses = first_addresses(asker, c.node.facts.kind);
    if (&asker == &c.node || c.stops_with(asker.name()) || addresses.empty()) continue;
    // Only a voter also asks the voters that its metadata log names.
    const bool is_a_voter = c.node.is_kafka() && asker.is_voter();
    if (knows_only_those_that_go(c, asker, addresses)) {
      (is_a_voter ? voters : cut_off).push_back(asker.name());
    } else if (!is_a_voter && asker.runs_with_an_older_config()) {
      in_doubt.push_back(asker.name());
    }
  }
  Outcome out = resting_on(Need::other_nodes);
  const std::string_view key = c.node.is_zookeeper() ? "zookeeper.connect" : bootstrap_servers_key;
  constexpr std::string_view restart =
      "Restart each of those nodes once kafka-preflight restart says go there. Then ask again.";
  const auto report = [&](Level level, const Strings& nodes, std::string_view when) {
    if (nodes.empty()) return;
    out.add(level, c.node.config_subject(),
            fmt::format("The config of {} names no address of a server that stays. "
                        "Such a node would not find the remaining servers{}.",
                        name_all(nodes, "node"), when))
        .remedy =
        fmt::format("On each of those nodes, list the servers that stay in {}. {}", key, restart);
  };
  report(Level::refuse, cut_off, "");
  report(Level::warn, voters, " if it started with a new disk");
  if (in_doubt.empty()) return out;
  out.add(
         c.node.is_zookeeper() || keeps_a_first_voter(c) ? Level::warn : Level::unknown,
         c.node.config_subject(),
         fmt::format(
             "The config file of {} was changed after the server had started. "
             "A running server keeps the {} that it started with. "
             "If that list names no server that stays, the node will lose its connection to the cluster.",
             name_all(in_doubt, "node"), key))
      .remedy = restart;
  return out;
}

constexpr Rule sole_address_rule{
    .id = "retire.sole-address",
    .when = before_retiring_a_node,
    .nodes = server_nodes,
    .applies =
        [](const Context& c) {
          if (c.node.is_zookeeper()) return !ends_the_ensemble(c);
          return c.node.settings.controller && quorum_of(c.node, c.cluster).voters.size() > 1;
        },
    .needs = {Need::config},
    .draws_on_peers = {Probe::config, Probe::service},
    .check = sole_address,
    .summary = "Another node has no other address for the controllers or for ZooKeeper.",
    .why =
        "A broker looks for the controllers or for ZooKeeper only at the addresses that it started with. "
        "This check compares addresses as text, so it does not recognize an alias.",
    .example =
        "Broker 1 started when controller 100 was the only voter. "
        "You add controller 101, also to the broker's config file, and you retire 100. "
        "The broker keeps trying the address of 100, and is fenced until you restart it.",
    .remedy = "List the servers that stay in that node's config, and restart that node.",
    .source = "KafkaRaftClient.maybeSendFetchToBestNode; StaticHostProvider",
};

}  // namespace

Rules retire_addresses_rules() { return {sole_address_rule}; }

}  // namespace preflight
