// Copies of the metadata log that have gone back in time.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/majority.hpp"

namespace preflight {
namespace {

/// The newest peer's metadata log and then the baseline's, where they have what this node lacks.
std::vector<const Node*> newer_copies(const Context& c, bool is_sole_voter) {
  const auto is_ahead = [&](const Node& other) {
    if (c.cluster_id() && other.stored_cluster_id != c.cluster_id()) return false;
    // A sole voter flushes each record before anyone fetches it, so any longer copy proves a loss.
    return lacks_changes_of(c.node, other) ||
           (is_sole_voter && other.id != c.node.id && other.progress() > c.node.progress());
  };
  std::vector<const Node*> found;
  for (const auto& peer : c.cluster.nodes()) {
    if (is_ahead(peer) && (found.empty() || peer.progress() > found.front()->progress()))
      found = {&peer};
  }
  const auto* baseline = c.cluster.baseline_of(c.node);
  if (baseline != nullptr && is_ahead(*baseline) &&
      (found.empty() || lacks_changes_of(*found.front(), *baseline)))
    found.push_back(baseline);
  return found;
}

/// The voters other than this node, by whether they have a newer copy's changes.
struct Camps {
  Ids running;
  Ids lacking;
  Ids unseen;
  const Node* holder = nullptr;
  /// Of this node and the running voters that lack them too.
  bool one_is_empty = false;
  std::int64_t last_record_at_ms = 0;
};

Camps camps_of(const Context& c, const Quorum& quorum, const Node& newer) {
  Camps camps;
  for (const auto& seat : quorum.voters) {
    const auto* voter = seat.id == c.node.id ? &c.node : quorum.node_of(seat.id, c.cluster);
    if (c.cluster.is_absent(quorum.name_of_voter(seat.id)) ||
        (voter != nullptr && !quorum.counts(*voter)))
      continue;
    if (voter == nullptr) {
      camps.unseen.push_back(seat.id);
      continue;
    }
    const bool takes_part = voter->running || voter == &c.node;
    if (takes_part) camps.running.push_back(seat.id);
    if (lacks_changes_of(*voter, newer)) {
      camps.lacking.push_back(seat.id);
      const auto* log = voter->metadata();
      camps.one_is_empty = camps.one_is_empty || (takes_part && log == nullptr);
      if (takes_part && log != nullptr)
        camps.last_record_at_ms = std::max(camps.last_record_at_ms, log->last_record_at_ms);
    } else if (camps.holder == nullptr ||
               std::pair(voter->running, voter->progress()) >
                   std::pair(camps.holder->running, camps.holder->progress())) {
      camps.holder = voter;
    }
  }
  return camps;
}

/// Any majority has what was committed, unless one of it has forgotten; and a log's tail may never
/// have been committed. So a longer log alone proves nothing.
std::optional<Level> chance_to_win(const Context& c, const Quorum& quorum, const Node& newer,
                                   const Camps& camps) {
  auto others = camps.running;
  std::erase(others, c.node.id);
  if (quorum.is_carried_by(others) || (camps.holder != nullptr && camps.holder->running))
    return std::nullopt;
  const auto* baseline = c.cluster.baseline_of(c.node);
  if (c.node.metadata() == nullptr || loses_metadata(c.node) ||
      (baseline != nullptr && lacks_changes_of(c.node, *baseline))) {
    if (quorum.is_carried_by(camps.lacking)) return Level::refuse;
    auto possible = camps.lacking;
    possible.insert(possible.end(), camps.unseen.begin(), camps.unseen.end());
    // A running broker with fresh metadata has a leader, whose voters need not be seen.
    const bool has_leader = newer.running && shows_the_present(c, newer);
    return quorum.is_carried_by(possible) && !has_leader ? std::optional(Level::unknown)
                                                         : std::nullopt;
  }
  // A leader that has lost its majority resigns within seconds.
  const bool went_on = newer.metadata()->last_record_at_ms - camps.last_record_at_ms >
                       c.thresholds().metadata_stale_seconds * 1000;
  return quorum.is_carried_by(camps.running) && (camps.one_is_empty || went_on)
             ? std::optional(Level::refuse)
             : std::nullopt;
}

std::string way_to_the_newer_log(const Context& c, const Node& newer, const Camps& camps) {
  if (!camps.unseen.empty() && camps.holder == nullptr)
    return fmt::format("Pass the facts of controller {} with --peer, and ask again.",
                       join(camps.unseen));
  if (camps.holder != nullptr)
    return fmt::format(
        "Leave this controller stopped, and start controller {} first. "
        "Then take new facts, and ask again.",
        camps.holder->name());
  if (&newer == c.cluster.baseline_of(c.node)) return {};
  return fmt::format(
      "{}If {} exists, move it to a safe place outside the log directories. "
      "Then copy {} from node {} into its place, and keep the same file owner. "
      "Then ask again.",
      c.operation().formats ? "Format this node, but take the next steps before its first start. "
                            : "",
      c.node.metadata_path(), newer.metadata_path(), newer.name());
}

void report_older_log(const Context& c, Level level, const Node& newer, const Camps& camps,
                      Outcome& out) {
  // A copy of the log can only go into storage that is formatted.
  if (level == Level::refuse && c.operation().formats && camps.holder == nullptr)
    level = Level::warn;
  const auto whose = &newer == c.cluster.baseline_of(c.node) ? "the log in the baseline"
                                                             : "the log of node " + newer.name();
  auto& finding = out.add(
      level, c.node.metadata_path(),
      fmt::format(
          "This metadata log ends at offset {}, but {} ends at offset {}. "
          "The quorum can elect a leader that lacks the later topics, settings and ISR changes.",
          c.node.progress().second, whose, newer.progress().second));
  finding.remedy = way_to_the_newer_log(c, newer, camps);
  finding.irreversible = level == Level::refuse;
}

Outcome older_log_wins(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  if (quorum.seat_of(c.node) == nullptr) return not_applicable();
  const bool is_sole_voter = quorum.voters.size() == 1;
  const auto& stored = c.node.facts.metadata;
  auto out = resting_on(Need::other_nodes);
  if ((!is_sole_voter && !quorum.counts(c.node)) ||
      (stored && !stored->problem.empty() && !loses_metadata(c.node)))
    return out;
  // What can still be saved comes before what only the baseline remembers.
  for (const auto* newer : newer_copies(c, is_sole_voter)) {
    const auto camps = is_sole_voter ? Camps() : camps_of(c, quorum, *newer);
    const auto level = is_sole_voter ? Level::refuse : chance_to_win(c, quorum, *newer, camps);
    if (!level) continue;
    report_older_log(c, *level, *newer, camps, out);
    break;
  }
  return out;
}

constexpr Rule older_log_wins_rule{
    .id = "quorum.older-log-wins",
    .applies =
        [](const Context& c) {
          return c.node.settings.controller && c.node.keeps_metadata() && !c.node.running &&
                 !c.request.new_cluster;
        },
    .needs = {Need::metadata_probe, Need::identity},
    .draws_on = {Probe::config, Probe::metadata},
    .draws_on_peers = {Probe::config, Probe::metadata, Probe::identity},
    .check = older_log_wins,
    .summary = "A voter with an older or empty metadata log can win an election.",
    .why =
        "A voter that was restored from a snapshot or formatted no longer has the records that it acknowledged. "
        "It can form a majority with other voters that are behind. "
        "Then every newer metadata log is truncated, and the brokers treat the partitions of the newer topics as stray.",
    .example =
        "Controller 101 is down when you create the topic orders. "
        "Later all controllers stop, and controller 100 is restored from last night's snapshot. "
        "Controllers 100 and 101 start first and elect a leader that does not know orders.",
    .remedy =
        "Attach the newer disk, or pass the brokers' facts with --peer, because each broker has a copy of the metadata log. "
        "If no newer copy is left, accept the loss with a waiver, and then take a new baseline.",
    .source = "KafkaRaftClient.handleVoteRequest",
    .cause = Cause::corruption,
    .log_lines = {"which is below the current high watermark"},
    .supersedes = {"quorum.directory-id-mismatch", "quorum.no-voters",
                   "quorum.forgotten-leadership", "log.metadata-damaged", "replica."},
};

/// Whether a log that was written to later is without changes that this node has.
bool has_gone_back(const MetadataFacts& later, const MetadataFacts& own) {
  const auto last_change = own.last_change_offset.value_or(0);
  if (later.last_record_at_ms <= own.last_record_at_ms) return false;
  if (later.last_epoch > own.last_epoch)
    return later.epoch_start_offset.value_or(last_change) < last_change;
  return later.last_epoch < own.last_epoch || later.end_offset < last_change;
}

Outcome lost_metadata(const Context& c) {
  const auto* controller = c.cluster.lister();
  Outcome out;
  if (controller == nullptr || !controller->running ||
      !has_gone_back(*controller->metadata(), *c.node.metadata()))
    return out;
  const auto listed = c.cluster.listed_for(*c.node.id, false);
  Tally forgotten;
  for (const auto& topic : c.node.metadata()->topics) {
    const auto known = std::ranges::lower_bound(
        listed, std::pair<std::string_view, std::int32_t>(topic.name, 0), {}, &Replica::key);
    if (known != listed.end() && known->topic->id == topic.id) continue;
    for (const auto& partition : topic.partitions) {
      if (c.node.copy_of(topic.name, partition.index))
        forgotten.add(fmt::format("{}-{}", topic.name, partition.index));
    }
  }
  if (forgotten.count > 0) {
    out.add(
           Level::refuse, forgotten,
           fmt::format(
               "Controller {} runs with a metadata log that lacks the last records of this broker's metadata log, and does not know this partition. "
               "If this broker starts, it truncates its newer metadata log, and treats the partition as stray.",
               controller->name()))
        .irreversible = true;
  }
  return out;
}

constexpr Rule lost_metadata_rule{
    .id = "quorum.lost-metadata",
    .when = before_a_start_on_present_storage,
    .applies =
        [](const Context& c) {
          return c.node.settings.broker_only() && c.node.id && c.node.metadata() != nullptr &&
                 !c.node.running;
        },
    .needs = {Need::metadata, Need::contents, Need::other_nodes},
    .draws_on_peers = {Probe::config, Probe::metadata, Probe::identity, Probe::contents},
    .check = lost_metadata,
    .summary = "The controllers run with older metadata than this broker has.",
    .why =
        "The controllers were restored from a snapshot, or formatted. "
        "This broker's copy of the metadata log may be the last one that has the newer topics.",
    .example =
        "You create the topic orders on Tuesday. "
        "On Wednesday, while broker 3 is stopped, the controllers are restored from Monday's snapshot. "
        "When broker 3 starts, it follows their log and no longer serves orders-0.",
    .remedy =
        "Leave this broker stopped, and copy its __cluster_metadata-0 directory to a safe place outside the log directories. "
        "To keep the newer topics, stop all nodes, and copy the controllers' __cluster_metadata-0 to a safe place too. "
        "Then give every controller and broker a copy of this broker's __cluster_metadata-0 in place of its own. "
        "That undoes every change of topics and settings since the controllers were restored or formatted. "
        "To give up the newer topics instead, waive this rule.",
    .source = "KafkaRaftClient.handleFetchResponse; LogManager.isStrayKraftReplica",
    .cause = Cause::corruption,
    .supersedes = {"replica.stray"},
};

}  // namespace

Rules quorum_history_rules() { return {older_log_wins_rule, lost_metadata_rule}; }

}  // namespace preflight
