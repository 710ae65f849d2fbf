// What the service's unit does to the server, and the paths that the server needs besides its data.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "preflight/base/names.hpp"

namespace preflight {

/// What a unit's sandbox makes of a path and of all below it. Of two for one path, the later wins.
enum class Reach : std::uint8_t {
  writable,
  read_only,
  /// systemd creates it for the service's user.
  made,
  /// The host's own directory is brought back into an emptied one.
  bound,
  bound_read_only,
  /// The server sees another directory there.
  elsewhere,
  /// The server sees an empty directory of its own, which ends with it.
  scratch,
  emptied,
  hidden,
};
constexpr auto names_of(Reach /*tag*/) {
  return name_list("writable", "read-only", "made", "bound", "bound-read-only", "elsewhere",
                   "scratch", "emptied", "hidden");
}

struct SandboxEntry {
  std::string path;
  Reach reach = Reach::writable;
  /// As the unit has it, such as "ProtectSystem=strict".
  std::string setting;
};

struct UnitFacts {
  std::string name;
  /// A file of it that is newer than what systemd has loaded, or "".
  std::string changed_file;
  /// It does not start before the mounts that hold these paths.
  std::vector<std::string> awaited;
  std::vector<SandboxEntry> sandbox;
  /// An ExecStartPre= may create files, or change their owner.
  bool prepares = false;
};

enum class PathUse : std::uint8_t {
  exist,
  read_file,
  /// The same, and nobody but its owner may.
  read_private_file,
  run_file,
  enter,
  write_file,
  /// The same, or the old file is renamed away.
  rotate_file,
  write_into,
  /// Native libraries are unpacked there, and loaded.
  unpack_into,
};
constexpr auto names_of(PathUse /*tag*/) {
  return name_list("exist", "read-file", "read-private-file", "run-file", "enter", "write-file",
                   "rotate-file", "write-into", "unpack-into");
}

[[nodiscard]] constexpr bool writes(PathUse use) { return use >= PathUse::write_file; }

/// What comes of it if a path cannot be used.
enum class Harm : std::uint8_t {
  unit_fails,
  jvm_exits,
  cannot_join,
  server_exits,
  compression_fails,
  connections_fail,
  no_server_log,
  no_heap_dump,
};
constexpr auto names_of(Harm /*tag*/) {
  return name_list("unit-fails", "jvm-exits", "cannot-join", "server-exits", "compression-fails",
                   "connections-fail", "no-server-log", "no-heap-dump");
}

[[nodiscard]] constexpr bool is_fatal(Harm harm) { return harm <= Harm::server_exits; }

enum class PathState : std::uint8_t {
  /// Its name is not known, or the caller cannot act as the service's user.
  not_seen,
  usable,
  missing,
  wrong_type,
  denied,
  too_open,
  read_only,
  no_exec,
  io_error,
};
constexpr auto names_of(PathState /*tag*/) {
  return name_list("not-seen", "usable", "missing", "wrong-type", "denied", "too-open", "read-only",
                   "no-exec", "io-error");
}

struct NeededPath {
  /// Empty where only the server can resolve it.
  std::string path;
  /// The setting or option.
  std::string named_by;
  PathUse use = PathUse::read_file;
  Harm harm = Harm::server_exits;
  /// A directory that is missing is created first.
  bool makes_folder = false;
  std::string real_path;
  PathState state = PathState::not_seen;
  /// The path itself or the directory above it that is in that state.
  std::string obstacle;
};

}  // namespace preflight
