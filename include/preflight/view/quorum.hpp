// Who votes, as the servers count it.
#pragma once

#include "preflight/view/cluster.hpp"

namespace preflight {

struct Quorum {
  /// In order of id. Only a dynamic quorum's have a directory id.
  std::vector<Voter> voters;
  /// Of an ensemble; null for KRaft.
  const ZooKeeperSettings* zookeeper = nullptr;

  [[nodiscard]] bool is_dynamic() const {
    return !voters.empty() && !voters.front().directory_id.empty();
  }
  [[nodiscard]] Ids ids() const;
  /// Null for a node whose id has no seat.
  [[nodiscard]] const Voter* seat_of(const Node& node) const;
  /// A controller with another directory id than its seat's is only an observer.
  [[nodiscard]] bool counts(const Node& node) const;
  /// Whether these voters can elect a leader and commit.
  [[nodiscard]] bool is_carried_by(const Ids& some) const;
  [[nodiscard]] bool can_do_without(std::optional<std::int32_t> voter) const;
  /// Among one or two voters no stop is ever survived, and so none is refused.
  [[nodiscard]] bool survives_no_stop() const { return voters.size() == 1 || voters.size() == 2; }
  /// As findings and --absent call it.
  [[nodiscard]] std::string name_of_voter(std::int32_t id) const;
  /// Null where there are no facts of it.
  [[nodiscard]] const Node* node_of(std::int32_t id, const Cluster& cluster) const;
};

/// As the node's own disk and config have it.
[[nodiscard]] Quorum quorum_of(const Node& node);
/// As the newest evidence has it. A ZooKeeper-mode broker's is the ensemble.
[[nodiscard]] Quorum quorum_of(const Node& node, const Cluster& cluster);

}  // namespace preflight
