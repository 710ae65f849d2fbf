// Mirrors Kafka's VoterSet.isVoter, and ZooKeeper's QuorumMaj and QuorumHierarchical.
#include "preflight/view/quorum.hpp"

namespace preflight {
namespace {

bool has_most_groups(const ZooKeeperSettings& ensemble, const Ids& voters, const Ids& some) {
  struct Weights {
    std::int64_t present = 0;
    std::int64_t total = 0;
  };
  std::map<std::int64_t, Weights> groups;
  for (const auto& [server, group] : ensemble.group_of) {
    const auto stated = ensemble.weight_of.find(server);
    const auto weight = stated == ensemble.weight_of.end() ? 1 : stated->second;
    if (weight == 0 || !has(voters, server)) continue;
    groups[group].total += weight;
    groups[group].present += has(some, server) ? weight : 0;
  }
  const auto won = std::ranges::count_if(
      groups, [](const auto& group) { return group.second.present > group.second.total / 2; });
  return won > std::ssize(groups) / 2;
}

}  // namespace

Ids Quorum::ids() const {
  Ids all;
  std::ranges::transform(voters, std::back_inserter(all), &Voter::id);
  return all;
}

const Voter* Quorum::seat_of(const Node& node) const {
  const bool is_of_its_kind =
      zookeeper != nullptr ? node.is_zookeeper() : node.is_kafka() && node.settings.controller;
  const auto seat = std::ranges::find(voters, node.id, &Voter::id);
  return is_of_its_kind && seat != voters.end() ? &*seat : nullptr;
}

bool Quorum::counts(const Node& node) const {
  const auto* seat = seat_of(node);
  if (seat == nullptr) return false;
  const auto recorded = Uuid::parse(seat->directory_id);
  const auto* home = node.metadata_home();
  if (!recorded || recorded == Uuid{} || home == nullptr) return true;
  return home->identity.parsed() ? home->identity.directory_id == recorded : !home->unformatted();
}

bool Quorum::is_carried_by(const Ids& some) const {
  if (zookeeper != nullptr && !zookeeper->group_of.empty())
    return has_most_groups(*zookeeper, ids(), some);
  return 2 * std::ranges::count_if(voters,
                                   [&](const Voter& voter) { return has(some, voter.id); }) >
         std::ssize(voters);
}

bool Quorum::can_do_without(std::optional<std::int32_t> voter) const {
  auto others = ids();
  std::erase(others, voter);
  return is_carried_by(others);
}

std::string Quorum::name_of_voter(std::int32_t id) const {
  return fmt::format("{}{}", zookeeper != nullptr ? "zk" : "", id);
}

const Node* Quorum::node_of(std::int32_t id, const Cluster& cluster) const {
  const auto known = cluster.nodes_called(name_of_voter(id));
  return known.empty() ? nullptr : known.front();
}

Quorum quorum_of(const Node& node) {
  Quorum quorum{.zookeeper = node.is_zookeeper() ? &node.zookeeper : nullptr};
  if (node.facts.metadata) quorum.voters = node.facts.metadata->voters;
  std::ranges::sort(quorum.voters, {}, &Voter::id);
  if (quorum.voters.empty()) {
    for (const auto id : node.voters()) quorum.voters.push_back({id});
  }
  return quorum;
}

Quorum quorum_of(const Node& node, const Cluster& cluster) {
  if (!node.is_kafka()) return quorum_of(node);
  if (node.settings.zookeeper_mode)
    return cluster.zookeeper() == nullptr ? Quorum() : quorum_of(*cluster.zookeeper());
  const auto* newest = cluster.authority();
  if (newest != nullptr && !newest->metadata()->voters.empty()) return quorum_of(*newest);
  auto quorum = quorum_of(node);
  // A broker needs only controller.quorum.bootstrap.servers, also of a static quorum.
  for (const auto* controller : cluster.controllers()) {
    if (quorum.voters.empty()) quorum = quorum_of(*controller);
  }
  return quorum;
}

}  // namespace preflight
