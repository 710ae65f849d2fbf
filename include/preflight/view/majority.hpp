// How the voters are doing.
#pragma once

#include "preflight/view/context.hpp"
#include "preflight/view/quorum.hpp"

namespace preflight {

/// Whether the voters other than this node could carry the quorum on their own.
struct Majority {
  enum class State : std::uint8_t { unknown, holds, lacking };

  State state = State::unknown;
  std::size_t voters = 0;
  /// "101 is caught up; 102 is not running".
  std::string account;
  /// It would hold once those that run have caught up.
  bool comes_by_waiting = false;
  /// So many are known to be down that there is no majority, even with this node.
  bool is_down = false;
  /// The same, once the nodes that stop together with this one have stopped.
  bool goes_down = false;
  /// The voters that run, are caught up and have a whole log.
  Ids sound;
  /// The log of every other voter was read, and is whole.
  bool all_logs_are_whole = true;
};

[[nodiscard]] Majority majority_without(const Context& c);

/// Whether the quorum has a leader now, and keeps one as this node, and then all that retire with
/// it, leave the voters.
[[nodiscard]] Majority majority_once_retired(const Context& c);
/// Whether a running controller or ZooKeeper server lacks what its leader has committed.
[[nodiscard]] bool is_behind(const Context& c, const Node& voter);

/// Whether another KRaft voter's log is whole, and has all that can have been committed.
[[nodiscard]] bool another_voter_has_every_commit(const Context& c);

/// Whether the start cuts records from the node's metadata log.
[[nodiscard]] bool loses_metadata(const Node& node);

/// Whether the node's copy of the cluster's metadata is the present state, and no mere memory.
[[nodiscard]] bool shows_the_present(const Context& c, const Node& source);

/// Whether `newer` has a change to the metadata that the other's log ends before.
[[nodiscard]] bool lacks_changes_of(const Node& node, const Node& newer);

/// Its facts are here, and show a log that is neither empty nor damaged.
[[nodiscard]] bool has_whole_log(const Node* voter);

}  // namespace preflight
