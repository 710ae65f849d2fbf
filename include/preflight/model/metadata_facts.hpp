#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "preflight/base/names.hpp"
#include "preflight/model/broker_list.hpp"
#include "preflight/model/packed_rows.hpp"
#include "preflight/model/release_facts.hpp"
#include "preflight/model/stated.hpp"
#include "preflight/model/tally.hpp"

// What a KRaft node's metadata log says of the whole cluster.
namespace preflight {

/// In the order of ZkMigrationState's stored values.
enum class MigrationState : std::uint8_t { none, dual_write, pre_migration, finalized };
constexpr auto names_of(MigrationState /*tag*/) {
  return name_list("none", "dual-write", "pre-migration", "finalized");
}

struct AssignedPartition {
  std::int32_t index = 0;
  BrokerList replicas;
  BrokerList isr;
  std::int32_t leader = -1;
  /// This node's replica: a place in MetadataFacts::directories, or -1.
  std::int32_t directory = -1;
  /// Out of sync, but known to hold every committed record (Kafka 4's ELR).
  BrokerList eligible;
  /// With ELR, of a partition that has no leader: it is elected once ISR and ELR are empty.
  std::int32_t last_leader = -1;
  /// In ZooKeeper mode only.
  std::int32_t leader_epoch = -1;

  /// The replicas besides `self` that hold every committed record.
  [[nodiscard]] Ids complete_copies_besides(std::optional<std::int32_t> self) const;
};
void pack(const AssignedPartition& row, PackedBytes& bytes);
void unpack(std::span<const std::uint8_t> bytes, AssignedPartition& row);

struct AssignedTopic {
  std::string name;
  std::string id;
  Stated min_insync;
  PackedRows<AssignedPartition> partitions;
  /// segment.index.bytes.
  Stated index_max_bytes;
  std::optional<bool> unclean_election;
  /// local.retention.bytes.
  std::optional<std::int64_t> local_retention_bytes;
  /// remote.storage.enable. Nothing in the facts of an earlier release.
  std::optional<bool> tiered;
};

/// A facts file lists all partitions of a cluster only up to this many.
inline constexpr std::int64_t most_listed_partitions = 200'000;

/// The dynamic settings of one node, or with no node those of the whole cluster.
struct DynamicSettings {
  std::optional<std::int32_t> node;
  Stated min_insync;
  std::optional<bool> unclean_election;
};

/// The offset of a broker's registration. Its clean-shutdown marker counts only with the same.
struct BrokerEpoch {
  std::int32_t broker = 0;
  std::int64_t epoch = 0;
};

/// The partitions in which one broker is in sync, grouped by what its loss would do to them.
struct Exposure {
  std::int32_t broker = 0;
  std::int32_t replicas = 0;
  std::int32_t in_sync = 0;
  Stated min_insync;
  std::int64_t partitions = 0;
  std::string example;
};

/// A partition on its way to other brokers. Until it is there, its replicas include both lists.
struct Reassignment {
  std::string topic;
  std::int32_t partition = 0;
  Ids adding;
  Ids removing;
};

struct BrokerRack {
  std::int32_t broker = 0;
  std::string rack;
};

inline constexpr const char* cordon_key = "cordoned.log.dirs";

/// A broker's dynamic cordoned.log.dirs.
struct Cordon {
  std::int32_t broker = 0;
  std::vector<std::string> paths;
  /// The names of the other dynamic settings that count on that broker.
  std::vector<std::string> other_settings;
};

/// Where replicas are going, and where they may go.
struct Placement {
  /// Of the partitions that the same facts list, and in their order.
  std::vector<Reassignment> reassignments;
  /// Of the registered brokers that have one.
  std::vector<BrokerRack> racks;
  std::vector<Cordon> cordons;

  void sort();
};

struct Voter {
  std::int32_t id = 0;
  std::string directory_id;

  bool operator==(const Voter&) const = default;
};

struct QuorumState {
  std::string problem;
  std::int32_t leader = -1;
  std::int32_t epoch = 0;
  /// Empty in version 1 of the file.
  Ids voters;
};

/// The newest snapshot and the log after it, replayed: what the node knew.
struct MetadataFacts {
  /// Why the replay cannot be trusted; the fields below it are then empty.
  std::string problem;
  /// Up to the first damage.
  std::int64_t end_offset = 0;
  std::int32_t last_epoch = 0;
  /// By the active controller's clock.
  std::int64_t last_record_at_ms = 0;
  /// Nothing where no record says: before the first start, or in a 4.x snapshot.
  std::optional<MigrationState> migration;
  Levels features;
  /// The metadata.version that format chose for a quorum that has yet to run.
  Stated bootstrap_level;
  /// Of a dynamic quorum.
  std::vector<Voter> voters;
  std::optional<QuorumState> quorum_state;
  Ids brokers;
  Ids fenced_brokers;
  Ids zookeeper_mode_brokers;
  /// Of any broker: the partitions that have no other complete copy.
  std::vector<Exposure> sole_copies;
  /// The cluster's or this broker's dynamic default.
  Stated default_min_insync;
  std::int64_t partition_count = 0;
  std::vector<std::string> directories;
  /// This node's replicas only.
  std::vector<AssignedTopic> topics;
  /// All other partitions. Only a controller's facts file has them.
  std::optional<std::vector<AssignedTopic>> other_topics;
  std::vector<DynamicSettings> settings;
  std::vector<BrokerEpoch> broker_epochs;
  /// Those that have registered, voters or not.
  Ids controllers;
  /// The end of the last record that changed the metadata; an idle quorum writes others.
  std::optional<std::int64_t> last_change_offset;
  /// Where the last epoch begins, if that is after the snapshot.
  std::optional<std::int64_t> epoch_start_offset;
  /// When the last segment was written, by this node's clock.
  std::optional<std::int64_t> written_at_ms;
  std::optional<ReleaseDemands> demands;
  /// When this broker last registered, by the active controller's clock. If a snapshot holds the
  /// registration, when that was written.
  std::optional<std::int64_t> registered_at_ms;
  /// The same for its registration as a controller, from metadata.version 3.7.
  std::optional<std::int64_t> controller_registered_at_ms;
  /// The resources that have an ACL, and a name that no znode can have.
  std::optional<Tally> unwritable_acls;
  std::optional<Placement> placement;
  /// The first voters that the log records. None once a later snapshot has taken their place.
  std::vector<Voter> first_voters;

  [[nodiscard]] Stated metadata_level() const {
    const auto found = features.find(metadata_version);
    return found == features.end() ? Stated() : Stated::if_positive(found->second);
  }
};

/// Topics and their partitions are in order. Each gives nothing for one that is not there.
[[nodiscard]] const AssignedTopic* topic_named(const std::vector<AssignedTopic>& topics,
                                               std::string_view name);
[[nodiscard]] std::optional<AssignedPartition> partition_of(const AssignedTopic* topic,
                                                            std::int32_t index);

}  // namespace preflight
