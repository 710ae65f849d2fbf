// Whether the volumes will be there when the next boot starts the server.
#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/formats/mount_table.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/unit.hpp"

namespace preflight {
namespace {

/// Null where nothing mounts the directory's volume at boot.
const DeclaredMount* entry_for(const MountFacts& mount) {
  const auto found = std::ranges::find_if(mount.declared, [&](const DeclaredMount& each) {
    return each.at_boot && each.point == mount.volume_point;
  });
  return found == mount.declared.end() ? nullptr : &*found;
}

Outcome not_persistent(const Context& c) {
  if (!c.node.facts.machine.mounts_at_boot) return not_applicable();
  Outcome out;
  for (const auto& [dir, identity] : c.dirs) {
    const auto& mount = dir.mount;
    if (mount.volume_point == "/" || is_volatile_type(mount.type) || mount.type == "zfs") continue;
    const auto* entry = entry_for(mount);
    if (entry == nullptr) {
      out.warn(dir.path,
               fmt::format(
                   "Neither /etc/fstab nor an enabled mount unit will mount {} at the next boot.",
                   mount.volume_point));
    } else if (!entry->missing_device.empty()) {
      auto& finding =
          out.warn(dir.path, fmt::format("{} mounts {} from {}, but this host has no such device. "
                                         "The volume will not be mounted at the next boot.",
                                         entry->origin, entry->point, entry->missing_device));
      finding.remedy = fmt::format(
          "{} is mounted there now. "
          "Write its UUID into {} in place of the missing device. "
          "This command prints the UUID.",
          mount.source, entry->origin);
      finding.command = "blkid " + shell_word(mount.source);
    }
  }
  return out;
}

constexpr Rule not_persistent_rule{
    .id = "mount.not-persistent",
    .nodes = every_node,
    .needs = {Need::host, Need::mount},
    .check = not_persistent,
    .summary = "The volume of a directory will not be mounted at the next boot.",
    .why =
        "The server would then start on the empty directory under the mount point, without its data.",
    .example =
        "You mount a new disk at /data/b by hand and forget /etc/fstab. "
        "Months later the host reboots, and the broker finds no data in /data/b/kafka.",
    .remedy =
        "Add the volume to /etc/fstab. "
        "Also add RequiresMountsFor= with its mount point to the service's unit.",
    .source = "fstab(5); systemd.mount(5)",
};

Outcome not_awaited(const Context& c) {
  const auto& unit = c.node.facts.service.unit;
  if (!unit) return not_applicable();
  Outcome out;
  for (const auto& [dir, identity] : c.dirs) {
    const auto* entry = entry_for(dir.mount);
    if (entry == nullptr || !entry->is_optional || entry->point == "/" ||
        std::ranges::any_of(unit->awaited,
                            [&](const std::string& path) { return is_within(path, entry->point); }))
      continue;
    out.warn(
           dir.path,
           fmt::format(
               "According to {}, the boot continues without the volume at {}, and {} does not wait for it. "
               "If the volume is mounted late, the server will start on the empty directory under the mount point.",
               entry->origin, entry->point, unit->name))
        .command = command_to_extend(*unit, "Unit", "RequiresMountsFor", entry->point);
  }
  return out;
}

constexpr Rule not_awaited_rule{
    .id = "mount.not-awaited",
    .nodes = server_nodes,
    .needs = {Need::unit_and_paths, Need::host, Need::mount},
    .draws_on = {Probe::service, Probe::devices},
    .check = not_awaited,
    .summary = "At the next boot, the server can start before its volume is mounted.",
    .why =
        "systemd does not wait for a volume with nofail or _netdev, or for a mount unit that is only wanted. "
        "After= alone is not enough, because the service still starts when the mount has failed.",
    .example =
        "/etc/fstab mounts a cloud volume at /data/a with nofail. "
        "At one boot the volume is attached 40 seconds late, and kafka.service has already started without it.",
    .remedy =
        "Add RequiresMountsFor= to the unit. The service then does not start without that volume.",
    .source = "systemd.mount(5); systemd.unit(5)",
};

}  // namespace

Rules mount_next_boot_rules() { return {not_persistent_rule, not_awaited_rule}; }

}  // namespace preflight
