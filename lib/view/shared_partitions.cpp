#include "shared_partitions.hpp"

#include <unordered_map>
#include <utility>

#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

/// There may be millions of replicas, but what is asked of each depends on its brokers alone.
class Brokers {
 public:
  struct Broker {
    bool is_down = false;
    std::optional<std::uint32_t> place;
    /// For a topic that sets none, by the evidence of `source`.
    std::int64_t min_insync = 0;
    const Node* source = nullptr;
  };

  explicit Brokers(std::span<const Context> nodes) {
    for (std::uint32_t place = 0; place < nodes.size(); ++place) {
      const auto& c = nodes[place];
      if (c.node.is_broker() && c.node.id) at(c, *c.node.id).place = place;
    }
  }

  Broker& at(const Context& c, std::int32_t id) {
    const auto [found, is_new] = brokers_.try_emplace(id);
    if (is_new) found->second.is_down = serves_nothing(c, id);
    return found->second;
  }

  std::int64_t min_insync_under(const Context& c, const Replica& replica, std::int32_t leader) {
    if (replica.topic->min_insync) return *replica.topic->min_insync;
    auto& broker = at(c, leader);
    if (std::exchange(broker.source, replica.source) != replica.source)
      broker.min_insync = min_insync(c, replica, leader);
    return broker.min_insync;
  }

 private:
  std::unordered_map<std::int32_t, Broker> brokers_;
};

}  // namespace

SharedPartitions::SharedPartitions(std::span<const Context> nodes) : groups_of_(nodes.size()) {
  Brokers brokers(nodes);
  std::vector<std::uint32_t> members;
  for (std::uint32_t place = 0; place < nodes.size(); ++place) {
    const auto& c = nodes[place];
    for (const auto& replica : c.assigned->replicas) {
      const auto& state = replica.state;
      std::int64_t live = 0;
      members.clear();
      for (const auto id : state.isr) {
        const auto& broker = brokers.at(c, id);
        live += broker.is_down ? 0 : 1;
        if (!broker.is_down && broker.place) members.push_back(*broker.place);
      }
      // Each of its brokers lists the partition, and it counts once.
      if (members.size() < 2 || *std::ranges::min_element(members) != place) continue;
      std::int64_t needed = 0;
      for (const auto leader : state.isr) {
        needed = std::max(needed, must_stay_in_sync(std::ssize(state.replicas),
                                                    brokers.min_insync_under(c, replica, leader)));
      }
      add(members, live - needed);
    }
  }
}

void SharedPartitions::add(std::span<const std::uint32_t> members, std::int64_t spare) {
  if (spare >= std::ssize(members) || members.size() > UINT16_MAX) return;
  const Group group{static_cast<std::uint32_t>(members_.size()),
                    static_cast<std::uint16_t>(members.size()),
                    static_cast<std::uint16_t>(std::max<std::int64_t>(spare, 1))};
  members_.insert(members_.end(), members.begin(), members.end());
  for (const auto member : members) groups_of_[member].push_back(group);
}

std::vector<bool> SharedPartitions::batches_closed_to(std::size_t node,
                                                      std::span<const std::size_t> batch_of,
                                                      std::size_t batches) const {
  std::vector<bool> closed(batches);
  for (const auto& group : groups_of_[node]) {
    const auto members = std::span(members_).subspan(group.first, group.size);
    for (const auto member : members) {
      const auto batch = batch_of[member];
      if (batch == no_batch || closed[batch]) continue;
      closed[batch] = std::ranges::count_if(members, [&](auto other) {
                        return batch_of[other] == batch;
                      }) >= group.spare;
    }
  }
  return closed;
}

}  // namespace preflight
