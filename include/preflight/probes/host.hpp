#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "preflight/formats/mount_table.hpp"
#include "preflight/model/facts.hpp"

namespace preflight {

/// The host's tables. Reading them never touches a data directory, so it cannot hang on one.
struct HostTables {
  /// The prefix of /proc, /sys, /dev and /etc: empty for this host.
  std::string sysroot;
  std::vector<Mount> mounts;
  std::vector<DeclaredMount> declared;
  Strings kernel_log;
  HostFacts facts;
};

[[nodiscard]] HostTables read_host(const std::string& sysroot);

/// Adds the mount and the disks to a directory that a worker has looked at.
void place_directory(DirFacts& dir, const HostTables& host);

/// Follows a mount through sysfs down to its physical disks.
[[nodiscard]] DiskFacts find_disks(const Mount& mount, std::span<const Mount> mounts,
                                   const std::string& sysroot);

}  // namespace preflight
