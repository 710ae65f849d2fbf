#include "preflight/base/paths.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/probes/file.hpp"
#include "preflight/probes/host.hpp"

namespace preflight {
namespace {

void add_once(Strings& list, std::string item) {
  if (!has(list, item)) list.push_back(std::move(item));
}

class DiskTrail {
 public:
  DiskTrail(std::span<const Mount> mounts, const std::string& sysroot)
      : mounts_(mounts), sys_(sysroot + "/sys") {}

  [[nodiscard]] Disks take() { return {std::move(found_), std::move(devices_)}; }

  void follow_mount(const Mount& mount, int depth) {
    const auto device = device_of(mount);
    if (device.empty()) {
      // No disk shows, but two directories on one such filesystem still share it.
      add_once(found_.physical, mount.type == "zfs"
                                    ? fmt::format("zpool:{}", cut(mount.source, '/').first)
                                    : fmt::format("{}:{}", mount.type, mount.device));
      return;
    }
    follow(device, depth);
    if (mount.type == "btrfs") follow_btrfs_members(file_name(device), depth);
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

  void follow_btrfs_members(std::string_view one_member, int depth) {
    const auto all = sys_ + "/fs/btrfs";
    for (const auto& uuid : list_directory(all).names) {
      const auto home = path_join(all, uuid);
      if (!has(list_directory(home + "/devices").names, one_member)) continue;
      follow_links(home + "/devices", depth);
      for (const auto& member : list_directory(home + "/devinfo").names) {
        if (read_value(fmt::format("{}/devinfo/{}/missing", home, member)) == "1") {
          add_once(found_.degraded, fmt::format("btrfs device {} is missing", member));
        }
      }
    }
  }

  bool follow_links(const std::string& folder, int depth) {
    const auto names = list_directory(folder).names;
    for (const auto& name : names) follow(real_path(path_join(folder, name)), depth + 1);
    return !names.empty();
  }

  void follow(const std::string& device, int depth) {
    constexpr int deepest = 16;
    if (depth > deepest || has(visited_, device)) return;
    visited_.push_back(device);
    const std::string name(file_name(device));
    devices_.push_back(name);
    const auto layer = [&](std::string_view kind) {
      found_.layers.push_back(fmt::format("{} ({})", name, kind));
    };
    if (status_of(device + "/partition").error == 0) {
      layer("partition");
      follow(parent_path(device), depth + 1);
    } else if (const auto image = read_value(device + "/loop/backing_file"); !image.empty()) {
      layer("loop");
      if (const auto* holder = mount_covering(mounts_, image)) follow_mount(*holder, depth + 1);
    } else if (const auto level = read_value(device + "/md/level"); !level.empty()) {
      layer(level);
      if (const auto lost = parse_integer(read_value(device + "/md/degraded")).value_or(0);
          lost > 0) {
        found_.degraded.push_back(
            fmt::format("{} ({}) lacks {}", name, level, counted(lost, "member")));
      }
      follow_links(device + "/slaves", depth);
    } else if (const auto mapped = read_value(device + "/dm/name"); !mapped.empty()) {
      const auto kind = lower_case(cut(read_value(device + "/dm/uuid"), '-').first);
      layer(trim(kind + " " + mapped));
      // The devices under a multipath map are paths to one and the same disk.
      if (kind == "mpath" || !follow_links(device + "/slaves", depth))
        add_once(found_.physical, mapped);
    } else {
      layer("disk");
      add_once(found_.physical, name.starts_with("nvme") ? nvme_drive(device) : name);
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
  DiskFacts found_;
};

}  // namespace

Disks find_disks(const Mount& mount, std::span<const Mount> mounts, const std::string& sysroot) {
  DiskTrail trail(mounts, sysroot);
  trail.follow_mount(mount, 0);
  return trail.take();
}

}  // namespace preflight
