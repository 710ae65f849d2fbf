// What tiered storage needs of the local disk.
#include "preflight/base/paths.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/rules/order.hpp"
#include "preflight/rules/tiering.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

bool tiers(const Context& c) { return has_tiering(c.node); }

/// How grave a gap is if the topic is tiered. Nothing where it may be no gap at all.
std::optional<Level> weigh(const EpochGap& gap, const LogDirContent& content) {
  const bool is_offloaded = gap.local_start > gap.log_start.value_or(0);
  if (!gap.epochs_start) return refuse_if(is_offloaded);
  // Retention trims the epochs at once, but only a clean stop is sure to checkpoint the log's
  // start.
  if (content.clean_shutdown && content.lock != LockState::held) return refuse_if(is_offloaded);
  return gap.epochs_start > gap.local_start ? std::optional(Level::warn) : std::nullopt;
}

void report(const Context& c, const Dir& dir, const EpochGap& gap, bool is_known, Outcome& out) {
  const auto level = weigh(gap, dir.facts.kafka);
  if (!level) return;
  const auto partition = path_join(dir.facts.path, gap.partition);
  const auto found = gap.epochs_start
                         ? fmt::format("The leader epochs of {} begin only at offset {}",
                                       gap.partition, *gap.epochs_start)
                         : fmt::format("{} has no leader epochs", gap.partition);
  auto& finding = out.add(
      is_known ? *level : std::min(*level, Level::unknown), path_join(partition, epochs_file),
      fmt::format(
          "{}, and its first local segment begins at offset {}. "
          "{}Kafka deletes the remote segments of earlier epochs as soon as this broker becomes the leader.",
          found, gap.local_start.value_or(0), is_known ? "" : "If the topic is tiered, "));
  finding.irreversible = finding.level == Level::refuse;
  finding.remedy = restore_epochs(c, partition);
  if (!is_known) {
    finding.remedy = fmt::format(
        "Pass the facts of {} with --peer, to learn whether the topic is tiered. "
        "If it is tiered, do the following. {}",
        c.node.settings.zookeeper_mode ? "a ZooKeeper server" : "a controller", finding.remedy);
  }
}

Outcome epochs_lost(const Context& c) {
  Outcome out;
  Shortfalls emptied(c);
  for (const auto& dir : c.dirs) {
    for (const auto& gap : dir.facts.kafka.epoch_gaps) {
      const auto name = parse_partition_name(gap.partition);
      const auto tiered = name ? is_tiered(c, name->topic) : false;
      // A running broker may be creating the first segment at this moment.
      if (tiered == false || (!gap.local_start && c.node.running)) continue;
      if (gap.local_start) {
        report(c, dir, gap, tiered.has_value(), out);
      } else if (const auto* replica = replica_in(c, gap.partition)) {
        emptied.add(*replica, "the partition has no segment, so Kafka drops its leader epochs");
      } else {
        out.unknown(path_join(dir.facts.path, gap.partition),
                    "This partition has no segment, so Kafka drops its leader epochs.")
            .remedy = sparing_remote_data(c, name->topic, ask_for_the_replicas(c));
      }
    }
  }
  std::ranges::move(emptied.outcome().findings, std::back_inserter(out.findings));
  return out;
}

constexpr Rule epochs_lost_rule{
    .id = "tiered.epochs-lost",
    .when = before_a_start_on_present_storage,
    .applies = tiers,
    .needs = {Need::contents, Need::tiering},
    .draws_on = {Probe::metadata},
    .check = epochs_lost,
    .summary = "A tiered partition lacks the leader epochs of its remote segments.",
    .why =
        "A leader finds its remote segments through leader-epoch-checkpoint. "
        "It deletes the remote segments that are older than the first epoch in that file. "
        "A follower never fetches the earlier epochs again, so it does the same once it becomes the leader.",
    .example =
        "After a crash, you delete the damaged leader-epoch-checkpoint of orders-0 and start the broker. "
        "The broker becomes the leader, and deletes the older segments of orders-0 from remote storage.",
    .remedy =
        "Restore leader-epoch-checkpoint from the leader epoch index of the newest remote segment.",
    .source = "KIP-405; RemoteLogManager",
    .cause = Cause::corruption,
    .log_lines = {"due to leader-epoch-cache truncation", "segmentLeaderEpochs can not be empty"},
};

Outcome bad_index_cache(const Context& c) {
  Outcome out;
  const auto& log_dirs = c.node.settings.log_dirs;
  for (const auto& dir : c.dirs) {
    const auto& files = dir.facts.kafka.bad_cached_indexes;
    // Only the first log dir's cache is in use.
    if (files.count == 0 || log_dirs.empty() || dir.facts.configured != log_dirs.front()) continue;
    out.add(Level::refuse, files, "The broker cannot load this file, and will exit at its start.")
        .remedy = fmt::format(
        "While the broker is stopped, move {} out of the log directory. "
        "Kafka fetches the indexes again from remote storage.",
        path_join(dir.facts.path, remote_index_cache));
  }
  return out;
}

constexpr Rule bad_index_cache_rule{
    .id = "tiered.bad-index-cache",
    .applies = tiers,
    .needs = {Need::contents, Need::tiering},
    .check = bad_index_cache,
    .summary = "remote-log-index-cache holds a file that Kafka cannot load.",
    .why =
        "At every start, the broker loads the cached indexes of remote segments. "
        "It exits if a file there has an unexpected name, or if an index is incomplete.",
    .example =
        "Someone leaves a file named notes.txt in /var/lib/kafka/data/remote-log-index-cache. "
        "The running broker does not notice. "
        "At its next start, it cannot parse that name and exits.",
    .remedy =
        "Move remote-log-index-cache out of the log directory. "
        "It holds only copies of indexes that are in remote storage.",
    .source = "RemoteIndexCache.init",
    .cause = Cause::corruption,
    .log_lines = {"RemoteIndexCache.init"},
};

}  // namespace

Rules tiered_disk_rules() { return {epochs_lost_rule, bad_index_cache_rule}; }

}  // namespace preflight
