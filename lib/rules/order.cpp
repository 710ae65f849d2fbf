#include "preflight/rules/order.hpp"

#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/rules/tiering.hpp"
#include "preflight/view/majority.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

constexpr std::string_view ask_again = "Then take new facts, and ask again.";

std::string_view keeper_of_metadata(const Context& c) {
  return c.node.settings.zookeeper_mode ? "a ZooKeeper server" : "the controllers";
}

/// An election needs a quorum, and combined nodes that are stopped for it may leave none.
bool can_hold_an_election(const Context& c, const Ids& in_the_way) {
  const auto quorum = quorum_of(c.node, c.cluster);
  if (quorum.zookeeper != nullptr || quorum.voters.empty()) return true;
  auto left = quorum.ids();
  std::erase_if(left, [&](std::int32_t id) {
    return id == c.node.id || has(in_the_way, id) || is_down(c, id);
  });
  return quorum.is_carried_by(left);
}

/// One step at a time, since an unclean election takes the first broker that happens to run.
void add_next_step(const Context& c, const Replica& replica, const Alternatives& others,
                   Order& order) {
  const auto best = *others.best;
  const std::string_view hold =
      c.node.running ? "Do not restart this broker yet." : "Leave this broker stopped.";
  const bool is_candidate = has(replica.state.complete_copies_besides(c.node.id), best);
  if (!others.unseen.empty() && !is_candidate) {
    order.remedy = fmt::format(
        "{} Pass the facts of broker {} with --peer to learn which replica is the most complete.",
        hold, join(others.unseen));
  } else if (is_down(c, best) || has(others.unseen, best)) {
    order.remedy = fmt::format(
        "{0} Start broker {1} first. "
        "If the gate on broker {1} sends you back to this broker, replace the partition's directory on this broker with a copy of the one on broker {1}. "
        "{2}",
        hold, best, ask_again);
  } else if (!can_hold_an_election(c, others.in_the_way)) {
    order.remedy = fmt::format(
        "With this broker stopped, replace the partition's directory on this broker with a copy of the one on broker {}. "
        "Keep the same file owner. "
        "{}",
        best, ask_again);
  } else if (!others.in_the_way.empty()) {
    order.remedy = fmt::format(
        "{0} Stop broker {1} too, because an unclean leader election would prefer it to broker {2}, which has more records. "
        "If the gate refuses that stop, you have two choices. "
        "Either accept the outage, or replace the partition's directory on this broker with a copy of the one on broker {2}. "
        "{3}",
        hold, join(others.in_the_way), best, ask_again);
  } else if (c.node.running) {
    order.remedy =
        fmt::format("Stop this broker. Do not start it again before broker {} is the leader. {}",
                    best, ask_again);
  } else {
    order.elects = true;
    order.remedy = fmt::format(
        "{0} Make broker {1} the leader with an unclean leader election. "
        "Set BROKER to the host:port of broker {1}, and run the command. "
        "{2}",
        hold, best, ask_again);
  }
}

}  // namespace

Order order_for(const Context& c, const Replica& replica) {
  const auto [chance, reason] = election_of(c, replica);
  if (chance == Chance::none)
    return {.consequence = "The missing records will be fetched again from another broker.",
            .is_refetched = true};
  if (chance == Chance::unknown) {
    return {
        Level::unknown,
        fmt::format(
            "This broker was {}, and may since have become the one that Kafka elects as leader.",
            reason),
        fmt::format("Pass new facts of {} and of the other brokers with --peer, and ask again.",
                    keeper_of_metadata(c))};
  }
  if (chance == Chance::passing) {
    return {.level = Level::refuse,
            .consequence = "This broker is still in the ISR, so Kafka can elect it as leader.",
            .remedy = fmt::format("Make sure that a majority of the voters is running. "
                                  "Wait until the controller has removed this broker from the ISR. "
                                  "{}",
                                  ask_again),
            .retryable = true};
  }
  const auto others = alternatives_to(c, replica);
  if (!others.best && others.unseen.empty()) {
    return {
        .level = Level::refuse,
        .consequence =
            "This was the partition's last in-sync replica, and no other broker has the records.",
        .irreversible = true,
        .is_last_copy = true};
  }
  Order order{.level = Level::refuse, .irreversible = true};
  order.consequence = fmt::format(
      "This broker is {}, so it can become the leader. "
      "If it does, the other replicas truncate their logs to match its log.",
      reason);
  if (others.best) {
    add_next_step(c, replica, others, order);
    // A broker that is merely behind has lost nothing.
    const bool had_everything = has(replica.state.isr, c.node.id) ||
                                has(replica.state.eligible, c.node.id) ||
                                replica.state.last_leader == c.node.id;
    if (had_everything && others.with_more_after_damage.empty() &&
        !has(replica.state.complete_copies_besides(c.node.id), *others.best)) {
      order.remedy = fmt::format(
          "If you can, bring back this broker's disk or files as they were. "
          "The controller does not count broker {} as in sync, so that broker may lack the last records. "
          "Take the next steps only if you cannot bring them back. "
          "{}",
          *others.best, order.remedy);
    }
    if (!others.with_more_after_damage.empty()) {
      order.remedy = fmt::format(
          "No undamaged replica is complete, so this remedy gives up the records that only broker {0} has. "
          "First, on broker {0}, copy the partition's directory to a safe place outside the log directories. "
          "{1}",
          join(others.with_more_after_damage), order.remedy);
    }
    // A copy that has fallen behind may end before the last remote segment.
    if (!has(replica.state.complete_copies_besides(c.node.id), *others.best) && had_everything)
      order.remedy = sparing_remote_data(c, replica.topic->name, std::move(order.remedy));
  } else {
    order.remedy = fmt::format(
        "Do not start this broker yet. "
        "Pass the facts of broker {} with --peer to learn whether it has the records. "
        "If that broker no longer exists, name it with --absent instead.",
        join(others.unseen));
  }
  return order;
}

std::string ask_for_the_replicas(const Context& c) {
  return fmt::format(
      "If the partition has other replicas, first ask again with --peer and the facts of {} and of the other brokers. "
      "This broker must not become the leader with fewer records than the other replicas have.",
      keeper_of_metadata(c));
}

std::string election_command(std::span<const Replica* const> replicas) {
  // The gate names the rest when it is asked again.
  constexpr std::size_t most_at_once = 500;
  Strings items;
  for (const auto* replica : replicas.first(std::min(replicas.size(), most_at_once)))
    items.push_back(fmt::format(R"({{"topic":"{}","partition":{}}})", replica->topic->name,
                                replica->state.index));
  return fmt::format(
      R"(echo {} | kafka-leader-election.sh --bootstrap-server "$BROKER" --election-type unclean --path-to-json-file /dev/stdin)",
      shell_word(fmt::format(R"({{"partitions":[{}]}})", join(items, ","))));
}

void Shortfalls::add(const Replica& replica, std::string detail, Order order) {
  if (order.is_last_copy && order.remedy.empty()) {
    const std::string usual =
        "Bring back this broker's disk or files as they were, or accept the loss with a waiver.";
    // Where there is nothing to add, the rule's own remedy says it better.
    if (auto remedy = sparing_remote_data(c_, replica.topic->name, usual); remedy != usual)
      order.remedy = std::move(remedy);
  }
  auto& group = groups_[order.consequence + order.remedy];
  group.order = std::move(order);
  group.tally.add(replica.name(), std::move(detail));
  group.replicas.push_back(&replica);
}

Outcome Shortfalls::outcome() const {
  Outcome out;
  for (const auto& [key, group] : groups_) {
    const auto& order = group.order;
    auto& finding =
        out.add(order.level, group.tally,
                with_source(order.consequence, according_to(c_, *group.replicas.front()->source)));
    finding.remedy =
        order.is_refetched
            ? "If you expected this, you need to do nothing. Otherwise, check that the right disks are mounted."
            : order.remedy;
    finding.irreversible = order.irreversible;
    finding.retryable = order.retryable;
    if (order.elects) finding.command = election_command(group.replicas);
  }
  return out;
}

}  // namespace preflight
