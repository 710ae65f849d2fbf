// Whether the filesystems are there, and work.
#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

Outcome unresponsive(const Context& c) {
  Outcome out;
  for (const auto& failure : c.node.facts.failures) {
    if (failure.kind != ProbeFailure::Kind::silent) continue;
    // What a dead disk held is known from the cluster's metadata.
    const auto* dir = c.node.dir_at(failure.subject);
    const bool is_retired =
        dir != nullptr && (c.operation().retires_node || dir == c.node.dir_at(c.request.log_dir));
    out.add(is_retired ? Level::warn : Level::unknown, failure.subject,
            fmt::format("The storage does not respond ({}). Nothing is known about its contents.",
                        failure.detail));
  }
  return out;
}

constexpr Rule unresponsive_rule{
    .id = "mount.unresponsive",
    .when = before_anything,
    .nodes = every_node,
    .check = unresponsive,
    .summary = "The filesystem of a directory or of the config does not respond.",
    .why =
        "A failed disk or a lost network mount blocks every access. "
        "The server would hang in the same way.",
    .example =
        "The iSCSI target behind /data/b becomes unreachable, and every access to /data/b/kafka hangs. "
        "The gate stops waiting after --timeout, and still examines the other directories.",
    .remedy =
        "Check the device and the kernel's log (dmesg). If the storage is only slow, raise --timeout.",
    .source = "kafka-preflight(1)",
    .cause = Cause::io_error,
    .supersedes = {"log.", "replica.", "zookeeper."},
    .always = true,
};

void judge_declared(const DirFacts& dir, Outcome& out) {
  const bool has_data = dir.kafka.meta.presence == Presence::present || dir.file_count > 0;
  for (const auto& declared : dir.mount.declared) {
    if (declared.point.size() <= dir.mount.volume_point.size() || (!declared.at_boot && has_data))
      continue;
    auto& finding = out.refuse(
        dir.path, fmt::format("{} declares a volume at {}, but that volume is not mounted. "
                              "The server would write to the filesystem at {} instead.",
                              declared.origin, declared.point, dir.mount.volume_point));
    finding.command = "mount " + shell_word(declared.point);
    return;
  }
}

void judge_expected(const DirFacts& dir, const ExpectedMount& expected, Outcome& out) {
  const auto& mount = dir.mount;
  if (!is_within(dir.path, expected.path) && !is_within(dir.real_path, expected.path)) return;
  // The policy may name the mount point by the same link as the config does.
  const auto below = dir.path.substr(std::min(expected.path.size(), dir.path.size()));
  const bool there =
      mount.volume_point == expected.path ||
      (is_within(dir.path, expected.path) && dir.real_path == mount.volume_point + below);
  if (there && (expected.type.empty() || expected.type == mount.type) &&
      (expected.source.empty() || expected.source == mount.source)) {
    return;
  }
  out.refuse(
      dir.path,
      fmt::format("The policy expects {} at {}, but this directory is on {} ({}, mounted at {}).",
                  expected.type.empty() && expected.source.empty()
                      ? "a volume"
                      : trim(expected.source + " " + expected.type),
                  expected.path, mount.source, mount.type, mount.volume_point));
}

Outcome not_mounted(const Context& c) {
  Outcome out;
  for (const auto& each : c.dirs) {
    const auto& dir = each.facts;
    const auto before = out.findings.size();
    judge_declared(dir, out);
    const ExpectedMount* deepest = nullptr;
    for (const auto& expected : c.request.policy.mounts) {
      const bool covers =
          is_within(dir.path, expected.path) || is_within(dir.real_path, expected.path);
      if (covers && (deepest == nullptr || expected.path.size() > deepest->path.size()))
        deepest = &expected;
    }
    if (deepest != nullptr && out.findings.size() == before) judge_expected(dir, *deepest, out);
    if (out.findings.size() == before) continue;
    // Where the server may not write under the mount point, the directory just goes offline.
    out.findings.back().irreversible =
        dir.access.denied.count + dir.access.immutable.count == 0 && !dir.mount.read_only;
  }
  return out;
}

constexpr Rule not_mounted_rule{
    .id = "mount.not-mounted",
    .when = before_a_start_or_edit,
    .nodes = every_node,
    .needs = {Need::host, Need::mount, Need::presence},
    .check = not_mounted,
    .summary = "The volume of a directory is not mounted.",
    .why =
        "The server would not find its data, or it would format and fill the disk under the mount point. "
        "When the volume is mounted later, it hides what the server wrote. "
        "The gate knows the volumes from /etc/fstab, from mount units and from the policy.",
    .example =
        "After a reboot, /data/a is not mounted. "
        "Broker 3, in ZooKeeper mode, creates an empty /data/a/kafka and fetches all its replicas onto the root filesystem.",
    .remedy =
        "Mount the volume. "
        "If the volume was removed permanently, remove its entry from /etc/fstab, the mount units or the policy.",
    .source = "fstab(5); /proc/self/mountinfo; LogManager.createAndValidateLogDirs",
    .supersedes = {"meta.", "access.", "space.", "disk.", "replica.", "quorum.", "zookeeper.",
                   "cluster.", "layout.not-a-directory", "mount.volatile", "mount.read-only",
                   "mount.not-persistent", "mount.not-awaited"},
};

std::string describe(const IoFault& fault, const IoFaults& all) {
  return fmt::format("For {}, the filesystem{} returns the error \"{}\"{}.", fault.path,
                     fault.mount.empty() ? "" : " at " + fault.mount, fault.error,
                     all.count > 1 ? fmt::format(" ({} errors in all)", all.count) : "");
}

/// Not so a file of the host's, or some other, failed volume beside a blank directory.
bool is_in_the_way(const IoFault& fault, const DirFacts& dir) {
  return (fault.beside && fault.mount == dir.mount.point) || is_within(fault.path, dir.path) ||
         is_within(fault.path, dir.real_path) || is_within(dir.path, fault.path) ||
         is_within(dir.real_path, fault.path) || dir.mount.point.empty();
}

Outcome failed(const Context& c) {
  // A node with a failing disk must be allowed to stop, and to be rid of it.
  const auto level = refuse_if(!c.operation().leaves_stopped() && !c.operation().retires());
  Outcome out;
  for (const auto& dir : c.node.facts.directories) {
    const auto& faults = dir.io_faults.listed;
    const auto own =
        std::ranges::find_if(faults, [&](const IoFault& each) { return is_in_the_way(each, dir); });
    if (own != faults.end()) {
      out.add(level, dir.path,
              describe(*own, dir.io_faults) + " The server cannot use this directory.");
    } else if (dir.mount.has_option("shutdown") || (dir.mount.io_error && faults.empty())) {
      out.add(
          level, dir.path,
          fmt::format(
              "The server cannot use this directory, because the filesystem at {} has shut down or returns I/O errors.",
              dir.mount.point));
    } else if (!faults.empty()) {
      out.add(dir.mount.io_error ? Level::unknown : Level::warn,
              dir.mount.io_error ? dir.path : faults.front().path,
              describe(faults.front(), dir.io_faults) + " That path is not in the config.");
    }
  }
  return out;
}

constexpr Rule failed_rule{
    .id = "mount.failed",
    .when = before_anything,
    .nodes = every_node,
    .needs = {Need::presence},
    .draws_on = {Probe::mount},
    .check = failed,
    .summary = "A filesystem has shut down, or it returns I/O errors.",
    .why =
        "After one I/O error on any of its files, the server takes the directory offline or exits. "
        "When a journal write fails, ext4 and XFS return such errors, although the mount table still shows rw.",
    .example =
        "The disk under /data/b fails a write, and XFS shuts the filesystem down. "
        "mount still lists it as rw, but the broker gets Input/output error and takes /data/b/kafka offline.",
    .remedy =
        "Do not change the files. "
        "Check the disk and the kernel's log (dmesg). "
        "Then unmount, repair and mount the filesystem. "
        "Before you run the server without this directory, or with a new disk, ask the retire gate: kafka-preflight retire --log-dir PATH",
    .source = "LogManager.handleLogDirFailure; /proc/self/mountinfo",
    .cause = Cause::io_error,
    .log_lines = {"Input/output error", "Structure needs cleaning"},
    .hints = {{"Error while appending records to", Cause::io_error},
              {"Failed to append records to", Cause::io_error},
              {"Snapshot generation failed", Cause::io_error}},
    .supersedes = {"meta.", "access.", "layout.", "space.", "log.", "replica.", "quorum.",
                   "zookeeper.", "disk.probe-failed", "mount.read-only", "mount.io-errors",
                   "mount.filesystem-errors"},
    .in_every_family = true,
};

Outcome host_failed(const Context& c) {
  const auto& faults = c.node.facts.io_faults;
  Outcome out;
  if (!faults.listed.empty())
    out.unknown(faults.listed.front().path, describe(faults.listed.front(), faults));
  return out;
}

constexpr Rule host_failed_rule{
    .id = "mount.host-failed",
    .when = before_anything,
    .nodes = every_node,
    .check = host_failed,
    .summary = "Reading the config or one of the host's own files fails with an I/O error.",
    .why =
        "The gate needs the node's config, its unit, the mount table and similar files. "
        "Without one of them, the verdict would be a guess.",
    .example =
        "The root disk is failing, and reading /etc/fstab returns Input/output error. "
        "The gate cannot tell whether all data volumes are mounted, so its verdict is unknown.",
    .remedy = "Do not change the files. Check that disk and the kernel's log (dmesg).",
    .source = "kafka-preflight(1)",
    .cause = Cause::io_error,
    .always = true,
};

Outcome read_only(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    const auto& mount = dir.facts.mount;
    if (!mount.read_only && !dir.facts.mount.has_option("ro") &&
        !dir.facts.mount.has_option("emergency_ro"))
      continue;
    const bool after_error =
        dir.facts.mount.has_option("emergency_ro") || mount.recorded_errors > 0;
    auto& finding = out.refuse(
        dir.facts.path,
        fmt::format(
            "The filesystem at {} {}. The server cannot write to this directory.", mount.point,
            after_error ? "became read-only after a filesystem error" : "is mounted read-only"));
    if (after_error) {
      finding.remedy =
          "Check the disk. Then unmount the filesystem, run fsck, and mount the filesystem again.";
    } else if (!mount.point.empty()) {
      finding.command = "mount -o remount,rw " + shell_word(mount.point);
    }
  }
  return out;
}

constexpr Rule read_only_rule{
    .id = "mount.read-only",
    .when = before_a_start_or_edit,
    .nodes = every_node,
    .needs = {Need::mount, Need::presence},
    .check = read_only,
    .summary = "A filesystem is read-only.",
    .why =
        "The server must write to its directories. "
        "A filesystem can be read-only because of its mount options, its superblock, or the reaction of ext4 to an error. "
        "In the last case, the mount table still shows rw.",
    .example =
        "/data/a is mounted with errors=remount-ro, and ext4 finds an error. "
        "The broker's next write fails with Read-only file system, and the log directory goes offline.",
    .remedy = "First find out why the filesystem is read-only. Then mount it read-write.",
    .source = "mount(8); ext4(5); /proc/self/mountinfo",
    .cause = Cause::read_only,
    .log_lines = {"Read-only file system"},
    .supersedes = {"access.not-writable", "space.", "disk.probe-failed", "mount.io-errors",
                   "mount.filesystem-errors"},
};

Outcome filesystem_errors(const Context& c) {
  Outcome out;
  for (const auto& [dir, identity] : c.dirs) {
    if (dir.mount.recorded_errors == 0) continue;
    out.warn(dir.path,
             fmt::format("The filesystem at {} has recorded {} since it was last checked.",
                         dir.mount.point, counted(dir.mount.recorded_errors, "error")));
  }
  return out;
}

constexpr Rule filesystem_errors_rule{
    .id = "mount.filesystem-errors",
    .nodes = every_node,
    .needs = {Need::mount},
    .check = filesystem_errors,
    .summary = "A filesystem has recorded errors.",
    .why =
        "The count includes all errors since the last filesystem check. "
        "It does not mean that the filesystem is failing now, but the damage may still be there.",
    .example =
        "ext4 on /data/a found a damaged directory last month and kept running. "
        "The kernel's log of that day is gone, but the filesystem still has the error on record.",
    .remedy =
        "While the server is stopped, unmount the filesystem and run fsck. "
        "For btrfs, run btrfs scrub start on the mounted filesystem instead.",
    .source = "ext4(5); btrfs-device(8)",
    .cause = Cause::io_error,
    .supersedes = {"mount.io-errors"},
};

Outcome io_errors(const Context& c) {
  Outcome out;
  for (const auto& [dir, identity] : c.dirs) {
    const auto& errors = dir.mount.kernel_errors;
    if (errors.examples.empty()) continue;
    out.warn(
        dir.path,
        fmt::format("The kernel has logged {} for the device of this directory, such as \"{}\".",
                    counted(errors.count, "error"), errors.examples.front().detail));
  }
  return out;
}

constexpr Rule io_errors_rule{
    .id = "mount.io-errors",
    .nodes = every_node,
    .needs = {Need::kernel_log, Need::mount},
    .check = io_errors,
    .summary = "The kernel has logged errors for the device of a directory.",
    .why =
        "When a disk fails some reads, the filesystem can still look clean. "
        "The server notices only when it reads the damaged part.",
    .example =
        "The kernel logs a medium error for sdb, in an old segment of orders-0. "
        "Broker 3 runs normally until a consumer or a follower reads that segment.",
    .remedy =
        "Read the kernel's log (dmesg) and the disk's SMART data (smartctl -x DEVICE). "
        "Then check the data for damage: kafka-preflight verify",
    .source = "dmesg(1); /dev/kmsg",
    .cause = Cause::io_error,
};

}  // namespace

Rules mount_state_rules() {
  return {unresponsive_rule, not_mounted_rule,       failed_rule,   host_failed_rule,
          read_only_rule,    filesystem_errors_rule, io_errors_rule};
}

}  // namespace preflight
