#include "preflight/view/cluster.hpp"

#include "gaps.hpp"
#include "preflight/base/paths.hpp"

namespace preflight {
namespace {

/// An --override can change a node's directories, but not the file that it starts from.
bool is_the_same_node(const Node& left, const Facts& right) {
  if (place_of(left.facts) == place_of(right)) return true;
  return left.facts.host == right.host && !right.config.path.empty() &&
         left.facts.config.path == right.config.path && left.settings.id == Node(right).settings.id;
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

Cluster::Cluster(const Facts* own, const Evidence& evidence, std::optional<KafkaVersion> target)
    : evidence_(evidence), whole_(own == nullptr) {
  if (own != nullptr) index(nodes_.emplace_back(*own, target));
  for (const auto& facts : evidence.peers) {
    if (own == nullptr || !is_the_same_node(nodes_.front(), facts))
      index(nodes_.emplace_back(facts, whole_ ? target : std::nullopt));
  }
  for (const auto& facts : evidence.baselines) {
    const auto& earlier = earlier_nodes_.emplace_back(facts);
    baselines_[place_of(facts)] = &earlier;
    if (facts.kind != NodeKind::directories) baselines_["node " + earlier.name()] = &earlier;
  }
  find_identity();
  index_listings();
}

void Cluster::index(const Node& node) {
  by_name_[node.name()].push_back(&node);
  for (const auto probe : values_of<Probe>()) {
    if (lacks(node, probe)) first_without_.emplace(probe, &node);
  }
  if (node.is_kafka() && node.id) kafka_nodes_.emplace(*node.id, &node);
  if (node.is_kafka() && node.settings.controller) controllers_.push_back(&node);
  // Of two equal logs, only that of a running node says that nothing has happened since.
  const auto weight = [](const Node& each) { return std::pair(each.progress(), each.running); };
  if (node.metadata() != nullptr && (authority_ == nullptr || weight(node) > weight(*authority_)))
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

void Cluster::index_listings() {
  for (const auto* node : controllers_) {
    const auto* log = node->metadata();
    // Before the copy from ZooKeeper, a migration's controllers know no topic.
    const bool lists =
        log != nullptr && log->other_topics && log->migration != MigrationState::pre_migration;
    if (lists && node->stored_cluster_id == id_ &&
        (lister_ == nullptr || node->progress() > lister_->progress()))
      lister_ = node;
  }
  const auto add = [&](const std::vector<AssignedTopic>& topics, const Node* source) {
    for (const auto& topic : topics) {
      for (const auto& partition : topic.partitions) {
        for (const auto broker : partition.replicas)
          listed_[{broker, source == zookeeper_}].push_back({&topic, partition, source});
      }
    }
  };
  if (znodes_ != nullptr && znodes_->topics) add(*znodes_->topics, zookeeper_);
  if (lister_ == nullptr) return;
  add(lister_->metadata()->topics, lister_);
  add(*lister_->metadata()->other_topics, lister_);
  for (auto& [broker, replicas] : listed_) std::ranges::sort(replicas, {}, &Replica::key);
}

std::span<const Replica> Cluster::listed_for(std::int32_t broker, bool in_zookeeper) const {
  const auto found = listed_.find({broker, in_zookeeper});
  return found == listed_.end() ? std::span<const Replica>() : found->second;
}

const Node* Cluster::kafka_node(std::int32_t id) const {
  const auto found = kafka_nodes_.find(id);
  return found == kafka_nodes_.end() ? nullptr : found->second;
}

std::span<const Node* const> Cluster::nodes_called(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::span<const Node* const>() : found->second;
}

const Node* Cluster::baseline_of(const Node& node) const {
  if (!whole_ && evidence_.baselines.size() == 1) return &earlier_nodes_.front();
  for (const auto& key : {place_of(node.facts), "node " + node.name()}) {
    if (const auto found = baselines_.find(key); found != baselines_.end()) return found->second;
  }
  return nullptr;
}

}  // namespace preflight
