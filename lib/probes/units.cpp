#include <map>

#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/probes/account.hpp"
#include "preflight/probes/discovery.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

// In rising order of precedence.
constexpr auto unit_folders =
    name_list("/lib/systemd/system", "/usr/lib/systemd/system", "/usr/local/lib/systemd/system",
              "/run/systemd/system", "/etc/systemd/system");
// The service manager's own defaults.
constexpr std::int64_t default_open_files = 524288;
constexpr std::int64_t default_stop_timeout_s = 90;

/// A site's own units can have any name. Of the hundreds that packages bring, few need reading.
bool may_be_ours(std::string_view folder, std::string_view name) {
  constexpr auto hints = name_list("kafka", "zookeeper", "confluent", "amq");
  return name.ends_with(".service") && !name.ends_with("@.service") &&
         (folder.starts_with("/etc") ||
          std::ranges::any_of(hints, [&](auto hint) { return contains(name, hint); }));
}

/// Nothing where a part of it is not the caller's to read: half a unit would mislead.
std::optional<ServiceUnit> read_unit(const std::string& sysroot, const std::string& name,
                                     const std::string& path) {
  std::map<std::string, std::string> parts{{"", path}};
  for (const auto folder : unit_folders) {
    const auto drop_ins = fmt::format("{}{}/{}.d", sysroot, folder, name);
    for (const auto& file : list_directory(drop_ins).names) {
      if (file.ends_with(".conf")) parts[file] = path_join(drop_ins, file);
    }
  }
  ServiceUnit unit;
  for (const auto& [order, part] : parts) {
    const auto file = read_file(part);
    if (file.error == EACCES) return std::nullopt;
    unit.merge(file.text);
  }
  for (const auto& file : unit.environment_files) {
    const bool is_optional = file.starts_with('-');
    const auto variables = read_file(sysroot + file.substr(is_optional ? 1 : 0));
    unit.merge_environment_file(variables.text);
    const bool is_left_out =
        is_optional && variables.error == ENOENT && !contains(file, "*") && !contains(file, "%");
    if (variables.error != 0 && !is_left_out) unit.lacks_variables = true;
  }
  return unit;
}

std::optional<Account> user_of(const ServiceUnit& unit) {
  auto user = find_account(unit.user.empty() ? "0" : unit.user);
  const auto group = unit.group.empty() ? std::nullopt : find_group(unit.group);
  if (const auto uid = parse_java_int(unit.user); !user && uid && group)
    user = Account{unit.user, static_cast<std::uint32_t>(*uid)};
  if (!user) return std::nullopt;
  user->gid = group.value_or(user->gid);
  for (const auto& name : unit.supplementary_groups) {
    if (const auto gid = find_group(name)) user->groups.push_back(*gid);
  }
  return user;
}

/// Where zkEnv.sh looks when `zkServer.sh start` names no file.
std::string default_zookeeper_config(const Launch& launch, const Settings& environment) {
  auto named_file = setting(environment, "ZOOCFG");
  if (named_file.starts_with('/')) return named_file;
  auto folder = setting(environment, "ZOOCFGDIR");
  if (folder.empty() && !launch.jar_hints.empty()) {
    const auto home = parent_path(parent_path(launch.jar_hints.back()));
    folder = status_of(home + "/conf").is_directory() ? home + "/conf" : "/etc/zookeeper/conf";
  }
  return path_join(folder, named_file.empty() ? "zoo.cfg" : named_file);
}

}  // namespace

std::vector<Service> unit_services(const std::string& sysroot) {
  std::map<std::string, std::string> paths;
  for (const auto folder : unit_folders) {
    for (const auto& name : list_directory(sysroot + std::string(folder)).names) {
      if (may_be_ours(folder, name)) paths[name] = fmt::format("{}{}/{}", sysroot, folder, name);
    }
  }
  std::vector<Service> services;
  for (const auto& [name, path] : paths) {
    const auto unit = read_unit(sysroot, name, path);
    if (!unit) continue;
    auto launch = parse_launch(unit->command());
    if (launch.program == Launch::Program::zookeeper && launch.config.empty()) {
      launch.config = default_zookeeper_config(launch, unit->environment);
    }
    if (launch.config.empty() || launch.program == Launch::Program::storage_format) continue;
    const auto working_dir = unit->working_dir.empty() ? "/" : unit->working_dir;
    launch.config = absolute_path(launch.config, working_dir);
    const auto user = launch.user ? find_account(*launch.user) : user_of(*unit);
    Invocation invocation{launch, working_dir,
                          unit->lacks_variables ? std::nullopt : std::optional(unit->environment)};
    services.push_back({.source = Source::unit,
                        .origin = "unit " + name,
                        .launch = std::move(launch),
                        .working_dir = working_dir,
                        .environment = unit->environment,
                        .user = user,
                        .unit = name,
                        .limits = {unit->open_files.value_or(default_open_files), "unit " + name,
                                   unit->stop_timeout_s.value_or(default_stop_timeout_s)},
                        .invocations = {std::move(invocation)}});
  }
  return services;
}

}  // namespace preflight
