// Mirrors Kafka's PartitionChangeBuilder, ClusterControlManager.registerBroker and, for ZooKeeper
// mode, PartitionLeaderElectionAlgorithms.
#include "preflight/view/election.hpp"

#include "preflight/view/copies.hpp"
#include "preflight/view/majority.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

constexpr std::string_view in_isr = "in the ISR";
constexpr std::string_view in_elr = "an eligible leader replica (ELR)";
constexpr std::string_view last_leader = "the last known leader";
constexpr std::string_view unclean =
    "a candidate for an unclean leader election (unclean.leader.election.enable=true)";

std::string_view candidacy(const AssignedPartition& state, std::optional<std::int32_t> broker) {
  if (has(state.isr, broker)) return in_isr;
  if (has(state.eligible, broker)) return in_elr;
  return state.last_leader == broker ? last_leader : "";
}

/// The last known leader is elected once every member of the ELR has come back uncleanly.
Chance chance_of_last_leader(const Context& c, const Replica& replica) {
  auto chance = Chance::real;
  for (const auto id : replica.state.complete_copies_besides(c.node.id)) {
    if (c.cluster.is_absent(std::to_string(id))) continue;
    const auto* member = c.cluster.kafka_node(id);
    if (member == nullptr) {
      chance = Chance::unknown;
    } else if (!member->running && comes_back_clean(*member, replica)) {
      return Chance::none;
    }
  }
  return chance;
}

/// Such a broker may have to wait for another in its turn.
bool has_damaged_partitions(const Node* broker) {
  return broker != nullptr && std::ranges::any_of(broker->dirs, [](const Dir& dir) {
           return std::ranges::any_of(dir.facts.scan.damage, [](const Damage& each) {
             return is_damage_to(Store::data_log, each);
           });
         });
}

struct Rival {
  std::int32_t id = 0;
  std::optional<LogPosition> log;
  /// Of the committed offsets that any disk shows.
  std::int64_t lacking = 0;
};

std::vector<Rival> rivals_of(const Context& c, const Replica& replica) {
  std::vector<Rival> all;
  for (const auto id : replica.state.replicas) {
    if (!c.cluster.is_absent(std::to_string(id)) || id == c.node.id)
      all.push_back(
          {id, sound_part(id == c.node.id ? &c.node : c.cluster.kafka_node(id), replica)});
  }
  for (auto& rival : all) {
    for (const auto& other : all) {
      if (rival.log && other.log)
        rival.lacking = std::max(rival.lacking, offsets_lacking(*rival.log, *other.log));
    }
  }
  std::erase_if(all, [&](const Rival& rival) { return rival.id == c.node.id; });
  return all;
}

}  // namespace

bool comes_back_clean(const Node& broker, const Replica& replica) {
  if (broker.running) return true;
  std::optional<std::int64_t> registered;
  if (const auto* log = replica.source->metadata()) {
    const auto found = std::ranges::find(log->broker_epochs, broker.id, &BrokerEpoch::broker);
    if (found != log->broker_epochs.end()) registered = found->epoch;
  }
  return std::ranges::all_of(broker.dirs, [&](const Dir& dir) {
    const auto& content = dir.facts.kafka;
    const bool is_of_another_run =
        registered && content.shutdown_epoch && content.shutdown_epoch != registered;
    return !dir.facts.use.partitions || (content.clean_shutdown && !is_of_another_run);
  });
}

Election election_of(const Context& c, const Replica& replica) {
  const auto& state = replica.state;
  const auto reason = candidacy(state, c.node.id);
  const bool is_alone = !reason.empty() && state.complete_copies_besides(c.node.id).empty();
  // An unclean start takes it out of the ELR, and then the last known leader is elected.
  const bool may_yield =
      reason == in_elr && state.last_leader >= 0 && state.last_leader != c.node.id;
  if (is_alone && !may_yield) return {Chance::real, reason};
  const bool may_be_unclean = allows_unclean_election(c, replica);
  if (reason.empty() && !may_be_unclean) return {};
  if (!shows_the_present(c, *replica.source))
    return {Chance::unknown, reason.empty() ? unclean : reason};
  const bool has_live_leader = !live_in_sync(c, replica).empty();
  // A clean stop takes a running broker out of the ISR.
  if (has_live_leader)
    return reason == in_isr && !c.node.running ? Election{Chance::passing, reason} : Election();
  if (reason == in_isr || (reason == in_elr && comes_back_clean(c.node, replica)))
    return {Chance::real, reason};
  if (may_be_unclean) return {Chance::real, unclean};
  if (state.last_leader != c.node.id) return {};
  return {chance_of_last_leader(c, replica), last_leader};
}

Alternatives alternatives_to(const Context& c, const Replica& replica) {
  const auto rivals = rivals_of(c, replica);
  const auto own = sound_part(&c.node, replica).value_or(LogPosition{.end = 0});
  const auto is_candidate = [&](const Rival& rival) {
    return !candidacy(replica.state, rival.id).empty();
  };
  const auto rank = [&](const Rival& rival) {
    const auto log = rival.log.value_or(LogPosition());
    return std::tuple(-rival.lacking, is_candidate(rival), log.epoch, log.end,
                      !is_down(c, rival.id),
                      !has_damaged_partitions(c.cluster.kafka_node(rival.id)));
  };
  // A leader's facts may be older than this broker's last records, but it has them all.
  const auto leaders = live_in_sync(c, replica);
  const auto is_live_and_sound = [&](const Rival& rival) {
    return has(leaders, rival.id) &&
           (!rival.log || damage_to(*c.cluster.kafka_node(rival.id), replica) == nullptr);
  };
  Alternatives found;
  const Rival* best = nullptr;
  for (const auto& rival : rivals) {
    if (!rival.log) found.unseen.push_back(rival.id);
    const bool has_more =
        rival.log ? rival.log->end > common_end(*rival.log, own) : is_candidate(rival);
    if ((has_more || is_live_and_sound(rival)) && (best == nullptr || rank(rival) > rank(*best)))
      best = &rival;
  }
  if (best == nullptr) return found;
  found.best = best->id;
  const auto copy = c.node.copy_of(replica.topic->name, replica.state.index);
  found.has_everything = std::ranges::any_of(rivals, is_live_and_sound) || !best->log || !copy ||
                         offsets_lacking(*best->log, copy->position) == 0;
  for (const auto id : best->log ? replica.state.replicas : BrokerList()) {
    const auto* broker = id == c.node.id ? &c.node : c.cluster.kafka_node(id);
    const auto whole = broker == nullptr
                           ? std::nullopt
                           : broker->copy_of(replica.topic->name, replica.state.index);
    if (whole && damage_to(*broker, replica) != nullptr &&
        offsets_lacking(*best->log, whole->position) > 0)
      found.with_more_after_damage.push_back(id);
  }
  for (const auto& rival : std::span(rivals.data(), best)) {
    if (rival.log && best->log && !is_down(c, rival.id) && rival.log->end < best->log->end)
      found.in_the_way.push_back(rival.id);
  }
  return found;
}

}  // namespace preflight
