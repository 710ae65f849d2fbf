#include "families.hpp"
#include "preflight/model/paths.hpp"
#include "preflight/model/unicode.hpp"
#include "preflight/model/wording.hpp"

namespace preflight {
namespace {

bool has_option(const DirFacts& dir, std::string_view option) {
  return has(dir.mount.options, option);
}

bool is_volatile_type(std::string_view type) {
  return has(name_list("tmpfs", "ramfs", "overlay", "aufs"), type);
}

/// Runs `judge` on each directory that the server writes to and whose mount is known.
template <class Judge>
Outcome each_mount(const Context& c, Judge judge) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (!c.node.uses(dir)) continue;
    if (dir.facts.mount.point.empty()) return not_examined("the mount table cannot be read");
    judge(dir.facts, out);
  }
  return out;
}

Outcome unresponsive(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (dir.facts.presence != Presence::unresponsive) continue;
    out.unknown(dir.facts.path, dir.facts.error + ": nothing is known of this directory");
  }
  return out;
}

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
  auto out = each_mount(c, [&](const DirFacts& dir, Outcome& found) {
    const auto before = found.findings.size();
    judge_declared(dir, found);
    const ExpectedMount* deepest = nullptr;
    for (const auto& expected : c.request.policy.mounts) {
      const bool covers =
          is_within(dir.path, expected.path) || is_within(dir.real_path, expected.path);
      if (covers && (deepest == nullptr || expected.path.size() > deepest->path.size()))
        deepest = &expected;
    }
    if (deepest != nullptr && found.findings.size() == before) judge_expected(dir, *deepest, found);
  });
  for (auto& finding : out.findings) {
    // Where the server may not write under the mount point, the directory just goes offline.
    const auto& dir =
        *std::ranges::find(c.node.facts.directories, finding.subject, &DirFacts::path);
    finding.irreversible =
        dir.access.denied.count + dir.access.immutable.count == 0 && !dir.mount.read_only;
  }
  return out;
}

Outcome failed(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (!dir.facts.mount.io_error && !has_option(dir.facts, "shutdown")) continue;
    out.refuse(dir.facts.path, fmt::format("the filesystem at {} has shut down or answers with I/O "
                                           "errors: the server cannot use it",
                                           dir.facts.mount.point));
  }
  return out;
}

Outcome read_only(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    const auto& mount = dir.facts.mount;
    if (!c.node.uses(dir) || (!mount.read_only && !has_option(dir.facts, "ro") &&
                              !has_option(dir.facts, "emergency_ro")))
      continue;
    const bool after_error = has_option(dir.facts, "emergency_ro") || mount.recorded_errors > 0;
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

Outcome filesystem_errors(const Context& c) {
  return each_mount(c, [](const DirFacts& dir, Outcome& out) {
    if (dir.mount.recorded_errors == 0) return;
    out.warn(dir.path, fmt::format("the filesystem at {} has recorded {} since it was last checked",
                                   dir.mount.point, counted(dir.mount.recorded_errors, "error")));
  });
}

Outcome io_errors(const Context& c) {
  if (!c.node.facts.machine.kernel_log_read)
    return not_examined("needs root, to read the kernel's log");
  return each_mount(c, [](const DirFacts& dir, Outcome& out) {
    const auto& errors = dir.mount.kernel_errors;
    if (errors.examples.empty()) return;
    out.warn(dir.path, fmt::format("the kernel has logged {} for its device, such as: {}",
                                   counted(errors.count, "error"), errors.examples.front().detail));
  });
}

Outcome unsafe_option(const Context& c) {
  return each_mount(c, [](const DirFacts& dir, Outcome& out) {
    for (const auto option : name_list("nobarrier", "barrier=0", "volatile", "fsync=volatile")) {
      if (has_option(dir, option)) {
        out.warn(dir.path,
                 fmt::format("{} is mounted with {}: a power cut can lose what fsync confirmed",
                             dir.mount.point, option));
      }
    }
  });
}

Outcome slow_option(const Context& c) {
  return each_mount(c, [](const DirFacts& dir, Outcome& out) {
    if (is_volatile_type(dir.mount.type)) return;
    if (has_option(dir, "sync"))
      out.warn(dir.path, dir.mount.point + " is mounted with sync: every write waits for the disk");
    if (!has_option(dir, "noatime") && !has_option(dir, "relatime") &&
        !has_option(dir, "lazytime")) {
      out.warn(dir.path,
               dir.mount.point + " is mounted with strict atime: every read causes a write");
    }
  });
}

Outcome network_filesystem(const Context& c) {
  return each_mount(c, [](const DirFacts& dir, Outcome& out) {
    constexpr auto types = name_list("nfs", "nfs4", "cifs", "smb3", "ceph", "glusterfs", "lustre",
                                     "gpfs", "9p", "virtiofs", "vboxsf");
    if (has(types, dir.mount.type) || dir.mount.type.starts_with("fuse")) {
      out.warn(dir.path, fmt::format("it is on {}, where deleting and renaming open files can fail",
                                     dir.mount.type));
    }
  });
}

Outcome volatile_place(const Context& c) {
  return each_mount(c, [](const DirFacts& dir, Outcome& out) {
    if (is_volatile_type(dir.mount.type)) {
      out.warn(dir.path, fmt::format("it is on {}, which is gone with the next {}", dir.mount.type,
                                     dir.mount.type.ends_with("mpfs") || dir.mount.type == "ramfs"
                                         ? "reboot"
                                         : "container"));
      return;
    }
    if (dir.mount.ephemeral) {
      out.warn(
             dir.path,
             fmt::format(
                 "{} is an anonymous volume or an emptyDir, which the next container will not have",
                 dir.mount.point))
          .remedy =
          "copy the data out first, then mount a lasting volume at exactly that path; one mounted "
          "above it is hidden by the image's own";
    }
    for (const auto place : name_list("/tmp", "/var/tmp", "/run", "/var/run")) {
      if (is_within(dir.real_path, place) && dir.mount.point.size() <= place.size()) {
        out.warn(dir.path, fmt::format("it is under {}, which the system cleans", place));
      }
    }
  });
}

Outcome not_persistent(const Context& c) {
  if (!c.node.facts.machine.mounts_at_boot) return not_applicable();
  return each_mount(c, [](const DirFacts& dir, Outcome& out) {
    const auto& mount = dir.mount;
    if (mount.volume_point == "/" || is_volatile_type(mount.type) || mount.type == "zfs") return;
    if (std::ranges::none_of(mount.declared, [&](const auto& each) {
          return each.at_boot && each.point == mount.volume_point;
        })) {
      out.warn(
          dir.path,
          fmt::format("neither fstab nor an enabled mount unit brings {} back at the next boot",
                      mount.volume_point));
    }
  });
}

}  // namespace

Rules mount_rules() {
  return {
      {.id = "mount.unresponsive",
       .check = unresponsive,
       .gates = every_gate,
       .nodes = every_node,
       .summary = "a directory's filesystem does not answer",
       .why = "A dead disk or a lost network mount blocks every access, the server's too.",
       .remedy =
           "look at the device and the kernel's log; if the storage is only slow, raise --timeout",
       .supersedes = {"log.", "replica.", "zookeeper."},
       .always = true},
      {.id = "mount.not-mounted",
       .check = not_mounted,
       .nodes = every_node,
       .summary = "a directory's volume is not mounted",
       .why = "The server would find nothing, or format and fill the disk below, and the real data "
              "would hide what it wrote. Volumes are known from fstab, mount units and the policy.",
       .remedy = "mount the volume; if it is gone for good, remove its entry",
       .supersedes = {"meta.", "access.", "space.", "disk.", "replica.", "quorum.", "zookeeper.",
                      "cluster.", "layout.not-a-directory", "mount.volatile", "mount.read-only",
                      "mount.not-persistent"}},
      {.id = "mount.failed",
       .check = failed,
       .nodes = every_node,
       .summary = "a filesystem has shut down",
       .why = "After a failed journal write, ext4 and xfs answer with I/O errors while the mount "
              "table still says rw.",
       .remedy = "check the disk, then unmount, repair and mount the filesystem; to run without "
                 "it, take it out of the config",
       .log_lines = {"Input/output error", "Structure needs cleaning"},
       .supersedes = {"meta.", "access.", "layout.", "space.", "log.", "replica.", "quorum.",
                      "zookeeper.", "disk.probe-failed", "mount.read-only", "mount.io-errors",
                      "mount.filesystem-errors"}},
      {.id = "mount.read-only",
       .check = read_only,
       .nodes = every_node,
       .summary = "a filesystem is read-only",
       .why = "The mount, its superblock, or ext4's reaction to an error can each make it so. In "
              "the last case the mount table still says rw.",
       .remedy = "find out why it is read-only, then mount it for writing",
       .log_lines = {"Read-only file system"},
       .supersedes = {"access.not-writable", "space.", "disk.probe-failed", "mount.io-errors",
                      "mount.filesystem-errors"}},
      {.id = "mount.filesystem-errors",
       .check = filesystem_errors,
       .nodes = every_node,
       .summary = "a filesystem has recorded errors",
       .why = "The count means errors since the last check, not that it is failing now.",
       .remedy = "run fsck (for btrfs, a scrub) while the server is stopped",
       .supersedes = {"mount.io-errors"}},
      {.id = "mount.io-errors",
       .check = io_errors,
       .nodes = every_node,
       .summary = "the kernel has logged errors for a directory's device",
       .why = "A disk that fails reads leaves the filesystem looking clean.",
       .remedy =
           "read the kernel's log and the disk's SMART data, and run `kafka-preflight verify`"},
      {.id = "mount.unsafe-option",
       .check = unsafe_option,
       .nodes = every_node,
       .summary = "a mount option breaks fsync",
       .why = "ZooKeeper and the KRaft quorum acknowledge a write once fsync returns.",
       .remedy = "remove the option, unless the disk's cache survives a power cut"},
      {.id = "mount.slow-option",
       .check = slow_option,
       .nodes = every_node,
       .summary = "a mount option costs speed",
       .why = "The servers use neither access times nor synchronous mounts. The usual relatime "
              "costs little, and passes.",
       .remedy = "mount it with noatime, and without sync"},
      {.id = "mount.network-filesystem",
       .check = network_filesystem,
       .nodes = every_node,
       .summary = "a directory is on a network or FUSE filesystem",
       .why = "Kafka deletes and renames files that it has open and mapped. On NFS that takes the "
              "directory offline at the first reassignment.",
       .remedy = "move the data to a block device",
       .log_lines = {"Stale file handle", "/.nfs0"}},
      {.id = "mount.volatile",
       .check = volatile_place,
       .nodes = every_node,
       .summary = "a directory is in a place that does not last",
       .why = "The sample configs point at /tmp, and in a container anything outside a volume goes "
              "with it.",
       .remedy =
           "for anything but a trial, move the data to lasting storage and update the config"},
      {.id = "mount.not-persistent",
       .check = not_persistent,
       .nodes = every_node,
       .summary = "the next boot will not mount a directory's volume",
       .why = "The server would then start on the empty directory underneath.",
       .remedy = "add the volume to /etc/fstab, and RequiresMountsFor= to the service's unit"},
  };
}

}  // namespace preflight
