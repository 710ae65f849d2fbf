// What a rule needs to have been looked at, and whether it was.
#pragma once

#include "preflight/model/report.hpp"
#include "preflight/view/context.hpp"

namespace preflight {

/// Each implies `config`.
enum class Need : std::uint8_t {
  config,
  /// The service's user, and where that and its release came from.
  service,
  /// The release that will run is stated, and neither inferred nor assumed.
  release,
  /// The one that is installed now is at least inferred.
  installed_release,
  controllers_releases,
  java,
  /// The settings of the file beyond the allow-list.
  all_settings,
  brokers_files,
  kafkas_answer,
  /// By the newest evidence: the feature levels, and the topics' and dynamic settings.
  cluster_levels,
  cluster_settings,
  /// Of this node's own metadata directory.
  replayed_levels,
  bootstrap_levels,
  host,
  /// When the running server's process began.
  start_time,
  open_files_limit,
  map_count,
  kernel_log,
  memory_errors,
  /// The unit, if there is one, and the other paths that the server needs.
  unit_and_paths,
  /// Each of those was tried as the service's user, the JVM's too.
  every_path,
  /// The metadata log's probe ran, whatever it found.
  metadata_probe,
  /// This node's metadata was replayed.
  metadata,
  database_probe,
  database,
  /// Every directory was read to its end, so a partition or an id that was not seen is not there.
  every_partition,
  /// Something shows partitions that are assigned to this broker.
  assignment,
  /// It shows all of them.
  whole_assignment,
  /// The same, or a summary of them in the facts of an earlier release.
  in_sync_replicas,
  /// The facts of every broker that shares a partition with this one.
  other_replicas,
  /// The facts of every broker that could take this one's partitions.
  other_brokers,
  /// The running reassignments, the brokers' racks and the dynamic cordons.
  placement,
  other_voters,
  /// Of a cluster that has any.
  other_nodes,
  planned_voters,
  /// The metadata.version of a migration's quorum.
  quorum_level,
  znodes,
  /// What a copy of them to KRaft would meet.
  dry_run,
  /// Who else uses the ensemble.
  tenants,
  /// A controller's facts list every topic.
  listed_topics,
  /// Some node's facts show all partitions of the cluster.
  cluster_metadata,
  phase,
  /// Something other than the node's own disks says which cluster it belongs to.
  cluster_id,
  format_command,
  baseline,

  // The rest are needed of each directory that they concern. A rule gets those that have them, as
  // Context::dirs, and does not apply where none is concerned.
  presence,
  identity,
  contents,
  access,
  mount,
  space,
  fsync,
  /// What the next start reads of any store.
  logs,
  partition_logs,
  metadata_log,
  zookeeper_files,
  indexes,
  all_segments,
  positions,
  coordinator_records,
  tiering,
  devices,
  disk_health,
  /// The device mapper's status: LVM raid, multipath and thin pools.
  mapped_devices,
  quotas,
};

/// The `rule` of a gap is left for the caller to fill in.
using Gap = NotExamined;

struct Coverage {
  bool applies = true;
  /// There is enough to run the rule on. With a gap its findings stand, but it cannot pass.
  bool runs = true;
  std::optional<Gap> gap;
  std::vector<Dir> dirs;
};

[[nodiscard]] Coverage coverage_of(const Context& c, std::span<const Need> needs);
/// Nothing where the need is met.
[[nodiscard]] std::optional<Gap> gap_in(const Context& c, Need need);
/// The first gap in the other nodes' configs and directories, for a rule that compares them.
[[nodiscard]] std::optional<Gap> gap_in_peers(const Context& c, std::span<const Need> needs);
/// For the first of these probes that belongs on the node, and did not complete.
[[nodiscard]] std::optional<Gap> gap_in_probes(const Node& node, Probes probes);
[[nodiscard]] Gap gap_for_setting(const Node& node, std::string_view key);

}  // namespace preflight
