#include "preflight/view/batches.hpp"

#include <numeric>

#include "preflight/view/majority.hpp"
#include "shared_partitions.hpp"

namespace preflight {
namespace {

using Places = std::vector<std::size_t>;

/// In the order of a roll. A batch has nodes of one kind.
enum class Kind : std::uint8_t { zookeeper_server, broker, controller };

Kind kind_of(const Node& node) {
  if (node.is_zookeeper()) return Kind::zookeeper_server;
  return node.settings.broker ? Kind::broker : Kind::controller;
}

/// The id of the KRaft leader, or else of the broker that is ZooKeeper's /controller.
std::optional<std::int32_t> active_controller(const Cluster& cluster) {
  const QuorumState* newest = nullptr;
  for (const auto* node : cluster.controllers()) {
    const auto* log = node->metadata();
    const auto* state =
        node->running && log != nullptr && log->quorum_state ? &*log->quorum_state : nullptr;
    if (state != nullptr && state->leader >= 0 &&
        (newest == nullptr || state->epoch > newest->epoch))
      newest = state;
  }
  if (newest != nullptr) return newest->leader;
  return cluster.znodes() == nullptr ? std::nullopt : cluster.znodes()->controller;
}

class Planner {
 public:
  explicit Planner(std::span<const Context> nodes)
      : nodes_(nodes),
        partitions_(nodes),
        active_controller_(active_controller(nodes.front().cluster)),
        batch_of_(nodes.size(), SharedPartitions::no_batch) {}

  std::vector<NodeNames> plan() && {
    std::map<std::string, Places> racks;
    Places others;
    for (const auto place : in_order_of_id()) {
      const auto& node = nodes_[place].node;
      const auto rack = node.is_broker() ? node.facts.config.rack.value_or("") : "";
      (rack.empty() ? others : racks[rack]).push_back(place);
    }
    for (const auto& [name, rack] : racks) {
      if (!take_whole(rack)) others.insert(others.end(), rack.begin(), rack.end());
    }
    pack(std::move(others));
    return names_in_order();
  }

 private:
  [[nodiscard]] Places in_order_of_id() const {
    Places places(nodes_.size());
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_sort(places, {}, [&](auto place) { return nodes_[place].node.id; });
    return places;
  }

  [[nodiscard]] bool is_active_controller(std::size_t place) const {
    const auto& node = nodes_[place].node;
    return node.is_kafka() && node.id && node.id == active_controller_;
  }

  [[nodiscard]] bool stops_alone(std::size_t place) const {
    const auto& c = nodes_[place];
    const auto& node = c.node;
    if (node.is_broker() && !c.assigned->complete) return true;
    if (!node.is_broker() && is_active_controller(place)) return true;
    const bool may_vote = node.is_zookeeper() || node.settings.controller;
    return may_vote && !keeps_its_quorum(place, {});
  }

  /// REQUIRES: the batch does so without this node.
  [[nodiscard]] bool keeps_its_quorum(std::size_t place, const Places& batch) const {
    const auto& c = nodes_[place];
    if (!c.node.is_zookeeper() && !c.node.settings.controller) return true;
    const auto quorum = quorum_of(c.node, c.cluster);
    if (!c.node.running || (!quorum.voters.empty() && !quorum.counts(c.node))) return true;
    auto left = majority_without(c).sound;
    for (const auto other : batch) std::erase(left, nodes_[other].node.id);
    return quorum.is_carried_by(left);
  }

  /// Puts the node in the first batch from `first` on that can take it.
  bool join(std::size_t place, std::size_t first) {
    if (stops_alone(place)) return false;
    const auto closed = partitions_.batches_closed_to(place, batch_of_, batches_.size());
    for (auto batch = first; batch < batches_.size(); ++batch) {
      auto& members = batches_[batch];
      if (closed[batch] || kind_of(nodes_[members.front()].node) != kind_of(nodes_[place].node) ||
          stops_alone(members.front()) || !keeps_its_quorum(place, members))
        continue;
      members.push_back(place);
      batch_of_[place] = batch;
      return true;
    }
    return false;
  }

  void open_batch(std::size_t place) {
    batch_of_[place] = batches_.size();
    batches_.push_back({place});
  }

  bool take_whole(const Places& rack) {
    open_batch(rack.front());
    const auto batch = batches_.size() - 1;
    if (std::all_of(rack.begin() + 1, rack.end(), [&](auto place) { return join(place, batch); }))
      return true;
    for (const auto place : rack) batch_of_[place] = SharedPartitions::no_batch;
    batches_.pop_back();
    return false;
  }

  /// Welsh and Powell's colouring: the most constrained first, each into the first batch that fits.
  void pack(Places places) {
    std::ranges::stable_sort(places, std::greater(),
                             [&](auto place) { return partitions_.count_on(place); });
    const auto first = batches_.size();
    for (const auto place : places) {
      if (!join(place, first)) open_batch(place);
    }
  }

  std::vector<NodeNames> names_in_order() {
    for (auto& batch : batches_)
      std::ranges::sort(batch, {}, [&](auto place) { return nodes_[place].node.id; });
    // The active controller goes last, so that its role moves only once.
    std::ranges::sort(batches_, {}, [&](const Places& batch) {
      const auto& first = nodes_[batch.front()].node;
      return std::tuple(
          std::ranges::any_of(batch, [&](auto place) { return is_active_controller(place); }),
          kind_of(first), first.id);
    });
    std::vector<NodeNames> names;
    for (const auto& batch : batches_) {
      auto& named = names.emplace_back();
      for (const auto place : batch) named.push_back(nodes_[place].node.name());
    }
    return names;
  }

  std::span<const Context> nodes_;
  SharedPartitions partitions_;
  std::optional<std::int32_t> active_controller_;
  std::vector<Places> batches_;
  Places batch_of_;
};

}  // namespace

std::vector<NodeNames> plan_batches(std::span<const Context> nodes) {
  return nodes.empty() ? std::vector<NodeNames>() : Planner(nodes).plan();
}

}  // namespace preflight
