#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "preflight/base/text.hpp"
#include "preflight/model/storage_facts.hpp"

// The kernel's and the host's tables about storage.
namespace preflight {

struct Mount {
  std::int64_t id = 0;
  std::string device;
  /// The part of the filesystem that is mounted: "/" but for bind mounts and subvolumes.
  std::string root;
  std::string point;
  std::string type;
  std::string source;
  /// The mount's, then the superblock's.
  Strings options;
};

[[nodiscard]] std::vector<Mount> parse_mountinfo(std::string_view text);
/// The visible mount that covers a path with no links in it, or null.
[[nodiscard]] const Mount* mount_covering(std::span<const Mount> mounts, std::string_view path);
[[nodiscard]] bool is_network_type(std::string_view type);
[[nodiscard]] bool is_volatile_type(std::string_view type);
/// Whether it is an image's anonymous volume or an emptyDir, going by where the runtime keeps it.
[[nodiscard]] bool is_ephemeral(const Mount& mount);

/// A line of fstab, or a mount unit.
struct MountEntry {
  DeclaredMount declared;
  std::string source;
  Strings options;

  /// The name under /dev that its source stands for, or "" where that is no local device.
  [[nodiscard]] std::string device() const;
  /// It asks for a mount that looks like a directory bound onto itself.
  [[nodiscard]] bool binds_onto_itself(const Mount& mount) const;
};

[[nodiscard]] std::vector<MountEntry> parse_fstab(std::string_view text);

/// Whether `kernel_errors` has any use for the line.
[[nodiscard]] bool is_about_storage(std::string_view kernel_line);
/// The kernel's complaints about these devices since they were last attached or mounted.
[[nodiscard]] Tally kernel_errors(const Strings& log, const Strings& devices);

struct FileRights {
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::uint32_t mode = 0;
  /// The attribute system.posix_acl_access, or empty.
  std::string acl;
};

/// Linux's decision on `wanted` (r=4, w=2, x=1) for a user who is not root.
[[nodiscard]] bool permits(const FileRights& file, std::uint32_t uid,
                           std::span<const std::uint32_t> groups, unsigned wanted);

}  // namespace preflight
