#include "signs.hpp"

#include "preflight/gate/catalogue.hpp"

namespace preflight {
namespace {

using Weight = Sign::Weight;

constexpr std::string_view moved_leader =
    "A leader has changed. Clients and followers find the new leader by themselves.";
constexpr std::string_view no_quorum =
    "Check that a majority of the voters is running, and that this node can reach them.";

constexpr const char* waiting_for_brokers = "Still waiting for ZK brokers";

constexpr auto signs_of_no_rule = std::to_array<Sign>({
    // What a crash leaves at the end of a log.
    {"Found record size 0 smaller than minimum", Cause::crash_recovery, Weight::of_the_system,
     "Kafka removed zeros from the end of a log after a crash. They held no valid record."},
    {"Corruption found in segment", Cause::crash_recovery, Weight::of_a_rule,
     "Kafka truncated a log after a crash. This line names no corrupt batch, so it points to a half-written one."},
    {"Last transaction was partial", Cause::crash_recovery, Weight::of_a_rule,
     "This is harmless at the end of a transaction log. To check that it was the end, run: kafka-preflight verify"},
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

std::string_view advice_on(const Sign& sign) {
  if (sign.cause == Cause::directory_offline)
    return "A log directory went offline, and the reason is in an earlier line of the log. "
           "To look for it on the disk, run: kafka-preflight start";
  if (sign.cause == Cause::mapped_file_fault)
    return "The JVM logs this error when the disk under an index file is full, and also when that disk fails. "
           "To check for both, run: kafka-preflight start";
  if (sign.text == waiting_for_brokers)
    return "This is normal until each broker has been restarted with zookeeper.metadata.migration.enable=true. "
           "If it continues after that, run: kafka-preflight migrate";
  if (sign.text == over_the_limit)
    return "A record is larger than jute.maxbuffer, which is an option of the JVM and not of zoo.cfg. "
           "The data is probably intact, so do not delete or restore it yet. "
           "A damaged length gives the same error. To tell which it is, run: kafka-preflight start";
  return {};
}

/// The server logs these for more faults than their rule looks for.
std::string_view blind_spot_of_text(std::string_view text) {
  if (has(name_list("Invalid value ", "Missing required configuration", "must also be set",
                    "controller.listener.names must "),
          text))
    return "Kafka also logs this error for plug-ins, and for settings that conflict with each other. "
           "To let Kafka check the config, run: kafka-preflight start --ask-kafka";
  if (text == "Unable to replay" || text == "Error loading metadata log record from offset")
    return "Kafka also logs this error for a record that is intact, but that it cannot apply.";
  if (text == "ClassNotFoundException")
    return "The rule knows Kafka's own classes, but not your plug-ins.";
  if (text == "Invalid config, exiting abnormally")
    return "ZooKeeper logs this line for any error in its config.";
  return {};
}

std::string_view blind_spot_of(const Sign& sign) {
  if (is_a_cut_by_recovery(sign))
    return "The server has already truncated the log, so the disk no longer shows what was lost.";
  switch (sign.cause) {
    case Cause::io_error:
    case Cause::unreadable_file:
    case Cause::mapped_file_fault:
      return "A disk that failed once may answer now and fail again. Check the kernel log and the health of the disk.";
    case Cause::open_files:
      return "The rule counts the segments, but not the network connections, which are open files too.";
    case Cause::memory_maps:
      return "The JVM also logs this error when it runs out of memory, which the rule does not examine.";
    case Cause::slow_fsync:
      return "A disk that is fast now may be slow again under load.";
    case Cause::no_quorum:
      return "The cause may be in the network or on another node, and only this node's disks were read.";
    default:
      return blind_spot_of_text(sign.text);
  }
}

Sign sign_of(const Rule& rule, std::string_view text, Cause cause, Weight weight) {
  Sign sign{.text = text, .cause = cause, .weight = weight, .rule = &rule};
  sign.advice = advice_on(sign);
  sign.blind_spot = blind_spot_of(sign);
  return sign;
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

bool is_storage(Cause cause) {
  constexpr Set<Cause> others{Cause::config, Cause::invalid_config, Cause::crash_recovery,
                              Cause::lost_leadership, Cause::no_quorum};
  return !others.contains(cause);
}

bool shows_in_quiet_lines(const Sign& sign) {
  constexpr auto texts = name_list(
      "INCONSISTENT_CLUSTER_ID", "as part of log recovery", "due to leader-epoch-cache truncation",
      waiting_for_brokers, "Encountered ZooKeeper error during event",
      // Why the controller turns a broker away.
      "Controller is in pre-migration mode", "does not have the current inter.broker.listener",
      "is already registered with directory");
  return sign.cause == Cause::blocked_command || has(texts, sign.text);
}

bool is_a_cut_by_recovery(const Sign& sign) {
  return sign.rule != nullptr && sign.rule->reports != nullptr &&
         sign.rule->reports({.store = Store::data_log, .effect = Effect::drops_records});
}

std::vector<Sign> all_signs() {
  std::vector<Sign> signs(signs_of_no_rule.begin(), signs_of_no_rule.end());
  for (const auto text : of_lost_leadership)
    signs.push_back({text, Cause::lost_leadership, Weight::none, moved_leader});
  for (const auto text : of_no_quorum)
    signs.push_back({text, Cause::no_quorum, Weight::none, no_quorum});
  for (const auto& rule : all_rules()) {
    for (const char* text : rule.log_lines)
      signs.push_back(sign_of(rule, text, rule.cause, weight_of(rule.cause)));
    for (const auto& [text, cause] : rule.hints) {
      auto hint = sign_of(rule, text, cause,
                          cause == Cause::mapped_file_fault ? Weight::of_a_rule : Weight::vague);
      if (hint.blind_spot.empty())
        hint.blind_spot =
            "This line has several possible causes, and the rule examines only one of them.";
      signs.push_back(hint);
    }
  }
  return signs;
}

}  // namespace preflight
