#include "families.hpp"

namespace preflight {
namespace {

std::vector<std::reference_wrapper<const DirFacts>> jbod_dirs(const Node& node) {
  std::vector<std::reference_wrapper<const DirFacts>> dirs;
  for (const auto& dir : node.dirs) {
    if (dir.facts.use.partitions || node.facts.kind == NodeKind::directories)
      dirs.emplace_back(dir.facts);
  }
  return dirs;
}

Outcome shared_by_jbod(const Context& c) {
  const auto dirs = jbod_dirs(c.node);
  if (dirs.size() < 2) return not_applicable();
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

Outcome uneven_fill(const Context& c) {
  auto dirs = jbod_dirs(c.node);
  std::erase_if(
      dirs, [](const DirFacts& dir) { return !dir.space || dir.presence != Presence::present; });
  if (dirs.size() < 2) return not_applicable();
  const auto fill = [](const DirFacts& dir) { return used_percent(*dir.space); };
  const auto [emptiest, fullest] = std::ranges::minmax(dirs, {}, fill);
  Outcome out;
  if (fill(fullest) - fill(emptiest) >= c.thresholds().uneven_fill_percent) {
    out.warn(fullest.get().path, fmt::format("it is {}% full, and {} only {}%", fill(fullest),
                                             emptiest.get().path, fill(emptiest)));
  }
  return out;
}

Outcome degraded_array(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    for (const auto& state : dir.facts.disks.degraded)
      out.warn(dir.facts.path, state + ": one more failure may lose the data");
  }
  return out;
}

Outcome txn_log_shared(const Context& c) {
  if (c.node.dirs.empty()) return not_applicable();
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

Outcome smart_failing(const Context& /*context*/) {
  return not_examined("SMART is not read; ask smartctl");
}

Outcome probe_failed(const Context& c) {
  Outcome out{.applies = false};
  for (const auto& dir : c.node.dirs) {
    const auto& probe = dir.facts.fsync;
    if (!probe || !c.node.uses(dir)) continue;
    out.applies = true;
    if (!probe->supported) {
      out.not_examined = fmt::format("{} cannot be probed: {}", dir.facts.path, probe->error);
    } else if (!probe->error.empty()) {
      out.refuse(dir.facts.path, "a trial write as the service's user failed: " + probe->error);
    }
  }
  return out;
}

Outcome slow_fsync(const Context& c) {
  const auto limit_ms = c.node.zookeeper.fsync_warning_ms.value_or(c.thresholds().fsync_warn_ms);
  Outcome out{.applies = false};
  for (const auto& dir : c.node.dirs) {
    const auto& probe = dir.facts.fsync;
    if (!probe || !probe->error.empty()) continue;
    out.applies = true;
    if (probe->slowest_us >= limit_ms * 1000) {
      out.warn(dir.facts.path,
               fmt::format("the slowest fsync took {:.1f} ms, and the threshold is {} ms",
                           static_cast<double>(probe->slowest_us) / 1000, limit_ms));
    }
  }
  return out;
}

}  // namespace

Rules disk_rules() {
  return {
      {.id = "disk.shared-by-jbod",
       .check = shared_by_jbod,
       .nodes = {NodeKind::kafka, NodeKind::directories},
       .summary = "two JBOD directories are on one disk",
       .why = "Bind mounts, subvolumes, partitions, LVM and NVMe namespaces hide it. Virtual disks "
              "can "
              "also share hardware unseen, so a pass means only that no sharing shows.",
       .remedy = "give each directory a disk of its own, or use one directory"},
      {.id = "disk.uneven-fill",
       .check = uneven_fill,
       .summary = "JBOD directories are very unevenly filled",
       .why = "Kafka places partitions by count, not by size, and a full directory goes offline.",
       .remedy = "move replicas between the directories with kafka-reassign-partitions"},
      {.id = "disk.degraded-array",
       .check = degraded_array,
       .nodes = every_node,
       .summary = "an array under a directory has lost a member",
       .why = "Its redundancy is gone, and a rebuild slows the server down.",
       .remedy = "replace the member, and let the array rebuild"},
      {.id = "disk.txn-log-shared",
       .check = txn_log_shared,
       .nodes = {NodeKind::zookeeper},
       .summary = "ZooKeeper's transaction log shares a disk with its snapshots",
       .why = "Every write waits for an fsync of the log. A snapshot being written delays it, and "
              "sessions expire.",
       .remedy =
           "set dataLogDir to a disk of its own; while the server is stopped, move the log.* files "
           "into a version-2 directory there"},
      {.id = "disk.smart-failing",
       .check = smart_failing,
       .nodes = every_node,
       .summary = "a disk's own health report; never examined",
       .why = "Reading SMART needs raw access to the device, and virtual disks have none. It is "
              "listed so "
              "that a go is not taken for a clean bill of health.",
       .remedy = "run smartctl -H on each disk; with --strict, waive this rule or turn it off in "
                 "the policy"},
      {.id = "disk.probe-failed",
       .check = probe_failed,
       .nodes = every_node,
       .summary = "--probe could not write and fsync a file",
       .why = "A real write finds what no table shows, such as a quota.",
       .remedy = "remove the cause that the error names",
       .log_lines = {"Disk quota exceeded"}},
      {.id = "disk.slow-fsync",
       .check = slow_fsync,
       .nodes = every_node,
       .summary = "--probe found fsync slow",
       .why = "ZooKeeper and KRaft controllers wait for an fsync at each write, and drop out of "
              "their quorum when it stalls.",
       .remedy = "use a faster disk, or take other load off this one",
       .log_lines = {"fsync-ing the write ahead log in"}},
  };
}

}  // namespace preflight
