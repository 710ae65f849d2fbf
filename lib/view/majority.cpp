#include "preflight/view/majority.hpp"

#include "gaps.hpp"

namespace preflight {
namespace {

bool is_damaged(const Node& node) {
  return std::ranges::any_of(node.facts.directories, [](const DirFacts& dir) {
    return dir.mount.io_error || std::ranges::any_of(dir.scan.damage, [](const Damage& damage) {
             const bool hole = damage.store == Store::metadata_log &&
                               damage.effect == Effect::nothing && damage.fault != Fault::epoch;
             return damage.store != Store::data_log && (spoils_the_start(damage.effect) || hole);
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
  return voter.facts.taken_at_ms - own->last_record_at_ms >
         c.thresholds().metadata_stale_seconds * 1000;
}

bool server_is_behind(const Context& c, const Node& voter) {
  constexpr std::int64_t commit_delay_ms = 2000;
  const auto* own = voter.database();
  if (own == nullptr || own->empty) return true;
  const auto& best = *c.cluster.zookeeper()->facts.zookeeper;
  if (own->current_epoch.value < best.current_epoch.value) return true;
  // Behind, if it lacks a transaction that was old when its facts were taken.
  return own->last_zxid < best.last_zxid &&
         best.last_transaction_at_ms < voter.facts.taken_at_ms - commit_delay_ms;
}

constexpr std::string_view unseen_flaw = "has no facts here";
constexpr std::string_view unread_flaw = "has a log that was not read";

std::string_view flaw_of(const Context& c, const Node& voter) {
  if (!voter.running) return "is not running";
  if (is_damaged(voter)) return "has a damaged log";
  if (lacks(voter, Probe::metadata) || lacks(voter, Probe::database) || lacks(voter, Probe::logs))
    return unread_flaw;
  const bool behind =
      voter.is_zookeeper() ? server_is_behind(c, voter) : controller_is_behind(c, voter);
  return behind ? "is behind" : "";
}

}  // namespace

Majority majority_without(const Context& c) {
  auto voters = c.node.voters();
  if (c.node.is_kafka() && c.cluster.authority() != nullptr &&
      c.node.settings.static_voters.empty())
    voters = c.cluster.authority()->voters();
  std::size_t sound = 0;
  std::size_t unseen = 0;
  Strings accounts;
  for (const auto id : voters) {
    if (id == c.node.id) continue;
    const auto name = fmt::format("{}{}", c.node.is_zookeeper() ? "zk" : "", id);
    const auto known = c.cluster.nodes_called(name);
    std::string_view flaw = c.cluster.is_absent(name) ? "is gone" : unseen_flaw;
    if (!known.empty()) flaw = flaw_of(c, *known.front());
    sound += flaw.empty() ? 1 : 0;
    unseen += flaw == unseen_flaw || flaw == unread_flaw ? 1 : 0;
    accounts.push_back(fmt::format("{} {}", name, flaw.empty() ? "is caught up" : flaw));
  }
  Majority majority{.voters = voters.size(), .account = join(accounts, "; ")};
  if (2 * sound > voters.size()) majority.state = Majority::State::holds;
  if (!voters.empty() && 2 * (sound + unseen) <= voters.size())
    majority.state = Majority::State::lacking;
  return majority;
}

}  // namespace preflight
