#include "preflight/base/paths.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/probes/file.hpp"
#include "preflight/probes/host.hpp"

namespace preflight {
namespace {

void add_once(Strings& list, std::string item) {
  if (!has(list, item)) list.push_back(std::move(item));
}

/// `hardware` is a SCSI device or an NVMe controller.
std::string bad_state_of(const std::string& hardware) {
  auto state = read_value(hardware + "/state");
  // A local drive is "connecting" for a moment in each reset. Over a fabric, it is cut off.
  const bool is_cut_off = state == "connecting" && read_value(hardware + "/transport") != "pcie";
  const bool is_bad =
      is_cut_off || state.ends_with("offline") || state == "dead" || state.starts_with("delet");
  return is_bad ? state : "";
}

/// With native multipath a namespace belongs to a subsystem, and its controllers are the paths.
std::vector<BlockDevice> controllers_of(const std::string& subsystem) {
  std::vector<BlockDevice> controllers;
  for (const auto& name : list_directory(subsystem).names) {
    const auto folder = path_join(subsystem, name);
    if (name.starts_with("nvme") && !read_value(folder + "/transport").empty())
      controllers.push_back({.name = name, .bad_state = bad_state_of(folder)});
  }
  return controllers;
}

BlockDevice disk_at(const std::string& device, bool is_spared) {
  const std::string name(file_name(device));
  BlockDevice disk{.name = name, .label = name, .is_spared = is_spared};
  if (name.starts_with("nvme")) disk.kind = BlockDevice::Kind::nvme;
  if (name.starts_with("sd"))
    disk.kind = read_value(device + "/device/vendor") == "ATA" ? BlockDevice::Kind::ata
                                                               : BlockDevice::Kind::scsi;
  if (disk.kind == BlockDevice::Kind::other) return disk;
  disk.number = read_value(device + "/dev");
  disk.bad_state = bad_state_of(device + "/device");
  if (disk.kind == BlockDevice::Kind::nvme) disk.paths = controllers_of(device + "/device");
  disk.is_multipath = !disk.paths.empty();
  return disk;
}

class DiskTrail {
 public:
  DiskTrail(std::span<const Mount> mounts, const std::string& sysroot)
      : mounts_(mounts), sys_(sysroot + "/sys") {}

  [[nodiscard]] Disks take() {
    return {std::move(found_), std::move(devices_), std::move(to_ask_)};
  }

  void follow_mount(const Mount& mount, int depth) {
    const auto device = device_of(mount);
    if (device.empty()) {
      // No disk shows, but two directories on one such filesystem still share it.
      add_once(found_.physical, mount.type == "zfs"
                                    ? fmt::format("zpool:{}", cut(mount.source, '/').first)
                                    : fmt::format("{}:{}", mount.type, mount.device));
      return;
    }
    const auto home = mount.type == "btrfs" ? btrfs_home(file_name(device)) : "";
    // Which of its files a btrfs keeps twice, sysfs does not say.
    const bool is_spared = !home.empty() && list_directory(home + "/devices").names.size() > 1;
    follow(device, depth, is_spared);
    if (!home.empty()) follow_btrfs_members(home, depth, is_spared);
  }

 private:
  /// btrfs gives its mounts a number of their own, so there only the source names the device.
  [[nodiscard]] std::string device_of(const Mount& mount) const {
    const auto by_number = sys_ + "/dev/block/" + mount.device;
    if (status_of(by_number).error == 0) return real_path(by_number);
    if (!mount.source.starts_with("/dev/")) return {};
    const auto all = sys_ + "/class/block";
    const auto wanted = file_name(mount.source);
    for (const auto& name : list_directory(all).names) {
      if (name == wanted || (name.starts_with("dm-") &&
                             read_value(fmt::format("{}/{}/dm/name", all, name)) == wanted)) {
        return real_path(path_join(all, name));
      }
    }
    return {};
  }

  [[nodiscard]] std::string btrfs_home(std::string_view one_member) const {
    const auto all = sys_ + "/fs/btrfs";
    for (const auto& uuid : list_directory(all).names) {
      auto home = path_join(all, uuid);
      if (has(list_directory(home + "/devices").names, one_member)) return home;
    }
    return {};
  }

  void follow_btrfs_members(const std::string& home, int depth, bool is_spared) {
    follow_links(home + "/devices", depth, is_spared);
    for (const auto& member : list_directory(home + "/devinfo").names) {
      if (read_value(fmt::format("{}/devinfo/{}/missing", home, member)) == "1")
        add_once(found_.degraded, fmt::format("btrfs device {} is missing", member));
    }
  }

  bool follow_links(const std::string& folder, int depth, bool is_spared) {
    const auto names = list_directory(folder).names;
    for (const auto& name : names) follow(real_path(path_join(folder, name)), depth + 1, is_spared);
    return !names.empty();
  }

  void add_layer(std::string_view kind) {
    found_.layers.push_back(fmt::format("{} ({})", devices_.back(), kind));
  }

  void follow_mapped(const std::string& device, const std::string& label, int depth,
                     bool is_spared) {
    constexpr std::int64_t sector = 512;
    constexpr std::int64_t most_sectors = INT64_MAX / sector;
    const auto kind = lower_case(cut(read_value(device + "/dm/uuid"), '-').first);
    add_layer(trim(kind + " " + label));
    // That is what LVM calls the members of a raid or a mirror.
    is_spared = is_spared || contains(label, "_rimage_") || contains(label, "_rmeta_") ||
                contains(label, "_mimage_");
    auto& mapped = to_ask_.emplace_back(BlockDevice{
        .kind = BlockDevice::Kind::mapped,
        .name = devices_.back(),
        .label = label,
        .number = read_value(device + "/dev"),
        .is_spared = is_spared,
        .bytes = std::clamp<std::int64_t>(parse_integer(read_value(device + "/size")).value_or(0),
                                          0, most_sectors) *
                 sector,
        .is_multipath = kind == "mpath"});
    const auto below = device + "/slaves";
    // The devices under a multipath map are paths to one and the same disk.
    if (kind == "mpath") {
      for (const auto& path : list_directory(below).names)
        mapped.paths.push_back(disk_at(real_path(path_join(below, path)), true));
    }
    if (kind == "mpath" || !follow_links(below, depth, is_spared)) add_once(found_.physical, label);
  }

  void follow(const std::string& device, int depth, bool is_spared) {
    constexpr int deepest = 16;
    if (depth > deepest || has(visited_, device)) return;
    visited_.push_back(device);
    const std::string name(file_name(device));
    devices_.push_back(name);
    if (status_of(device + "/partition").error == 0) {
      add_layer("partition");
      follow(parent_path(device), depth + 1, is_spared);
    } else if (const auto image = read_value(device + "/loop/backing_file"); !image.empty()) {
      add_layer("loop");
      if (const auto* holder = mount_covering(mounts_, image)) follow_mount(*holder, depth + 1);
    } else if (const auto level = read_value(device + "/md/level"); !level.empty()) {
      add_layer(level);
      if (const auto lost = parse_integer(read_value(device + "/md/degraded")).value_or(0);
          lost > 0) {
        found_.degraded.push_back(
            fmt::format("{} ({}) lacks {}", name, level, counted(lost, "member")));
      }
      follow_links(device + "/slaves", depth, is_spared || (level != "raid0" && level != "linear"));
    } else if (const auto label = read_value(device + "/dm/name"); !label.empty()) {
      follow_mapped(device, label, depth, is_spared);
    } else {
      add_layer("disk");
      add_once(found_.physical, name.starts_with("nvme") ? nvme_drive(device) : name);
      to_ask_.push_back(disk_at(device, is_spared));
    }
  }

  /// The namespaces of a local drive share it. Over a fabric each may be a volume of its own.
  static std::string nvme_drive(const std::string& device) {
    const auto owner = real_path(device + "/device");
    auto transport = read_value(owner + "/transport");
    for (const auto& controller : list_directory(owner).names) {
      if (transport.empty() && controller.starts_with("nvme"))
        transport = read_value(fmt::format("{}/{}/transport", owner, controller));
    }
    return std::string(file_name(transport == "pcie" ? owner : device));
  }

  std::span<const Mount> mounts_;
  std::string sys_;
  Strings visited_;
  Strings devices_;
  std::vector<BlockDevice> to_ask_;
  DiskFacts found_;
};

}  // namespace

Disks find_disks(const Mount& mount, std::span<const Mount> mounts, const std::string& sysroot) {
  DiskTrail trail(mounts, sysroot);
  trail.follow_mount(mount, 0);
  return trail.take();
}

}  // namespace preflight
