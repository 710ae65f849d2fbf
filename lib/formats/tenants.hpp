#pragma once

#include <set>
#include <span>

#include "preflight/model/znode_facts.hpp"

namespace preflight {

/// The top of ZooKeeper's tree, down to where a Kafka cluster's own znodes would begin.
class TreeTop {
 public:
  void create(std::string_view path);
  void remove(std::string_view path);
  /// The topmost znodes that are not ZooKeeper's, and belong to none of these clusters.
  [[nodiscard]] Tally outside(std::span<const KafkaZnodes> clusters) const;

 private:
  std::set<std::string, std::less<>> paths_;
};

}  // namespace preflight
