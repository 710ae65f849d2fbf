#include "preflight/formats/mount_table.hpp"

#include <cstring>

#include "preflight/base/names.hpp"
#include "preflight/base/paths.hpp"

namespace preflight {
namespace {

/// Both tables write a space as \040.
std::string unescape_octal(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto byte =
        text.size() >= 4 && text[0] == '\\' ? parse_integer(text.substr(1, 3), 8) : std::nullopt;
    result += byte ? static_cast<char>(*byte) : text[0];
    text.remove_prefix(byte ? 4 : 1);
  }
  return result;
}

constexpr auto fresh_starts =
    name_list("mounted filesystem", "Ending clean mount", "first mount of filesystem");
constexpr auto complaints = name_list(
    "I/O error", "-fs error", "BTRFS error", "edium error", "Medium Error", "beyond end of device",
    "Corruption", "Shutting down filesystem", "Remounting filesystem read-only");

bool mentions(std::string_view line, std::span<const std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](auto phrase) { return contains(line, phrase); });
}

bool names_device(std::string_view line, const Strings& devices) {
  return std::ranges::any_of(devices, [&](const std::string& name) {
    return contains(line, "(" + name + ")") || contains(line, "dev " + name + ",") ||
           contains(line, "device " + name + ")") || contains(line, "device " + name + " ") ||
           contains(line, "[" + name + "]") || contains(line, name + ": rw=");
  });
}

struct AclEntry {
  std::uint16_t tag;
  std::uint16_t rights;
  std::uint32_t id;
};

enum AclTag : std::uint8_t { named_user = 2, owning_group = 4, named_group = 8 };

}  // namespace

std::vector<Mount> parse_mountinfo(std::string_view text) {
  std::vector<Mount> mounts;
  for (const auto line : split(text, '\n')) {
    const auto fields = split(line, ' ');
    constexpr std::size_t fixed_fields = 6;
    if (fields.size() < fixed_fields + 4) continue;
    const auto dash = std::find(fields.begin() + fixed_fields, fields.end(), "-");
    if (fields.end() - dash < 4) continue;
    mounts.push_back({.id = parse_integer(fields[0]).value_or(0),
                      .device = std::string(fields[2]),
                      .root = unescape_octal(fields[3]),
                      .point = unescape_octal(fields[4]),
                      .type = std::string(dash[1]),
                      .source = unescape_octal(dash[2]),
                      .options = list_items(fmt::format("{},{}", fields[5], dash[3]))});
  }
  return mounts;
}

const Mount* mount_covering(std::span<const Mount> mounts, std::string_view path) {
  const Mount* deepest = nullptr;
  for (const auto& mount : mounts) {
    if (!is_within(path, mount.point)) continue;
    if (deepest == nullptr || mount.point.size() >= deepest->point.size()) deepest = &mount;
  }
  return deepest;
}

bool is_network_type(std::string_view type) {
  return has(name_list("nfs", "nfs4", "cifs", "smb3", "ceph", "glusterfs", "lustre", "gpfs"), type);
}

bool is_volatile_type(std::string_view type) {
  return has(name_list("tmpfs", "ramfs", "overlay", "aufs"), type);
}

bool is_ephemeral(const Mount& mount) {
  constexpr std::size_t anonymous_name_size = 64;
  const auto holder = parent_path(mount.root);
  const auto name = file_name(holder);
  const bool anonymous = mount.root.ends_with("/_data") && name.size() == anonymous_name_size &&
                         name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  return anonymous || contains(mount.root, "/kubernetes.io~empty-dir/") ||
         contains(mount.root, "/io.containerd.grpc.v1.cri/containers/");
}

std::string MountEntry::device() const {
  const auto [tag, written] = cut(source, '=');
  const auto name = replace_all(written, "\"", "");
  // udev escapes the other characters in the names of its links.
  const bool is_plain = name.find_first_of(" /\\!$%&'()*,;<>?[]^`{|}~") == std::string::npos;
  if (has(name_list("UUID", "LABEL", "PARTUUID", "PARTLABEL"), tag) && is_plain)
    return fmt::format("/dev/disk/by-{}/{}", lower_case(tag), name);
  return source.starts_with("/dev/") ? source : "";
}

bool MountEntry::binds_onto_itself(const Mount& mount) const {
  if (declared.point != mount.point) return false;
  return absolute_path(source, "/") == mount.point ||
         std::ranges::any_of(options, [&](std::string_view option) {
           const auto [name, value] = cut(option, '=');
           return name == "subvol" ? absolute_path(value, "/") == mount.root
                                   : name == "subvolid" && has(mount.options, option);
         });
}

std::vector<MountEntry> parse_fstab(std::string_view text) {
  std::vector<MountEntry> entries;
  for (const auto line : split(text, '\n')) {
    const auto fields = words(line);
    if (fields.size() < 2 || fields[0].starts_with('#') || !fields[1].starts_with('/')) continue;
    auto options = list_items(fields.size() > 3 ? fields[3] : "");
    const bool on_demand = has(options, "x-systemd.automount");
    const bool is_remote =
        has(options, "_netdev") || (fields.size() > 2 && is_network_type(fields[2]));
    const bool is_required = std::ranges::any_of(options, [](std::string_view option) {
      return option.starts_with("x-systemd.required-by=");
    });
    entries.push_back(
        {{.point = absolute_path(unescape_octal(fields[1]), "/"),
          .origin = "/etc/fstab",
          .at_boot = !has(options, "noauto") || on_demand,
          .is_optional = (has(options, "nofail") || is_remote) && !on_demand && !is_required},
         unescape_octal(fields[0]),
         std::move(options)});
  }
  return entries;
}

bool is_about_storage(std::string_view kernel_line) {
  return mentions(kernel_line, complaints) || mentions(kernel_line, fresh_starts);
}

Tally kernel_errors(const Strings& log, const Strings& devices) {
  Tally errors;
  for (const auto& line : log) {
    if (!is_about_storage(line) || !names_device(line, devices)) continue;
    if (mentions(line, complaints)) {
      errors.add("", line);
    } else if (names_device(line, {devices.front()})) {
      errors = {};
    }
  }
  return errors;
}

bool permits(const FileRights& file, std::uint32_t uid, std::span<const std::uint32_t> groups,
             unsigned wanted) {
  const auto grants = [&](unsigned rights) { return (rights & wanted) == wanted; };
  if (uid == file.uid) return grants(file.mode >> 6U);
  // With an ACL the group bits are its mask, and Linux skips an ACL whose mask is empty.
  const unsigned mask = file.mode >> 3U & 7U;
  if (file.acl.empty() || mask == 0) return grants(has(groups, file.gid) ? mask : file.mode);
  bool in_a_group = false;
  bool granted = false;
  for (std::size_t at = 4; at + sizeof(AclEntry) <= file.acl.size(); at += sizeof(AclEntry)) {
    AclEntry entry{};
    std::memcpy(&entry, &file.acl[at], sizeof entry);
    if (entry.tag == named_user && entry.id == uid) return grants(entry.rights & mask);
    if ((entry.tag == owning_group && has(groups, file.gid)) ||
        (entry.tag == named_group && has(groups, entry.id))) {
      in_a_group = true;
      granted = granted || grants(entry.rights & mask);
    }
  }
  return in_a_group ? granted : grants(file.mode);
}

}  // namespace preflight
