#include <unistd.h>

#include <ctime>

#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/probes/account.hpp"
#include "preflight/probes/discovery.hpp"
#include "preflight/probes/file.hpp"
#include "preflight/probes/node.hpp"

namespace preflight {
namespace {

/// The numbers on the line of /proc/PID/status or limits that starts with `label`.
std::vector<std::int64_t> numbers_after(std::string_view text, std::string_view label) {
  std::vector<std::int64_t> numbers;
  for (const auto line : split(text, '\n')) {
    if (!line.starts_with(label)) continue;
    for (const auto word : words(line.substr(label.size()))) {
      if (const auto number = parse_integer(word)) numbers.push_back(*number);
    }
  }
  return numbers;
}

std::optional<Account> user_of(const std::string& process) {
  const auto status = read_file(process + "/status").text;
  const auto uids = numbers_after(status, "Uid:");
  const auto gids = numbers_after(status, "Gid:");
  if (uids.size() < 2 || gids.size() < 2) return std::nullopt;
  const auto uid = static_cast<std::uint32_t>(uids[1]);
  Account user{user_name(uid), uid, static_cast<std::uint32_t>(gids[1])};
  for (const auto group : numbers_after(status, "Groups:"))
    user.groups.push_back(static_cast<std::uint32_t>(group));
  return user;
}

Strings nul_separated(const std::string& path) {
  auto text = read_file(path).text;
  if (text.ends_with('\0')) text.pop_back();
  const auto pieces = split(text, '\0');
  return {pieces.begin(), pieces.end()};
}

std::optional<std::int64_t> start_time_of(const std::string& process) {
  constexpr std::size_t start_time_place = 19;
  const auto stat = read_file(process + "/stat").text;
  // The fields are counted from the end of the name, which may itself hold spaces.
  const auto fields = words(std::string_view(stat).substr(stat.rfind(')') + 1));
  const auto ticks =
      fields.size() > start_time_place ? parse_java_long(fields[start_time_place]) : std::nullopt;
  timespec since_boot{};
  if (!ticks || *ticks < 0 || ::clock_gettime(CLOCK_BOOTTIME, &since_boot) != 0) return {};
  const auto per_second = ::sysconf(_SC_CLK_TCK);
  if (*ticks / per_second > since_boot.tv_sec) return {};
  const auto booted_at_ms =
      now_ms() - (since_boot.tv_sec * 1000) - (since_boot.tv_nsec / 1'000'000);
  return booted_at_ms + (*ticks * 1000 / per_second);
}

/// The kernel names a script's process after the script, cut at 15 characters, or after its shell.
bool may_be_a_start_script(std::string_view name) {
  return has(name_list("bash", "sh", "nohup", "kafka-server-st", "kafka-run-class",
                       "zookeeper-serve", "zkServer.sh"),
             name);
}

/// They are most of a host's processes, and one read lists them all.
std::vector<std::int64_t> kernel_threads(const std::string& sysroot) {
  if (read_value(sysroot + "/proc/2/comm") != "kthreadd") return {};
  return numbers_after(read_value(sysroot + "/proc/2/task/2/children"), "");
}

/// A container's paths mean nothing here.
bool has_another_root(const std::string& process) {
  const auto own = status_of("/");
  try {
    const auto root = status_of(process + "/root", AT_STATX_DONT_SYNC);
    return root.error == 0 && root.file_id() != own.file_id();
  } catch (const IoError&) {
    return true;  // Ours has just answered.
  }
}

}  // namespace

std::optional<std::int64_t> open_files_limit(const std::string& process_dir) {
  const auto limits = numbers_after(read_file(process_dir + "/limits").text, "Max open files");
  return limits.size() == 2 ? std::optional(limits[1]) : std::nullopt;
}

std::optional<std::string> unit_of_process(const std::string& process_dir) {
  const auto groups = read_file(process_dir + "/cgroup");
  if (groups.error != 0) return std::nullopt;
  for (const auto line : split(groups.text, '\n')) {
    for (const auto part : split(line, '/')) {
      if (part.ends_with(".service") && !part.starts_with("user@")) return std::string(part);
    }
  }
  return "";
}

std::vector<Service> running_services(const std::string& sysroot) {
  std::vector<Service> services;
  const auto skipped = kernel_threads(sysroot);
  for (const auto& name : list_directory(sysroot + "/proc").names) {
    const auto pid = parse_java_int(name);
    if (!pid || has(skipped, *pid)) continue;
    const auto process = fmt::format("{}/proc/{}", sysroot, name);
    const auto command = read_value(process + "/comm");
    const bool is_server = command == "java";
    if (!is_server && !may_be_a_start_script(command)) continue;
    Service service{.source = Source::process,
                    .origin = "process " + name,
                    .launch = parse_launch(nul_separated(process + "/cmdline")),
                    .is_launching = !is_server};
    const auto program = service.launch.program;
    if (program != Launch::Program::kafka && program != Launch::Program::zookeeper) continue;
    // A shell's -c stays as it is long after the server has gone.
    if (service.launch.through_shell || service.launch.config.empty() || has_another_root(process))
      continue;
    service.working_dir = link_target(process + "/cwd");
    if (service.working_dir.empty() && !service.launch.config.starts_with('/')) continue;
    service.launch.config = absolute_path(service.launch.config, service.working_dir);
    for (const auto& entry : nul_separated(process + "/environ"))
      service.environment.emplace(cut(entry, '='));
    const bool is_seen = open_regular(process + "/environ").error != EACCES;
    service.invocations = {{service.launch, service.working_dir,
                            is_seen ? std::optional(service.environment) : std::nullopt}};
    service.user = user_of(process);
    service.unit_name = unit_of_process(process);
    service.limits = {.open_files = open_files_limit(process), .origin = service.origin};
    if (is_server) {
      service.pid = *pid;
      service.started_at_ms = start_time_of(process);
    }
    services.push_back(std::move(service));
  }
  // Of a script and the server that it has started, the server counts.
  std::ranges::stable_sort(services, {}, &Service::is_launching);
  return services;
}

}  // namespace preflight
