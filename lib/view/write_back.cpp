#include "preflight/view/write_back.hpp"

#include <set>

#include "preflight/base/wording.hpp"
#include "preflight/view/dry_run.hpp"

namespace preflight {
namespace {

bool quorum_runs(const Cluster& cluster) {
  return std::ranges::any_of(cluster.controllers(), &Node::running);
}

std::string name_topics(const Strings& names) {
  const auto shown = std::span(names).first(std::min(names.size(), Tally::most_examples));
  if (names.size() == 1) return "the topic " + names.front();
  return fmt::format("{} ({}{})", counted(std::ssize(names), "topic"), join(shown),
                     shown.size() < names.size() ? " and others" : "");
}

}  // namespace

bool should_write_back(const Context& c) {
  const auto* znodes = c.cluster.znodes();
  return c.phase.phase == Phase::dual_write &&
         (znodes == nullptr || znodes->controller_is_persistent || quorum_runs(c.cluster));
}

std::optional<Example> stalling_znode(const Cluster& cluster) {
  for (const auto content : {Content::unknown_quota, Content::acl_with_slash}) {
    if (const auto* znodes = znodes_with(cluster, content)) return znodes->first();
  }
  return std::nullopt;
}

WriteBack write_back_of(const Context& c) {
  // A working controller writes /migration after every record, twice a second when idle.
  constexpr std::int64_t usual_delay_ms = 2000;
  // An election leaves a few control records, which /migration need not follow.
  constexpr std::int64_t most_control_records = 5;
  const auto& znodes = *c.cluster.znodes();
  const auto& server = *c.cluster.zookeeper();
  const auto& log = *c.cluster.lister()->metadata();
  WriteBack state{.written = znodes.migration_offset.value_or(-1),
                  .last = log.end_offset - 1,
                  .quorum_runs = quorum_runs(c.cluster)};
  state.has_unwritten_changes = log.last_change_offset.value_or(0) - 1 > state.written;
  const bool is_behind =
      state.has_unwritten_changes || state.last - most_control_records > state.written;
  const auto until =
      state.quorum_runs && server.running ? server.facts.taken_at_ms : log.last_record_at_ms;
  const auto since = znodes.migration_advanced_at_ms.value_or(0);
  state.idle_ms = since > 0 && until > since ? until - since : 0;
  const auto patience_ms = state.has_unwritten_changes && state.quorum_runs
                               ? usual_delay_ms
                               : c.thresholds().metadata_stale_seconds * 1000;
  state.is_stalled =
      state.written < 0 || (is_behind && state.idle_ms > patience_ms) ||
      (state.quorum_runs && state.last >= state.written && stalling_znode(c.cluster));
  return state;
}

std::string TopicDifferences::describe() const {
  Strings parts;
  if (!only_in_log.empty()) parts.push_back("lose " + name_topics(only_in_log));
  if (!changed.empty())
    parts.push_back("bring back the old id, partitions or replicas of " + name_topics(changed));
  if (!only_in_zookeeper.empty())
    parts.push_back(
        fmt::format("bring back {}, which KRaft does not have", name_topics(only_in_zookeeper)));
  return parts.empty() ? "" : "A rollback would " + join(parts, ". It would also ") + ".";
}

TopicDifferences topic_differences(const Cluster& cluster) {
  const auto& stored = cluster.znodes()->topics;
  const auto& log = *cluster.lister()->metadata();
  if (!stored || !log.other_topics) return {};
  // A combined node's facts have each topic in two parts.
  std::map<std::string_view, std::size_t> partitions_in_log;
  std::set<std::string> only_in_log;
  std::set<std::string> changed;
  for (const auto* topics : {&log.topics, &*log.other_topics}) {
    for (const auto& topic : *topics) {
      partitions_in_log[topic.name] += topic.partitions.size();
      const auto* twin = topic_named(*stored, topic.name);
      if (twin == nullptr) {
        only_in_log.insert(topic.name);
      } else if (twin->id != topic.id ||
                 std::ranges::any_of(topic.partitions, [&](const auto& each) {
                   const auto other = partition_of(twin, each.index);
                   return !other || other->replicas != each.replicas;
                 })) {
        changed.insert(topic.name);
      }
    }
  }
  Strings only_in_zookeeper;
  for (const auto& topic : *stored) {
    const auto found = partitions_in_log.find(topic.name);
    if (found == partitions_in_log.end()) {
      only_in_zookeeper.push_back(topic.name);
    } else if (found->second != topic.partitions.size()) {
      changed.insert(topic.name);
    }
  }
  return {{only_in_log.begin(), only_in_log.end()},
          std::move(only_in_zookeeper),
          {changed.begin(), changed.end()}};
}

}  // namespace preflight
