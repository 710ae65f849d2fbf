#include "preflight/gate/diagnose.hpp"

#include <array>
#include <utility>

#include "preflight/checks/rule.hpp"

namespace preflight {
namespace {

using Sign = LogReader::Sign;

constexpr int of_the_system = 3;
constexpr int of_a_rule = 2;
constexpr int vague = 1;
constexpr std::size_t longest_line = 8192;
constexpr std::size_t longest_quote = 300;
constexpr std::string_view crash_recovery = "recovery after a crash";

struct Cause {
  /// A rule's id, or a family and its dot.
  std::string_view rules;
  std::string_view name;
  int weight = of_a_rule;
  bool storage = true;
};

// The first that fits counts.
constexpr auto causes = std::to_array<Cause>({
    {"space.", "disk full", of_the_system},
    {"disk.probe-failed", "disk full", of_the_system},
    {"mount.read-only", "read-only", of_the_system},
    {"mount.", "I/O error", of_the_system},
    {"access.", "permissions", of_the_system},
    {"limits.open-files", "open files", of_the_system},
    {"limits.", "memory maps", of_the_system},
    {"disk.slow-fsync", "slow fsync"},
    {"zookeeper.blocked-command", "blocked four-letter word"},
    {"meta.unreadable", "unreadable directory", vague},
    {"meta.", "identity"},
    {"cluster.", "identity"},
    {"zookeeper.bad-myid", "identity"},
    {"quorum.directory-id-mismatch", "identity"},
    {"quorum.damaged-state", "corruption"},
    {"layout.malformed-checkpoint", "corruption"},
    {"layout.malformed-partition-metadata", "corruption"},
    {"layout.", "layout"},
    {"replica.", "layout"},
    {"zookeeper.misplaced-files", "layout"},
    {"log.read-error", "I/O error"},
    {"log.", "corruption"},
    {"zookeeper.", "corruption"},
    {"config.invalid-value", "config", vague, false},
    {"", "config", of_a_rule, false},
});

const Cause& cause_of(std::string_view rule) {
  return *std::ranges::find_if(causes,
                               [&](const Cause& cause) { return rule.starts_with(cause.rules); });
}

constexpr std::string_view moved_leader =
    "a leader moved; clients and followers find the new one by themselves";
constexpr std::string_view no_quorum =
    "check that a majority of the voters runs and can be reached";
constexpr std::string_view find_the_cause =
    "the cause is in an earlier line of the log; the start gate looks for it on the disk";

constexpr auto other_signs = std::to_array<Sign>({
    // Real, but only the consequence of something else.
    {"all log dirs in", "directory offline", "meta.unreadable", vague, true, false, find_the_cause},
    {"none of the specified log dirs", "directory offline", "meta.unreadable", vague, true, false,
     find_the_cause},
    {"Stopping serving logs in dir", "directory offline", "meta.unreadable", vague, true, false,
     find_the_cause},
    {"Error while appending records to", "I/O error", "mount.failed", vague},
    {"Unable to load database on disk", "corruption", "zookeeper.damaged-log", vague},
    {"FileTxnIterator.createInputArchive", "I/O error", "log.read-error", vague},
    // What a crash leaves at the end of a log.
    {"Found record size 0 smaller than minimum", crash_recovery, "", of_the_system, false, true,
     "a tail of zeros was cut; nothing valid was in it"},
    {"Corruption found in segment", crash_recovery, "", of_a_rule, false, true,
     "a log was cut; with no bad batch named beside it, only a half-written one went"},
    {"Last transaction was partial", crash_recovery, "", of_a_rule, false, true,
     "harmless at the end of a log; `kafka-preflight verify` says whether it was the end"},
    // No release prints these, but troubleshooting guides quote them.
    {"Metadata log corruption detected", "corruption", "log.metadata-damaged", of_a_rule},
    {"Record batch CRC mismatch", "corruption", "log.corrupt-batch", of_a_rule},
    {"Found invalid record batch", "corruption", "log.corrupt-batch", of_a_rule},
    {"Halting because log truncation is not allowed", "corruption", "log.records-dropped", vague},
    {"Failed to append records to", "I/O error", "mount.failed", vague},
    {"Snapshot generation failed", "I/O error", "mount.failed", vague},
    {"Failed to append metadata record", "lost leadership", "", 0, false, true, moved_leader},
    {"log write rejected", "lost leadership", "", 0, false, true, moved_leader},
    {"Unable to commit batch", "lost leadership", "", 0, false, true, moved_leader},
    {"is no longer the leader", "lost leadership", "", 0, false, true, moved_leader},
    {"Leader epoch mismatch", "lost leadership", "", 0, false, true, moved_leader},
    {"Metadata quorum unavailable", "no quorum", "", 0, false, false, no_quorum},
    {"Unable to fetch metadata log", "no quorum", "", 0, false, false, no_quorum},
    // Often taken for storage.
    {"is not the current leader", "lost leadership", "", 0, false, true, moved_leader},
    {"NOT_LEADER_OR_FOLLOWER", "lost leadership", "", 0, false, true, moved_leader},
    {"NOT_LEADER_FOR_PARTITION", "lost leadership", "", 0, false, true, moved_leader},
    {"NotLeaderOrFollowerException", "lost leadership", "", 0, false, true, moved_leader},
    {"NotLeaderForPartitionException", "lost leadership", "", 0, false, true, moved_leader},
    {"unable to register with the controller quorum", "no quorum", "", 0, false, false, no_quorum},
    {"not currently serving requests", "no quorum", "", 0, false, false, no_quorum},
    {"ZooKeeperServer not running", "no quorum", "", 0, false, false, no_quorum},
});

enum class Heading : std::uint8_t { none, quiet, loud };

/// A journal or a container runtime may put its own prefix before the level.
Heading heading_of(std::string_view line) {
  constexpr std::size_t reach = 160;
  for (auto word : words(line.substr(0, reach))) {
    if (word.size() > 2 && word.front() == '[' && word.back() == ']')
      word = word.substr(1, word.size() - 2);
    if (word == "INFO" || word == "DEBUG" || word == "TRACE") return Heading::quiet;
    if (word == "WARN" || word == "ERROR" || word == "FATAL") return Heading::loud;
  }
  return Heading::none;
}

bool continues_a_trace(std::string_view line) {
  return std::ranges::any_of(
      name_list("\tat ", "  at ", "#011at ", "Caused by: ", "Suppressed: ", "... "),
      [&](auto mark) { return contains(line, mark); });
}

/// The few things of note that the servers log as mere information.
bool shows_in_quiet_lines(const Sign& sign) {
  return sign.rule == "zookeeper.blocked-command" || sign.text == "INCONSISTENT_CLUSTER_ID" ||
         sign.text == "as part of log recovery";
}

}  // namespace

LogReader::LogReader() : signs_(other_signs.begin(), other_signs.end()) {
  for (const auto& rule : all_rules()) {
    const auto& cause = cause_of(rule.id);
    for (const auto text : rule.log_lines)
      signs_.push_back({text, cause.name, rule.id, cause.weight, cause.storage});
  }
}

void LogReader::end_event() {
  const auto* sign = std::exchange(best_, nullptr);
  if (sign == nullptr) return;
  auto& all = found_.symptoms;
  auto known = std::ranges::find_if(all, [&](const Symptom& each) {
    return each.cause == sign->cause && each.rule == sign->rule;
  });
  if (known == all.end()) {
    pending_.cause = sign->cause;
    pending_.storage = sign->storage;
    pending_.transient = sign->transient;
    pending_.rule = sign->rule;
    pending_.advice = sign->advice.empty() ? rule_named(sign->rule).remedy : sign->advice;
    known = all.insert(all.end(), pending_);
  }
  ++known->count;
}

void LogReader::read_line(std::string_view line) {
  ++line_;
  const auto heading = heading_of(line);
  if (heading != Heading::none || (!after_heading_ && !continues_a_trace(line))) end_event();
  if (heading != Heading::none) quiet_event_ = heading == Heading::quiet;
  if (line.empty()) quiet_event_ = false;
  after_heading_ = heading != Heading::none;
  // The lines of a config dump follow a quiet heading; an exception that a tool prints follows
  // none.
  const bool quiet =
      heading == Heading::quiet || (heading == Heading::none && quiet_event_ &&
                                    !contains(line, "Exception") && !contains(line, "Error"));
  for (const auto& sign : signs_) {
    // Among equals the later wins, since each "Caused by" goes deeper.
    if ((quiet && !shows_in_quiet_lines(sign)) ||
        (best_ != nullptr && sign.weight < best_->weight) || !contains(line, sign.text))
      continue;
    // Zeros are harmless only where recovery meets them.
    const bool in_recovery =
        contains(line, "WARN") || (best_ != nullptr && best_->rule == "log.records-dropped");
    if (sign.cause == crash_recovery && sign.weight == of_the_system && !in_recovery) continue;
    if (best_ != nullptr && pending_.line == line_ && sign.weight == best_->weight) continue;
    best_ = &sign;
    pending_ = {
        .file = file_, .line = line_, .text = std::string(trim(line).substr(0, longest_quote))};
  }
}

void LogReader::read(const std::string& file, const Stream& text) {
  file_ = file;
  line_ = 0;
  quiet_event_ = false;
  std::string begun;
  for (auto piece = text(); !piece.empty(); piece = text()) {
    for (auto end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
      begun += piece.substr(0, std::min(end, longest_line - begun.size()));
      read_line(begun);
      begun.clear();
      piece.remove_prefix(end + 1);
    }
    begun += piece.substr(0, longest_line - begun.size());
  }
  if (!begun.empty()) read_line(begun);
  end_event();
  found_.lines += line_;
}

Diagnosis LogReader::diagnosis() const {
  // A leader that moves this often is not settling.
  constexpr std::int64_t most_transient = 1000;
  auto result = found_;
  auto& all = result.symptoms;
  if (std::ranges::any_of(all, [](const Symptom& each) {
        return each.storage && each.cause != "directory offline";
      })) {
    std::erase_if(all, [](const Symptom& each) { return each.cause == "directory offline"; });
  }
  // A full or failing disk explains the corruption that is logged before it.
  std::ranges::stable_partition(
      all, [](const Symptom& each) { return cause_of(each.rule).weight == of_the_system; });
  std::ranges::stable_partition(all, &Symptom::storage);
  for (auto& symptom : all)
    symptom.transient =
        symptom.transient && (symptom.count <= most_transient || symptom.cause == crash_recovery);
  result.storage_cause_found = std::ranges::any_of(all, &Symptom::storage);
  return result;
}

void check_symptoms(Diagnosis& diagnosis, const Report& report) {
  for (auto& symptom : diagnosis.symptoms) {
    if (symptom.rule.empty()) continue;
    std::ranges::copy_if(
        report.findings, std::back_inserter(symptom.findings), [&](const Finding& finding) {
          const bool same_kind =
              symptom.cause == "directory offline" || cause_of(finding.rule).name == symptom.cause;
          return finding.rule == symptom.rule || (finding.level == Level::refuse && same_kind);
        });
    if (!symptom.findings.empty() || has(report.passed, symptom.rule))
      symptom.still_there = !symptom.findings.empty();
  }
}

}  // namespace preflight
