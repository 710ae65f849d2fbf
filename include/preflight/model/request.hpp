#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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

/// What the operator is about to do, and what they say they know.
struct Request {
  Gate gate = Gate::start;
  std::optional<std::string> cluster_id;
  std::optional<Phase> phase;
  bool new_cluster = false;
  bool ignore_formatted = false;
  std::int64_t now_ms = 0;
  Policy policy;
};

}  // namespace preflight
