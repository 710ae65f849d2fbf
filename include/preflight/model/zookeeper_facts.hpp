// A ZooKeeper server's own database.
#pragma once

#include "preflight/model/znode_facts.hpp"

namespace preflight {

/// A small file of ZooKeeper's that holds one number.
struct NumberFile {
  bool present = false;
  std::optional<std::int64_t> value;
};

/// The longest transaction, or field of a snapshot, that the next start reads.
struct LongestRecord {
  std::string file;
  std::int64_t position = 0;
  std::int64_t bytes = 0;
};

/// The digests differ between two transactions, and nothing else shows that any are missing there.
struct DigestMismatch {
  /// The log that begins with the later one.
  std::string file;
  std::int64_t after_zxid = 0;
  std::int64_t next_zxid = 0;
};

/// What release 1.0 did not look for as it read the database.
struct StartFacts {
  LongestRecord longest_record;
  std::optional<DigestMismatch> digest_mismatch;
  /// The snapshot that the start loads, if it ends with a digest.
  std::string snapshot_with_digest;
  /// A version-2 directory that is not there.
  std::string missing_folder;
  /// The file by which 3.4 marks that currentEpoch is about to be written.
  bool is_updating_epoch = false;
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
  std::optional<StartFacts> start;
  std::optional<Tenants> tenants;
};

}  // namespace preflight
