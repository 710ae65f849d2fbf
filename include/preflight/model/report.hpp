#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "preflight/model/damage.hpp"
#include "preflight/model/names.hpp"

namespace preflight {

/// In rising order of weight.
enum class Level : std::uint8_t { note, warn, unknown, refuse };
constexpr auto names_of(Level /*tag*/) { return name_list("note", "warn", "unknown", "refuse"); }

enum class Verdict : std::uint8_t { go, unknown, refuse };
constexpr auto names_of(Verdict /*tag*/) { return name_list("go", "unknown", "refuse"); }

struct Finding {
  std::string rule;
  Level level = Level::note;
  std::string node;
  std::string subject;
  /// Further subjects of which the very same is true.
  std::vector<std::string> also;
  std::string message;
  std::string remedy;
  std::string command;
  bool irreversible = false;
  bool retryable = false;
  bool waived = false;
  std::string waiver_reason;
  std::optional<Damage> damage;
};

struct NotExamined {
  std::string rule;
  std::string reason;
};

struct Step {
  std::string action;
  /// To the config.
  std::vector<std::string> changes;
};

struct Procedure {
  std::string position;
  std::vector<Step> ahead;
};

struct DirSummary {
  std::string path;
  std::string mount;
  std::vector<std::string> disks;
  std::optional<std::int64_t> used_percent;
};

/// Who was judged, and on what assumptions.
struct NodeSummary {
  std::string node;
  std::string host;
  std::string role;
  bool running = false;
  std::string config;
  std::string config_source;
  std::string version;
  std::string user;
  std::string limits_source;
  std::string phase;
  std::vector<DirSummary> directories;
  std::optional<Procedure> procedure;
};

struct Scanned {
  std::int64_t files = 0;
  std::int64_t bytes = 0;
};

struct Report {
  std::int32_t schema = 1;
  std::string gate;
  std::string scope = "node";
  /// How many other nodes' facts a node's gate had.
  std::int64_t peers = 0;
  Verdict verdict = Verdict::go;
  /// --boot let through what would otherwise refuse.
  bool only_irreversible = false;
  std::int64_t judged_at_ms = 0;
  std::vector<NodeSummary> nodes;
  /// Worst first.
  std::vector<Finding> findings;
  std::vector<std::string> passed;
  std::vector<NotExamined> not_examined;
  /// What `verify` read.
  std::optional<Scanned> scanned;
};

/// What `explain` says of a rule.
struct RulePage {
  std::string id;
  std::string summary;
  std::string why;
  std::string remedy;
  std::vector<std::string> gates;
  std::vector<std::string> log_lines;
};

/// How many unwaived findings have this level.
[[nodiscard]] std::int64_t count_at(const Report& report, Level level);
[[nodiscard]] int exit_status(Verdict verdict);

}  // namespace preflight
