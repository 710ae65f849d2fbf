#pragma once

#include <cstdint>

#include "preflight/base/names.hpp"

namespace preflight {

/// What `diagnose` calls a kind of trouble.
enum class Cause : std::uint8_t {
  config,
  invalid_config,
  disk_full,
  read_only,
  io_error,
  /// The JVM's error for a mapped file, whether its disk is full or fails.
  mapped_file_fault,
  unreadable_file,
  permissions,
  open_files,
  memory_maps,
  slow_fsync,
  blocked_command,
  unreadable_directory,
  directory_offline,
  identity,
  layout,
  corruption,
  crash_recovery,
  lost_leadership,
  no_quorum,
};
constexpr auto names_of(Cause /*tag*/) {
  return name_list("config", "config", "disk full", "read-only", "I/O error",
                   "disk full or I/O error", "I/O error", "permissions", "open files",
                   "memory maps", "slow fsync", "blocked four-letter word", "unreadable directory",
                   "directory offline", "identity", "layout", "corruption",
                   "recovery after a crash", "lost leadership", "no quorum");
}

}  // namespace preflight
