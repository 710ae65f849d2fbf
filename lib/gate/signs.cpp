#include "signs.hpp"

#include "preflight/gate/catalogue.hpp"

namespace preflight {
namespace {

using Sign = LogReader::Sign;
using Weight = Sign::Weight;

constexpr std::string_view moved_leader =
    "a leader moved; clients and followers find the new one by themselves";
constexpr std::string_view no_quorum =
    "check that a majority of the voters runs and can be reached";

constexpr auto signs_of_no_rule = std::to_array<Sign>({
    // What a crash leaves at the end of a log.
    {"Found record size 0 smaller than minimum", Cause::crash_recovery, Weight::of_the_system,
     "a tail of zeros was cut; nothing valid was in it"},
    {"Corruption found in segment", Cause::crash_recovery, Weight::of_a_rule,
     "a log was cut; with no bad batch named beside it, only a half-written one went"},
    {"Last transaction was partial", Cause::crash_recovery, Weight::of_a_rule,
     "harmless at the end of a log; `kafka-preflight verify` says whether it was the end"},
});

// Often taken for storage. Some are printed by no release, but troubleshooting guides quote them.
constexpr auto of_lost_leadership =
    name_list("Failed to append metadata record", "log write rejected", "Unable to commit batch",
              "is no longer the leader", "Leader epoch mismatch", "is not the current leader",
              "NOT_LEADER_OR_FOLLOWER", "NOT_LEADER_FOR_PARTITION", "NotLeaderOrFollowerException",
              "NotLeaderForPartitionException");
constexpr auto of_no_quorum =
    name_list("Metadata quorum unavailable", "Unable to fetch metadata log",
              "unable to register with the controller quorum", "not currently serving requests",
              "ZooKeeperServer not running");

std::string_view advice_on(Cause cause) {
  if (cause == Cause::directory_offline)
    return "the cause is in an earlier line of the log; the start gate looks for it on the disk";
  if (cause == Cause::mapped_file_fault)
    return "the JVM says this of an index whose disk is full, and of one whose disk fails; the start gate tells the two apart";
  return {};
}

}  // namespace

Weight weight_of(Cause cause) {
  constexpr Set<Cause> of_the_system{
      Cause::disk_full,   Cause::read_only,  Cause::io_error,   Cause::mapped_file_fault,
      Cause::permissions, Cause::open_files, Cause::memory_maps};
  if (of_the_system.contains(cause)) return Weight::of_the_system;
  return cause == Cause::unreadable_directory || cause == Cause::invalid_config ? Weight::vague
                                                                                : Weight::of_a_rule;
}

std::vector<Sign> all_signs() {
  std::vector<Sign> signs(signs_of_no_rule.begin(), signs_of_no_rule.end());
  for (const auto text : of_lost_leadership)
    signs.push_back({text, Cause::lost_leadership, Weight::none, moved_leader});
  for (const auto text : of_no_quorum)
    signs.push_back({text, Cause::no_quorum, Weight::none, no_quorum});
  for (const auto& rule : all_rules()) {
    for (const char* text : rule.log_lines)
      signs.push_back({text, rule.cause, weight_of(rule.cause), {}, &rule});
    for (const auto& [text, cause] : rule.hints) {
      const auto weight = cause == Cause::mapped_file_fault ? Weight::of_a_rule : Weight::vague;
      signs.push_back({text, cause, weight, advice_on(cause), &rule});
    }
  }
  return signs;
}

}  // namespace preflight
