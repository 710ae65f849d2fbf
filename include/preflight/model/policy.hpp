#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "preflight/model/report.hpp"

namespace preflight {

/// The policy file's [thresholds]; lib/config/policy.cpp says what each means.
struct Thresholds {
  std::int64_t space_warn_percent = 75;
  std::int64_t space_refuse_percent = 90;
  std::int64_t space_floor_bytes = 32768;
  std::int64_t inode_floor = 2;
  std::int64_t headroom_segments = 2;
  std::int64_t uneven_fill_percent = 30;
  std::int64_t fsync_warn_ms = 1000;
  std::int64_t open_files_advised = 100000;
  std::int64_t limit_warn_percent = 70;
  std::int64_t stop_seconds = 30;
  std::int64_t stop_seconds_per_1000_partitions = 30;
  std::int64_t recovery_limit_bytes = std::int64_t{4} << 30;
  std::int64_t boot_seconds = 30;
  std::int64_t metadata_stale_seconds = 10;
  std::int64_t facts_max_age_seconds = 3600;
  std::int64_t live_facts_max_age_seconds = 120;
  std::int64_t metadata_room_bytes = std::int64_t{1200} << 20;
};

struct ExpectedMount {
  std::string path;
  /// Empty: any.
  std::string type;
  std::string source;
};

struct Waiver {
  std::string rule;
  /// Empty: any.
  std::string node;
  std::string path;
  std::string reason;
  /// The last day on which it holds, as YYYY-MM-DD; empty for no end.
  std::string expires;
  std::int64_t ends_at_ms = 0;
  /// Where it was written, for messages.
  std::string origin;
};

[[nodiscard]] inline bool has_expired(const Waiver& waiver, std::int64_t now_ms) {
  return !waiver.expires.empty() && now_ms >= waiver.ends_at_ms;
}

struct LevelOverride {
  std::string rule;
  /// Nothing turns the rule off.
  std::optional<Level> level;
  std::string origin;
};

/// How to judge: the policy file, and the options that add to it.
struct Policy {
  Thresholds thresholds;
  std::vector<ExpectedMount> mounts;
  std::vector<LevelOverride> levels;
  std::vector<Waiver> waivers;
  std::vector<std::string> families;
  bool strict = false;
};

}  // namespace preflight
