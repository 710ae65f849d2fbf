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
  std::vector<MountEntry> declared;
  Strings kernel_log;
  HostFacts facts;
};

/// The mount table comes first, so that it is there even if a later file fails.
void read_host(HostTables& host);

/// Says of each fault which mount it is on.
void place_faults(IoFaults& faults, const HostTables& host);

/// A disk or a mapped device, as sysfs shows it.
struct BlockDevice {
  enum class Kind : std::uint8_t { other, nvme, ata, scsi, mapped };

  Kind kind = Kind::other;
  /// The kernel's, as under /dev.
  std::string name;
  /// For people: that of a mapped device, and otherwise the same.
  std::string label;
  /// major:minor.
  std::string number;
  /// What sysfs calls its state, where that is one in which it does not answer.
  std::string bad_state;
  /// It is a member of an array that can do without it.
  bool is_spared = false;
  /// The size of a mapped device.
  std::int64_t bytes = 0;
  bool is_multipath = false;
  std::vector<BlockDevice> paths;
};

struct Disks {
  DiskFacts facts;
  /// The kernel's names, from the filesystem's device down.
  Strings devices;
  std::vector<BlockDevice> to_ask;
  /// The filesystem enforces quotas for users or groups.
  bool has_quotas = false;
};

/// Adds the mount and the disks to a directory that a worker has looked at. Gives nothing where the
/// mount table does not show it.
std::optional<Disks> place_directory(DirFacts& dir, const HostTables& host);

/// Follows a mount through sysfs down to its physical disks.
[[nodiscard]] Disks find_disks(const Mount& mount, std::span<const Mount> mounts,
                               const std::string& sysroot);

}  // namespace preflight
