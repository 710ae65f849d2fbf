// The partitions that the cluster expects on a broker, each as the newest evidence shows it.
#pragma once

#include "preflight/view/cluster.hpp"

namespace preflight {

struct Assignment {
  /// In order of name.
  std::vector<Replica> replicas;
  /// Whose metadata lists them; null where nothing does.
  const Node* source = nullptr;
  /// Otherwise only other brokers' facts show them, and those leave out what is on no other broker.
  bool complete = false;
  /// Those that hold a replica of one of these partitions too, in order.
  Ids other_brokers;

  [[nodiscard]] std::span<const Replica> of_topic(std::string_view topic) const;
  [[nodiscard]] const Replica* find(std::string_view topic, std::int32_t partition) const;
};

/// Among the replicas of one topic; null where it is not there.
[[nodiscard]] const Replica* partition_among(std::span<const Replica> replicas,
                                             std::int32_t partition);

[[nodiscard]] Assignment assignment_of(const Node& broker, const Cluster& cluster);

}  // namespace preflight
