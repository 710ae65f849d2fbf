#include "preflight/view/majority.hpp"

#include "gaps.hpp"
#include "preflight/view/readiness.hpp"

namespace preflight {
namespace {

bool is_damaged(const Node& node) {
  return std::ranges::any_of(node.facts.directories, [](const DirFacts& dir) {
    return dir.mount.io_error || std::ranges::any_of(dir.scan.damage, [](const Damage& damage) {
             const bool hole = damage.store == Store::metadata_log &&
                               damage.effect == Effect::nothing && damage.fault != Fault::epoch;
             // A follower that was just sent a snapshot has no log up to it.
             const bool rebuilt =
                 damage.store == Store::zookeeper_log && damage.fault == Fault::incomplete;
             return damage.store != Store::data_log && !rebuilt &&
                    (spoils_the_start(damage.effect) || hole);
           });
  });
}

/// Facts are taken at different moments, so offsets cannot be compared; but an idle quorum still
/// writes twice a second.
bool controller_is_behind(const Context& c, const Node& voter) {
  const auto* own = voter.metadata();
  if (own == nullptr) return true;
  const auto& best = *c.cluster.authority()->metadata();
  if (setting(voter.facts.config.values, "metadata.max.idle.interval.ms") == "0")
    return own->end_offset < best.end_offset;
  return voter.metadata_age_ms() > c.thresholds().metadata_stale_seconds * 1000;
}

bool server_is_behind(const Context& c, const Node& voter) {
  constexpr std::int64_t commit_delay_ms = 2000;
  const auto* own = voter.database();
  if (own == nullptr || own->empty) return true;
  const auto& best = *c.cluster.zookeeper()->facts.zookeeper;
  if (own->current_epoch.value < best.current_epoch.value) return true;
  // The first zxid of an epoch can name a snapshot, and is no transaction.
  if ((best.last_zxid & UINT32_MAX) == 0) return false;
  // Behind, if it lacks a transaction that was old when its facts were taken.
  return own->last_zxid < best.last_zxid &&
         best.last_transaction_at_ms < voter.facts.taken_at_ms - commit_delay_ms;
}

enum class Standing : std::uint8_t {
  sound,
  behind,
  unseen,
  unread,
  damaged,
  stopped,
  stopping,
  absent,
  observer
};
constexpr auto names_of(Standing /*tag*/) {
  return name_list(
      "is caught up", "is behind", "has no facts here", "has a log that was not read",
      "has a damaged log", "is not running", "stops at the same time", "is gone",
      "has another directory.id than the quorum has recorded, and is only an observer");
}

bool is_unread(const Node& voter) {
  return lacks(voter, Probe::metadata) || lacks(voter, Probe::database) ||
         lacks(voter, Probe::logs);
}

Standing standing_of(const Context& c, const Quorum& quorum, std::int32_t id) {
  if (c.cluster.is_absent(quorum.name_of_voter(id))) return Standing::absent;
  const auto* voter = quorum.node_of(id, c.cluster);
  if (voter == nullptr) return Standing::unseen;
  if (!voter->facts.probed.contains(Probe::config)) return Standing::unread;
  if (!voter->running) return Standing::stopped;
  if (quorum.is_dynamic() && lacks(*voter, Probe::identity)) return Standing::unread;
  if (quorum.is_dynamic() && !quorum.counts(*voter)) return Standing::observer;
  if (c.operation().stops && c.stops_with(voter->name())) return Standing::stopping;
  if (is_damaged(*voter)) return Standing::damaged;
  if (is_unread(*voter)) return Standing::unread;
  return is_behind(c, *voter) || has_not_rejoined_its_quorum(*voter) ? Standing::behind
                                                                     : Standing::sound;
}

/// Such a voter of a static quorum still grants votes, but never stands for election.
bool has_lost_its_voter_list(const Quorum& quorum, const Node* voter) {
  const auto* log = voter == nullptr ? nullptr : voter->metadata();
  return !quorum.is_dynamic() && log != nullptr && voter->voters().empty() && log->quorum_state &&
         log->quorum_state->voters.empty();
}

class OtherVoters {
 public:
  OtherVoters(const Context& c, const Quorum& quorum) : c_(c), quorum_(quorum) {
    for (const auto& voter : quorum.voters) {
      if (&voter != quorum.seat_of(c.node)) standings_[voter.id] = standing_of(c, quorum, voter.id);
    }
  }

  [[nodiscard]] Ids ids(Set<Standing> standings, bool with_this_node = false) const {
    Ids found;
    if (with_this_node && quorum_.counts(c_.node)) found.push_back(*c_.node.id);
    for (const auto& [id, standing] : standings_) {
      if (standings.contains(standing)) found.push_back(id);
    }
    return found;
  }

  /// `suffice` says whether the voters of some standings are enough.
  template <class Suffice>
  [[nodiscard]] Majority weigh(Suffice suffice) const {
    using enum Standing;
    Majority majority{.voters = quorum_.voters.size(), .sound = ids({sound})};
    Strings accounts;
    for (const auto& [id, standing] : standings_) {
      accounts.push_back(fmt::format("{} {}", quorum_.name_of_voter(id), name_of(standing)));
      if (!has_whole_log(quorum_.node_of(id, c_.cluster))) majority.all_logs_are_whole = false;
    }
    majority.account = join(accounts, "; ");
    if (quorum_.voters.empty()) return majority;
    if (suffice({sound})) majority.state = Majority::State::holds;
    if (!suffice({sound, unseen, unread})) majority.state = Majority::State::lacking;
    majority.comes_by_waiting = suffice({sound, behind, unseen, unread});
    return majority;
  }

 private:
  const Context& c_;
  const Quorum& quorum_;
  std::map<std::int32_t, Standing> standings_;
};

const Damage* cut_in_metadata(const Node& node) {
  for (const auto& dir : node.facts.directories) {
    for (const auto& damage : dir.scan.damage) {
      if (damage.store == Store::metadata_log && damage.effect == Effect::drops_records)
        return &damage;
    }
  }
  return nullptr;
}

bool may_have_had_more(const Node* voter, const Node& newest) {
  if (has_whole_log(voter)) return false;
  const auto* cut = voter == nullptr ? nullptr : cut_in_metadata(*voter);
  return cut == nullptr || cut->offset < 0 || cut->records <= 0 ||
         cut->offset + cut->records > newest.progress().second;
}

}  // namespace

bool is_behind(const Context& c, const Node& voter) {
  return voter.is_zookeeper() ? server_is_behind(c, voter) : controller_is_behind(c, voter);
}

bool has_whole_log(const Node* voter) {
  return voter != nullptr && !is_unread(*voter) && !is_damaged(*voter) &&
         (voter->metadata() != nullptr ||
          (voter->database() != nullptr && !voter->database()->empty));
}

bool loses_metadata(const Node& node) { return cut_in_metadata(node) != nullptr; }

bool another_voter_has_every_commit(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  std::map<std::int32_t, const Node*> voters;
  const Node* newest = nullptr;
  for (const auto id : quorum.ids()) {
    const auto* voter = id == c.node.id ? &c.node : quorum.node_of(id, c.cluster);
    if (voter != nullptr && (!quorum.counts(*voter) || c.cluster.is_absent(voter->name())))
      voter = nullptr;
    voters[id] = voter;
    if (voter != &c.node && has_whole_log(voter) &&
        (newest == nullptr || voter->progress() > newest->progress()))
      newest = voter;
  }
  if (newest == nullptr) return false;
  Ids ahead;
  for (const auto& [id, voter] : voters) {
    if (may_have_had_more(voter, *newest)) ahead.push_back(id);
  }
  return !quorum.is_carried_by(ahead);
}

Majority majority_without(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  const OtherVoters others(c, quorum);
  const auto carries = [&](Set<Standing> standings, bool with_this_node = false) {
    return quorum.is_carried_by(others.ids(standings, with_this_node));
  };
  const auto can_lead = [&](std::int32_t id) {
    return !has_lost_its_voter_list(quorum, quorum.node_of(id, c.cluster));
  };
  auto majority = others.weigh([&](Set<Standing> standings) {
    return carries(standings) && std::ranges::any_of(others.ids(standings), can_lead);
  });
  if (!majority.sound.empty() && std::ranges::none_of(majority.sound, can_lead))
    majority.account +=
        "; no voter that is caught up has controller.quorum.voters in its config, so none can lead";
  if (quorum.voters.empty()) return majority;
  using enum Standing;
  majority.is_down = !carries({sound, behind, unseen, unread, damaged, stopping}, true);
  majority.goes_down = !carries({sound, behind, unseen, unread, damaged}, true);
  return majority;
}

Majority majority_once_retired(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  const OtherVoters others(c, quorum);
  auto next = quorum;
  std::erase_if(next.voters, [&](const Voter& voter) { return voter.id == c.node.id; });
  auto last = next;
  std::erase_if(last.voters,
                [&](const Voter& voter) { return c.stops_with(quorum.name_of_voter(voter.id)); });
  auto majority = others.weigh([&](Set<Standing> standings) {
    // Only a leader can change the voters. ZooKeeper's are changed in the servers' files.
    return (c.node.is_zookeeper() || quorum.is_carried_by(others.ids(standings, c.node.running))) &&
           next.is_carried_by(others.ids(standings)) && last.is_carried_by(others.ids(standings));
  });
  majority.voters = last.voters.size();
  return majority;
}

bool shows_the_present(const Context& c, const Node& source) {
  const auto is_fresh = [&](const Node& node) {
    return c.request.now_ms - node.facts.taken_at_ms <=
           c.thresholds().live_facts_max_age_seconds * 1000;
  };
  if (!is_fresh(source) || &source == c.cluster.baseline_of(c.node)) return false;
  if (source.running && (source.is_zookeeper() ||
                         source.metadata_age_ms() <= c.thresholds().metadata_stale_seconds * 1000))
    return true;
  if (source.is_zookeeper() && source.zookeeper.standalone) return has_whole_log(&source);
  // Whatever was committed is in the log of at least one of any majority.
  const auto quorum = quorum_of(source, c.cluster);
  Ids seen;
  for (const auto& voter : quorum.voters) {
    const auto* node = quorum.node_of(voter.id, c.cluster);
    if (has_whole_log(node) && is_fresh(*node) && !lacks_changes_of(source, *node))
      seen.push_back(voter.id);
  }
  return quorum.is_carried_by(seen);
}

bool lacks_changes_of(const Node& node, const Node& newer) {
  const auto* log = newer.metadata();
  return log != nullptr && node.progress() < newer.progress() &&
         node.progress().second < log->last_change_offset.value_or(log->end_offset);
}

}  // namespace preflight
