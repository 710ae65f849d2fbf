// Mirrors Kafka's ReassignPartitionsCommand and PartitionReassignmentReplicas.
#include "preflight/view/evacuation.hpp"

#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/view/brokers.hpp"

namespace preflight {
namespace {

std::vector<const Dir*> open_directories(const Context& c, const Node& broker) {
  std::vector<const Dir*> open;
  for (const auto& dir : broker.dirs) {
    if (&dir != retired_directory(c) && broker.serves_from(dir) && !is_cordoned(c, broker, dir))
      open.push_back(&dir);
  }
  return open;
}

std::int64_t room_in(const Context& c, const SpaceFacts& space) {
  const auto usable =
      static_cast<double>(space.used_bytes) + static_cast<double>(space.available_bytes);
  const auto allowed = usable * static_cast<double>(c.thresholds().space_refuse_percent) / 100;
  return static_cast<std::int64_t>(
      std::clamp(allowed - static_cast<double>(space.used_bytes), 0.0, 1e16));
}

class Planner {
 public:
  explicit Planner(const Context& c) : c_(c) {
    const bool in_zookeeper = c.assigned->source != nullptr && c.assigned->source->is_zookeeper();
    for (const auto id : remaining_brokers(c)) {
      if (id == c.node.id) continue;
      const auto* node = c.cluster.kafka_node(id);
      const bool is_closed = has(cordoned_paths(c, id), every_directory) ||
                             (node != nullptr && node->running && !node->dirs.empty() &&
                              open_directories(c, *node).empty());
      if (is_closed) continue;
      targets_.push_back({id, is_live(c, id), rack_of(c, id),
                          std::ssize(c.cluster.listed_for(id, in_zookeeper)),
                          node == nullptr ? std::nullopt : room_on(c, *node)});
    }
    if (retired_directory(c) == nullptr) return;
    for (const auto* dir : open_directories(c, c.node)) {
      if (!dir->facts.space) continue;
      siblings_.push_back(dir);
      room_by_device_[dir->facts.mount.device] = room_in(c, *dir->facts.space);
    }
  }

  void add(const Replica& replica) {
    const auto* running = reassignment_of(c_, replica);
    auto brokers = replica.state.replicas.ids();
    if (running != nullptr)
      std::erase_if(brokers, [&](std::int32_t id) { return has(running->removing, id); });
    // A broker that was to be added, and is down, has nothing that another could not fetch.
    const auto must_go = [&](std::int32_t id) {
      return id == c_.node.id || is_leaving(c_, id) ||
             (running != nullptr && has(running->adding, id) && !is_live(c_, id));
    };
    // The tool rejects a plan that names a broker that is down.
    Ids down;
    std::ranges::copy_if(brokers, std::back_inserter(down),
                         [&](std::int32_t id) { return !must_go(id) && !is_live(c_, id); });
    const bool has_leader = is_live(c_, replica.state.leader);
    if (!has_leader) {
      down = replica.state.complete_copies_besides(std::nullopt);
      // The controller is about to elect one of those.
      if (std::ranges::any_of(down, [&](auto id) { return is_live(c_, id); }))
        std::erase_if(down, [&](auto id) { return !is_live(c_, id); });
      if (down.empty())
        down = {replica.state.last_leader >= 0 ? replica.state.last_leader : *c_.node.id};
    }
    if (has_leader && std::ranges::none_of(brokers, must_go) &&
        (down.empty() || !replica.source->is_zookeeper())) {
      ++plan_.underway;
    } else if (!down.empty()) {
      await(replica, down);
    } else if (running != nullptr || !stay_on_the_broker(replica)) {
      replace(replica, std::move(brokers), must_go);
    }
  }

  Evacuation plan() && { return std::move(plan_); }

 private:
  struct Target {
    std::int32_t id = 0;
    bool is_live = false;
    std::string rack;
    std::int64_t replicas = 0;
    std::optional<std::int64_t> room;
  };

  void await(const Replica& replica, const Ids& brokers) {
    plan_.stuck.add(replica.name());
    plan_.awaited.insert(brokers.begin(), brokers.end());
  }

  bool stay_on_the_broker(const Replica& replica) {
    const auto brokers = replica.state.replicas.ids();
    if (siblings_.empty() || !c_.node.serves_from(*retired_directory(c_))) return false;
    if (!is_live(c_, *c_.node.id)) {
      await(replica, {*c_.node.id});
      return true;
    }
    const auto room = [&](const Dir* dir) -> std::int64_t& {
      return room_by_device_.at(dir->facts.mount.device);
    };
    const auto* widest = *std::ranges::max_element(siblings_, {}, room);
    const auto bytes = size_of(c_, replica);
    if (bytes > room(widest) ||
        !std::ranges::all_of(brokers, [&](auto id) { return is_live(c_, id); }))
      return false;
    room(widest) -= bytes;
    plan_.moves.push_back({&replica, brokers, widest});
    return true;
  }

  /// Null where every target has the partition already.
  Target* best_target(const Ids& taken, const Strings& racks, std::int64_t bytes) {
    const auto rank = [&](const Target& target) {
      return std::tuple(!target.is_live, bytes > target.room.value_or(bytes),
                        has(racks, target.rack), target.replicas);
    };
    Target* best = nullptr;
    for (auto& target : targets_) {
      if (!has(taken, target.id) && (best == nullptr || rank(target) < rank(*best))) best = &target;
    }
    return best;
  }

  void replace(const Replica& replica, Ids brokers, const auto& must_go) {
    const auto bytes = size_of(c_, replica);
    const auto count = std::ssize(brokers);
    Strings racks;
    for (const auto id : brokers) {
      if (!must_go(id)) racks.push_back(rack_of(c_, id));
    }
    std::vector<Target*> chosen;
    // In its place, so that the preferred leaders stay spread as they are.
    for (auto& id : brokers) {
      if (!must_go(id)) continue;
      auto* target = best_target(brokers, racks, bytes);
      // A broker that was being added may be the only one that can take it.
      if (target == nullptr && id != c_.node.id && !is_leaving(c_, id)) return await(replica, {id});
      if (target == nullptr)
        return plan_.homeless.add(replica.name(), "it has " + counted(count, "replica"));
      if (!target->is_live) return await(replica, {target->id});
      if (bytes > target->room.value_or(bytes))
        return plan_.too_large.add(replica.name(), "it has about " + byte_size(bytes));
      id = target->id;
      racks.push_back(target->rack);
      chosen.push_back(target);
    }
    for (auto* target : chosen) {
      ++target->replicas;
      if (target->room) *target->room -= bytes;
    }
    plan_.moves.push_back({&replica, std::move(brokers)});
  }

  const Context& c_;
  std::vector<Target> targets_;
  std::vector<const Dir*> siblings_;
  std::map<std::string, std::int64_t> room_by_device_;
  Evacuation plan_;
};

std::string json_of(const Context& c, const Move& move) {
  std::string dirs;
  if (move.dir != nullptr) {
    const auto path = replace_all(replace_all(move.dir->facts.path, "\\", "\\\\"), "\"", "\\\"");
    Strings each;
    for (const auto id : move.brokers) each.push_back(id == c.node.id ? path : "any");
    dirs = fmt::format(R"(,"log_dirs":["{}"])", join(each, R"(",")"));
  }
  return fmt::format(R"({{"topic":"{}","partition":{},"replicas":[{}]{}}})",
                     move.replica->topic->name, move.replica->state.index, join(move.brokers, ","),
                     dirs);
}

}  // namespace

Evacuation plan_evacuation(const Context& c, const Replicas& replicas) {
  if (replicas.empty()) return {};
  Planner planner(c);
  for (const auto* replica : replicas) planner.add(*replica);
  return std::move(planner).plan();
}

std::string evacuation_command(const Context& c, const Evacuation& plan) {
  if (plan.moves.empty() || placement_of(c) == nullptr || !knows_the_assignment(c)) return {};
  Strings items;
  for (const auto& move :
       std::span(plan.moves).first(std::min(plan.moves.size(), most_moves_at_once)))
    items.push_back(json_of(c, move));
  return fmt::format(
      R"(printf %s {} | kafka-reassign-partitions.sh --bootstrap-server "$BROKER" --execute --additional --reassignment-json-file /dev/stdin)",
      shell_word(fmt::format(R"({{"version":1,"partitions":[{}]}})", join(items, ","))));
}

std::int64_t size_of(const Context& c, const Replica& replica) {
  std::int64_t largest = 0;
  for (const auto id : replica.state.replicas) {
    const auto* broker = c.cluster.kafka_node(id);
    if (const auto copy = broker == nullptr
                              ? std::nullopt
                              : broker->copy_of(replica.topic->name, replica.state.index))
      largest = std::max(largest, copy->topic->bytes / std::ssize(copy->topic->partitions));
  }
  return largest;
}

std::optional<std::int64_t> room_on(const Context& c, const Node& broker) {
  std::map<std::string, std::int64_t> by_device;
  for (const auto* dir : open_directories(c, broker)) {
    if (!dir->facts.space) return std::nullopt;
    by_device[dir->facts.mount.device] = room_in(c, *dir->facts.space);
  }
  std::optional<std::int64_t> room;
  for (const auto& [device, bytes] : by_device) room = room.value_or(0) + bytes;
  return room;
}

}  // namespace preflight
