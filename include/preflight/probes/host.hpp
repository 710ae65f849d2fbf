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

/// The mount table comes first, so that it is there even if a later file fails.
void read_host(HostTables& host);

/// Adds the mount and the disks to a directory that a worker has looked at.
void place_directory(DirFacts& dir, const HostTables& host);

/// Says of each fault which mount it is on.
void place_faults(IoFaults& faults, const HostTables& host);

struct Disks {
  DiskFacts facts;
  /// The kernel's names, from the filesystem's device down.
  Strings devices;
};

/// Follows a mount through sysfs down to its physical disks.
[[nodiscard]] Disks find_disks(const Mount& mount, std::span<const Mount> mounts,
                               const std::string& sysroot);

}  // namespace preflight
