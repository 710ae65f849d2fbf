// Where the nodes must agree with each other.
#include <map>

#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

/// A finding of a rule across nodes. A gate on one node's start or stop minds only its own.
void report(const Context& c, Outcome& out, Level level, const Node& node, std::string message) {
  if (&node != &c.node && !c.cluster.is_judged_whole() && !c.operation().is_migration_step())
    return;
  out.add(level, node.config_subject(), std::move(message)).node = node.name();
}

Outcome id_mismatch(const Context& c) {
  const auto& id = c.cluster.id();
  const bool chroot_is_empty = c.cluster.zookeeper() != nullptr && c.cluster.znodes() == nullptr;
  Outcome out;
  for (const auto& node : c.cluster.nodes()) {
    const auto own = &node == &c.node && !node.stored_cluster_id && node.is_kafka()
                         ? c.request.cluster_id
                         : node.stored_cluster_id;
    if (!own) continue;
    if (id && own != id) {
      report(c, out, Level::refuse, node,
             fmt::format("its cluster id is {}, but {} {}", *own,
                         c.cluster.znodes() != nullptr ? "ZooKeeper's is" : "the other nodes have",
                         *id));
    } else if (chroot_is_empty && !node.settings.zookeeper_connect.empty() &&
               (node.settings.zookeeper_mode || node.settings.migration_enabled)) {
      report(c, out, Level::refuse, node,
             fmt::format(
                 "ZooKeeper has no {}/cluster/id: it has lost its data, or the chroot is wrong",
                 chroot_of(node.settings.zookeeper_connect)));
    }
  }
  return out;
}

constexpr Rule id_mismatch_rule{
    .id = "cluster.id-mismatch",
    .when = before_a_start_or_edit,
    .nodes = every_node,
    .needs = {Need::identity},
    .draws_on_peers = cluster_state,
    .check = id_mismatch,
    .summary = "the nodes do not agree on the cluster's id",
    .why =
        "A node of another cluster is turned away, and a ZooKeeper that has lost /cluster/id makes a new one.",
    .remedy =
        "use the cluster's id and the right disks; check zookeeper.connect and its chroot. "
        "Leave meta.properties as it is",
    .cause = Cause::identity,
    .across_nodes = true,
};

Outcome duplicate_id(const Context& c) {
  Outcome out;
  std::map<std::string, const Node*> owners;
  for (const auto& node : c.cluster.nodes()) {
    const auto claim = [&](const std::string& what) {
      const auto [owner, first] = owners.emplace(what, &node);
      if (first || place_of(owner->second->facts) == place_of(node.facts)) return;
      report(
          c, out, Level::refuse, *owner->second,
          fmt::format("{} is used on {} too, by {}", what, node.facts.host, node.config_subject()));
    };
    if (node.id && (node.is_zookeeper() || !node.is_blank())) claim("node id " + node.name());
    for (const auto& dir : node.dirs) {
      if (dir.identity.directory_id) claim("directory.id " + dir.identity.directory_id->text());
    }
  }
  return out;
}

constexpr Rule duplicate_id_rule{
    .id = "cluster.duplicate-id",
    .nodes = every_node,
    .needs = {Need::identity},
    .check = duplicate_id,
    .summary = "two nodes have one node id or directory id",
    .why = "It is what a machine image that was taken after formatting leads to.",
    .remedy = "give the clone an id of its own and blank disks",
    .cause = Cause::identity,
    .log_lines = {"is already registered with directory", "DUPLICATE_BROKER_REGISTRATION"},
    .across_nodes = true,
};

/// Reports the nodes whose value is not the commonest. An empty value does not take part.
template <class Value>
Outcome disagreement(const Context& c, Level level, std::string_view what, Value value_of) {
  std::map<std::string, int> votes;
  for (const auto& node : c.cluster.nodes()) {
    if (auto value = value_of(node); !value.empty())
      votes[std::move(value)] += &node == &c.node ? 2 : 3;
  }
  Outcome out;
  if (votes.size() < 2) return out;
  const auto usual =
      std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  for (const auto& node : c.cluster.nodes()) {
    if (const auto value = value_of(node); !value.empty() && value != usual) {
      report(c, out, level, node,
             fmt::format("{} {} here, and {} on other nodes", what, value, usual));
    }
  }
  return out;
}

Outcome voters_differ(const Context& c) {
  return disagreement(c, refuse_if(c.operation().is_migration_step() || c.operation().formats),
                      "the voters are",
                      [](const Node& node) { return join(node.settings.static_voters, ","); });
}

constexpr Rule voters_differ_rule{
    .id = "cluster.voters-differ",
    .nodes = every_node,
    .needs = {Need::config},
    .check = voters_differ,
    .summary = "the nodes list different voters",
    .why = "Two lists can elect two leaders.",
    .remedy = "give every node the same controller.quorum.voters",
    .cause = Cause::identity,
    .across_nodes = true,
};

Outcome ensembles_differ(const Context& c) {
  return disagreement(c, Level::warn, "the ensemble is", [](const Node& node) {
    return node.is_zookeeper() && node.zookeeper.standalone ? "standalone"
                                                            : join(node.zookeeper.voters, ",");
  });
}

constexpr Rule ensembles_differ_rule{
    .id = "cluster.ensembles-differ",
    .nodes = every_node,
    .needs = {Need::config},
    .check = ensembles_differ,
    .summary = "the ZooKeeper servers list different members",
    .why = "That is right only in the middle of a change of members.",
    .remedy = "give every server the same server.N lines",
    .across_nodes = true,
};

Outcome versions_differ(const Context& c) {
  return disagreement(c, Level::warn, "Kafka is", [](const Node& node) {
    const bool known = node.is_kafka() && node.facts.service.version_source != Source::assumed;
    return known ? fmt::format("{}.{}", node.installed.major, node.installed.minor) : "";
  });
}

constexpr Rule versions_differ_rule{
    .id = "cluster.versions-differ",
    .nodes = every_node,
    .applies =
        [](const Context& c) {
          return c.operation().is_migration_step() || c.phase.phase == Phase::pre_migration ||
                 c.phase.phase == Phase::dual_write;
        },
    .needs = {Need::service},
    .draws_on_peers = {Probe::service},
    .check = versions_differ,
    .summary = "the nodes run different Kafka releases during a migration",
    .why = "That is right only in the middle of an upgrade, which should not overlap a migration.",
    .remedy = "finish the upgrade first",
    .across_nodes = true,
};

Outcome flags_differ(const Context& c) {
  if (c.phase.phase == Phase::kraft) return not_applicable();
  return disagreement(c, refuse_if(c.operation().changes_mode()), "the migration flag is",
                      [](const Node& node) {
                        return node.is_kafka() && node.settings.controller
                                   ? fmt::format("{}", node.settings.migration_enabled)
                                   : "";
                      });
}

constexpr Rule flags_differ_rule{
    .id = "cluster.flags-differ",
    .nodes = every_node,
    .needs = {Need::config},
    .check = flags_differ,
    .summary = "some controllers have the migration flag and some not",
    .why = "The copy waits for all of them, and one without it can finalize the migration.",
    .remedy = "set the flag on every controller",
    .cause = Cause::identity,
    .across_nodes = true,
};

Outcome peer_blocks_rollback(const Context& c) {
  if (c.cluster.is_judged_whole()) return not_applicable();
  Outcome out;
  for (const auto& node : c.cluster.nodes()) {
    const bool version_1 = std::ranges::any_of(node.dirs, [](const Dir& dir) {
      return dir.facts.use.partitions && dir.identity.version == 1;
    });
    const bool id_too_high =
        node.settings.generates_ids && node.settings.id > node.settings.highest_manual_id;
    if (&node == &c.node || !node.is_kafka() || !node.settings.broker_only()) continue;
    std::string_view obstacle;
    if (id_too_high) obstacle = "an id above reserved.broker.max.id";
    if (!node.kafka.has_zookeeper_mode) obstacle = "a Kafka with no ZooKeeper mode";
    if (version_1) obstacle = "version 1 meta.properties";
    if (!obstacle.empty())
      report(c, out, Level::refuse, node,
             fmt::format("this broker has {}, and cannot go back", obstacle));
  }
  return out;
}

constexpr Rule peer_blocks_rollback_rule{
    .id = "cluster.peer-blocks-rollback",
    .when = before_a_rollback,
    .nodes = every_node,
    .needs = {Need::identity},
    .check = peer_blocks_rollback,
    .summary = "another broker cannot roll back",
    .why = "A rollback takes every broker along.",
    .remedy = "ask the rollback gate on that broker, and follow its remedy",
    .cause = Cause::identity,
    .across_nodes = true,
};

}  // namespace

Rules cluster_agreement_rules() {
  return {id_mismatch_rule,     duplicate_id_rule, voters_differ_rule,       ensembles_differ_rule,
          versions_differ_rule, flags_differ_rule, peer_blocks_rollback_rule};
}

}  // namespace preflight
