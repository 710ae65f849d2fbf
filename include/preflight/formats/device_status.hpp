// What the device mapper and the disks answer when they are asked how they are.
#pragma once

#include <optional>

#include "preflight/base/text.hpp"
#include "preflight/model/storage_facts.hpp"

namespace preflight {

/// A longer answer is cut there.
inline constexpr std::size_t longest_device_answer = 64 << 10;

struct PoolStatus {
  /// In blocks.
  std::int64_t used_data = 0;
  std::int64_t total_data = 0;
  std::int64_t used_metadata = 0;
  std::int64_t total_metadata = 0;
  bool is_out_of_data = false;
  bool is_read_only = false;
};

struct TargetStatus {
  /// Every access fails.
  bool has_failed = false;
  /// Of a raid or a mirror.
  std::int64_t lost_members = 0;
  /// Of a multipath map, as major:minor.
  Strings failed_paths;
  std::optional<PoolStatus> pool;
};

/// One line of `dmsetup status`, from the target's name on. See the kernel's
/// Documentation/admin-guide/device-mapper.
[[nodiscard]] TargetStatus parse_target_status(std::string_view line);

struct Health {
  /// For people; none where it is well.
  Strings warnings;
  /// The drive takes no more writes.
  bool is_read_only = false;
};

/// Each gives nothing for an answer that holds no verdict.
/// The SMART / Health Information log page.
[[nodiscard]] std::optional<Health> nvme_health(std::string_view log_page);
/// The sense data of SMART RETURN STATUS, sent through ATA PASS-THROUGH.
[[nodiscard]] std::optional<Health> ata_health(std::string_view sense);
/// The Informational Exceptions log page.
[[nodiscard]] std::optional<Health> scsi_health(std::string_view log_page);
/// The answer to REQUEST SENSE.
[[nodiscard]] std::optional<Health> scsi_sense_health(std::string_view sense);

}  // namespace preflight
