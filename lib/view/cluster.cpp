#include "preflight/view/cluster.hpp"

#include "gaps.hpp"
#include "preflight/base/paths.hpp"

namespace preflight {
namespace {

auto progress_of(const Node& node) {
  return std::pair(node.metadata()->last_epoch, node.metadata()->end_offset);
}

std::string identity_key(const Facts& facts) {
  return facts.kind == NodeKind::directories ? "" : "node " + Node(facts).name();
}

}  // namespace

std::string place_of(const Facts& facts) {
  const auto first_dir = facts.directories.empty() ? "" : facts.directories.front().path;
  return fmt::format("{} {} {}", name_of(facts.kind), facts.host, first_dir);
}

std::string chroot_of(std::string_view zookeeper_connect) {
  const auto slash = zookeeper_connect.find('/');
  const auto chroot =
      slash == std::string_view::npos ? "/" : absolute_path(zookeeper_connect.substr(slash), "/");
  return chroot == "/" ? "" : chroot;
}

Cluster::Cluster(const Facts* own, const Evidence& evidence)
    : evidence_(evidence), whole_(own == nullptr) {
  if (own != nullptr) index(nodes_.emplace_back(*own));
  for (const auto& facts : evidence.peers) {
    if (own == nullptr || place_of(facts) != place_of(*own)) index(nodes_.emplace_back(facts));
  }
  for (const auto& facts : evidence.baselines) {
    baselines_[place_of(facts)] = &facts;
    baselines_[identity_key(facts)] = &facts;
  }
  find_identity();
}

void Cluster::index(const Node& node) {
  by_name_[node.name()].push_back(&node);
  for (const auto probe : values_of<Probe>()) {
    if (lacks(node, probe)) first_without_.emplace(probe, &node);
  }
  if (node.is_kafka() && node.settings.controller) controllers_.push_back(&node);
  if (node.metadata() != nullptr &&
      (authority_ == nullptr || progress_of(node) > progress_of(*authority_)))
    authority_ = &node;
  const auto* database = node.database();
  if (database != nullptr &&
      (zookeeper_ == nullptr || database->last_zxid > zookeeper_->facts.zookeeper->last_zxid)) {
    zookeeper_ = &node;
  }
}

const Node* Cluster::node_without(Probes probes) const {
  for (const auto& [probe, node] : first_without_) {
    if (probes.contains(probe)) return node;
  }
  return nullptr;
}

void Cluster::find_identity() {
  std::map<std::string, int> votes;
  std::optional<std::string> chroot;
  for (const auto& node : nodes_) {
    // Where it is one against one, the gate's own node is the odd one.
    if (node.stored_cluster_id) votes[*node.stored_cluster_id] += &node == &nodes_.front() ? 2 : 3;
    if (!chroot && !node.settings.zookeeper_connect.empty())
      chroot = chroot_of(node.settings.zookeeper_connect);
  }
  const auto most =
      std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
  if (most != votes.end()) id_ = most->first;
  if (zookeeper_ == nullptr) return;
  const auto& clusters = zookeeper_->facts.zookeeper->clusters;
  for (const auto& found : clusters) {
    if (chroot ? found.chroot == *chroot
               : found.cluster_id == id_ || (!id_ && clusters.size() == 1))
      znodes_ = &found;
  }
  if (znodes_ != nullptr) id_ = znodes_->cluster_id;
}

std::span<const Node* const> Cluster::nodes_called(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::span<const Node* const>() : found->second;
}

const Facts* Cluster::baseline_of(const Node& node) const {
  if (!whole_ && evidence_.baselines.size() == 1) return &evidence_.baselines.front();
  for (const auto& key : {place_of(node.facts), "node " + node.name()}) {
    if (const auto found = baselines_.find(key); found != baselines_.end()) return found->second;
  }
  return nullptr;
}

}  // namespace preflight
