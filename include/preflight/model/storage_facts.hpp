#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "preflight/base/names.hpp"
#include "preflight/model/tally.hpp"

// What lies under a directory: rights, mount, disks and room.
namespace preflight {

struct AccessFacts {
  std::string owner;
  std::uint32_t mode = 0;
  /// What the service's user needs and may not do.
  Tally denied;
  /// What the caller, a third user, could not look into.
  Tally hidden;
  Tally immutable;
  Tally world_writable;
};

/// A mount that fstab or a mount unit puts at or above the directory.
struct DeclaredMount {
  std::string point;
  std::string origin;
  bool at_boot = true;
  /// Services start whether or not it is mounted by then.
  bool is_optional = false;
  /// The device that the entry names, where the host has none such.
  std::string missing_device;
};

struct MountFacts {
  std::int64_t id = -1;
  /// Empty where the mount table could not be read.
  std::string point;
  /// The same, unless the mount only binds a part of a volume onto itself.
  std::string volume_point;
  std::string type;
  std::string source;
  /// major:minor, the same for every mount of one filesystem.
  std::string device;
  /// Those of the mount, the superblock and ext4's own list that bear on safety or speed.
  std::vector<std::string> options;
  /// A container runtime made this volume on the host's own disk, for this container alone.
  bool ephemeral = false;
  /// As statvfs or a real fsync showed it.
  bool read_only = false;
  bool io_error = false;
  std::int64_t recorded_errors = 0;
  Tally kernel_errors;
  std::vector<DeclaredMount> declared;

  [[nodiscard]] bool has_option(std::string_view option) const;
};

struct DiskFacts {
  /// From the filesystem's device down, for people.
  std::vector<std::string> layers;
  /// The physical disks, as far as this host can see.
  std::vector<std::string> physical;
  std::vector<std::string> degraded;
};

/// What came of a question to the devices. Of several, the later one here counts.
enum class Answer : std::uint8_t { not_offered, given, no_rights, failed };
constexpr auto names_of(Answer /*tag*/) {
  return name_list("not-offered", "given", "no-rights", "failed");
}

/// A limit that statvfs does not show: that of a thin pool, or a quota.
struct Allowance {
  /// For people, such as "the data space of thin pool vg-pool".
  std::string name;
  std::int64_t used = 0;
  std::int64_t limit = 0;
  /// Otherwise they are files.
  bool counts_bytes = true;
  /// The kernel already turns writes away.
  bool is_spent = false;
};

/// How the devices under a directory are. The lists are for people.
struct DeviceFacts {
  /// Each makes the filesystem unusable.
  std::vector<std::string> offline;
  /// Each has cost redundancy.
  std::vector<std::string> lost;
  /// What the disks report of themselves.
  std::vector<std::string> failing;
  std::vector<Allowance> pools;
  std::vector<Allowance> quotas;
  Answer health = Answer::not_offered;
  Answer mapper = Answer::not_offered;
  Answer quota = Answer::not_offered;
};

struct SpaceFacts {
  /// The filesystem's own id, which outlives a change of device names.
  std::string filesystem_id;
  std::int64_t total_bytes = 0;
  std::int64_t used_bytes = 0;
  /// As the service's user has them: without the blocks reserved for root.
  std::int64_t available_bytes = 0;
  /// 0 where the filesystem has no fixed number.
  std::int64_t total_inodes = 0;
  std::int64_t available_inodes = 0;
};

struct FsyncProbe {
  std::string error;
  bool supported = true;
  std::int64_t slowest_us = 0;
};

/// Rounded up, as df counts.
[[nodiscard]] std::int64_t used_percent(const SpaceFacts& space);

}  // namespace preflight
