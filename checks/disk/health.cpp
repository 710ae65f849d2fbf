// Whether the disks are sound, and the same as before.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/baseline.hpp"

namespace preflight {
namespace {

Outcome offline(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (const auto& states = dir.facts.devices.offline; !states.empty())
      out.refuse(
          dir.facts.path,
          fmt::format(
              "The server cannot use this directory, because {}. "
              "Files that are still in the page cache can be read, so the directory may look healthy.",
              join(states, ", and ")));
  }
  return out;
}

constexpr Rule offline_rule{
    .id = "disk.offline",
    .when = before_a_start_or_edit,
    .nodes = every_node,
    .needs = {Need::devices},
    .check = offline,
    .summary = "A device under a data directory no longer responds.",
    .why =
        "The filesystem stays mounted, and reads are served from the page cache. "
        "The first write to the disk then takes the directory offline, or stops the server.",
    .example =
        "The kernel sets disk sdb offline after repeated timeouts. "
        "ls and df still work on /data/b/kafka, but the broker takes that log directory offline when its writes fail.",
    .remedy =
        "Do not change the files. "
        "Read the kernel's log, and bring the device or its paths back. "
        "Then unmount, repair and mount the filesystem. "
        "Before you run the server without this directory, or with a new disk, ask the retire gate: kafka-preflight retire --log-dir PATH",
    .source = "/sys/block/*/device/state; dmsetup(8); LogManager.handleLogDirFailure",
    .cause = Cause::io_error,
    .log_lines = {"rejecting I/O to offline device"},
    .supersedes = {"mount.failed", "mount.unresponsive", "mount.read-only", "mount.io-errors",
                   "mount.filesystem-errors", "disk.degraded-array", "disk.smart-failing",
                   "disk.probe-failed"},
};

Outcome degraded_array(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    auto states = dir.facts.disks.degraded;
    std::ranges::copy(dir.facts.devices.lost, std::back_inserter(states));
    if (!states.empty())
      out.warn(dir.facts.path,
               fmt::format("One more failure may make this directory unusable, because {}.",
                           join(states, ", and ")));
  }
  out.also_needs = Need::mapped_devices;
  return out;
}

constexpr Rule degraded_array_rule{
    .id = "disk.degraded-array",
    .nodes = every_node,
    .needs = {Need::mount},
    .check = degraded_array,
    .summary =
        "A RAID array under a directory has lost a member, or a multipath device has lost a path.",
    .why =
        "The storage has lost redundancy, and a rebuild slows the server down. "
        "The gate examines md, btrfs, LVM RAID and multipath.",
    .example =
        "One of the two disks of the RAID 1 array md0 fails, and broker 3 notices nothing. "
        "If the second disk fails too, every replica in /var/lib/kafka/data is lost.",
    .remedy =
        "Replace the failed member and let the array rebuild. "
        "For a multipath device, restore the failed path.",
    .source = "md(4); dmsetup(8)",
};

Outcome smart_failing(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (const auto& reports = dir.facts.devices.failing; !reports.empty())
      out.warn(dir.facts.path,
               fmt::format("The storage of this directory may fail soon, because {}.",
                           join(reports, ", and ")));
  }
  return out;
}

constexpr Rule smart_failing_rule{
    .id = "disk.smart-failing",
    .nodes = every_node,
    .needs = {Need::disk_health},
    .check = smart_failing,
    .summary = "A disk reports that it is failing.",
    .why =
        "NVMe, ATA and SCSI disks report when they expect to fail. "
        "Only root can read these reports. "
        "Most virtual disks, and disks behind a RAID controller, offer no report. "
        "They are not examined, and --strict accepts that.",
    .example =
        "The NVMe disk under /data/b/kafka reports that its reliability is degraded. "
        "The broker still works, so there is time to move the replicas before the disk fails.",
    .remedy =
        "Read the details with smartctl -x DEVICE, and plan to replace the disk. "
        "To see how to move the replicas off the disk, run: kafka-preflight retire --log-dir PATH",
    .source = "smartctl(8)",
    .cause = Cause::io_error,
};

Outcome probe_failed(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (const auto& probe = dir.facts.fsync; probe && probe->supported && !probe->error.empty()) {
      out.refuse(dir.facts.path,
                 as_sentence("A test write as the service's user failed: " + probe->error));
    }
  }
  return out;
}

constexpr Rule probe_failed_rule{
    .id = "disk.probe-failed",
    .nodes = every_node,
    .needs = {Need::fsync},
    .check = probe_failed,
    .summary = "The test write of --probe could not write and fsync a file.",
    .why =
        "A real write finds problems that the other checks cannot see, such as some quotas. "
        "The server's own writes would fail in the same way.",
    .example =
        "A disk still serves reads but fails every write, and the kernel has not noticed yet. "
        "The directory looks healthy until --probe writes to it.",
    .remedy = "Read the error, and remove the cause that it names.",
    .source = "fsync(2); kafka-preflight-start(1)",
    .cause = Cause::disk_full,
    .log_lines = {"Disk quota exceeded"},
};

Outcome slow_fsync(const Context& c) {
  const auto limit_ms = c.node.zookeeper.fsync_warning_ms.value_or(c.thresholds().fsync_warn_ms);
  Outcome out;
  for (const auto& dir : c.dirs) {
    const auto& probe = dir.facts.fsync;
    if (!probe || !probe->error.empty()) continue;
    if (probe->slowest_us >= limit_ms * 1000) {
      out.warn(
          dir.facts.path,
          fmt::format(
              "The slowest fsync in this directory took {:.1f} ms, and the threshold is {} ms.",
              static_cast<double>(probe->slowest_us) / 1000, limit_ms));
    }
  }
  return out;
}

constexpr Rule slow_fsync_rule{
    .id = "disk.slow-fsync",
    .nodes = every_node,
    .needs = {Need::fsync},
    .check = slow_fsync,
    .summary = "The test write of --probe found that fsync is slow.",
    .why =
        "ZooKeeper servers and KRaft controllers wait for an fsync at each write. "
        "If an fsync takes too long, they drop out of their quorum.",
    .example =
        "A backup job keeps the disk of ZooKeeper's transaction log busy, and one fsync takes 2,300 ms. "
        "Every write to that server waits for it, and ZooKeeper logs a warning.",
    .remedy = "Use a faster disk, or move other load away from this disk.",
    .source = "FileTxnLog; fsync(2)",
    .cause = Cause::slow_fsync,
    .log_lines = {"fsync-ing the write ahead log in"},
};

Outcome disk_replaced(const Context& c) {
  const auto& before = c.cluster.baseline_of(c.node)->facts;
  Outcome out;
  for (const auto& dir : c.node.facts.directories) {
    const auto* was = same_dir(before, dir);
    if (was == nullptr || !was->space || !dir.space) continue;
    if (!was->probed.contains(Probe::mount) || !dir.probed.contains(Probe::mount)) continue;
    if (was->space->filesystem_id == dir.space->filesystem_id &&
        was->mount.volume_point == dir.mount.volume_point)
      continue;
    out.warn(dir.path,
             fmt::format("In the baseline, this directory was on {} (mounted at {}). "
                         "It is now on another filesystem, {} (mounted at {}).",
                         was->mount.source, was->mount.point, dir.mount.source, dir.mount.point));
  }
  return out;
}

constexpr Rule replaced_rule{
    .id = "disk.replaced",
    .nodes = every_node,
    .applies = has_baselines,
    .needs = {Need::baseline, Need::space},
    .draws_on = {Probe::mount, Probe::space},
    .check = disk_replaced,
    .summary = "A directory is on a different filesystem than in the baseline.",
    .why =
        "Device names can change at boot, so the wrong disk may be mounted. "
        "On XFS, the filesystem id also changes when the same disk only gets another device number.",
    .example =
        "/etc/fstab mounts /dev/nvme1n1 at /data/a. "
        "After a reboot the kernel numbers the disks in another order, and /data/a is on a different disk.",
    .remedy = "Check that the right disk is mounted: findmnt -o TARGET,SOURCE,UUID -T PATH",
    .source = "statfs(2); /proc/self/mountinfo",
};

}  // namespace

Rules disk_health_rules() {
  return {offline_rule,      degraded_array_rule, smart_failing_rule,
          probe_failed_rule, slow_fsync_rule,     replaced_rule};
}

}  // namespace preflight
