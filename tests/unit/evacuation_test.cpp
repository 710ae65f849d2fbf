// The plan that retire prints, on generated clusters.
#include "preflight/view/evacuation.hpp"

#include <gmock/gmock.h>

#include <random>

#include "preflight/view/brokers.hpp"
#include "rules/case.hpp"

namespace preflight::test {
namespace {

/// Broker 1 retires from among four to eight, of which some are fenced.
Case generated(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned limit) { return static_cast<std::int32_t>(random() % limit); };
  Case c(running(kraft_broker()), operations::retire);
  auto& log = c.metadata();
  const auto last = 4 + below(5);
  for (std::int32_t id = 4; id <= last; ++id) log.brokers.push_back(id);
  for (const auto id : log.brokers) {
    log.placement->racks.push_back({id, std::to_string(below(3))});
    if (id > 1 && below(6) == 0) log.fenced_brokers.push_back(id);
  }
  auto& partitions = log.topics.at(0).partitions;
  partitions.clear();
  for (std::int32_t index = 0; index < 20; ++index) {
    Ids others(log.brokers.begin() + 1, log.brokers.end());
    std::ranges::shuffle(others, random);
    others.resize(below(4));
    others.push_back(1);
    partitions.push_back({index, others, others, 1});
  }
  return c;
}

/// A rack that the partition lacks is passed over only if no live broker is in one.
bool spreads_over_racks(const Context& c, const Move& move) {
  Strings racks;
  for (const auto id : std::span(move.brokers).first(move.brokers.size() - 1))
    racks.push_back(rack_of(c, id));
  const auto is_a_new_rack = [&](std::int32_t id) {
    return is_live(c, id) && !has(racks, rack_of(c, id));
  };
  return is_a_new_rack(move.brokers.back()) ||
         std::ranges::none_of(remaining_brokers(c), is_a_new_rack);
}

void expect_to_replace_only_broker_1(const Context& c, const Move& move) {
  auto expected = move.replica->state.replicas.ids();
  EXPECT_FALSE(has(expected, move.brokers.back()));
  expected.back() = move.brokers.back();
  EXPECT_EQ(move.brokers, expected);
  EXPECT_TRUE(std::ranges::all_of(move.brokers, [&](auto id) { return is_live(c, id); }));
  EXPECT_TRUE(spreads_over_racks(c, move));
}

TEST(Evacuation, AccountsForEachReplicaAndNamesOnlyLiveBrokers) {
  std::int64_t moved = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    const auto given = generated(seed);
    const Cluster cluster(&given.facts, given.evidence);
    const Context c(given.request, cluster.nodes().front(), cluster);
    const auto plan = plan_evacuation(c, replicas_at_stake(c));
    EXPECT_EQ(std::ssize(plan.moves) + plan.stuck.count + plan.homeless.count, 20);
    EXPECT_THAT(plan.awaited, testing::IsSubsetOf(given.facts.metadata->fenced_brokers));
    for (const auto& move : plan.moves) expect_to_replace_only_broker_1(c, move);
    moved += std::ssize(plan.moves);
  }
  EXPECT_GT(moved, 2000);
}

}  // namespace
}  // namespace preflight::test
