#include "preflight/view/retirement.hpp"

#include "preflight/view/brokers.hpp"
#include "preflight/view/copies.hpp"
#include "preflight/view/majority.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

bool holds(const Dir& dir, const Replica& replica) {
  return dir.copy_of(replica.topic->name, replica.state.index).has_value();
}

bool is_recorded_in(const Context& c, const Dir& dir, const Replica& replica) {
  return dir.identity.directory_id &&
         assigned_directory(c.node, replica) == dir.identity.directory_id;
}

}  // namespace

const Dir* retired_directory(const Context& c) {
  return c.operation().retires_directory ? c.node.dir_at(c.request.log_dir) : nullptr;
}

bool knows_the_assignment(const Context& c) {
  return c.assigned->complete && shows_the_present(c, *c.assigned->source);
}

Replicas replicas_at_stake(const Context& c) {
  const auto* retired = retired_directory(c);
  Replicas found;
  if (retired != nullptr && !retired->facts.use.partitions) return found;
  for (const auto& replica : c.assigned->replicas) {
    if (retired == nullptr || holds(*retired, replica) ||
        !c.node.copy_of(replica.topic->name, replica.state.index))
      found.push_back(&replica);
  }
  return found;
}

bool is_last_copy(const Context& c, const Replica& replica) {
  // The ISR does not know of damage, and learns of a failed disk only with the next write.
  return std::ranges::all_of(live_in_sync(c, replica), [&](std::int32_t id) {
    const auto* broker = c.cluster.kafka_node(id);
    const auto copy = broker == nullptr ? std::nullopt
                                        : broker->copy_of(replica.topic->name, replica.state.index);
    return copy && (copy->dir->has_failed() || damage_to(*broker, replica) != nullptr);
  });
}

bool refill_blocks_writes(const Context& c, const Replica& replica) {
  const auto* retired = retired_directory(c);
  const auto others = live_in_sync(c, replica);
  // With a failed disk they fail already, and a new disk is the cure.
  if (retired == nullptr || others.empty() || !c.node.serves_from(*retired) ||
      !holds(*retired, replica))
    return false;
  return std::ssize(others) <
         std::min(min_insync(c, replica, others.front()), std::ssize(replica.state.replicas));
}

std::vector<DirectoryMove> moves_between_directories(const Context& c) {
  const auto* retired = retired_directory(c);
  std::vector<DirectoryMove> moves;
  if (retired == nullptr || !c.node.serves_from(*retired)) return moves;
  for (const auto& dir : c.node.dirs) {
    for (const auto& name : c.node.serves_from(dir) ? dir.facts.kafka.future_replicas : Strings()) {
      const auto* replica = replica_in(c, name);
      if (replica == nullptr) continue;
      if (&dir == retired) {
        // A stopped broker's unfinished copy is lost harmlessly, unless it is to be promoted.
        if (c.node.running || is_recorded_in(c, dir, *replica))
          moves.push_back({replica, "it is being moved into this directory"});
      } else if (holds(*retired, *replica)) {
        moves.push_back({replica, "it is being moved to " + dir.facts.path});
      }
    }
  }
  for (const auto& replica : c.assigned->replicas) {
    const auto copy = c.node.copy_of(replica.topic->name, replica.state.index);
    if (copy && !holds(*retired, replica) && is_recorded_in(c, *retired, replica))
      moves.push_back(
          {&replica,
           fmt::format("it is in {}, but the controller still has it recorded in this directory",
                       copy->dir->facts.path)});
  }
  return moves;
}

bool is_open_to_new_replicas(const Context& c) {
  const auto* retired = retired_directory(c);
  return retired != nullptr && c.node.running && c.node.serves_from(*retired) &&
         !is_cordoned(c, c.node, *retired);
}

bool cordon_remains(const Context& c) {
  const auto* retired = retired_directory(c);
  const auto* cordon = dynamic_cordon(c, c.node.id);
  return retired != nullptr && cordon != nullptr && has(cordon->paths, retired->facts.configured);
}

}  // namespace preflight
