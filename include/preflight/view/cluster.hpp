#pragma once

#include <deque>
#include <map>
#include <span>
#include <unordered_map>

#include "preflight/model/asked_host.hpp"
#include "preflight/view/node.hpp"

namespace preflight {

/// The file of --state. What it holds is the one baseline.
struct StateFile {
  std::string path;
  /// Why it cannot be read, or "".
  std::string read_error;
  std::string write_error;
};

/// Facts about other nodes, and about earlier times.
struct Evidence {
  std::vector<Facts> peers;
  std::vector<Facts> baselines;
  /// The names of nodes that are known to be gone.
  Strings absent;
  /// Those that were asked for their facts just now. What they gave is among the peers.
  std::vector<AskedHost> hosts;
  std::optional<StateFile> state;
};

/// A partition that is assigned to a broker, as one node's facts show it.
struct Replica {
  const AssignedTopic* topic = nullptr;
  AssignedPartition state;
  const Node* source = nullptr;

  [[nodiscard]] std::pair<std::string_view, std::int32_t> key() const {
    return {topic->name, state.index};
  }
  [[nodiscard]] std::string name() const { return fmt::format("{}-{}", topic->name, state.index); }
};

/// Every node that is known, with what the rules would otherwise work out once for each node.
/// It refers to the facts, which must outlive it.
class Cluster {
 public:
  /// `own` is the node that a gate is asked about, or null when all are judged. Its earlier facts
  /// among the peers are left out. The nodes that are judged change to the `target` release.
  Cluster(const Facts* own, const Evidence& evidence, std::optional<KafkaVersion> target = {});

  /// The gate's own node comes first.
  [[nodiscard]] const std::deque<Node>& nodes() const { return nodes_; }
  [[nodiscard]] bool is_judged_whole() const { return whole_; }
  [[nodiscard]] bool has_peers() const { return nodes_.size() > 1; }
  [[nodiscard]] bool is_absent(const std::string& name) const {
    return has(evidence_.absent, name);
  }
  [[nodiscard]] std::span<const AskedHost> asked_hosts() const { return evidence_.hosts; }
  [[nodiscard]] std::span<const Node* const> nodes_called(const std::string& name) const;
  /// Null where there are no facts of that broker or controller.
  [[nodiscard]] const Node* kafka_node(std::int32_t id) const;
  [[nodiscard]] std::span<const Node* const> controllers() const { return controllers_; }
  /// The KRaft node whose metadata log goes furthest, or null.
  [[nodiscard]] const Node* authority() const { return authority_; }
  /// The newest of the controllers whose facts list every partition, or null.
  [[nodiscard]] const Node* lister() const { return lister_; }
  /// What the lister, or with `in_zookeeper` the znodes, assign to a broker. In order of name.
  [[nodiscard]] std::span<const Replica> listed_for(std::int32_t broker, bool in_zookeeper) const;
  /// The ZooKeeper server that has seen the most, or null.
  [[nodiscard]] const Node* zookeeper() const { return zookeeper_; }
  /// This cluster's znodes: under the chroot that its nodes name, or else by its id. Null if none.
  [[nodiscard]] const KafkaZnodes* znodes() const { return znodes_; }
  /// The one that ZooKeeper has, or else most nodes.
  [[nodiscard]] const std::optional<std::string>& id() const { return id_; }
  /// A node on which one of these probes belongs, and did not complete; or null.
  [[nodiscard]] const Node* node_without(Probes probes) const;
  [[nodiscard]] const Node* baseline_of(const Node& node) const;
  [[nodiscard]] bool has_baselines() const { return !evidence_.baselines.empty(); }
  [[nodiscard]] const std::optional<StateFile>& state_file() const { return evidence_.state; }

 private:
  void index(const Node& node);
  void find_identity();
  void index_listings();

  const Evidence& evidence_;
  bool whole_;
  std::deque<Node> nodes_;
  std::map<std::string, std::vector<const Node*>> by_name_;
  std::unordered_map<std::int32_t, const Node*> kafka_nodes_;
  std::deque<Node> earlier_nodes_;
  std::map<std::string, const Node*> baselines_;
  std::map<std::pair<std::int32_t, bool>, std::vector<Replica>> listed_;
  const Node* lister_ = nullptr;
  std::vector<const Node*> controllers_;
  std::map<Probe, const Node*> first_without_;
  const Node* authority_ = nullptr;
  const Node* zookeeper_ = nullptr;
  const KafkaZnodes* znodes_ = nullptr;
  std::optional<std::string> id_;
};

/// The same for all facts that were taken from one node, whatever became of its disks.
[[nodiscard]] std::string place_of(const Facts& facts);
/// "" for none.
[[nodiscard]] std::string chroot_of(std::string_view zookeeper_connect);

}  // namespace preflight
