#include "unit_files.hpp"

#include <cerrno>

#include "preflight/base/paths.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

constexpr auto unit_folders =
    name_list("/run/systemd/generator.late", "/lib/systemd/system", "/usr/lib/systemd/system",
              "/usr/local/lib/systemd/system", "/run/systemd/generator", "/run/systemd/system",
              "/etc/systemd/system", "/run/systemd/transient", "/run/systemd/system.control",
              "/etc/systemd/system.control");
constexpr auto manager_folders =
    name_list("/usr/lib/systemd", "/usr/local/lib/systemd", "/run/systemd", "/etc/systemd");

/// A site's own units can have any name. Of the hundreds that packages bring, few need reading.
bool may_be_ours(std::string_view folder, std::string_view name) {
  constexpr auto hints = name_list("kafka", "zookeeper", "confluent", "amq");
  return name.ends_with(".service") && !name.starts_with("kafka-preflight") &&
         (folder.starts_with("/etc") ||
          std::ranges::any_of(hints, [&](auto hint) { return contains(name, hint); }));
}

/// In the order of their names. Of two with one name, that in the later folder counts.
Strings drop_ins_in(const Strings& folders) {
  std::map<std::string, std::string> by_name;
  for (const auto& folder : folders) {
    for (const auto& name : list_directory(folder).names) {
      if (name.ends_with(".conf")) by_name[name] = path_join(folder, name);
    }
  }
  Strings files;
  for (auto& [name, path] : by_name) files.push_back(std::move(path));
  return files;
}

void read_environment_files(const std::string& sysroot, ServiceUnit& unit) {
  for (const auto& file : unit.all("EnvironmentFile")) {
    const bool is_optional = file.starts_with('-');
    const auto variables = read_file(sysroot + file.substr(is_optional ? 1 : 0));
    unit.merge_environment_file(variables.text);
    const bool is_left_out =
        is_optional && variables.error == ENOENT && !contains(file, "*") && !contains(file, "%");
    if (variables.error != 0 && !is_left_out) unit.lacks_variables = true;
  }
}

}  // namespace

UnitFiles::UnitFiles(std::string sysroot) : sysroot_(std::move(sysroot)) {
  for (const auto folder : unit_folders) {
    if (folder.starts_with("/lib") && !link_target(sysroot_ + "/lib").empty()) continue;
    auto path = sysroot_ + std::string(folder);
    auto names = list_directory(path).names;
    for (const auto& name : names) {
      if (may_be_ours(folder, name)) real_names_[name] = name;
    }
    folders_.push_back({std::move(path), std::move(names)});
  }
  for (auto& [name, real_name] : real_names_) {
    const std::string target(file_name(link_target(file_of(name))));
    if (!file_of(target).empty() && UnitName{target}.is_template() == UnitName{name}.is_template())
      real_name = target;
  }
}

Strings UnitFiles::candidates() const {
  Strings names;
  for (const auto& [name, real_name] : real_names_) {
    if (!has(names, real_name)) names.push_back(real_name);
  }
  return names;
}

std::string UnitFiles::resolve(const std::string& name) const {
  const auto found = real_names_.find(name);
  return found == real_names_.end() ? name : found->second;
}

std::string UnitFiles::file_of(const std::string& name) const {
  std::string file;
  for (const auto& folder : folders_) {
    if (std::ranges::binary_search(folder.names, name)) file = path_join(folder.path, name);
  }
  return file;
}

Strings UnitFiles::drop_in_folders(const std::string& name) const {
  std::vector<Strings> groups{{"service"}};
  for (const auto& [alias, real_name] : real_names_) {
    if (real_name == name && alias != name) groups.push_back(UnitName{alias}.drop_in_names());
  }
  groups.push_back(UnitName{name}.drop_in_names());
  Strings found;
  for (const auto& group : groups) {
    for (const auto& folder : folders_) {
      for (const auto& owner : group) {
        if (std::ranges::binary_search(folder.names, owner + ".d"))
          found.push_back(path_join(folder.path, owner + ".d"));
      }
    }
  }
  return found;
}

std::optional<LoadedUnit> UnitFiles::load_onto(ServiceUnit defaults,
                                               const std::string& name) const {
  LoadedUnit loaded{.unit = std::move(defaults), .sources = drop_in_folders(name)};
  auto& unit = loaded.unit;
  unit.name = {name};
  auto main_file = file_of(name);
  if (main_file.empty() && contains(name, "@")) main_file = file_of(unit.name.with_instance());
  if (main_file.empty()) return std::nullopt;
  auto parts = drop_ins_in(loaded.sources);
  parts.insert(parts.begin(), main_file);
  for (auto& part : parts) {
    const auto file = read_file(part);
    if (part == main_file && file.error != 0 && file.error != EACCES) return std::nullopt;
    loaded.is_whole = loaded.is_whole && file.error != EACCES;
    if (unit.host.empty() && (contains(file.text, "%H") || contains(file.text, "%l")))
      unit.host = read_value(sysroot_ + "/proc/sys/kernel/hostname");
    unit.merge(file.text);
    loaded.sources.push_back(std::move(part));
  }
  read_environment_files(sysroot_, unit);
  return loaded;
}

std::optional<LoadedUnit> UnitFiles::load(const std::string& name) const {
  return load_onto({}, name);
}

std::optional<LoadedUnit> UnitFiles::load_fully(const std::string& name) const {
  Strings folders;
  std::string main_file;
  for (const auto folder : manager_folders) {
    const auto path = fmt::format("{}{}/system.conf", sysroot_, folder);
    if (status_of(path).error == 0) main_file = path;
    folders.push_back(path + ".d");
  }
  auto files = drop_ins_in(folders);
  if (!main_file.empty()) files.insert(files.begin(), main_file);
  ServiceUnit defaults;
  for (const auto& file : files) defaults.merge_defaults(read_file(file).text);
  auto loaded = load_onto(std::move(defaults), name);
  if (loaded) std::ranges::move(files, std::back_inserter(loaded->sources));
  return loaded;
}

Strings UnitFiles::enabled() const {
  Strings units;
  for (const auto& folder : folders_) {
    if (folder.path != sysroot_ + "/etc/systemd/system") continue;
    for (const auto& name : folder.names) {
      if (name.ends_with(".wants") || name.ends_with(".requires"))
        std::ranges::move(list_directory(path_join(folder.path, name)).names,
                          std::back_inserter(units));
    }
  }
  return units;
}

Strings UnitFiles::with_drop_ins() const {
  Strings units;
  for (const auto& folder : folders_) {
    for (const auto& name : folder.names) {
      if (name.ends_with(".service.d")) units.push_back(name.substr(0, name.size() - 2));
    }
  }
  return units;
}

std::optional<std::int64_t> UnitFiles::reloaded_at_ms() const {
  // systemd touches the first from release 250, and makes the second anew at each reload.
  for (const char* mark : {"/run/systemd/systemd-units-load", "/run/systemd/generator"}) {
    if (const auto status = status_of(sysroot_ + mark); status.error == 0)
      return status.modified_at_ms();
  }
  return std::nullopt;
}

}  // namespace preflight
