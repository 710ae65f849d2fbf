#include "families.hpp"
#include "preflight/model/wording.hpp"

namespace preflight {
namespace {

template <class Judge>
Outcome each_volume(const Context& c, Judge judge) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    const auto& space = dir.facts.space;
    if (c.node.uses(dir) && space && space->total_bytes > 0) judge(dir.facts, *space, out);
  }
  return out;
}

Outcome exhausted(const Context& c) {
  return each_volume(c, [&](const DirFacts& dir, const SpaceFacts& space, Outcome& out) {
    // A full xfs still shows some blocks as free.
    constexpr std::int64_t xfs_slack = 32768;
    const auto usable = space.available_bytes - (dir.mount.type == "xfs" ? xfs_slack : 0);
    if (usable < c.thresholds().space_floor_bytes) {
      out.refuse(
          dir.path,
          fmt::format("{} is left for the service's user: the server fails at its first write",
                      byte_size(space.available_bytes)));
    } else if (space.total_inodes > 0 && space.available_inodes < c.thresholds().inode_floor) {
      out.refuse(dir.path, "no inodes are left: the server cannot create a file");
    }
  });
}

Outcome nearly_full(const Context& c) {
  const bool adds_data = c.gate() == Gate::format || c.gate() == Gate::migrate;
  return each_volume(c, [&](const DirFacts& dir, const SpaceFacts& space, Outcome& out) {
    const auto judge = [&](std::int64_t percent, const std::string& detail) {
      const bool too_full = adds_data && percent >= c.thresholds().space_refuse_percent;
      if (too_full || percent >= c.thresholds().space_warn_percent) {
        out.add(refuse_if(too_full), dir.path, fmt::format("{}% {}", percent, detail));
      }
    };
    judge(used_percent(space), fmt::format("of the filesystem is used, and {} is left",
                                           byte_size(space.available_bytes)));
    judge(used_percent({.used_bytes = space.total_inodes - space.available_inodes,
                        .available_bytes = space.available_inodes}),
          "of the filesystem's inodes are used");
  });
}

Outcome low_headroom(const Context& c) {
  return each_volume(c, [&](const DirFacts& dir, const SpaceFacts& space, Outcome& out) {
    if (!dir.use.partitions && !dir.use.transaction_log) return;
    const auto unit =
        dir.use.partitions ? c.node.settings.segment_bytes : c.node.zookeeper.preallocation_bytes;
    if (unit <= 0 || space.available_bytes / unit >= c.thresholds().headroom_segments) return;
    out.warn(dir.path,
             fmt::format("{} is left, less than {} of {}", byte_size(space.available_bytes),
                         counted(c.thresholds().headroom_segments,
                                 dir.use.partitions ? "segment" : "preallocation"),
                         byte_size(unit)));
  });
}

Outcome retention_exceeds_disk(const Context& c) {
  const auto each = c.node.settings.retention_bytes;
  if (each <= 0) return not_applicable();
  return each_volume(c, [&](const DirFacts& dir, const SpaceFacts& space, Outcome& out) {
    std::int64_t partitions = 0;
    for (const auto& other : c.node.dirs) {
      if (other.facts.mount.device == dir.mount.device) partitions += partition_count(other.facts);
    }
    if (partitions <= space.total_bytes / each) return;
    out.warn(dir.path,
             fmt::format(
                 "log.retention.bytes lets each of {} grow to {}, and the filesystem has {}",
                 counted(partitions, "partition"), byte_size(each), byte_size(space.total_bytes)));
  });
}

}  // namespace

Rules space_rules() {
  return {
      {.id = "space.exhausted",
       .check = exhausted,
       .nodes = every_node,
       .summary = "no bytes or no inodes are left",
       .why = "The server writes small files as it starts, and takes a failure for a dead disk. "
              "Blocks "
              "that are reserved for root do not count.",
       .remedy =
           "grow the filesystem, or remove files that are not the server's; a few MiB let it start "
           "and apply a shorter retention. Leave its segments and snapshots alone",
       // The second is how the JVM reports a write to a mapped index that the disk cannot hold.
       .log_lines = {"No space left on device", "unsafe memory access operation"},
       .supersedes = {"space.", "disk.probe-failed", "disk.uneven-fill"}},
      {.id = "space.nearly-full",
       .check = nearly_full,
       .nodes = every_node,
       .summary = "a filesystem is nearly full",
       .why = "It warns from 75%, and format and migrate refuse from 90%. A start is never refused "
              "for "
              "it, since only a running server applies retention.",
       .remedy = "grow the filesystem, shorten retention, or move replicas away",
       .supersedes = {"space.low-headroom"}},
      {.id = "space.low-headroom",
       .check = low_headroom,
       .nodes = every_node,
       .summary = "there is less room than two segments or preallocations",
       .why =
           "Retention frees only whole, closed segments, so the disk can fill before any is due.",
       .remedy = "grow the filesystem, or lower log.segment.bytes (for ZooKeeper, preAllocSize)"},
      {.id = "space.retention-exceeds-disk",
       .check = retention_exceeds_disk,
       .summary = "size-based retention allows more than the disk holds",
       .why = "log.retention.bytes is a limit for each partition, not for the broker.",
       .remedy = "lower log.retention.bytes, or add room"},
  };
}

}  // namespace preflight
