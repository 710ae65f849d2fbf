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
            failure.detail + ": nothing is known of it");
  }
  return out;
}

constexpr Rule unresponsive_rule{
    .id = "mount.unresponsive",
    .when = before_anything,
    .nodes = every_node,
    .check = unresponsive,
    .summary = "the filesystem of a directory or of the config does not answer",
    .why = "A dead disk or a lost network mount blocks every access, the server's too.",
    .remedy =
        "look at the device and the kernel's log; if the storage is only slow, raise --timeout",
    .cause = Cause::io_error,
    .supersedes = {"log.", "replica.", "zookeeper."},
    .always = true,
};

void judge_declared(const DirFacts& dir, Outcome& out) {
  const bool has_data = dir.kafka.meta.presence == Presence::present || dir.file_count > 0;
  for (const auto& declared : dir.mount.declared) {
    if (declared.point.size() <= dir.mount.point.size() || (!declared.at_boot && has_data))
      continue;
    auto& finding = out.refuse(
        dir.path,
        fmt::format("{} puts a volume at {}, but none is mounted: the server would write to {}",
                    declared.origin, declared.point, dir.mount.point));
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
      mount.volume_point == expected.path || mount.point == expected.path ||
      (is_within(dir.path, expected.path) && dir.real_path == mount.volume_point + below);
  if (there && (expected.type.empty() || expected.type == mount.type) &&
      (expected.source.empty() || expected.source == mount.source)) {
    return;
  }
  out.refuse(dir.path,
             fmt::format("the policy expects {} at {}, but the directory is on {} ({}) at {}",
                         expected.type.empty() && expected.source.empty()
                             ? "a volume"
                             : trim(expected.source + " " + expected.type),
                         expected.path, mount.source, mount.type, mount.point));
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
    .summary = "a directory's volume is not mounted",
    .why =
        "The server would find nothing, or format and fill the disk below, and the real data would hide what it wrote. "
        "Volumes are known from fstab, mount units and the policy.",
    .remedy = "mount the volume; if it is gone for good, remove its entry",
    .supersedes = {"meta.", "access.", "space.", "disk.", "replica.", "quorum.", "zookeeper.",
                   "cluster.", "layout.not-a-directory", "mount.volatile", "mount.read-only",
                   "mount.not-persistent"},
};

std::string describe(const IoFault& fault, const IoFaults& all) {
  return fmt::format("the filesystem {} answers \"{}\" for {}{}",
                     fault.mount.empty() ? "under it" : "at " + fault.mount, fault.error,
                     fault.path,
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
              describe(*own, dir.io_faults) + ": the server cannot use the directory");
    } else if (dir.mount.has_option("shutdown") || (dir.mount.io_error && faults.empty())) {
      out.add(
          level, dir.path,
          fmt::format(
              "the filesystem at {} has shut down or answers with I/O errors: the server cannot use it",
              dir.mount.point));
    } else if (!faults.empty()) {
      out.add(dir.mount.io_error ? Level::unknown : Level::warn,
              dir.mount.io_error ? dir.path : faults.front().path,
              describe(faults.front(), dir.io_faults) + ", which is not in the config");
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
    .summary = "a filesystem has shut down, or answers with I/O errors",
    .why =
        "One I/O error on any of its files makes the server take the directory offline, or exit. "
        "After a failed journal write, ext4 and xfs answer so while the mount table still says rw.",
    .remedy =
        "leave the files as they are, and check the disk and the kernel's log; then unmount, repair and mount the filesystem. "
        "To run without it, or with a new disk, first ask `kafka-preflight retire --log-dir`",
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
    .summary = "the config or one of the host's own files answers with an I/O error",
    .why =
        "The node is judged by its config, its unit, the mount table and the like. A verdict without one of them would be a guess.",
    .remedy = "leave the files as they are, and check that disk and the kernel's log",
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
    auto& finding = out.refuse(dir.facts.path,
                               fmt::format("{} {}: the server cannot write", mount.point,
                                           after_error ? "went read-only after a filesystem error"
                                                       : "is mounted read-only"));
    if (after_error) {
      finding.remedy = "check the disk, then unmount the filesystem, run fsck and mount it again";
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
    .summary = "a filesystem is read-only",
    .why =
        "The mount, its superblock, or ext4's reaction to an error can each make it so. "
        "In the last case the mount table still says rw.",
    .remedy = "find out why it is read-only, then mount it for writing",
    .cause = Cause::read_only,
    .log_lines = {"Read-only file system"},
    .supersedes = {"access.not-writable", "space.", "disk.probe-failed", "mount.io-errors",
                   "mount.filesystem-errors"},
};

Outcome filesystem_errors(const Context& c) {
  Outcome out;
  for (const auto& [dir, identity] : c.dirs) {
    if (dir.mount.recorded_errors == 0) continue;
    out.warn(dir.path, fmt::format("the filesystem at {} has recorded {} since it was last checked",
                                   dir.mount.point, counted(dir.mount.recorded_errors, "error")));
  }
  return out;
}

constexpr Rule filesystem_errors_rule{
    .id = "mount.filesystem-errors",
    .nodes = every_node,
    .needs = {Need::mount},
    .check = filesystem_errors,
    .summary = "a filesystem has recorded errors",
    .why = "The count means errors since the last check, not that it is failing now.",
    .remedy = "run fsck (for btrfs, a scrub) while the server is stopped",
    .cause = Cause::io_error,
    .supersedes = {"mount.io-errors"},
};

Outcome io_errors(const Context& c) {
  Outcome out;
  for (const auto& [dir, identity] : c.dirs) {
    const auto& errors = dir.mount.kernel_errors;
    if (errors.examples.empty()) continue;
    out.warn(dir.path, fmt::format("the kernel has logged {} for its device, such as: {}",
                                   counted(errors.count, "error"), errors.examples.front().detail));
  }
  return out;
}

constexpr Rule io_errors_rule{
    .id = "mount.io-errors",
    .nodes = every_node,
    .needs = {Need::kernel_log, Need::mount},
    .check = io_errors,
    .summary = "the kernel has logged errors for a directory's device",
    .why = "A disk that fails reads leaves the filesystem looking clean.",
    .remedy = "read the kernel's log and the disk's SMART data, and run `kafka-preflight verify`",
    .cause = Cause::io_error,
};

}  // namespace

Rules mount_state_rules() {
  return {unresponsive_rule, not_mounted_rule,       failed_rule,   host_failed_rule,
          read_only_rule,    filesystem_errors_rule, io_errors_rule};
}

}  // namespace preflight
