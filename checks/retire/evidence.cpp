// Whether the facts show what still needs the node.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/majority.hpp"
#include "preflight/view/quorum.hpp"
#include "preflight/view/replicas.hpp"
#include "preflight/view/retirement.hpp"
#include "preflight/view/zookeeper_users.hpp"

namespace preflight {
namespace {

std::string doubt_about_partitions(const Context& c) {
  const auto* dir = retired_directory(c);
  if (!c.node.settings.broker || (dir != nullptr && !dir->facts.use.partitions) ||
      knows_the_assignment(c))
    return {};
  if (const auto gap = gap_in(c, Need::whole_assignment))
    return "Nothing shows which partitions are assigned to this broker. " +
           as_sentence((gap->reason.starts_with("needs ") ? "this check " : "") + gap->reason);
  return fmt::format(
      "The newest evidence is {}. It may not show this broker's partitions as they are now.",
      describe_source(c, *c.assigned->source));
}

std::string doubt_about_voters(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  if (c.node.is_kafka()) {
    if (!c.node.settings.controller) return {};
    const auto* authority = c.cluster.authority();
    if (quorum.voters.empty() || authority == nullptr ||
        (quorum.is_dynamic() && !shows_the_present(c, *authority)))
      return "Nothing shows which controllers are the voters of the quorum now.";
    if (!quorum.is_dynamic()) return {};
  }
  if (quorum.seat_of(c.node) == nullptr) return {};
  const auto majority = majority_once_retired(c);
  if (majority.state != Majority::State::unknown) return {};
  return "Nothing shows whether the voters that remain form a majority." +
         (majority.account.empty() ? "" : fmt::format(" Detail: {}.", majority.account));
}

std::string doubt_about_zookeeper(const Context& c) {
  const auto users = zookeeper_users(c);
  if (users.is_unused()) return {};
  if (!ends_the_ensemble(c)) return doubt_about_voters(c);
  if (!users.kafka.empty() || !users.others.empty()) return {};
  std::string doubt = "ZooKeeper may still be in use.";
  for (const auto& clause : users.doubts) doubt += " " + as_sentence(clause);
  return doubt;
}

Outcome unknown_state(const Context& c) {
  Strings doubts;
  if (c.node.is_kafka())
    doubts = {doubt_about_partitions(c), c.operation().retires_node ? doubt_about_voters(c) : ""};
  if (c.node.is_zookeeper()) doubts = {doubt_about_zookeeper(c)};
  std::erase(doubts, "");
  Outcome out;
  for (auto& doubt : doubts) out.unknown(c.node.config_subject(), std::move(doubt));
  return out;
}

constexpr Rule unknown_state_rule{
    .id = "retire.unknown-state",
    .when = before_a_retirement,
    .nodes = server_nodes,
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = unknown_state,
    .summary = "The facts do not show what still needs this node or log directory.",
    .why =
        "A stopped node knows the cluster only as it was at the stop. "
        "In ZooKeeper mode, only ZooKeeper knows the partitions. "
        "Only a controller knows whether a migration is finalized.",
    .example =
        "Broker 4 had no replicas when you stopped it last week. "
        "Since then, it has been assigned a replica of a new topic. "
        "Its own metadata log does not show that, so the broker looks safe to retire.",
    .remedy =
        "Pass new facts of the controllers or the ZooKeeper servers, and of the brokers, with --host or --peer. "
        "Use --absent to name the nodes that are gone.",
    .source = "kafka-preflight-retire(1)",
    .always = true,
};

}  // namespace

Rules retire_evidence_rules() { return {unknown_state_rule}; }

}  // namespace preflight
