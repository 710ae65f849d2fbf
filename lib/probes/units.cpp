// The nodes that this host's units would start.
#include <unistd.h>

#include "preflight/base/error.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/probes/account.hpp"
#include "preflight/probes/discovery.hpp"
#include "preflight/probes/file.hpp"
#include "program_output.hpp"
#include "unit_files.hpp"

namespace preflight {
namespace {

std::optional<Account> user_of(const ServiceUnit& unit) {
  const auto name =
      unit.exec_marks.find_first_of("+!") == std::string::npos ? unit.last("User") : "";
  if (name.empty() && !unit.last("DynamicUser").empty()) return std::nullopt;
  auto user = find_account(name.empty() ? "0" : name);
  const auto group = unit.last("Group").empty() ? std::nullopt : find_group(unit.last("Group"));
  if (const auto uid = parse_java_int(name); !user && uid && group)
    user = Account{name, static_cast<std::uint32_t>(*uid)};
  if (!user) return std::nullopt;
  user->gid = group.value_or(user->gid);
  for (const auto& other : unit.all("SupplementaryGroups")) {
    if (const auto gid = find_group(other)) user->groups.push_back(*gid);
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

/// With no config where it starts no server, or does not show which.
Launch launch_of(const ServiceUnit& unit) {
  auto launch = parse_launch(unit.command());
  if (launch.program == Launch::Program::zookeeper && launch.config.empty())
    launch.config = default_zookeeper_config(launch, unit.environment);
  if (launch.config.empty() || launch.program == Launch::Program::storage_format) return {};
  launch.config = absolute_path(launch.config, unit.working_dir());
  return launch;
}

/// systemd tells anyone what it has loaded, but without the quotes.
Strings loaded_command(const std::string& name) {
  constexpr std::string_view opening = "argv[]=";
  const auto shown = output_of({"/bin/systemctl", "show", "--property=ExecStart", "--", name});
  const auto start = shown.find(opening);
  if (start == std::string::npos) return {};
  const auto rest = std::string_view(shown).substr(start + opening.size());
  Strings command;
  for (const auto word : words(rest.substr(0, rest.find(" ; ignore_errors=")))) {
    if (word != "-c" || command.size() != 1) command.emplace_back(word);
  }
  return command;
}

class UnitSearch {
 public:
  UnitSearch(const ServiceQuery& query, Strings running)
      : query_(query), files_(query.sysroot), certain_(std::move(running)) {
    if (!query.unit.empty()) certain_ = {files_.resolve(query.unit)};
  }

  std::vector<Service> run() && {
    auto names = certain_;
    for (const auto& name : query_.unit.empty() ? files_.candidates() : Strings()) {
      for (auto& each :
           UnitName{name}.is_template() ? instances_of(UnitName{name}) : Strings{name}) {
        if (!has(names, each) && starts_a_server(each)) names.push_back(std::move(each));
      }
    }
    std::vector<Service> services;
    for (const auto& name : names) {
      auto loaded = files_.load_fully(name);
      if (!loaded && !query_.unit.empty())
        throw UsageError(fmt::format("--unit: this host has no unit {}, or it is masked", name));
      // Half a unit would mislead.
      if (loaded && (loaded->is_whole || !query_.unit.empty()))
        services.push_back(service_of(std::move(*loaded)));
    }
    const auto enabled = services.empty() ? Strings() : files_.enabled();
    for (auto& service : services) service.is_enabled = has(enabled, service.unit_name);
    return services;
  }

 private:
  [[nodiscard]] bool starts_a_server(const std::string& name) const {
    const auto loaded = files_.load(name);
    return loaded && !launch_of(loaded->unit).config.empty();
  }

  /// Those that are enabled or have a drop-in, and the one whose config was asked about.
  [[nodiscard]] Strings instances_of(const UnitName& model) const {
    const std::string mark = "INSTANCE";
    const auto loaded = files_.load(model.with_instance(mark));
    if (!loaded || parse_launch(loaded->unit.command()).program == Launch::Program::other)
      return {};
    auto names = files_.enabled();
    std::ranges::move(files_.with_drop_ins(), std::back_inserter(names));
    const auto pattern = launch_of(loaded->unit).config;
    const auto asked = absolute_path(query_.config_path, current_directory());
    if (const auto at = pattern.find(mark);
        at < asked.size() && pattern.size() - mark.size() < asked.size()) {
      const auto instance = asked.substr(at, asked.size() - (pattern.size() - mark.size()));
      if (replace_all(pattern, mark, instance) == asked)
        names.push_back(model.with_instance(instance));
    }
    std::erase_if(names, [&](const std::string& name) {
      const UnitName each{name};
      return each.instance().empty() || each.with_instance() != model.full ||
             !name.ends_with(".service");
    });
    return names;
  }

  /// The newest of them, if that is newer than what systemd has loaded.
  [[nodiscard]] std::pair<std::int64_t, std::string> last_change(const Strings& sources) const {
    const auto reloaded_at_ms = files_.reloaded_at_ms();
    std::pair<std::int64_t, std::string> newest;
    for (const auto& path : reloaded_at_ms ? sources : Strings()) {
      if (const auto at_ms = status_of(path).modified_at_ms(); at_ms > reloaded_at_ms)
        newest = std::max(newest, {at_ms, path});
    }
    return newest;
  }

  [[nodiscard]] Service service_of(LoadedUnit loaded) const {
    auto& unit = loaded.unit;
    const auto& name = unit.name.full;
    const bool is_asked = !query_.unit.empty() && query_.sysroot.empty();
    // As the unit's hook, this process has just what the server will have.
    const bool is_inside = is_asked && unit_of_process("/proc/self") == name;
    auto [changed_at_ms, changed_file] = last_change(loaded.sources);
    if (is_asked && (!loaded.is_whole || (is_inside && !changed_file.empty()))) {
      auto command = loaded_command(name);
      if (!command.empty() || !loaded.is_whole) unit.exec_start = std::move(command);
    }
    if (is_inside) unit.environment = query_.environment;
    const bool knows_variables = is_inside || (loaded.is_whole && !unit.lacks_variables);
    Service service{.source = Source::unit,
                    .origin = "unit " + name,
                    .launch = loaded.is_whole || is_asked ? launch_of(unit) : Launch(),
                    .working_dir = is_inside ? current_directory() : unit.working_dir(),
                    .environment = unit.environment,
                    .unit_name = name,
                    .changed_at_ms = changed_at_ms};
    service.invocations = {{service.launch, service.working_dir,
                            knows_variables ? std::optional(unit.environment) : std::nullopt}};
    if (loaded.is_whole) {
      service.unit = facts_of(unit);
      service.unit->changed_file = std::move(changed_file);
      service.limits = {unit.open_files, service.origin, unit.stop_timeout_s};
      service.user = user_of(unit);
      // A wrapper that runs as root may switch to any user.
      if (service.launch.config.empty() && service.user && service.user->uid == 0)
        service.user.reset();
      if (!is_inside) service.paths = paths_of_unit(unit);
    }
    if (is_inside && ::geteuid() != 0) {
      service.user = calling_account();
      service.limits.open_files = open_files_limit("/proc/self");
      service.limits.origin = service.origin;
    }
    if (service.launch.user) service.user = find_account(*service.launch.user);
    return service;
  }

  const ServiceQuery& query_;
  UnitFiles files_;
  /// The units that are known to start a server, whatever their command.
  Strings certain_;
};

}  // namespace

std::vector<Service> unit_services(const ServiceQuery& query, const Strings& running) {
  return UnitSearch(query, running).run();
}

}  // namespace preflight
