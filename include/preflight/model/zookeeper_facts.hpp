// A ZooKeeper server's own database.
#pragma once

#include "preflight/model/znode_facts.hpp"

namespace preflight {

/// A small file of ZooKeeper's that holds one number.
struct NumberFile {
  bool present = false;
  std::optional<std::int64_t> value;
};

struct ZooKeeperFacts {
  /// Why the database could not be examined.
  std::string problem;
  NumberFile myid;
  NumberFile current_epoch;
  NumberFile current_epoch_tmp;
  NumberFile accepted_epoch;
  /// No snapshot and no log.
  bool empty = true;
  std::int64_t last_zxid = 0;
  std::int64_t last_transaction_at_ms = 0;
  std::vector<KafkaZnodes> clusters;
  /// A member of an ensemble rewrites currentEpoch whenever it has synchronised with a leader.
  std::optional<std::int64_t> epoch_written_at_ms;
  /// Of the newest snapshot. A standalone server writes one as it starts.
  std::optional<std::int64_t> snapshot_written_at_ms;
};

}  // namespace preflight
