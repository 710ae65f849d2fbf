// Directories that share a disk, or fill theirs unevenly.
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

bool has_jbod(const Context& c) {
  return c.node.is_kafka() ? c.node.settings.broker && c.node.settings.log_dirs.size() > 1
                           : c.node.dirs.size() > 1;
}

std::vector<std::reference_wrapper<const DirFacts>> jbod_dirs(const Context& c) {
  std::vector<std::reference_wrapper<const DirFacts>> dirs;
  for (const auto& dir : c.dirs) {
    if (dir.facts.use.partitions || !c.node.is_kafka()) dirs.emplace_back(dir.facts);
  }
  return dirs;
}

Outcome shared_by_jbod(const Context& c) {
  const auto dirs = jbod_dirs(c);
  Outcome out;
  for (auto dir = dirs.begin(); dir != dirs.end(); ++dir) {
    for (auto earlier = dirs.begin(); earlier != dir; ++earlier) {
      const auto disks = shared_disks(*earlier, *dir);
      if (disks.empty()) continue;
      out.warn(dir->get().path,
               fmt::format("it shares {} with {}: they fail together, and compete for its speed",
                           join(disks), earlier->get().path));
      break;
    }
  }
  return out;
}

constexpr Rule shared_by_jbod_rule{
    .id = "disk.shared-by-jbod",
    .nodes = {NodeKind::kafka, NodeKind::directories},
    .applies = has_jbod,
    .needs = {Need::mount},
    .check = shared_by_jbod,
    .summary = "two JBOD directories are on one disk",
    .why =
        "Bind mounts, subvolumes, partitions, LVM and NVMe namespaces hide it. "
        "Virtual disks can also share hardware unseen, so a pass means only that no sharing shows.",
    .remedy = "give each directory a disk of its own, or use one directory",
};

Outcome uneven_fill(const Context& c) {
  auto dirs = jbod_dirs(c);
  std::erase_if(
      dirs, [](const DirFacts& dir) { return !dir.space || dir.presence != Presence::present; });
  if (dirs.size() < 2) return {};
  const auto fill = [](const DirFacts& dir) { return used_percent(*dir.space); };
  const auto [emptiest, fullest] = std::ranges::minmax(dirs, {}, fill);
  Outcome out;
  if (fill(fullest) - fill(emptiest) >= c.thresholds().uneven_fill_percent) {
    out.warn(fullest.get().path, fmt::format("it is {}% full, and {} only {}%", fill(fullest),
                                             emptiest.get().path, fill(emptiest)));
  }
  return out;
}

constexpr Rule uneven_fill_rule{
    .id = "disk.uneven-fill",
    .applies = has_jbod,
    .needs = {Need::space},
    .check = uneven_fill,
    .summary = "JBOD directories are very unevenly filled",
    .why = "Kafka places partitions by count, not by size, and a full directory goes offline.",
    .remedy = "move replicas between the directories with kafka-reassign-partitions",
};

Outcome txn_log_shared(const Context& c) {
  const auto& snapshots = c.node.dirs.front().facts;
  const auto& log = c.node.dirs.back().facts;
  Outcome out;
  if (&snapshots == &log) {
    out.warn(log.path,
             fmt::format("dataLogDir {}, so the transaction log shares a disk with the snapshots",
                         c.node.zookeeper.data_log_dir.empty() ? "is not set" : "is dataDir"));
  } else if (const auto disks = shared_disks(snapshots, log); !disks.empty()) {
    out.warn(log.path, fmt::format("the transaction log shares {} with the snapshots in {}",
                                   join(disks), snapshots.path));
  }
  return out;
}

constexpr Rule txn_log_shared_rule{
    .id = "disk.txn-log-shared",
    .nodes = zookeeper_nodes,
    .needs = {Need::mount},
    .check = txn_log_shared,
    .summary = "ZooKeeper's transaction log shares a disk with its snapshots",
    .why =
        "Every write waits for an fsync of the log. A snapshot being written delays it, and sessions expire.",
    .remedy =
        "set dataLogDir to a disk of its own; while the server is stopped, move the log.* files into a version-2 directory there",
};

Outcome txn_log_beside_kafka(const Context& c) {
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

constexpr Rule txn_log_beside_kafka_rule{
    .id = "disk.txn-log-beside-kafka",
    .nodes = zookeeper_nodes,
    .applies = [](const Context& c) { return c.cluster.has_peers(); },
    .needs = {Need::mount},
    .draws_on_peers = {Probe::config, Probe::host, Probe::mount},
    .check = txn_log_beside_kafka,
    .summary = "ZooKeeper's transaction log shares a disk with a Kafka node",
    .why = "Each of ZooKeeper's fsyncs then waits behind Kafka's writes.",
    .remedy = "move dataLogDir to a disk of its own",
};

}  // namespace

Rules disk_sharing_rules() {
  return {shared_by_jbod_rule, uneven_fill_rule, txn_log_shared_rule, txn_log_beside_kafka_rule};
}

}  // namespace preflight
