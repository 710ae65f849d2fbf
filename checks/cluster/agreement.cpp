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
      report(
          c, out, Level::refuse, node,
          fmt::format(
              "Node {} has the cluster id {}, but {} {} as the cluster id. The node cannot join this cluster.",
              node.name(), *own,
              c.cluster.znodes() != nullptr ? "ZooKeeper has" : "the other nodes have", *id));
    } else if (chroot_is_empty && !node.settings.zookeeper_connect.empty() &&
               (node.settings.zookeeper_mode || node.settings.migration_enabled)) {
      report(c, out, Level::refuse, node,
             fmt::format(
                 "ZooKeeper has no {}/cluster/id znode. "
                 "Either ZooKeeper has lost its data, or the chroot is wrong in zookeeper.connect.",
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
    .summary = "The nodes do not have the same cluster id.",
    .why =
        "A cluster rejects a node that has another cluster id. "
        "If ZooKeeper has no /cluster/id znode, the first broker that starts creates a new id, which does not match the id on the brokers' disks.",
    .example =
        "The chroot in zookeeper.connect of broker 3 is changed from /kafka to /kafka-prod by mistake. "
        "The broker creates a new cluster id there, and exits with InconsistentClusterIdException.",
    .remedy =
        "Make sure that you use the cluster's id and the right disks. "
        "Check zookeeper.connect and its chroot. "
        "Do not edit or remove meta.properties.",
    .source = "KafkaServer.getOrGenerateClusterId; ClusterControlManager.registerBroker",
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
      report(c, out, Level::refuse, *owner->second,
             fmt::format("The {} is also used on {}, by the node that {} configures. "
                         "Each id must be unique in the cluster.",
                         what, node.facts.host, node.config_subject()));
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
    .summary = "Two nodes have the same node id or the same directory id.",
    .why =
        "The controller does not register a broker whose node id or directory id is already in use. "
        "This usually happens when a machine image was taken after the disks were formatted.",
    .example =
        "A new machine is cloned from broker 3, with its disks, and is started while broker 3 runs. "
        "The controller rejects the clone with DUPLICATE_BROKER_REGISTRATION.",
    .remedy = "Find out which node is the clone. Give the clone an id of its own and blank disks.",
    .source = "ClusterControlManager.registerBroker",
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
      report(
          c, out, level, node,
          fmt::format("{} {} on node {}, but {} on other nodes.", what, value, node.name(), usual));
    }
  }
  return out;
}

Outcome voters_differ(const Context& c) {
  return disagreement(c, refuse_if(c.operation().is_migration_step() || c.operation().formats),
                      "The ids in controller.quorum.voters are",
                      [](const Node& node) { return join(node.settings.static_voters, ","); });
}

constexpr Rule voters_differ_rule{
    .id = "cluster.voters-differ",
    .nodes = every_node,
    .needs = {Need::config},
    .check = voters_differ,
    .summary = "The nodes do not list the same voters in controller.quorum.voters.",
    .why =
        "Each controller counts a majority from its own list. "
        "With two different lists, two controllers can be elected as the active controller at the same time.",
    .example =
        "Controller 100 lists only itself, while controllers 101 and 102 list all three. "
        "Controller 100 elects itself, and the other two can elect a second leader.",
    .remedy = "Give every node the same controller.quorum.voters setting.",
    .source = "QuorumConfig; KafkaRaftClient",
    .cause = Cause::identity,
    .across_nodes = true,
};

Outcome ensembles_differ(const Context& c) {
  return disagreement(c, Level::warn, "The ZooKeeper ensemble is", [](const Node& node) {
    return node.is_zookeeper() && node.zookeeper.standalone ? "standalone"
                                                            : join(node.zookeeper.voters, ",");
  });
}

constexpr Rule ensembles_differ_rule{
    .id = "cluster.ensembles-differ",
    .nodes = every_node,
    .needs = {Need::config},
    .check = ensembles_differ,
    .summary = "The ZooKeeper servers do not list the same members.",
    .why =
        "Each server counts a majority from its own list of members. "
        "The lists should differ only while you add or remove a member.",
    .example =
        "server.4 and server.5 are added to zoo.cfg on server 1, but not on servers 2 and 3. "
        "After a restart, server 1 needs three votes for a majority, while the others need two.",
    .remedy = "Give every ZooKeeper server the same server.N lines.",
    .source = "QuorumPeerConfig",
    .across_nodes = true,
};

Outcome versions_differ(const Context& c) {
  return disagreement(c, Level::warn, "The Kafka release is", [](const Node& node) {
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
    .summary = "The nodes run different Kafka releases during a migration.",
    .why =
        "The releases should differ only during an upgrade. "
        "An upgrade and a migration should not run at the same time.",
    .example =
        "Brokers 1 and 2 were upgraded to Kafka 3.9, but broker 3 still runs 3.6 when the migration begins. "
        "Broker 3 lacks the migration fixes of the later releases.",
    .remedy = "Finish the upgrade on every node before you continue with the migration.",
    .source = "KIP-866",
    .across_nodes = true,
};

Outcome flags_differ(const Context& c) {
  if (c.phase.phase == Phase::kraft) return not_applicable();
  return disagreement(c, refuse_if(c.operation().changes_mode()),
                      "zookeeper.metadata.migration.enable is", [](const Node& node) {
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
    .summary = "Only some of the controllers have zookeeper.metadata.migration.enable=true.",
    .why =
        "The migration does not copy the metadata from ZooKeeper until every controller has this setting. "
        "If a controller without it becomes the active controller, it can finalize the migration. "
        "After that you cannot roll back.",
    .example =
        "In dual-write mode, controller 102 is restarted from a config that lacks the setting. "
        "When controller 102 later becomes the active controller, it finalizes the migration.",
    .remedy =
        "Set zookeeper.metadata.migration.enable=true on every controller. "
        "Only if you are in the middle of finalizing, continue instead, and remove it from the next controller.",
    .source = "QuorumFeatures.reasonAllControllersZkMigrationNotReady; ActivationRecordsGenerator",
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
    if (id_too_high) obstacle = "Its broker id is above reserved.broker.max.id.";
    if (!node.kafka.has_zookeeper_mode) obstacle = "Its Kafka release has no ZooKeeper mode.";
    if (version_1) obstacle = "It has a version 1 meta.properties file.";
    if (!obstacle.empty())
      report(
          c, out, Level::refuse, node,
          fmt::format("Broker {} cannot roll back to ZooKeeper mode. {}", node.name(), obstacle));
  }
  return out;
}

constexpr Rule peer_blocks_rollback_rule{
    .id = "cluster.peer-blocks-rollback",
    .when = before_a_rollback,
    .nodes = every_node,
    .needs = {Need::identity},
    .check = peer_blocks_rollback,
    .summary = "Another broker cannot roll back to ZooKeeper mode.",
    .why =
        "In a rollback, every broker must return to ZooKeeper mode. "
        "If one broker cannot, the rollback cannot be completed.",
    .example =
        "Broker 4 was replaced during the migration, and kafka-storage.sh wrote a version 1 meta.properties file for it. "
        "The other brokers roll back, but broker 4 crashes at its second rollback restart.",
    .remedy =
        "Run the rollback gate on that broker, and follow its remedy: kafka-preflight rollback",
    .source = "KAFKA-20762; MetaPropertiesEnsemble.verify",
    .cause = Cause::identity,
    .across_nodes = true,
};

}  // namespace

Rules cluster_agreement_rules() {
  return {id_mismatch_rule,     duplicate_id_rule, voters_differ_rule,       ensembles_differ_rule,
          versions_differ_rule, flags_differ_rule, peer_blocks_rollback_rule};
}

}  // namespace preflight
