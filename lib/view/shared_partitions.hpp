// How many of the brokers that share a partition can stop at once.
#pragma once

#include "preflight/view/context.hpp"

namespace preflight {

/// Nodes are known by their place in the list that it was made from.
class SharedPartitions {
 public:
  static constexpr std::size_t no_batch = SIZE_MAX;

  explicit SharedPartitions(std::span<const Context> nodes);

  [[nodiscard]] std::size_t count_on(std::size_t node) const { return groups_of_[node].size(); }
  /// For each of the batches, whether it already holds all that one of the node's partitions can
  /// spare. `batch_of` has an entry for each node.
  [[nodiscard]] std::vector<bool> batches_closed_to(std::size_t node,
                                                    std::span<const std::size_t> batch_of,
                                                    std::size_t batches) const;

 private:
  /// The in-sync replicas of a partition: a range of `members_`.
  struct Group {
    std::uint32_t first = 0;
    std::uint16_t size = 0;
    std::uint16_t spare = 0;
  };

  void add(std::span<const std::uint32_t> members, std::int64_t spare);

  std::vector<std::uint32_t> members_;
  std::vector<std::vector<Group>> groups_of_;
};

}  // namespace preflight
