#include <set>

#include "families.hpp"
#include "preflight/formats/log_dir_files.hpp"

namespace preflight {
namespace {

bool needs_all_nodes(const Context& c) {
  return c.cluster.is_judged_whole() || c.gate() >= Gate::migrate;
}

/// A finding of a rule across nodes. A gate on one node's start or stop minds only its own.
void report(const Context& c, Outcome& out, Level level, const Node& node, std::string message) {
  if (&node != &c.node && !needs_all_nodes(c)) return;
  out.add(level, node.config_subject(), std::move(message)).node = node.name();
}

Outcome stale_facts(const Context& c) {
  const bool about_now = c.gate() == Gate::stop || c.gate() == Gate::restart ||
                         (c.gate() == Gate::format && c.node.is_voter());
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

Outcome duplicate_facts(const Context& c) {
  Outcome out;
  std::set<std::string> places;
  for (const auto& node : c.cluster.nodes()) {
    if (!places.insert(place_of(node.facts)).second)
      out.unknown(node.facts.host, "there are two sets of facts from this node").node = node.name();
  }
  return out;
}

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
  if (uses_zookeeper && c.cluster.zookeeper() == nullptr &&
      (c.gate() == Gate::migrate || c.gate() == Gate::rollback)) {
    out.unknown("ZooKeeper",
                "the cluster uses ZooKeeper, but there are no facts from any of its servers");
  }
  return out;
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
  return disagreement(c, refuse_if(c.gate() >= Gate::migrate || c.gate() == Gate::format),
                      "the voters are",
                      [](const Node& node) { return join(node.settings.static_voters, ","); });
}

Outcome ensembles_differ(const Context& c) {
  return disagreement(c, Level::warn, "the ensemble is", [](const Node& node) {
    return node.is_zookeeper() && node.zookeeper.standalone ? "standalone"
                                                            : join(node.zookeeper.voters, ",");
  });
}

Outcome versions_differ(const Context& c) {
  return disagreement(c, Level::warn, "Kafka is", [](const Node& node) {
    const bool known = node.is_kafka() && node.facts.service.version_source != Source::assumed;
    return known ? fmt::format("{}.{}", node.version.major, node.version.minor) : "";
  });
}

Outcome flags_differ(const Context& c) {
  if (c.phase.phase == Phase::kraft) return not_applicable();
  return disagreement(c, refuse_if(c.gate() == Gate::migrate || c.gate() == Gate::rollback),
                      "the migration flag is", [](const Node& node) {
                        return node.is_kafka() && node.settings.controller
                                   ? fmt::format("{}", node.settings.migration_enabled)
                                   : "";
                      });
}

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

bool replaces_a_broker(const Context& c) {
  return c.node.is_kafka() && c.node.settings.broker && c.node.id && c.node.is_blank() &&
         c.cluster.has_peers();
}

Outcome id_in_use(const Context& c) {
  if (!replaces_a_broker(c)) return not_applicable();
  bool live = std::ranges::any_of(c.cluster.nodes_called(c.node.name()), [&](const Node* other) {
    return other != &c.node && other->running;
  });
  if (const auto* authority = c.cluster.authority(); authority != nullptr && authority->running) {
    live = live || (has(authority->metadata()->brokers, c.node.id) &&
                    !has(authority->metadata()->fenced_brokers, c.node.id));
  }
  if (const auto* znodes = c.cluster.znodes(); znodes != nullptr && c.cluster.zookeeper()->running)
    live = live || has(znodes->live_brokers, c.node.id);
  Outcome out;
  if (live)
    out.refuse(c.node.config_subject(),
               fmt::format("a broker with id {} is live elsewhere", c.node.name()))
        .retryable = true;
  return out;
}

Outcome replaces_last_copy(const Context& c) {
  if (!replaces_a_broker(c)) return not_applicable();
  const auto* authority = c.cluster.authority();
  const bool in_kraft = authority != nullptr && c.phase.phase > Phase::pre_migration;
  if (!in_kraft && c.cluster.znodes() == nullptr)
    return not_examined("needs the facts of a node that has the cluster's metadata");
  Tally lost;
  for (const auto& group :
       in_kraft ? authority->metadata()->sole_copies : c.cluster.znodes()->exposures) {
    if (group.broker != c.node.id || group.in_sync != 1) continue;
    lost.add(group.example, {}, group.partitions);
  }
  Outcome out;
  if (lost.count > 0) {
    out.add(Level::refuse, lost,
            "the broker that this one replaces had its only in-sync copy: it would lead with an "
            "empty log")
        .irreversible = true;
  }
  return out;
}

/// Each partition counts once, at the average size that a peer's copy of its topic has.
std::int64_t bytes_assigned_to(const Context& c) {
  std::map<std::pair<std::string_view, std::int32_t>, std::int64_t> sizes;
  for (const auto& peer : c.cluster.nodes()) {
    for (const auto& dir : peer.facts.directories) {
      for (const auto& topic : dir.kafka.topics) {
        for (const auto index : topic.partitions) {
          const auto* assigned = peer.assignment(topic.name, index).second;
          const bool ours =
              peer.id == c.node.id || (assigned != nullptr && has(assigned->replicas, c.node.id));
          if (ours && peer.is_kafka())
            sizes[{topic.name, index}] = topic.bytes / std::ssize(topic.partitions);
        }
      }
    }
  }
  double total = 0;
  for (const auto& [partition, bytes] : sizes) total += static_cast<double>(bytes);
  return static_cast<std::int64_t>(std::clamp(total, 0.0, 1e18));
}

Outcome too_small(const Context& c) {
  if (!replaces_a_broker(c)) return not_applicable();
  std::map<std::string, std::int64_t> volumes;
  for (const auto& dir : c.node.dirs) {
    if (dir.facts.use.partitions && dir.facts.space)
      volumes[dir.facts.mount.device] = dir.facts.space->available_bytes;
  }
  std::int64_t room = 0;
  for (const auto& [device, bytes] : volumes) room += bytes;
  Outcome out;
  if (const auto needed = bytes_assigned_to(c); needed > room) {
    out.warn(
        c.node.config_subject(),
        fmt::format("about {} of replicas will come back to this broker, and its disks have {}",
                    byte_size(needed), byte_size(room)));
  }
  return out;
}

Outcome txn_log_beside_kafka(const Context& c) {
  if (c.node.dirs.empty() || !c.cluster.has_peers()) return not_applicable();
  const auto& log = c.node.dirs.back().facts;
  const auto& boot_id = c.node.facts.machine.boot_id;
  Outcome out;
  for (const auto& peer : c.cluster.nodes()) {
    if (!peer.is_kafka() || (boot_id.empty() ? peer.facts.host != c.node.facts.host
                                             : peer.facts.machine.boot_id != boot_id))
      continue;
    for (const auto& dir : peer.dirs) {
      const auto disks = shared_disks(log, dir.facts);
      if (disks.empty() || !peer.uses(dir)) continue;
      out.warn(log.path, fmt::format("the transaction log shares {} with {} of Kafka node {}",
                                     join(disks), dir.facts.path, peer.name()));
      return out;
    }
  }
  return out;
}

}  // namespace

Rules cluster_rules() {
  return {
      {.id = "cluster.stale-facts",
       .check = stale_facts,
       .gates = every_gate,
       .nodes = every_node,
       .summary = "a node's facts are too old",
       .why = "Facts are a picture of one moment. The gates that stop a node need one of minutes "
              "ago at most.",
       .remedy = "take them again with `kafka-preflight inspect -o json`, and check the clocks",
       .always = true,
       .across_nodes = true},
      {.id = "cluster.duplicate-facts",
       .check = duplicate_facts,
       .gates = every_gate,
       .nodes = every_node,
       .summary = "two facts files are from one node",
       .why = "One is out of date, or another node was missed.",
       .remedy = "pass one file for each node",
       .always = true,
       .across_nodes = true},
      {.id = "cluster.missing-facts",
       .check = missing_facts,
       .gates = every_gate,
       .nodes = every_node,
       .summary = "a node of the cluster has no facts",
       .why = "One broker that cannot go back stops a rollback, and it may be the one that was "
              "left out.",
       .remedy = "add its facts, or name it with --absent if it is gone",
       .always = true,
       .across_nodes = true},
      {.id = "cluster.id-mismatch",
       .check = id_mismatch,
       .nodes = every_node,
       .summary = "the nodes do not agree on the cluster's id",
       .why = "A node of another cluster is turned away, and a ZooKeeper that has lost /cluster/id "
              "makes a new one.",
       .remedy = "use the cluster's id and the right disks; check zookeeper.connect and its "
                 "chroot. Leave meta.properties as it is",
       .across_nodes = true},
      {.id = "cluster.duplicate-id",
       .check = duplicate_id,
       .nodes = every_node,
       .summary = "two nodes have one node id or directory id",
       .why = "It is what a machine image that was taken after formatting leads to.",
       .remedy = "give the clone an id of its own and blank disks",
       .log_lines = {"is already registered with directory", "DUPLICATE_BROKER_REGISTRATION"},
       .across_nodes = true},
      {.id = "cluster.voters-differ",
       .check = voters_differ,
       .nodes = every_node,
       .summary = "the nodes list different voters",
       .why = "Two lists can elect two leaders.",
       .remedy = "give every node the same controller.quorum.voters",
       .across_nodes = true},
      {.id = "cluster.ensembles-differ",
       .check = ensembles_differ,
       .nodes = every_node,
       .summary = "the ZooKeeper servers list different members",
       .why = "That is right only in the middle of a change of members.",
       .remedy = "give every server the same server.N lines",
       .across_nodes = true},
      {.id = "cluster.versions-differ",
       .check = versions_differ,
       .nodes = every_node,
       .summary = "the nodes run different Kafka releases",
       .why =
           "That is right only in the middle of an upgrade, which should not overlap a migration.",
       .remedy = "finish the upgrade first",
       .across_nodes = true},
      {.id = "cluster.flags-differ",
       .check = flags_differ,
       .nodes = every_node,
       .summary = "some controllers have the migration flag and some not",
       .why = "The copy waits for all of them, and one without it can finalize the migration.",
       .remedy = "set the flag on every controller",
       .across_nodes = true},
      {.id = "cluster.peer-blocks-rollback",
       .check = peer_blocks_rollback,
       .gates = {Gate::rollback},
       .nodes = every_node,
       .summary = "another broker cannot roll back",
       .why = "A rollback takes every broker along.",
       .remedy = "ask the rollback gate on that broker, and follow its remedy",
       .across_nodes = true},
      {.id = "cluster.id-in-use",
       .check = id_in_use,
       .summary = "a blank broker takes the id of a live one",
       .why = "The two would fight over the registration.",
       .remedy =
           "stop the old broker and wait until its session ends, or give this one another id"},
      {.id = "cluster.replaces-last-copy",
       .check = replaces_last_copy,
       .summary = "a blank broker replaces a partition's only in-sync replica",
       .why =
           "It becomes the leader with nothing, and the other replicas cut their copies to match.",
       .remedy = "bring the old disks back; or elect another replica first, with an unclean "
                 "election; or accept the loss with a waiver"},
      {.id = "cluster.replacement-too-small",
       .check = too_small,
       .summary = "a blank broker's disks cannot hold the replicas that will come back",
       .why = "It fetches all that was assigned to its id. The size is estimated from the peers' "
              "copies.",
       .remedy = "use larger disks, or move some replicas away first"},
      {.id = "disk.txn-log-beside-kafka",
       .check = txn_log_beside_kafka,
       .nodes = {NodeKind::zookeeper},
       .summary = "ZooKeeper's transaction log shares a disk with a Kafka node",
       .why = "Each of ZooKeeper's fsyncs then waits behind Kafka's writes.",
       .remedy = "move dataLogDir to a disk of its own"},
  };
}

}  // namespace preflight
