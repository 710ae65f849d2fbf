// Batches and --nodes, on generated placements, against a check that shares no code with them.
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "preflight/gate/gate.hpp"
#include "rules/facts_builder.hpp"

namespace preflight::test {
namespace {

using testing::ElementsAre;

struct Partition {
  Ids replicas;
  Ids isr;
  std::int32_t min_insync = 1;
};

struct Spread {
  /// Of the brokers 1, 2 and so on.
  Strings racks;
  std::vector<Partition> partitions;
  /// Brokers, or controllers from 100 on.
  Ids voters{100, 101, 102};
  std::int32_t leader = 101;
  Ids stopped;

  [[nodiscard]] Ids nodes() const {
    Ids all(racks.size());
    std::iota(all.begin(), all.end(), 1);
    std::ranges::copy_if(voters, std::back_inserter(all), [](auto id) { return id >= 100; });
    return all;
  }

  [[nodiscard]] bool can_spare(const Ids& batch) const {
    const auto survives = [&](const Ids& some, std::int64_t least) {
      const auto runs = [&](auto id) { return !has(stopped, id); };
      const auto stays = [&](auto id) { return runs(id) && !has(batch, id); };
      const auto left = std::ranges::count_if(some, stays);
      return left >= least || left == std::ranges::count_if(some, runs);
    };
    return survives(voters, (std::ssize(voters) / 2) + 1) &&
           std::ranges::all_of(partitions, [&](const Partition& each) {
             const bool takes_writes_through_a_stop = std::ssize(each.replicas) > each.min_insync;
             return each.replicas.size() == 1 ||
                    survives(each.isr, takes_writes_through_a_stop ? each.min_insync : 1);
           });
  }
};

Facts facts_of(const Spread& placement, std::int32_t id) {
  const bool is_broker = id < 100;
  auto facts = is_broker ? kraft_broker(id) : controller(id);
  Strings voters;
  for (const auto voter : placement.voters)
    voters.push_back(fmt::format("{0}@kafka{0}:9093", voter));
  facts.config.values["controller.quorum.voters"] = join(voters, ",");
  if (is_broker && has(placement.voters, id))
    facts.config.values["process.roles"] = "broker,controller";
  facts.config.rack = is_broker ? placement.racks.at(id - 1) : "";
  auto& log = facts.metadata.value();
  log.quorum_state =
      QuorumState{.leader = placement.leader, .epoch = 3, .voters = placement.voters};
  log.brokers = placement.nodes();
  log.brokers.resize(placement.racks.size());
  log.topics.clear();
  log.other_topics.reset();
  std::size_t number = 0;
  for (const auto& each : placement.partitions) {
    const auto name = fmt::format("topic{:03}", number++);
    if (has(each.replicas, id))
      log.topics.push_back(
          {name, "", each.min_insync, {{0, each.replicas, each.isr, each.isr.front()}}});
  }
  return has(placement.stopped, id) ? facts : running(facts);
}

Report judged(const Spread& placement, const Ids& together = {}) {
  Evidence evidence;
  for (const auto id : placement.nodes()) evidence.peers.push_back(facts_of(placement, id));
  Request request{.operation = operations::stop, .now_ms = now_ms};
  for (const auto id : together) request.together.push_back(std::to_string(id));
  return judge_cluster(request, evidence);
}

std::vector<Ids> batches_of(const Spread& placement) {
  std::vector<Ids> batches;
  for (const auto& names : judged(placement).batches.value_or(std::vector<NodeNames>())) {
    auto& batch = batches.emplace_back();
    for (const auto& name : names) batch.push_back(std::stoi(name));
  }
  return batches;
}

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  Spread placement() {
    Spread made;
    const auto racks = between(0, 4);
    for (auto left = between(3, 9); left > 0; --left)
      made.racks.push_back(racks == 0 ? "" : fmt::format("rack{}", left % racks));
    const auto brokers = static_cast<int>(made.racks.size());
    const auto voters = between(0, 3) == 0 && brokers >= 5 ? 5 : 3;
    made.voters.resize(voters);
    std::iota(made.voters.begin(), made.voters.end(), between(0, 2) == 0 ? 1 : 100);
    made.leader = made.voters.at(between(0, voters - 1));
    if (between(0, 4) == 0) made.stopped = {between(1, brokers)};
    if (has(made.stopped, made.leader)) made.stopped.clear();
    const bool minds_racks = racks > 1 && between(0, 2) > 0;
    for (auto left = between(1, 12); left > 0; --left)
      made.partitions.push_back(partition(made, minds_racks));
    return made;
  }

  Ids some_of(Ids nodes, int count) {
    std::ranges::shuffle(nodes, random_);
    nodes.resize(std::min<std::size_t>(count, nodes.size()));
    return nodes;
  }

  int between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

 private:
  Partition partition(const Spread& placement, bool minds_racks) {
    Partition made{.min_insync = between(1, 3)};
    const auto wanted = between(1, 4);
    Strings taken;
    for (const auto id : some_of(placement.nodes(), 99)) {
      if (id >= 100 || std::ssize(made.replicas) == wanted) continue;
      if (minds_racks && has(taken, placement.racks.at(id - 1))) continue;
      taken.push_back(placement.racks.at(id - 1));
      made.replicas.push_back(id);
    }
    made.isr = made.replicas;
    if (made.isr.size() > 1 && between(0, 9) == 0) made.isr.pop_back();
    return made;
  }

  std::mt19937 random_;
};

void expect_a_safe_plan(const Spread& placement) {
  Ids planned;
  const auto batches = batches_of(placement);
  for (const auto& batch : batches) {
    EXPECT_TRUE(placement.can_spare(batch)) << join(batch);
    EXPECT_EQ(judged(placement, batch).verdict, Verdict::go) << join(batch);
    EXPECT_TRUE(!has(batch, placement.leader) || &batch == &batches.back()) << join(batch);
    planned.insert(planned.end(), batch.begin(), batch.end());
  }
  for (const auto id : placement.nodes()) {
    if (has(placement.stopped, id)) continue;
    EXPECT_EQ(std::ranges::count(planned, id), placement.can_spare({id}) ? 1 : 0) << id;
  }
}

constexpr unsigned seeds = 300;

TEST(Batches, EachIsSafeAndEachNodeThatCanStopIsInOne) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    expect_a_safe_plan(Generator(seed).placement());
  }
}

TEST(Batches, AnySetOfNodesGetsTheVerdictOfABruteForceCheck) {
  unsigned refused = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Generator generator(seed);
    const auto placement = generator.placement();
    auto nodes = placement.nodes();
    std::erase_if(nodes, [&](auto id) { return has(placement.stopped, id); });
    const auto batch = generator.some_of(nodes, generator.between(2, 3));
    const bool is_safe = placement.can_spare(batch);
    EXPECT_EQ(judged(placement, batch).verdict, is_safe ? Verdict::go : Verdict::refuse)
        << "seed " << seed << ": " << join(batch);
    refused += is_safe ? 0 : 1;
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(seeds / 4), testing::Lt(seeds * 3 / 4)));
}

/// Each partition is on three neighbours, and can spare one.
Spread ring(Strings racks) {
  Spread made{.racks = std::move(racks)};
  const auto size = static_cast<std::int32_t>(made.racks.size());
  for (std::int32_t first = 0; first < size; ++first) {
    const Ids replicas{first + 1, ((first + 1) % size) + 1, ((first + 2) % size) + 1};
    made.partitions.push_back({replicas, replicas, 2});
  }
  return made;
}

TEST(Batches, GoByRackWithTheActiveControllerLast) {
  auto placement = ring({"a", "b", "c", "a", "b", "c"});
  EXPECT_THAT(batches_of(placement),
              ElementsAre(Ids{1, 4}, Ids{2, 5}, Ids{3, 6}, Ids{100}, Ids{102}, Ids{101}));
  placement.voters = {1, 2, 3};
  placement.leader = 1;
  EXPECT_THAT(batches_of(placement), ElementsAre(Ids{2, 5}, Ids{3, 6}, Ids{1, 4}));
}

TEST(Batches, AreFewWhereRacksDoNotHelp) {
  for (const char* rack : {"", "one"}) EXPECT_EQ(batches_of(ring(Strings(30, rack))).size(), 3 + 3);
}

TEST(Batches, ABrokerDoesNotStopWithTheOnlyVoter) {
  auto placement = ring({"a", "b", "c", "a", "b", "c"});
  placement.voters = {1};
  placement.leader = 1;
  EXPECT_EQ(batches_of(placement).back(), Ids{1});
  EXPECT_EQ(judged(placement, {1}).verdict, Verdict::go);
  EXPECT_EQ(judged(placement, {1, 4}).verdict, Verdict::refuse);
}

TEST(Batches, InZooKeeperModeTheControllersRackIsLast) {
  Evidence evidence;
  for (const auto id : {1, 2, 3}) {
    evidence.peers.push_back(running(zookeeper_mode_broker(id)));
    evidence.peers.push_back(running(zookeeper_server(id)));
  }
  Request request{.operation = operations::restart, .now_ms = now_ms};
  const std::vector<NodeNames> expected{{"zk1"}, {"zk2"}, {"zk3"}, {"2"}, {"3"}, {"1"}};
  EXPECT_EQ(judge_cluster(request, evidence).batches, expected);
  for (const auto& together : {Strings{"zk1", "zk2"}, Strings{"2", "3"}}) {
    request.together = together;
    EXPECT_EQ(judge_cluster(request, evidence).verdict, Verdict::refuse) << join(together);
  }
  // Without the list of partitions, nothing shows what two brokers share.
  for (auto& peer : evidence.peers) {
    if (peer.zookeeper) peer.zookeeper->clusters.at(0).topics.reset();
  }
  EXPECT_EQ(judge_cluster(request, evidence).verdict, Verdict::unknown);
}

}  // namespace
}  // namespace preflight::test
