// Filesystems and options that do not suit a server.
#include "preflight/base/paths.hpp"
#include "preflight/formats/mount_table.hpp"
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

Outcome unsafe_option(const Context& c) {
  Outcome out;
  for (const auto& [dir, identity] : c.dirs) {
    for (const auto option : name_list("nobarrier", "barrier=0", "volatile", "fsync=volatile")) {
      if (dir.mount.has_option(option)) {
        out.warn(dir.path,
                 fmt::format("The filesystem at {} is mounted with {}. "
                             "A power failure can lose data even after a successful fsync.",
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
    .summary = "A mount option makes fsync unreliable.",
    .why =
        "ZooKeeper and the KRaft quorum acknowledge a write as soon as fsync returns. "
        "With this option, the data may not be on the disk at that time.",
    .example =
        "The controllers' disks are mounted with nobarrier, and all of them lose power. "
        "Metadata records that the quorum had committed were only in the disks' caches, and they are lost.",
    .remedy = "Remove the mount option, unless the disk's write cache survives a power failure.",
    .source = "ext4(5); mount(8); fsync(2)",
};

Outcome slow_option(const Context& c) {
  Outcome out;
  for (const auto& [dir, identity] : c.dirs) {
    if (is_volatile_type(dir.mount.type)) continue;
    if (dir.mount.has_option("sync"))
      out.warn(dir.path,
               dir.mount.point + " is mounted with sync, so every write waits for the disk.");
    if (!dir.mount.has_option("noatime") && !dir.mount.has_option("relatime") &&
        !dir.mount.has_option("lazytime")) {
      out.warn(dir.path, dir.mount.point +
                             " is mounted with strict atime, so every read also causes a write.");
    }
  }
  return out;
}

constexpr Rule slow_option_rule{
    .id = "mount.slow-option",
    .nodes = every_node,
    .needs = {Need::mount},
    .check = slow_option,
    .summary = "A mount option slows the server down.",
    .why =
        "Kafka and ZooKeeper do not need access times or synchronous mounts. "
        "The usual option, relatime, costs little and passes this rule.",
    .example =
        "/data/a is mounted with sync. "
        "Each append to a log now waits for the disk instead of going to the page cache, and producers see much higher latency.",
    .remedy = "Mount the filesystem with noatime and without sync.",
    .source = "mount(8)",
};

Outcome network_filesystem(const Context& c) {
  Outcome out;
  for (const auto& [dir, identity] : c.dirs) {
    constexpr auto of_a_hypervisor = name_list("9p", "virtiofs", "vboxsf");
    if (is_network_type(dir.mount.type) || has(of_a_hypervisor, dir.mount.type) ||
        dir.mount.type.starts_with("fuse")) {
      out.warn(
          dir.path,
          fmt::format(
              "This directory is on a filesystem of type {}, where deleting and renaming open files can fail.",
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
    .summary = "A directory is on a network filesystem or a FUSE filesystem.",
    .why =
        "Kafka deletes and renames files that it still has open or mapped into memory. "
        "On NFS, this takes the log directory offline at the first reassignment.",
    .example =
        "A broker with log.dirs on NFS runs well for months. "
        "Then a reassignment moves orders-0 away, and the broker cannot delete the old replica. "
        "The log directory goes offline.",
    .remedy = "Move the data to a filesystem on a block device.",
    .source = "LogManager.handleLogDirFailure; nfs(5)",
    .cause = Cause::io_error,
    .log_lines = {"Stale file handle", "/.nfs0"},
};

Outcome volatile_place(const Context& c) {
  Outcome out;
  for (const auto& [dir, identity] : c.dirs) {
    if (is_volatile_type(dir.mount.type)) {
      out.warn(dir.path,
               fmt::format("This directory is on {}. Its data will be lost {}.", dir.mount.type,
                           dir.mount.type.ends_with("mpfs") || dir.mount.type == "ramfs"
                               ? "at the next reboot"
                               : "when the container is replaced"));
      continue;
    }
    if (dir.mount.ephemeral) {
      out.warn(
             dir.path,
             fmt::format(
                 "{} is an anonymous volume or an emptyDir. A new container or pod will not have its data.",
                 dir.mount.point))
          .remedy =
          "First copy the data out. "
          "Then mount a persistent volume at exactly that path. "
          "If you mount it at a parent directory, the image's own volume hides it.";
    }
    for (const auto place : name_list("/tmp", "/var/tmp", "/run", "/var/run")) {
      if (is_within(dir.real_path, place) && dir.mount.point.size() <= place.size()) {
        out.warn(
            dir.path,
            fmt::format("This directory is under {}, where the system deletes files automatically.",
                        place));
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
    .summary = "A directory is on storage that is not persistent.",
    .why =
        "The sample configs keep the data in /tmp, which the system cleans. "
        "In a container, everything outside a volume is deleted with the container.",
    .example =
        "A broker still has log.dirs=/tmp/kafka-logs from the sample config. "
        "The host empties /tmp at the next reboot, and all the broker's data is gone.",
    .remedy =
        "Unless this node is only a test, move the data to persistent storage and update the config.",
    .source = "tmpfs(5); tmpfiles.d(5)",
};

}  // namespace

Rules mount_suitability_rules() {
  return {unsafe_option_rule, slow_option_rule, network_filesystem_rule, volatile_rule};
}

}  // namespace preflight
