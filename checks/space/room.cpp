// Free bytes and inodes.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/tiering.hpp"

namespace preflight {
namespace {

template <class Judge>
Outcome each_volume(const Context& c, Judge judge) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    // Some network filesystems report no size at all.
    if (const auto& space = dir.facts.space; space && space->total_bytes > 0)
      judge(dir.facts, *space, out);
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
          fmt::format(
              "This filesystem has {} left for the service's user. The server will fail at its first write.",
              byte_size(space.available_bytes)));
    } else if (space.total_inodes > 0 && space.available_inodes < c.thresholds().inode_floor) {
      out.refuse(dir.path,
                 "This filesystem has no inodes left. The server cannot create any file.");
    }
  });
}

constexpr Rule exhausted_rule{
    .id = "space.exhausted",
    .nodes = every_node,
    .needs = {Need::space},
    .draws_on = {Probe::mount},
    .check = exhausted,
    .summary = "A filesystem has no free space or no free inodes.",
    .why =
        "The server writes small files when it starts, and treats a failed write as a failed disk. "
        "Blocks that are reserved for root do not count as free.",
    .example =
        "Broker 3 exits because /var/lib/kafka/data is full. "
        "You free 1 GiB and start it again. "
        "The broker fetches the records that it missed, fills the disk and exits again.",
    .remedy =
        "Grow the filesystem, or remove files that are not the server's. "
        "A broker needs room for all that it has missed, because it fetches those records before retention deletes anything. "
        "So first shorten the retention through another broker, or move replicas to other brokers. "
        "Do not delete or change the server's segments and snapshots.",
    .source = "statvfs(3); LogManager.handleLogDirFailure",
    .cause = Cause::disk_full,
    .log_lines = {"No space left on device"},
    .hints = {{"unsafe memory access operation", Cause::mapped_file_fault}},
    .supersedes = {"space.", "disk.probe-failed", "disk.uneven-fill"},
};

Outcome nearly_full(const Context& c) {
  return each_volume(c, [&](const DirFacts& dir, const SpaceFacts& space, Outcome& out) {
    const auto judge = [&](std::int64_t percent, const std::string& detail) {
      const bool too_full =
          c.operation().adds_data && percent >= c.thresholds().space_refuse_percent;
      if (too_full || percent >= c.thresholds().space_warn_percent) {
        out.add(refuse_if(too_full), dir.path, fmt::format("{}% {}", percent, detail));
      }
    };
    judge(used_percent(space), fmt::format("of the filesystem is used, and {} is left.",
                                           byte_size(space.available_bytes)));
    judge(used_percent({.used_bytes = space.total_inodes - space.available_inodes,
                        .available_bytes = space.available_inodes}),
          "of the filesystem's inodes are used.");
  });
}

constexpr Rule nearly_full_rule{
    .id = "space.nearly-full",
    .nodes = every_node,
    .needs = {Need::space},
    .check = nearly_full,
    .summary = "A filesystem is nearly full.",
    .why =
        "A full filesystem takes a log directory offline, or stops the server. "
        "By default this rule warns from 75%, and the format and migrate gates refuse from 90%. It never refuses a start, because only a running server applies retention.",
    .example =
        "/var/lib/kafka/data is 92% full when a reassignment moves more replicas to broker 3. "
        "The disk fills up, and the log directory goes offline.",
    .remedy =
        "Grow the filesystem, shorten the retention (retention.ms or retention.bytes), or move replicas to other brokers.",
    .source = "statvfs(3); kafka-preflight-policy(5)",
    .cause = Cause::disk_full,
    .supersedes = {"space.low-headroom"},
};

Outcome low_headroom(const Context& c) {
  return each_volume(c, [&](const DirFacts& dir, const SpaceFacts& space, Outcome& out) {
    if (!dir.use.partitions && !dir.use.transaction_log) return;
    const auto unit =
        dir.use.partitions ? c.node.settings.segment_bytes : c.node.zookeeper.preallocation_bytes;
    if (unit <= 0 || space.available_bytes / unit >= c.thresholds().headroom_segments) return;
    out.warn(dir.path, fmt::format("This filesystem has {} left, which is less than {} of {} each.",
                                   byte_size(space.available_bytes),
                                   counted(c.thresholds().headroom_segments,
                                           dir.use.partitions ? "segment" : "preallocation"),
                                   byte_size(unit)));
  });
}

constexpr Rule low_headroom_rule{
    .id = "space.low-headroom",
    .nodes = every_node,
    .needs = {Need::space},
    .check = low_headroom,
    .summary = "The free space is less than two log segments, or two ZooKeeper preallocations.",
    .why =
        "Retention deletes only complete, closed segments. "
        "The disk can fill up before any segment can be deleted. "
        "ZooKeeper grows its transaction log in steps of preAllocSize.",
    .example =
        "A broker with log.segment.bytes=1073741824 has 700 MiB free. "
        "The active segment of orders-0 fills the disk before it reaches 1 GiB and is rolled.",
    .remedy =
        "Grow the filesystem, or lower log.segment.bytes. "
        "For ZooKeeper, the setting to lower is preAllocSize.",
    .source = "UnifiedLog.deletableSegments; FilePadding",
    .cause = Cause::disk_full,
};

/// The partitions on one filesystem that have a limit in bytes.
struct Limited {
  std::int64_t partitions = 0;
  double bytes = 0;
  /// Some have another limit than log.retention.bytes.
  bool by_local_retention = false;
};

Limited limited_on(const Context& c, const std::string& device) {
  Limited found;
  for (const auto& dir : c.dirs) {
    if (dir.facts.mount.device != device) continue;
    for (const auto& topic : dir.facts.kafka.topics) {
      const auto each = local_retention_bytes(c, topic.name);
      if (each <= 0) continue;
      found.partitions += std::ssize(topic.partitions);
      found.bytes += static_cast<double>(each) * static_cast<double>(topic.partitions.size());
      found.by_local_retention |= each != c.node.settings.retention_bytes;
    }
  }
  return found;
}

Outcome retention_exceeds_disk(const Context& c) {
  const auto each = c.node.settings.retention_bytes;
  if (each <= 0 && !has_tiering(c.node)) return not_applicable();
  auto outcome = each_volume(c, [&](const DirFacts& dir, const SpaceFacts& space, Outcome& out) {
    const auto [partitions, bytes, by_local_retention] = limited_on(c, dir.mount.device);
    if (bytes <= static_cast<double>(space.total_bytes)) return;
    if (by_local_retention) {
      out.warn(
             dir.path,
             fmt::format(
                 "Local retention lets {} grow to {} in total, but the size of the filesystem is only {}.",
                 counted(partitions, "partition"),
                 byte_size(static_cast<std::int64_t>(std::min(bytes, 1e18))),
                 byte_size(space.total_bytes)))
          .remedy =
          "Lower local.retention.bytes of the tiered topics, or log.local.retention.bytes of the broker. "
          "Or add disk space.";
      return;
    }
    out.warn(
        dir.path,
        fmt::format(
            "log.retention.bytes lets each of {} grow to {}, but the size of the filesystem is only {}.",
            counted(partitions, "partition"), byte_size(each), byte_size(space.total_bytes)));
  });
  if (has_tiering(c.node)) outcome.also_needs = Need::whole_assignment;
  return outcome;
}

constexpr Rule retention_exceeds_disk_rule{
    .id = "space.retention-exceeds-disk",
    .needs = {Need::space, Need::contents},
    .check = retention_exceeds_disk,
    .summary = "Size-based retention allows more data than the disk can hold.",
    .why =
        "log.retention.bytes is a limit for each partition, not for the whole broker. "
        "For a topic with tiered storage, only the data within its local retention stays on the disk.",
    .example =
        "You set log.retention.bytes to 400 GiB to protect a 500 GiB disk. "
        "The broker has 20 partitions, so the disk can fill up long before any partition reaches the limit.",
    .remedy = "Lower log.retention.bytes, or add disk space.",
    .source = "UnifiedLog.deleteRetentionSizeBreachedSegments",
    .cause = Cause::disk_full,
};

}  // namespace

Rules space_room_rules() {
  return {exhausted_rule, nearly_full_rule, low_headroom_rule, retention_exceeds_disk_rule};
}

}  // namespace preflight
