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
          fmt::format("{} is left for the service's user: the server fails at its first write",
                      byte_size(space.available_bytes)));
    } else if (space.total_inodes > 0 && space.available_inodes < c.thresholds().inode_floor) {
      out.refuse(dir.path, "no inodes are left: the server cannot create a file");
    }
  });
}

constexpr Rule exhausted_rule{
    .id = "space.exhausted",
    .nodes = every_node,
    .needs = {Need::space},
    .draws_on = {Probe::mount},
    .check = exhausted,
    .summary = "no bytes or no inodes are left",
    .why =
        "The server writes small files as it starts, and takes a failure for a dead disk. "
        "Blocks that are reserved for root do not count.",
    .remedy =
        "grow the filesystem, or remove files that are not the server's; a broker needs room for all that it has missed, since it fetches that before any retention applies. "
        "Shorten the retention through another broker first, or move replicas away. "
        "Leave its segments and snapshots alone",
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
    judge(used_percent(space), fmt::format("of the filesystem is used, and {} is left",
                                           byte_size(space.available_bytes)));
    judge(used_percent({.used_bytes = space.total_inodes - space.available_inodes,
                        .available_bytes = space.available_inodes}),
          "of the filesystem's inodes are used");
  });
}

constexpr Rule nearly_full_rule{
    .id = "space.nearly-full",
    .nodes = every_node,
    .needs = {Need::space},
    .check = nearly_full,
    .summary = "a filesystem is nearly full",
    .why =
        "It warns from 75%, and format and migrate refuse from 90%. A start is never refused for it, since only a running server applies retention.",
    .remedy = "grow the filesystem, shorten retention, or move replicas away",
    .cause = Cause::disk_full,
    .supersedes = {"space.low-headroom"},
};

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

constexpr Rule low_headroom_rule{
    .id = "space.low-headroom",
    .nodes = every_node,
    .needs = {Need::space},
    .check = low_headroom,
    .summary = "there is less room than two segments or preallocations",
    .why = "Retention frees only whole, closed segments, so the disk can fill before any is due.",
    .remedy = "grow the filesystem, or lower log.segment.bytes (for ZooKeeper, preAllocSize)",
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
      out.warn(dir.path,
               fmt::format("local retention lets {} grow to {} in all, and the filesystem has {}",
                           counted(partitions, "partition"),
                           byte_size(static_cast<std::int64_t>(std::min(bytes, 1e18))),
                           byte_size(space.total_bytes)))
          .remedy =
          "lower local.retention.bytes of the tiered topics, or log.local.retention.bytes, or add room";
      return;
    }
    out.warn(dir.path,
             fmt::format(
                 "log.retention.bytes lets each of {} grow to {}, and the filesystem has {}",
                 counted(partitions, "partition"), byte_size(each), byte_size(space.total_bytes)));
  });
  if (has_tiering(c.node)) outcome.also_needs = Need::whole_assignment;
  return outcome;
}

constexpr Rule retention_exceeds_disk_rule{
    .id = "space.retention-exceeds-disk",
    .needs = {Need::space, Need::contents},
    .check = retention_exceeds_disk,
    .summary = "size-based retention allows more than the disk holds",
    .why =
        "log.retention.bytes is a limit for each partition, not for the broker. "
        "Of a tiered topic, only what its local retention keeps is on the disk.",
    .remedy = "lower log.retention.bytes, or add room",
    .cause = Cause::disk_full,
};

}  // namespace

Rules space_room_rules() {
  return {exhausted_rule, nearly_full_rule, low_headroom_rule, retention_exceeds_disk_rule};
}

}  // namespace preflight
