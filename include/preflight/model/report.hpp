#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "preflight/base/names.hpp"
#include "preflight/model/damage.hpp"
#include "preflight/model/stated.hpp"

namespace preflight {

/// In rising order of weight.
enum class Level : std::uint8_t { note, warn, unknown, refuse };
constexpr auto names_of(Level /*tag*/) { return name_list("note", "warn", "unknown", "refuse"); }

[[nodiscard]] constexpr bool blocks(Level level) {
  return level == Level::unknown || level == Level::refuse;
}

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

[[nodiscard]] inline bool blocks(const Finding& finding) {
  return blocks(finding.level) && !finding.waived;
}

/// Why a rule could not look.
enum class GapKind : std::uint8_t {
  not_asked,
  no_rights,
  unreadable,
  no_answer,
  own_failure,
  over_budget,
  other_release,
  not_offered,
};
constexpr auto names_of(GapKind /*tag*/) {
  return name_list("not-asked", "no-rights", "unreadable", "no-answer", "own-failure",
                   "over-budget", "other-release", "not-offered");
}

struct NotExamined {
  std::string rule;
  /// For people.
  std::string reason;
  GapKind kind = GapKind::not_asked;
  /// What was not seen, such as "the in-sync replicas".
  std::string missing;
  /// The option that would supply it, if one would.
  std::string option;
  /// It could change the verdict about data or availability, so the verdict line names it.
  bool matters = false;
  /// Most hosts have this gap, so a report for people does not list it.
  bool routine = false;
};

/// One line of a node's config file.
struct ConfigEdit {
  std::string key;
  /// Nothing removes the line.
  std::optional<std::string> value;
  /// The key of the line that it takes the place of, if that is another.
  std::string replaces;
  /// Where the value is not known: what it must be.
  std::string unknown;
};

struct Step {
  std::string action;
  /// To the config, in words.
  std::vector<std::string> changes;
  std::vector<std::string> commands;
  /// To this node's config.
  std::vector<ConfigEdit> edits;
  /// It is safe only after a go, and has no commands and no edits with any other verdict.
  bool needs_go = false;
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

struct ReplicaCount {
  std::int64_t assigned = 0;
  std::int64_t in_sync = 0;
};

/// How many rules of one family passed on a node, and how many could not look.
struct FamilyCount {
  std::string family;
  std::int32_t passed = 0;
  std::int32_t not_examined = 0;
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
  /// `version`, without where it came from.
  std::string release;
  /// Whose copy of the cluster's metadata was the newest, and its age.
  std::string metadata;
  std::string rack;
  /// Of the running server.
  Stated pid;
  /// Of a running broker, after its start.
  std::optional<ReplicaCount> replicas;
  /// A family of which no rule applies is left out.
  std::vector<FamilyCount> families;
};

struct VoterSummary {
  std::string node;
  /// Nothing where there are no facts of it.
  std::optional<bool> running;
  bool leads = false;
};

/// The KRaft controllers, or a ZooKeeper ensemble.
struct QuorumSummary {
  std::string kind;
  std::vector<VoterSummary> voters;
  /// The voters that are known to run can elect a leader.
  bool has_majority = false;
};

using NodeNames = std::vector<std::string>;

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
  /// The nodes that were judged as stopping at the same time.
  NodeNames together;
  /// Of a whole cluster that was judged one node at a time: safe groups, in the order to stop them.
  std::optional<std::vector<NodeNames>> batches;
  std::int64_t waited_ms = 0;
  /// Of a whole cluster in a migration.
  std::optional<Procedure> procedure;
  std::vector<QuorumSummary> quorums;
};

/// What `explain` says of a rule.
struct RulePage {
  std::string id;
  std::string summary;
  std::string why;
  std::string remedy;
  std::vector<std::string> gates;
  std::vector<std::string> log_lines;
  std::vector<std::string> other_commands;
  std::string example;
  std::string source;
};

/// The gates that run the rule, then the other commands.
[[nodiscard]] std::vector<std::string> commands_of(const RulePage& page);
/// How many unwaived findings have this level.
[[nodiscard]] std::int64_t count_at(const Report& report, Level level);
/// Something blocks, and all that does may pass by waiting.
[[nodiscard]] bool is_worth_waiting(const Report& report);
[[nodiscard]] int exit_status(Verdict verdict);

}  // namespace preflight
