#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "preflight/base/names.hpp"
#include "preflight/model/coverage.hpp"
#include "preflight/model/damage.hpp"
#include "preflight/model/packed_rows.hpp"
#include "preflight/model/release_facts.hpp"
#include "preflight/model/stated.hpp"
#include "preflight/model/storage_facts.hpp"

namespace preflight {

enum class Presence : std::uint8_t { missing, present, wrong_type, unreadable, unresponsive };
constexpr auto names_of(Presence /*tag*/) {
  return name_list("missing", "present", "wrong-type", "unreadable", "unresponsive");
}

enum class LockState : std::uint8_t { free, held, unsupported, unreadable };
constexpr auto names_of(LockState /*tag*/) {
  return name_list("free", "held", "unsupported", "unreadable");
}

/// meta.properties as read. What the values mean depends on the release: see identity.hpp.
struct MetaFile {
  Presence presence = Presence::missing;
  std::string error;
  bool malformed = false;
  std::string sha256;
  std::map<std::string, std::string> values;
  /// A digest of the keys that Kafka does not read, which may be secret; empty if there are none.
  std::string other_keys;
};

/// How far a replica's log goes.
struct LogPosition {
  /// Negative where the end was not read.
  std::int64_t end = -1;
  /// How far the checkpointed high watermark lies before the end.
  std::int64_t uncommitted = 0;
  /// The last entry of leader-epoch-checkpoint.
  std::int32_t epoch = -1;
  std::int64_t epoch_start = 0;

  [[nodiscard]] std::int64_t committed() const { return end - uncommitted; }
};
void pack(const LogPosition& row, PackedBytes& bytes);
void unpack(std::span<const std::uint8_t> bytes, LogPosition& row);

/// The current replicas of one topic in one directory. An empty id: no usable partition.metadata.
struct TopicOnDisk {
  std::string name;
  std::string id;
  std::int64_t bytes = 0;
  std::vector<std::int32_t> partitions;
  /// One for each partition.
  PackedRows<LogPosition> positions;
};

/// A replica whose leader-epoch-checkpoint does not reach back to the start of its log.
struct EpochGap {
  std::string partition;
  /// By log-start-offset-checkpoint; nothing where that does not list the partition.
  std::optional<std::int64_t> log_start;
  /// The base offset of the first segment on the disk. With none, a start drops the epochs too.
  std::optional<std::int64_t> local_start;
  /// Where the first leader epoch begins; nothing where the file is missing or empty.
  std::optional<std::int64_t> epochs_start;
};

/// A directory that is not in the config, lies close to a blank one, and holds Kafka data.
struct Neighbour {
  std::string path;
  MetaFile meta;
  bool in_use = false;
  std::string file_id;
};

/// What a Kafka log directory holds.
struct LogDirContent {
  MetaFile meta;
  LockState lock = LockState::free;
  Stated lock_holder;
  bool clean_shutdown = false;
  /// The name of the metadata log's directory, or empty.
  std::string metadata_log;
  bool has_remote_index_cache = false;
  std::int64_t metadata_bytes = 0;
  /// Segments and transaction indexes: the files that a broker keeps open.
  std::int64_t segments = 0;
  std::vector<TopicOnDisk> topics;
  std::vector<std::string> future_replicas;
  Tally stray_dirs;
  Tally foreign_dirs;
  Tally foreign_files;
  Tally bad_checkpoints;
  Tally discarded_checkpoints;
  Tally bad_topic_id_files;
  Tally records_without_topic_id;
  Tally empty_without_topic_id;
  std::vector<Neighbour> neighbours;
  /// The broker epoch in the clean-shutdown marker, from Kafka 3.7.
  std::optional<std::int64_t> shutdown_epoch;
  std::vector<CoordinatorRecords> coordinator_records;
  /// They are compressed, or their file is barred.
  std::int64_t unread_coordinator_batches = 0;
  std::vector<EpochGap> epoch_gaps;
  /// What keeps remote-log-index-cache from being loaded.
  Tally bad_cached_indexes;
};

/// Why the node has a directory. One directory can serve several ends.
struct DirUse {
  bool partitions = false;
  bool metadata_log = false;
  bool snapshots = false;
  bool transaction_log = false;
};

struct DirFacts {
  std::string configured;
  std::string path;
  std::string real_path;
  DirUse use;
  Presence presence = Presence::missing;
  std::string error;
  /// Device and inode: the same for two names of one directory.
  std::string file_id;
  AccessFacts access;
  MountFacts mount;
  DiskFacts disks;
  std::optional<SpaceFacts> space;
  std::optional<FsyncProbe> fsync;
  /// Of a ZooKeeper server: in version-2. Of a plain directory: at its top.
  std::int64_t file_count = 0;
  LogDirContent kafka;
  ScanFacts scan;
  Probes probed;
  IoFaults io_faults;
  DeviceFacts devices;
};

[[nodiscard]] std::int64_t partition_count(const DirFacts& dir);

[[nodiscard]] std::vector<std::string> shared_disks(const DirFacts& left, const DirFacts& right);

}  // namespace preflight
