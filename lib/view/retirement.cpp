#include "preflight/view/retirement.hpp"

#include "preflight/view/brokers.hpp"
#include "preflight/view/majority.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

bool holds(const Dir& dir, const Replica& replica) {
  return dir.copy_of(replica.topic->name, replica.state->index).has_value();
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
        !c.node.copy_of(replica.topic->name, replica.state->index))
      found.push_back(&replica);
  }
  return found;
}

bool is_last_copy(const Context& c, const Replica& replica) {
  return live_in_sync(c, replica).empty();
}

bool refill_blocks_writes(const Context& c, const Replica& replica) {
  const auto* retired = retired_directory(c);
  const auto others = live_in_sync(c, replica);
  // With a failed disk they fail already, and a new disk is the cure.
  if (retired == nullptr || others.empty() || !c.node.serves_from(*retired) ||
      !holds(*retired, replica))
    return false;
  return std::ssize(others) <
         std::min(min_insync(c, replica, others.front()), std::ssize(replica.state->replicas));
}

Tally moves_between_directories(const Context& c) {
  const auto* retired = retired_directory(c);
  Tally moves;
  if (retired == nullptr || !c.node.serves_from(*retired)) return moves;
  for (const auto& dir : c.node.dirs) {
    for (const auto& name : c.node.serves_from(dir) ? dir.facts.kafka.future_replicas : Strings()) {
      const auto* replica = replica_in(c, name);
      if (replica == nullptr) continue;
      if (&dir == retired) {
        // A stopped broker's unfinished copy is lost harmlessly, unless it is to be promoted.
        const auto assigned = assigned_directory(c.node, *replica);
        if (c.node.running || (assigned && assigned == dir.identity.directory_id))
          moves.add(name, "it is being moved into this directory");
      } else if (holds(*retired, *replica)) {
        moves.add(name, "it is being moved to " + dir.facts.path);
      }
    }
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
