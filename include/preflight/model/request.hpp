#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "preflight/model/facts.hpp"
#include "preflight/model/names.hpp"
#include "preflight/model/policy.hpp"

namespace preflight {

enum class Gate : std::uint8_t { format, start, stop, restart, migrate, rollback, finalize };
constexpr auto names_of(Gate /*tag*/) {
  return name_list("format", "start", "stop", "restart", "migrate", "rollback", "finalize");
}

enum class Phase : std::uint8_t { zookeeper, pre_migration, dual_write, kraft };
constexpr auto names_of(Phase /*tag*/) {
  return name_list("zookeeper", "pre-migration", "dual-write", "kraft");
}

/// `meta init`, and `meta convert` either way.
enum class Edit : std::uint8_t { init, to_version_0, to_version_1 };

/// What the operator is about to do, and what they say they know.
struct Request {
  Gate gate = Gate::start;
  std::optional<std::string> cluster_id;
  std::optional<Phase> phase;
  bool new_cluster = false;
  bool ignore_formatted = false;
  /// Block only a start that does irreversible harm.
  bool boot = false;
  /// It is judged under the format gate.
  std::optional<Edit> edit;
  /// Of the Kafka command after `--`: its flags by long name, and who would run it.
  std::optional<Settings> format_flags;
  std::optional<Account> command_user;
  std::int64_t now_ms = 0;
  Policy policy;
};

}  // namespace preflight
