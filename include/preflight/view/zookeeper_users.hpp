// Whether anything still needs ZooKeeper.
#pragma once

#include "preflight/view/context.hpp"

namespace preflight {

/// Each entry is a clause, such as "brokers 1, 2 are registered in it".
struct ZooKeeperUsers {
  /// Kafka clusters that have not left it.
  Strings kafka;
  Strings others;
  /// What could not be seen.
  Strings doubts;
  /// All that speaks against it is sessions, which end with their clients.
  bool has_only_sessions = false;

  [[nodiscard]] bool is_unused() const { return kafka.empty() && others.empty() && doubts.empty(); }
};

[[nodiscard]] ZooKeeperUsers zookeeper_users(const Context& c);
/// No voter of the ensemble stays once this server, and those that retire with it, are gone.
[[nodiscard]] bool ends_the_ensemble(const Context& c);

}  // namespace preflight
