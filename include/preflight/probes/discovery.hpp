#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "preflight/config/java_options.hpp"
#include "preflight/config/launch.hpp"
#include "preflight/model/facts.hpp"

namespace preflight {

/// A node as the host runs it, or would.
struct Service {
  Source source = Source::assumed;
  /// "process 1234", "unit kafka.service" or "a known layout".
  std::string origin;
  /// Its config path is absolute.
  Launch launch;
  std::string working_dir;
  Settings environment;
  std::optional<Account> user;
  /// Of a process: the user is that of its next start.
  bool user_is_the_units = false;
  Stated pid;
  std::optional<std::int64_t> started_at_ms;
  /// Its start script runs. It has no pid until that has become the server.
  bool is_launching = false;
  /// The unit that starts it, or in whose control group it runs. Nothing where that is not known.
  std::optional<std::string> unit_name;
  std::optional<UnitFacts> unit;
  bool is_enabled = false;
  /// Of the unit's `changed_file`.
  std::int64_t changed_at_ms = 0;
  /// What the unit needs.
  std::vector<NeededPath> paths;
  ServiceLimits limits;
  /// The unit's, which is that of the next start, and then the process's.
  std::vector<Invocation> invocations;
};

struct ServiceQuery {
  /// The prefix of /proc and /etc: empty for this host.
  std::string sysroot;
  std::string config_path;
  /// With its suffix.
  std::string unit;
  /// Otherwise a running server is judged with the user that it has now.
  bool of_next_start = true;
  /// The caller's.
  Settings environment;
};

[[nodiscard]] std::vector<Service> running_services(const std::string& sysroot);
/// The units that start a server. Those that were asked for or are running come even where they do
/// not show their config.
[[nodiscard]] std::vector<Service> unit_services(const ServiceQuery& query, const Strings& running);
/// The hard limit on open files of a process; the JVM raises its soft limit to that.
[[nodiscard]] std::optional<std::int64_t> open_files_limit(const std::string& process_dir);
/// "" for a process in no service's control group, and nothing where that cannot be read.
[[nodiscard]] std::optional<std::string> unit_of_process(const std::string& process_dir);

/// What the process and the unit say of the node with this config or unit. With neither: of the
/// host's one node, or UsageError listing the several.
[[nodiscard]] Service discover_service(const ServiceQuery& query);

}  // namespace preflight
