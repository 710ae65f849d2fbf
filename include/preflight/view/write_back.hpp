// Whether dual-write really reaches ZooKeeper. The stored state says dual-write either way.
#pragma once

#include "preflight/view/context.hpp"

namespace preflight {

struct WriteBack {
  /// The offset of the last record that is known to be in ZooKeeper, and of the log's last.
  std::int64_t written = -1;
  std::int64_t last = -1;
  /// A record after `written` changed the metadata.
  bool has_unwritten_changes = false;
  bool quorum_runs = false;
  /// How long the log went on without /migration following it.
  std::int64_t idle_ms = 0;
  bool is_stalled = false;
};

/// In dual-write, unless a rollback has already handed ZooKeeper back to the brokers.
[[nodiscard]] bool should_write_back(const Context& c);
/// REQUIRES: there are znodes, and a controller that lists its topics.
[[nodiscard]] WriteBack write_back_of(const Context& c);
/// A znode on which every full write back fails, or nothing.
[[nodiscard]] std::optional<Example> stalling_znode(const Cluster& cluster);

struct TopicDifferences {
  Strings only_in_log;
  Strings only_in_zookeeper;
  /// In their id, their partitions or their replicas.
  Strings changed;

  /// What a rollback would do to them; "" where there are none.
  [[nodiscard]] std::string describe() const;
};

/// REQUIRES: the same. There are none where ZooKeeper's facts do not list the topics.
[[nodiscard]] TopicDifferences topic_differences(const Cluster& cluster);

}  // namespace preflight
