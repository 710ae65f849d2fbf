#include <set>

#include "gaps.hpp"
#include "preflight/view/brokers.hpp"
#include "preflight/view/majority.hpp"
#include "preflight/view/migration.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

using MaybeGap = std::optional<Gap>;

MaybeGap gap_in_probe(const Facts& facts, Probe probe, const Topic& topic) {
  if (facts.probed.contains(probe)) return std::nullopt;
  const auto failing = std::ranges::find_if(
      facts.directories, [](const DirFacts& dir) { return dir.io_faults.count > 0; });
  return unprobed(topic, facts,
                  failing == facts.directories.end() ? facts.io_faults : failing->io_faults);
}

MaybeGap gap_in_metadata(const Node& node, const Topic& topic) {
  if (node.metadata() != nullptr) return std::nullopt;
  if (!node.kafka.metadata_is_replayable)
    return topic.gap(
        GapKind::not_offered,
        "kafka-preflight does not replay the metadata log of a Kafka release before 3.3");
  if (auto gap = gap_in_probe(node.facts, Probe::metadata, topic)) return gap;
  if (node.facts.metadata && !node.facts.metadata->problem.empty())
    return topic.gap(GapKind::unreadable, "the metadata log cannot be replayed");
  return topic.gap(GapKind::not_offered, "this node has no copy of the metadata log");
}

MaybeGap gap_in_partitions(const Node& node) {
  for (const auto& dir : node.dirs) {
    for (const auto need : {Need::contents, Need::identity}) {
      if (auto gap = gap_in_dir(*dir_need(need), node.facts, dir.facts)) return gap;
    }
  }
  return std::nullopt;
}

MaybeGap gap_in_host(const Facts& facts, bool shown, const Topic& topic, Gap otherwise) {
  if (auto gap = gap_in_probe(facts, Probe::host, topic)) return gap;
  return unless(shown, std::move(otherwise));
}

constexpr Topic of_config{"the config"};
constexpr Topic of_metadata{"the metadata log"};
constexpr Topic of_database{"ZooKeeper's database"};
constexpr Topic of_limits{"the service's limits", false};
constexpr Topic of_kernel_log{"the kernel's log", false};
constexpr Topic of_memory{"the memory errors", false, true};
constexpr Topic of_paths{"the server's other files", false};
constexpr Topic of_replicas{"the in-sync replicas"};
constexpr std::string_view zookeeper_facts = "a ZooKeeper server's facts";

MaybeGap gap_in_assignment(const Context& c, bool is_met) {
  if (is_met) return std::nullopt;
  if (c.node.settings.zookeeper_mode) {
    if (c.cluster.znodes() == nullptr) return of_replicas.needs(zookeeper_facts, "--peer");
    return of_replicas.gap(
        GapKind::other_release,
        fmt::format(
            "needs a list of the partitions in ZooKeeper's facts, which kafka-preflight 1.1 and later write for up to {} partitions",
            most_listed_partitions));
  }
  auto gap = gap_in_metadata(c.node, of_replicas);
  const bool peers_would_do =
      !gap || (gap->kind == GapKind::not_offered && c.node.keeps_metadata());
  return peers_would_do ? of_replicas.needs("a controller's facts", "--peer") : gap;
}

MaybeGap gap_in_other_replicas(const Context& c) {
  constexpr Topic topic{"the other replicas"};
  for (const auto id : c.assigned->other_brokers) {
    if (c.cluster.is_absent(std::to_string(id))) continue;
    const auto* broker = c.cluster.kafka_node(id);
    if (broker == nullptr) return topic.needs("the other brokers' facts", "--peer");
    if (auto gap =
            gap_in_probes(*broker, {Probe::config, Probe::contents, Probe::logs, Probe::positions}))
      return gap;
  }
  return gap_in_assignment(c, c.assigned->complete);
}

MaybeGap gap_in_other_brokers(const Context& c) {
  for (const auto id : remaining_brokers(c)) {
    const auto* broker = c.cluster.kafka_node(id);
    if (broker == nullptr)
      return Topic{"the other brokers' disks"}.needs("the other brokers' facts", "--peer");
    if (auto gap = gap_in_probes(*broker, {Probe::config, Probe::contents, Probe::space}))
      return gap;
  }
  return std::nullopt;
}

MaybeGap gap_in_znodes(const Cluster& cluster) {
  constexpr Topic topic{"the znodes"};
  if (cluster.zookeeper() == nullptr) return topic.needs(zookeeper_facts, "--peer");
  return unless(
      cluster.znodes() != nullptr,
      topic.gap(
          GapKind::not_offered,
          "ZooKeeper's facts do not show this cluster; check the chroot in zookeeper.connect"));
}

MaybeGap gap_in_paths(const ServiceFacts& service) {
  const auto unseen = std::ranges::find(service.paths, PathState::not_seen, &NeededPath::state);
  if (unseen != service.paths.end()) {
    if (unseen->path.empty())
      return of_paths.gap(GapKind::not_offered, "only the server can resolve " + unseen->named_by);
    return service.probed_as_user
               ? of_paths.gap(GapKind::not_offered, "the unit's program is not in this filesystem")
               : of_paths.gap(GapKind::no_rights,
                              "needs root or the service's user to check the server's other files");
  }
  return unless(service.paths_include_java,
                Topic{of_paths.missing, false, true}.gap(
                    GapKind::not_offered,
                    "the JVM's options were not found in a running process or a systemd unit"));
}

bool is_a_cluster_of_one(const Node& node) {
  return node.is_sole_voter() && node.settings.broker &&
         (node.metadata() == nullptr || node.metadata()->brokers.size() <= 1);
}

}  // namespace

Gap unprobed(const Topic& topic, const Facts& facts, const IoFaults& faults,
             std::string_view subject) {
  auto failure = std::ranges::find(facts.failures, subject, &ProbeFailure::subject);
  if (failure == facts.failures.end() && faults.count > 0)
    return topic.gap(GapKind::unreadable, "a directory or a file in it cannot be read");
  if (failure == facts.failures.end()) failure = facts.failures.begin();
  if (failure == facts.failures.end()) {
    return topic.gap(
        GapKind::other_release,
        fmt::format(
            "needs facts taken with this release of kafka-preflight; these are from {}, and they lack a field or have an unknown value",
            facts.written_by));
  }
  if (failure->kind == ProbeFailure::Kind::silent)
    return topic.gap(GapKind::no_answer, "a filesystem did not answer in time (--timeout)",
                     "--timeout");
  return topic.gap(GapKind::own_failure, "kafka-preflight itself failed");
}

std::optional<Gap> gap_in_probe(const Facts& facts, Probe probe) {
  switch (probe) {
    case Probe::service:
      return gap_in_probe(facts, probe, {"the service's user"});
    case Probe::host:
      return gap_in_probe(facts, probe, {"the mount of a directory"});
    case Probe::metadata:
      return gap_in_probe(facts, probe, of_metadata);
    case Probe::database:
      return gap_in_probe(facts, probe, of_database);
    case Probe::paths:
      return gap_in_probe(facts, probe, of_paths);
    default:
      return gap_in_probe(facts, probe, of_config);
  }
}

Gap gap_for_setting(const Node& node, std::string_view key) {
  const Topic topic{key};
  if (has(node.facts.config.unresolved, key))
    return topic.needs(fmt::format("the value of {}", key), "--override");
  return topic.gap(GapKind::other_release,
                   fmt::format("needs {}, which the facts from kafka-preflight {} do not include",
                               key, node.facts.written_by));
}

std::optional<Gap> gap_in(const Context& c, Need need) {
  const auto& node = c.node;
  const auto& facts = node.facts;
  switch (need) {
    case Need::config:
      return gap_in_probe(facts, Probe::config);
    case Need::service:
      return gap_in_probe(facts, Probe::service);
    case Need::host:
      return gap_in_probe(facts, Probe::host);
    case Need::start_time:
      return unless(
          facts.service.started_at_ms.has_value(),
          Topic{"when the server started"}.gap(
              GapKind::not_offered,
              "the server's process is not visible here, so it cannot be distinguished from an earlier process"));
    case Need::open_files_limit:
      return unless(
          facts.service.limits.open_files.has_value(),
          of_limits.gap(
              GapKind::not_offered,
              "the service's limits were not found in a running process or a systemd unit"));
    case Need::map_count:
      return gap_in_host(facts, facts.machine.max_map_count.has_value(), of_limits,
                         of_limits.gap(GapKind::not_offered, "vm.max_map_count cannot be read"));
    case Need::kernel_log:
      return gap_in_host(
          facts, facts.machine.kernel_log_read, of_kernel_log,
          of_kernel_log.gap(GapKind::no_rights, "needs root to read the kernel's log"));
    case Need::memory_errors:
      // They are read since the same release as the paths.
      if (auto gap = gap_in_probe(facts, Probe::paths, of_memory);
          gap && gap->kind == GapKind::other_release)
        return gap;
      return gap_in_host(
          facts, facts.machine.memory_errors.has_value(), of_memory,
          of_memory.gap(GapKind::not_offered, "the kernel does not count memory errors here"));
    case Need::unit_and_paths:
      return gap_in_probe(facts, Probe::paths);
    case Need::every_path:
      return gap_in_paths(facts.service);
    case Need::metadata_probe:
      return gap_in_probe(facts, Probe::metadata);
    case Need::metadata:
      return gap_in_metadata(node, of_metadata);
    case Need::database_probe:
      return gap_in_probe(facts, Probe::database);
    case Need::database:
      if (auto gap = gap_in(c, Need::database_probe)) return gap;
      return unless(node.database() != nullptr,
                    of_database.gap(GapKind::unreadable, "the database could not be examined"));
    case Need::every_partition:
      return gap_in_partitions(node);
    case Need::assignment:
      return gap_in_assignment(c, c.assigned->source != nullptr);
    case Need::whole_assignment:
      return gap_in_assignment(c, c.assigned->complete);
    case Need::in_sync_replicas:
      return gap_in_assignment(c, c.assigned->complete || (node.settings.zookeeper_mode &&
                                                           c.cluster.znodes() != nullptr));
    case Need::other_replicas:
      return gap_in_other_replicas(c);
    case Need::other_brokers:
      return gap_in_other_brokers(c);
    case Need::placement:
      if (placement_of(c) != nullptr) return std::nullopt;
      if (auto gap = gap_in(c, Need::assignment)) return gap;
      return Topic{"the reassignments and cordons"}.gap(
          GapKind::other_release, "needs facts from kafka-preflight 1.1 or later");
    case Need::other_nodes:
      return unless(c.cluster.has_peers() || is_a_cluster_of_one(node),
                    Topic{"the other nodes"}.needs("the other nodes' facts", "--peer"));
    case Need::other_voters:
      return unless(majority_without(c).state != Majority::State::unknown,
                    Topic{"the other voters"}.needs("the other voters' facts", "--peer"));
    case Need::planned_voters:
      return unless(!planned_voters(c).empty(),
                    Topic{"the controllers' ids"}.needs(
                        "controller.quorum.voters, or the controllers' facts", "--peer"));
    case Need::quorum_level:
      return unless(quorum_level(c).has_value(),
                    Topic{"the quorum's metadata.version"}.needs("a controller's facts", "--peer"));
    case Need::znodes:
      return gap_in_znodes(c.cluster);
    case Need::tenants:
      if (c.cluster.zookeeper() == nullptr) return gap_in(c, Need::database);
      return unless(
          c.cluster.zookeeper()->database()->tenants.has_value(),
          Topic{"ZooKeeper's other users"}.gap(
              GapKind::other_release, "needs ZooKeeper's facts from kafka-preflight 1.1 or later"));
    case Need::listed_topics:
      return unless(c.cluster.lister() != nullptr,
                    Topic{"the metadata log's topics"}.needs("a controller's facts", "--peer"));
    case Need::dry_run:
      if (auto gap = gap_in(c, Need::znodes)) return gap;
      return unless(
          c.cluster.znodes()->dry_run.has_value(),
          Topic{"what the migration would copy"}.gap(
              GapKind::other_release, "needs ZooKeeper's facts from kafka-preflight 1.1 or later"));
    case Need::cluster_metadata:
      return unless(
          c.cluster.znodes() != nullptr ||
              (c.cluster.authority() != nullptr && c.phase.copy_is_done()),
          of_replicas.needs("the facts of a node that has the cluster's metadata", "--peer"));
    case Need::phase:
      return unless(c.phase.phase.has_value(),
                    Topic{"the phase of the migration"}.needs("the phase, or a controller's facts",
                                                              "--phase"));
    case Need::cluster_id:
      return unless(c.request.cluster_id || (c.cluster.has_peers() && c.cluster.id()),
                    Topic{"the cluster id"}.needs("the cluster id", "--cluster-id"));
    case Need::format_command:
      return unless(c.request.format_flags.has_value(),
                    Topic{"the format command"}.needs("the format command", "--"));
    case Need::baseline:
      if (const auto* before = c.cluster.baseline_of(node))
        return gap_in_probe(before->facts, Probe::config);
      return Topic{"a node's baseline"}.needs("a baseline of each node", "--baseline");
    default:
      return dir_need(need) != nullptr ? coverage_of(c, {&need, 1}).gap
                                       : gap_about_releases(c, need);
  }
}

}  // namespace preflight
