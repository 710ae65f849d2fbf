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
    out.unknown(node.facts.host,
                fmt::format("its facts were taken {} {}, and this gate takes up to {}",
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
    .summary = "a node's facts are too old",
    .why =
        "Facts are a picture of one moment. The gates that stop a node need one of minutes ago at most.",
    .remedy =
        "take them again, with --host or `kafka-preflight inspect -o json`, and check the clocks",
    .always = true,
    .across_nodes = true,
};

Outcome duplicate_facts(const Context& c) {
  Outcome out;
  std::set<std::string> places;
  for (const auto& node : c.cluster.nodes()) {
    if (!places.insert(place_of(node.facts)).second)
      out.unknown(node.facts.host, "there are two sets of facts from this node").node = node.name();
  }
  return out;
}

constexpr Rule duplicate_facts_rule{
    .id = "cluster.duplicate-facts",
    .when = before_any_change,
    .nodes = every_node,
    .check = duplicate_facts,
    .summary = "two facts files are from one node",
    .why = "One is out of date, or another node was missed.",
    .remedy = "pass one file for each node",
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
      out.unknown("node " + name, "the cluster names this node, but there are no facts from it");
  }
  if (uses_zookeeper && c.cluster.zookeeper() == nullptr && c.operation().changes_mode()) {
    out.unknown("ZooKeeper",
                "the cluster uses ZooKeeper, but there are no facts from any of its servers");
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
    .summary = "a node of the cluster has no facts",
    .why =
        "One broker that cannot go back stops a rollback, and it may be the one that was left out.",
    .remedy = "add its facts, or name it with --absent if it is gone",
    .always = true,
    .across_nodes = true,
};

}  // namespace

Rules cluster_facts_rules() { return {stale_facts_rule, duplicate_facts_rule, missing_facts_rule}; }

}  // namespace preflight
