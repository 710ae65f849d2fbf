// Filesystems and options that do not suit a server.
#include "preflight/base/paths.hpp"
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

Outcome unsafe_option(const Context& c) {
  Outcome out;
  for (const auto& [dir, identity] : c.dirs) {
    for (const auto option : name_list("nobarrier", "barrier=0", "volatile", "fsync=volatile")) {
      if (dir.mount.has_option(option)) {
        out.warn(dir.path,
                 fmt::format("{} is mounted with {}: a power cut can lose what fsync confirmed",
                             dir.mount.point, option));
      }
    }
  }
  return out;
}

constexpr Rule unsafe_option_rule{
    .id = "mount.unsafe-option",
    .nodes = every_node,
    .needs = {Need::mount},
    .check = unsafe_option,
    .summary = "a mount option breaks fsync",
    .why = "ZooKeeper and the KRaft quorum acknowledge a write once fsync returns.",
    .remedy = "remove the option, unless the disk's cache survives a power cut",
};

bool is_volatile_type(std::string_view type) {
  return has(name_list("tmpfs", "ramfs", "overlay", "aufs"), type);
}

Outcome slow_option(const Context& c) {
  Outcome out;
  for (const auto& [dir, identity] : c.dirs) {
    if (is_volatile_type(dir.mount.type)) continue;
    if (dir.mount.has_option("sync"))
      out.warn(dir.path, dir.mount.point + " is mounted with sync: every write waits for the disk");
    if (!dir.mount.has_option("noatime") && !dir.mount.has_option("relatime") &&
        !dir.mount.has_option("lazytime")) {
      out.warn(dir.path,
               dir.mount.point + " is mounted with strict atime: every read causes a write");
    }
  }
  return out;
}

constexpr Rule slow_option_rule{
    .id = "mount.slow-option",
    .nodes = every_node,
    .needs = {Need::mount},
    .check = slow_option,
    .summary = "a mount option costs speed",
    .why =
        "The servers use neither access times nor synchronous mounts. "
        "The usual relatime costs little, and passes.",
    .remedy = "mount it with noatime, and without sync",
};

Outcome network_filesystem(const Context& c) {
  Outcome out;
  for (const auto& [dir, identity] : c.dirs) {
    constexpr auto types = name_list("nfs", "nfs4", "cifs", "smb3", "ceph", "glusterfs", "lustre",
                                     "gpfs", "9p", "virtiofs", "vboxsf");
    if (has(types, dir.mount.type) || dir.mount.type.starts_with("fuse")) {
      out.warn(dir.path, fmt::format("it is on {}, where deleting and renaming open files can fail",
                                     dir.mount.type));
    }
  }
  return out;
}

constexpr Rule network_filesystem_rule{
    .id = "mount.network-filesystem",
    .nodes = every_node,
    .needs = {Need::mount},
    .check = network_filesystem,
    .summary = "a directory is on a network or FUSE filesystem",
    .why =
        "Kafka deletes and renames files that it has open and mapped. "
        "On NFS that takes the directory offline at the first reassignment.",
    .remedy = "move the data to a block device",
    .cause = Cause::io_error,
    .log_lines = {"Stale file handle", "/.nfs0"},
};

Outcome volatile_place(const Context& c) {
  Outcome out;
  for (const auto& [dir, identity] : c.dirs) {
    if (is_volatile_type(dir.mount.type)) {
      out.warn(dir.path, fmt::format("it is on {}, which is gone with the next {}", dir.mount.type,
                                     dir.mount.type.ends_with("mpfs") || dir.mount.type == "ramfs"
                                         ? "reboot"
                                         : "container"));
      continue;
    }
    if (dir.mount.ephemeral) {
      out.warn(
             dir.path,
             fmt::format(
                 "{} is an anonymous volume or an emptyDir, which the next container will not have",
                 dir.mount.point))
          .remedy =
          "copy the data out first, then mount a lasting volume at exactly that path; one mounted above it is hidden by the image's own";
    }
    for (const auto place : name_list("/tmp", "/var/tmp", "/run", "/var/run")) {
      if (is_within(dir.real_path, place) && dir.mount.point.size() <= place.size()) {
        out.warn(dir.path, fmt::format("it is under {}, which the system cleans", place));
      }
    }
  }
  return out;
}

constexpr Rule volatile_rule{
    .id = "mount.volatile",
    .nodes = every_node,
    .needs = {Need::mount},
    .check = volatile_place,
    .summary = "a directory is in a place that does not last",
    .why =
        "The sample configs point at /tmp, and in a container anything outside a volume goes with it.",
    .remedy = "for anything but a trial, move the data to lasting storage and update the config",
};

Outcome not_persistent(const Context& c) {
  if (!c.node.facts.machine.mounts_at_boot) return not_applicable();
  Outcome out;
  for (const auto& [dir, identity] : c.dirs) {
    const auto& mount = dir.mount;
    if (mount.volume_point == "/" || is_volatile_type(mount.type) || mount.type == "zfs") continue;
    if (std::ranges::none_of(mount.declared, [&](const auto& each) {
          return each.at_boot && each.point == mount.volume_point;
        })) {
      out.warn(
          dir.path,
          fmt::format("neither fstab nor an enabled mount unit brings {} back at the next boot",
                      mount.volume_point));
    }
  }
  return out;
}

constexpr Rule not_persistent_rule{
    .id = "mount.not-persistent",
    .nodes = every_node,
    .needs = {Need::host, Need::mount},
    .check = not_persistent,
    .summary = "the next boot will not mount a directory's volume",
    .why = "The server would then start on the empty directory underneath.",
    .remedy = "add the volume to /etc/fstab, and RequiresMountsFor= to the service's unit",
};

}  // namespace

Rules mount_suitability_rules() {
  return {unsafe_option_rule, slow_option_rule, network_filesystem_rule, volatile_rule,
          not_persistent_rule};
}

}  // namespace preflight
