// Whether the facts files are enough to judge by.
#include <set>

#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

Outcome stale_facts(const Context& c) {
  const bool about_now =
      c.operation().is_about_now() || (c.operation().formats && c.node.is_voter());
  const auto limit =
      about_now ? c.thresholds().live_facts_max_age_seconds : c.thresholds().facts_max_age_seconds;
  Outcome out;
  for (const auto& node : c.cluster.nodes()) {
    const auto age = c.request.now_ms - node.facts.taken_at_ms;
    if (std::abs(age) <= limit * 1000 || (&node == &c.node && !c.cluster.is_judged_whole()))
      continue;
    out.unknown(
           node.facts.host,
           fmt::format(
               "The facts of this host were taken {} {}. This gate accepts facts that are at most {} old.",
               duration_text(std::abs(age)), age > 0 ? "ago" : "in the future",
               duration_text(limit * 1000)))
        .node = node.name();
  }
  return out;
}

constexpr Rule stale_facts_rule{
    .id = "cluster.stale-facts",
    .when = before_any_change,
    .nodes = every_node,
    .check = stale_facts,
    .summary = "The facts of a node are too old, or are dated in the future.",
    .why =
        "Facts show a node at one moment, and the cluster may have changed since then. "
        "A gate that stops a node needs facts that are at most a few minutes old.",
    .example =
        "You collect the facts, restart broker 1, and ten minutes later use the same files for broker 2. "
        "The files still show broker 1 in the ISR, although it may not have caught up yet.",
    .remedy =
        "Check that the clocks of the hosts agree. "
        "Then collect the facts again with --host, or run this on each node: kafka-preflight inspect -o json",
    .source = "kafka-preflight-cluster(1); kafka-preflight-policy(5)",
    .always = true,
    .across_nodes = true,
};

Outcome duplicate_facts(const Context& c) {
  Outcome out;
  std::set<std::string> places;
  for (const auto& node : c.cluster.nodes()) {
    if (!places.insert(place_of(node.facts)).second)
      out.unknown(node.facts.host, "There are two sets of facts from this node.").node =
          node.name();
  }
  return out;
}

constexpr Rule duplicate_facts_rule{
    .id = "cluster.duplicate-facts",
    .when = before_any_change,
    .nodes = every_node,
    .check = duplicate_facts,
    .summary = "Two facts files are from the same node.",
    .why =
        "Either one of the files is out of date, or this node was inspected twice and another node was missed.",
    .example =
        "The folder of facts holds kafka2.json from today and kafka2-old.json from an earlier run. "
        "The two files can disagree about whether broker 2 is running.",
    .remedy = "Pass exactly one facts file for each node.",
    .source = "kafka-preflight-cluster(1)",
    .always = true,
    .across_nodes = true,
};

Outcome missing_facts(const Context& c) {
  if (!c.cluster.is_judged_whole()) return not_applicable();
  std::set<std::int32_t> ids;
  const auto add = [&](const Ids& more) { ids.insert(more.begin(), more.end()); };
  if (const auto* authority = c.cluster.authority()) add(authority->metadata()->brokers);
  const auto* znodes = c.cluster.znodes();
  if (znodes != nullptr && c.phase.phase != Phase::kraft) {
    add(znodes->live_brokers);
    add(znodes->assigned_brokers);
  }
  bool uses_zookeeper = false;
  for (const auto& node : c.cluster.nodes()) {
    if (node.is_kafka() && (!node.settings.zookeeper_mode || node.settings.migration_enabled))
      add(node.voters());
    uses_zookeeper =
        uses_zookeeper ||
        (node.is_kafka() && (node.settings.zookeeper_mode || node.settings.migration_enabled));
  }
  Outcome out;
  for (const auto id : ids) {
    const auto name = std::to_string(id);
    if (c.cluster.nodes_called(name).empty() && !c.cluster.is_absent(name))
      out.unknown("node " + name,
                  "This node belongs to the cluster, but there are no facts from it.");
  }
  if (uses_zookeeper && c.cluster.zookeeper() == nullptr && c.operation().changes_mode()) {
    out.unknown("ZooKeeper",
                "The cluster uses ZooKeeper, but there are no facts from any ZooKeeper server.");
  }
  return out;
}

constexpr Rule missing_facts_rule{
    .id = "cluster.missing-facts",
    .when = before_any_change,
    .nodes = every_node,
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = missing_facts,
    .summary = "There are no facts from one of the cluster's nodes.",
    .why =
        "A verdict for the whole cluster needs every node. "
        "For example, one broker that cannot roll back blocks the whole rollback, and it may be the broker that was left out.",
    .example =
        "Broker 4 was added last week, but it is not in your list of hosts. "
        "Brokers 1 to 3 are ready to roll back, and nobody sees that broker 4 has a version 1 meta.properties file.",
    .remedy =
        "Add the facts of that node. If the node no longer exists, name its id with --absent instead.",
    .source = "kafka-preflight-cluster(1)",
    .always = true,
    .across_nodes = true,
};

}  // namespace

Rules cluster_facts_rules() { return {stale_facts_rule, duplicate_facts_rule, missing_facts_rule}; }

}  // namespace preflight
