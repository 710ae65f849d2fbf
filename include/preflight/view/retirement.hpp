// What is at stake when a broker, or one of its directories, goes for good.
#pragma once

#include "preflight/view/context.hpp"

namespace preflight {

using Replicas = std::vector<const Replica*>;

/// The one after --log-dir; null where the whole node retires.
[[nodiscard]] const Dir* retired_directory(const Context& c);
/// The broker's partitions are all known, and as they are now.
[[nodiscard]] bool knows_the_assignment(const Context& c);

/// All of a broker's; of a directory, all that no other directory is seen to hold. So it needs
/// nothing of a disk that has failed.
[[nodiscard]] Replicas replicas_at_stake(const Context& c);
/// No broker that stays is live and in sync.
[[nodiscard]] bool is_last_copy(const Context& c, const Replica& replica);
/// While this replica of a working directory is refilled, acks=all writes would fail.
[[nodiscard]] bool refill_blocks_writes(const Context& c, const Replica& replica);
struct DirectoryMove {
  const Replica* replica = nullptr;
  /// Where it is going, for a message.
  std::string detail;
};
/// The partitions that the broker is moving out of that directory, or into it.
[[nodiscard]] std::vector<DirectoryMove> moves_between_directories(const Context& c);
/// The broker runs, and may still put a new replica into that directory.
[[nodiscard]] bool is_open_to_new_replicas(const Context& c);
/// The dynamic cordoned.log.dirs names that directory.
[[nodiscard]] bool cordon_remains(const Context& c);

}  // namespace preflight
