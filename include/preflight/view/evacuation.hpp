// Where the replicas of a retiring broker or directory can go.
#pragma once

#include <set>

#include "preflight/view/retirement.hpp"

namespace preflight {

struct Move {
  const Replica* replica = nullptr;
  /// The partition's brokers afterwards.
  Ids brokers;
  /// For a move within this broker: where to.
  const Dir* dir = nullptr;
};

/// Each replica is in one of the first five.
struct Evacuation {
  std::vector<Move> moves;
  /// A reassignment that runs already will take them away.
  std::int64_t underway = 0;
  /// Too few brokers remain for their replicas.
  Tally homeless;
  /// No disk that could take them has the room.
  Tally too_large;
  /// They cannot move before one of the `awaited` brokers runs.
  Tally stuck;
  std::set<std::int32_t> awaited;
};

/// A directory's replicas stay on the broker where they can. Any other goes to a live broker with
/// room: first to a rack that the partition lacks, and then to the broker with the fewest replicas.
[[nodiscard]] Evacuation plan_evacuation(const Context& c, const Replicas& replicas);
/// It starts the first `most_moves_at_once`. "" where there is no move, or the facts are too old or
/// too poor to plan by.
[[nodiscard]] std::string evacuation_command(const Context& c, const Evacuation& plan);
inline constexpr std::size_t most_moves_at_once = 50;

/// The average of its topic's partitions in a directory that has it: the largest such, or 0.
[[nodiscard]] std::int64_t size_of(const Context& c, const Replica& replica);
/// What the directories that take new replicas can hold before they are nearly full, without the
/// retired one. Nothing where there is no such directory, or its space is not known.
[[nodiscard]] std::optional<std::int64_t> room_on(const Context& c, const Node& broker);

}  // namespace preflight
