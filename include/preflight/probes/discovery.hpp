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
  Stated pid;
  std::optional<std::int64_t> started_at_ms;
  /// Its start script runs. It has no pid until that has become the server.
  bool is_launching = false;
  /// The name of its unit.
  std::string unit;
  ServiceLimits limits;
  /// The unit's, which is that of the next start, and then the process's.
  std::vector<Invocation> invocations;
};

/// Each takes the prefix of /proc and /etc: empty for this host.
[[nodiscard]] std::vector<Service> running_services(const std::string& sysroot);
[[nodiscard]] std::vector<Service> unit_services(const std::string& sysroot);
/// The hard limit on open files of a process; the JVM raises its soft limit to that.
[[nodiscard]] std::optional<std::int64_t> open_files_limit(const std::string& process_dir);

/// What the process and the unit say of the node with this config. With no config: of the host's
/// one node, or UsageError listing the several.
[[nodiscard]] Service discover_service(const std::string& sysroot, const std::string& config_path);

}  // namespace preflight
