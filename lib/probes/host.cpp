#include "preflight/probes/host.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>

#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/config/systemd_unit.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

constexpr std::int64_t mount_table_limit = std::int64_t{64} << 20;

std::optional<Strings> read_kernel_log(const std::string& sysroot) {
  const Descriptor log(::open((sysroot + "/dev/kmsg").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!log) return std::nullopt;
  constexpr int most_records = 200'000;
  Strings lines;
  std::array<char, 8192> record{};
  for (int count = 0; count < most_records; ++count) {
    const auto size = ::read(log.get(), record.data(), record.size());
    if (size < 0 && errno == EPIPE) continue;
    if (size < 0 && errno != EAGAIN) return std::nullopt;
    if (size <= 0) break;
    const auto line =
        cut(cut({record.data(), static_cast<std::size_t>(size)}, ';').second, '\n').first;
    if (is_about_storage(line)) lines.emplace_back(line);
  }
  return lines;
}

void read_mount_units(const std::string& sysroot, std::vector<MountEntry>& entries) {
  const auto folder = sysroot + "/etc/systemd/system";
  const auto names = list_directory(folder).names;
  const auto is_linked = [&](const std::string& unit, std::string_view kind) {
    return std::ranges::any_of(names, [&](const std::string& target) {
      return target.ends_with(kind) && has(list_directory(path_join(folder, target)).names, unit);
    });
  };
  for (const auto& name : names) {
    if (!name.ends_with(".mount")) continue;
    const auto text = read_file(path_join(folder, name)).text;
    const auto point = unit_value(text, "Mount", "Where");
    if (!point.starts_with('/')) continue;
    const auto automount = name.substr(0, name.rfind('.')) + ".automount";
    const bool is_certain = is_linked(name, ".requires") || is_linked(automount, ".wants") ||
                            is_linked(automount, ".requires");
    entries.push_back({{.point = absolute_path(point, "/"),
                        .origin = name,
                        .at_boot = is_certain || is_linked(name, ".wants"),
                        .is_optional = !is_certain},
                       unit_value(text, "Mount", "What"),
                       list_items(unit_value(text, "Mount", "Options"))});
  }
}

/// Without udev's links, as in a sandbox, no device can be missed.
bool lacks_device(const std::string& sysroot, const MountEntry& entry) {
  const auto device = entry.device();
  return !device.empty() && status_of(sysroot + device, AT_SYMLINK_NOFOLLOW).error == ENOENT &&
         status_of(sysroot + "/dev/disk/by-uuid").is_directory();
}

std::optional<std::int64_t> uncorrected_memory_errors(const std::string& sysroot) {
  const auto folder = sysroot + "/sys/devices/system/edac/mc";
  std::optional<std::int64_t> errors;
  for (const auto& name : list_directory(folder).names) {
    if (!name.starts_with("mc")) continue;
    if (const auto count = parse_java_int(read_value(fmt::format("{}/{}/ue_count", folder, name))))
      errors = errors.value_or(0) + *count;
  }
  return errors;
}

bool enforces_quotas(std::string_view option) {
  return has(name_list("quota", "usrquota", "grpquota", "usrjquota", "grpjquota"),
             cut(option, '=').first);
}

/// Others may hold a password or an address, and none bears on a verdict.
bool is_public_option(std::string_view option) {
  constexpr auto names = name_list("ro", "rw", "emergency_ro", "shutdown", "nobarrier", "barrier",
                                   "noatime", "relatime", "lazytime", "sync", "dirsync", "volatile",
                                   "fsync", "data", "errors", "soft", "nolock");
  return has(names, cut(option, '=').first);
}

std::int64_t btrfs_errors(const std::string& sysroot, const std::string& device) {
  std::int64_t errors = 0;
  const auto all = sysroot + "/sys/fs/btrfs";
  for (const auto& uuid : list_directory(all).names) {
    if (status_of(fmt::format("{}/{}/devices/{}", all, uuid, device)).error != 0) continue;
    const auto members = fmt::format("{}/{}/devinfo", all, uuid);
    for (const auto& member : list_directory(members).names) {
      const auto counters = read_value(fmt::format("{}/{}/error_stats", members, member));
      for (const auto word : words(counters)) errors += parse_integer(word).value_or(0);
    }
  }
  return errors;
}

void read_filesystem_state(const Mount& mount, const Strings& devices, const HostTables& host,
                           DirFacts& dir) {
  auto options = mount.options;
  if (!devices.empty()) {
    // Options stored in an ext4 superblock are missing from the mount table.
    const auto effective =
        read_value(fmt::format("{}/proc/fs/ext4/{}/options", host.sysroot, devices.front()));
    for (const auto option : words(effective)) options.emplace_back(option);
    const auto count =
        read_value(fmt::format("{}/sys/fs/ext4/{}/errors_count", host.sysroot, devices.front()));
    dir.mount.recorded_errors = mount.type == "btrfs" ? btrfs_errors(host.sysroot, devices.front())
                                                      : parse_integer(count).value_or(0);
    dir.mount.kernel_errors = kernel_errors(host.kernel_log, devices);
  }
  for (const auto& option : options) {
    if (is_public_option(option) && !has(dir.mount.options, option))
      dir.mount.options.push_back(option);
  }
}

/// systemd's sandboxing binds a directory onto itself. The mount below is the one that matters at
/// boot.
std::string volume_point(const Mount& mount, const HostTables& host) {
  if (std::ranges::any_of(host.declared,
                          [&](const MountEntry& entry) { return entry.binds_onto_itself(mount); }))
    return mount.point;
  for (const auto& below : host.mounts) {
    if (below.device != mount.device || below.point == mount.point ||
        !is_within(mount.point, below.point))
      continue;
    if (absolute_path(below.root + "/" + mount.point.substr(below.point.size()), "/") ==
        mount.root) {
      return volume_point(below, host);
    }
  }
  return mount.point;
}

}  // namespace

void read_host(HostTables& host) {
  const auto& sysroot = host.sysroot;
  host.mounts =
      parse_mountinfo(read_file(sysroot + "/proc/self/mountinfo", mount_table_limit).text);
  const auto fstab = read_file(sysroot + "/etc/fstab");
  host.declared = parse_fstab(fstab.text);
  read_mount_units(sysroot, host.declared);
  auto kernel_log = read_kernel_log(sysroot);
  const auto* root = mount_covering(host.mounts, "/");
  const bool container = (root != nullptr && root->type == "overlay") ||
                         status_of(sysroot + "/.dockerenv").error == 0 ||
                         status_of(sysroot + "/run/.containerenv").error == 0;
  host.facts = {.boot_id = read_value(sysroot + "/proc/sys/kernel/random/boot_id"),
                .mounts_at_boot = fstab.error == 0 && !container,
                .kernel_log_read = kernel_log.has_value(),
                .max_map_count = parse_integer(read_value(sysroot + "/proc/sys/vm/max_map_count")),
                .memory_errors = uncorrected_memory_errors(sysroot)};
  if (kernel_log) host.kernel_log = std::move(*kernel_log);
}

void place_faults(IoFaults& faults, const HostTables& host) {
  for (auto& fault : faults.listed) {
    if (const auto* mount = mount_covering(host.mounts, fault.real_path))
      fault.mount = mount->point;
  }
}

std::optional<Disks> place_directory(DirFacts& dir, const HostTables& host) {
  place_faults(dir.io_faults, host);
  const auto& path = dir.real_path.empty() ? dir.path : dir.real_path;
  const auto by_id = std::ranges::find(host.mounts, dir.mount.id, &Mount::id);
  const auto* mount = by_id != host.mounts.end() ? &*by_id : mount_covering(host.mounts, path);
  if (mount == nullptr) return std::nullopt;
  dir.mount.point = mount->point;
  dir.mount.volume_point = volume_point(*mount, host);
  dir.mount.type = mount->type;
  // user:password@host:/path
  dir.mount.source = mount->source.substr(mount->source.rfind('@') + 1);
  dir.mount.device = mount->device;
  dir.mount.ephemeral = is_ephemeral(*mount);
  auto disks = find_disks(*mount, host.mounts, host.sysroot);
  disks.has_quotas = !disks.devices.empty() && std::ranges::any_of(mount->options, enforces_quotas);
  dir.disks = disks.facts;
  read_filesystem_state(*mount, disks.devices, host, dir);
  for (const auto& entry : host.declared) {
    auto declared = entry.declared;
    // An entry may reach its mount point through the same link as the directory does.
    if (!is_within(path, declared.point) && is_within(dir.path, declared.point)) {
      const auto below = dir.path.substr(declared.point.size());
      if (path.ends_with(below)) declared.point = path.substr(0, path.size() - below.size());
    }
    if (!is_within(path, declared.point)) continue;
    if (lacks_device(host.sysroot, entry)) declared.missing_device = entry.source;
    dir.mount.declared.push_back(std::move(declared));
  }
  dir.probed.insert(Probe::mount);
  return disks;
}

}  // namespace preflight
