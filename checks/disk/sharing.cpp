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
      out.warn(
          dir->get().path,
          fmt::format(
              "This log directory shares {} with {}, so the two directories will fail together. "
              "They also compete for disk throughput.",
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
    .summary = "Two JBOD log directories are on the same disk.",
    .why =
        "If the disk fails, both log directories go offline. "
        "Bind mounts, subvolumes, partitions, LVM and NVMe namespaces can hide that a disk is shared. "
        "Virtual disks can share hardware in ways that the host cannot see, so a pass means only that no sharing was found.",
    .example =
        "log.dirs lists /data/a/kafka and /data/b/kafka, which are two LVM volumes on disk sdb. "
        "When sdb fails, both log directories go offline and the broker exits.",
    .remedy = "Give each log directory its own disk, or use only one log directory.",
    .source = "sysfs(5); LogManager.handleLogDirFailure",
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
    out.warn(
        fullest.get().path,
        fmt::format(
            "The filesystem of this log directory is {}% full, but that of {} is only {}% full.",
            fill(fullest), emptiest.get().path, fill(emptiest)));
  }
  return out;
}

constexpr Rule uneven_fill_rule{
    .id = "disk.uneven-fill",
    .applies = has_jbod,
    .needs = {Need::space},
    .check = uneven_fill,
    .summary = "One JBOD log directory is much fuller than another.",
    .why =
        "Kafka puts a new partition in the log directory with the fewest partitions, whatever their size. "
        "A log directory that fills up goes offline.",
    .example =
        "Both log directories of broker 3 hold 50 partitions, but the largest are all in /data/a/kafka. "
        "That disk fills up and goes offline, while the other disk is 40% full.",
    .remedy =
        "Move replicas between the log directories with kafka-reassign-partitions.sh. "
        "Name the target directories in the log_dirs field of its JSON file.",
    .source = "LogManager.nextLogDirs",
};

Outcome txn_log_shared(const Context& c) {
  const auto& snapshots = c.node.dirs.front().facts;
  const auto& log = c.node.dirs.back().facts;
  Outcome out;
  if (&snapshots == &log) {
    out.warn(log.path,
             fmt::format(
                 "dataLogDir {}, so the transaction log shares a disk with the snapshots.",
                 c.node.zookeeper.data_log_dir.empty() ? "is not set" : "is the same as dataDir"));
  } else if (const auto disks = shared_disks(snapshots, log); !disks.empty()) {
    out.warn(
        log.path,
        fmt::format(
            "The transaction log shares {} with the snapshots in {}, so writing a snapshot can delay it.",
            join(disks), snapshots.path));
  }
  return out;
}

constexpr Rule txn_log_shared_rule{
    .id = "disk.txn-log-shared",
    .nodes = zookeeper_nodes,
    .needs = {Need::mount},
    .check = txn_log_shared,
    .summary = "ZooKeeper's transaction log is on the same disk as its snapshots.",
    .why =
        "Every write to ZooKeeper waits for an fsync of the transaction log. "
        "Writing a snapshot to the same disk delays that fsync, and client sessions can expire.",
    .example =
        "zoo.cfg sets only dataDir. "
        "While ZooKeeper writes a large snapshot, each fsync of the transaction log takes seconds, and the brokers' requests wait.",
    .remedy =
        "Set dataLogDir to a directory on its own disk. "
        "While the server is stopped, move the log.* files into a version-2 directory under the new dataLogDir.",
    .source = "SyncRequestProcessor; FileTxnLog",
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
      out.warn(
          log.path,
          fmt::format(
              "The transaction log shares {} with {} of Kafka node {}, so Kafka's writes can delay it.",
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
    .summary = "ZooKeeper's transaction log is on the same disk as the data of a Kafka node.",
    .why =
        "Every write to ZooKeeper waits for an fsync, and that fsync has to wait for Kafka's writes to the same disk.",
    .example =
        "ZooKeeper and broker 1 run on one host and share disk sdb. "
        "While broker 1 catches up after a restart, its writes keep the disk busy, and ZooKeeper responds slowly.",
    .remedy =
        "Move dataLogDir to its own disk. "
        "While the server is stopped, move the log.* files into a version-2 directory under the new dataLogDir.",
    .source = "SyncRequestProcessor; FileTxnLog",
};

}  // namespace

Rules disk_sharing_rules() {
  return {shared_by_jbod_rule, uneven_fill_rule, txn_log_shared_rule, txn_log_beside_kafka_rule};
}

}  // namespace preflight
