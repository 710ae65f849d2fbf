#include "json_damage.hpp"
#include "json_decoders.hpp"
#include "other_releases.hpp"
#include "preflight/model/facts.hpp"

namespace preflight {
namespace codec {

PREFLIGHT_JSON_OBJECT(Example, path, detail);
PREFLIGHT_JSON_OBJECT(Tally, count, examples);
PREFLIGHT_JSON_OBJECT(StoredSetting, key, value, topics, broker);
PREFLIGHT_JSON_ROW(LevelRange, oldest, newest);
PREFLIGHT_JSON_OBJECT(Registrations, features, brokers, controllers);
PREFLIGHT_JSON_ROW(RecordKind, log, type, version);
PREFLIGHT_JSON_OBJECT(ReleaseDemands, replayed_levels, earlier_levels, records, bootstrap_levels,
                      registrations, settings);
PREFLIGHT_JSON_OBJECT(CoordinatorRecords, kind, partitions);
PREFLIGHT_JSON_OBJECT(JavaFacts, path, version, is_the_services);
PREFLIGHT_JSON_OBJECT(KafkaAnswer, release, problem, rejection);
PREFLIGHT_JSON_OBJECT(MetaFile, presence, error, malformed, sha256, values, other_keys);
PREFLIGHT_JSON_ROW(LogPosition, end, uncommitted, epoch, epoch_start);
PREFLIGHT_JSON_ROW(TopicOnDisk, name, id, bytes, partitions, positions);
PREFLIGHT_JSON_ROW(EpochGap, partition, log_start, local_start, epochs_start);
PREFLIGHT_JSON_OBJECT(Neighbour, path, meta, in_use, file_id);
PREFLIGHT_JSON_OBJECT(LogDirContent, meta, lock, lock_holder, clean_shutdown, metadata_log,
                      has_remote_index_cache, metadata_bytes, segments, topics, future_replicas,
                      stray_dirs, foreign_dirs, foreign_files, bad_checkpoints,
                      discarded_checkpoints, bad_topic_id_files, records_without_topic_id,
                      neighbours, shutdown_epoch, coordinator_records, unread_coordinator_batches,
                      epoch_gaps, bad_cached_indexes, empty_without_topic_id);
PREFLIGHT_JSON_OBJECT(DirUse, partitions, metadata_log, snapshots, transaction_log);
PREFLIGHT_JSON_OBJECT(AccessFacts, owner, mode, denied, hidden, immutable, world_writable);
PREFLIGHT_JSON_OBJECT(DeclaredMount, point, origin, at_boot, is_optional, missing_device);
PREFLIGHT_JSON_OBJECT(MountFacts, id, point, volume_point, type, source, device, options, ephemeral,
                      read_only, io_error, recorded_errors, kernel_errors, declared);
PREFLIGHT_JSON_OBJECT(DiskFacts, layers, physical, degraded);
PREFLIGHT_JSON_OBJECT(Allowance, name, used, limit, counts_bytes, is_spent);
PREFLIGHT_JSON_OBJECT(DeviceFacts, offline, lost, failing, pools, quotas, health, mapper, quota);
PREFLIGHT_JSON_OBJECT(SpaceFacts, filesystem_id, total_bytes, used_bytes, available_bytes,
                      total_inodes, available_inodes);
PREFLIGHT_JSON_OBJECT(FsyncProbe, error, supported, slowest_us);
PREFLIGHT_JSON_ROW(IndexNeed, topic, path, bytes);
PREFLIGHT_JSON_OBJECT(ScanFacts, files, bytes, unchecked_bytes, damage, unlisted, barred, unchecked,
                      unchecked_last_copies, index_needs);
PREFLIGHT_JSON_OBJECT(IoFault, path, real_path, error, mount, beside);
PREFLIGHT_JSON_OBJECT(IoFaults, count, listed);
PREFLIGHT_JSON_OBJECT(ProbeFailure, subject, kind, detail);
PREFLIGHT_JSON_OBJECT(DirFacts, configured, path, real_path, use, presence, error, file_id, access,
                      mount, disks, space, fsync, file_count, kafka, scan, probed, io_faults,
                      devices);
PREFLIGHT_JSON_OBJECT(ConfigOddity, key, line, ignored, detail, meant, rejected);
PREFLIGHT_JSON_OBJECT(MemberLines, in_main_file, in_dynamic_file, with_trailing_space, foreign_line,
                      foreign_line_is_version);
PREFLIGHT_JSON_OBJECT(ImageFacts, name, is_entered, writes_identity, has_zookeeper_mode, cluster_id,
                      server_id, controller_flags, forgets_voters);
PREFLIGHT_JSON_OBJECT(ConfigFacts, path, source, sha256, working_dir, values, overridden,
                      unresolved, oddities, from_environment, carried, other_values,
                      other_unresolved, kafka_answer, rack, secret_marks, super_users, member_lines,
                      image, written_at_ms);
PREFLIGHT_JSON_OBJECT(Account, name, uid, gid, groups);
PREFLIGHT_JSON_OBJECT(ServiceLimits, open_files, origin, stop_timeout_s);
PREFLIGHT_JSON_OBJECT(HostFacts, boot_id, mounts_at_boot, kernel_log_read, max_map_count,
                      memory_errors);
PREFLIGHT_JSON_OBJECT(SandboxEntry, path, reach, setting);
PREFLIGHT_JSON_OBJECT(UnitFacts, name, changed_file, awaited, sandbox, prepares);
PREFLIGHT_JSON_OBJECT(NeededPath, path, named_by, use, harm, makes_folder, real_path, state,
                      obstacle);
PREFLIGHT_JSON_OBJECT(ServiceFacts, user, user_source, probed_as_user, can_become_user, version,
                      version_source, jar_dir, jar_versions, pid, limits, java, started_at_ms,
                      is_launching, java_properties, zookeeper_version, unit, paths,
                      paths_include_java);
PREFLIGHT_JSON_ROW(AssignedPartition, index, replicas, isr, leader, directory, eligible,
                   last_leader, leader_epoch);
PREFLIGHT_JSON_ROW(AssignedTopic, name, id, min_insync, partitions, index_max_bytes,
                   unclean_election, local_retention_bytes, tiered);
PREFLIGHT_JSON_ROW(DynamicSettings, node, min_insync, unclean_election);
PREFLIGHT_JSON_ROW(BrokerEpoch, broker, epoch);
PREFLIGHT_JSON_ROW(Exposure, broker, replicas, in_sync, min_insync, partitions, example);
PREFLIGHT_JSON_ROW(Reassignment, topic, partition, adding, removing);
PREFLIGHT_JSON_ROW(BrokerRack, broker, rack);
PREFLIGHT_JSON_OBJECT(Cordon, broker, paths, other_settings);
PREFLIGHT_JSON_OBJECT(Placement, reassignments, racks, cordons);
PREFLIGHT_JSON_OBJECT(Voter, id, directory_id);
PREFLIGHT_JSON_OBJECT(QuorumState, problem, leader, epoch, voters);
PREFLIGHT_JSON_OBJECT(MetadataFacts, problem, end_offset, last_epoch, last_record_at_ms, migration,
                      features, bootstrap_level, voters, quorum_state, brokers, fenced_brokers,
                      zookeeper_mode_brokers, sole_copies, default_min_insync, partition_count,
                      directories, topics, other_topics, settings, broker_epochs, controllers,
                      last_change_offset, epoch_start_offset, written_at_ms, demands,
                      registered_at_ms, controller_registered_at_ms, unwritable_acls, placement,
                      first_voters);
PREFLIGHT_JSON_ROW(RegistrationTime, broker, at_ms);
PREFLIGHT_JSON_OBJECT(ZnodeGroup, content, znodes);
PREFLIGHT_JSON_OBJECT(Reply, path, lists_children, bytes);
PREFLIGHT_JSON_OBJECT(DryRun, groups, large_replies);
PREFLIGHT_JSON_OBJECT(KafkaZnodes, chroot, cluster_id, controller, controller_is_persistent,
                      controller_epoch, partition_controller_epoch, has_migration, migration_offset,
                      live_brokers, assigned_brokers, lagging_brokers, topics_without_id, exposures,
                      topics, settings, stored_settings, registration_times, dry_run,
                      migration_advanced_at_ms, placement);
PREFLIGHT_JSON_OBJECT(Tenants, znodes, sessions);
PREFLIGHT_JSON_OBJECT(NumberFile, present, value);
PREFLIGHT_JSON_OBJECT(LongestRecord, file, position, bytes);
PREFLIGHT_JSON_OBJECT(DigestMismatch, file, after_zxid, next_zxid);
PREFLIGHT_JSON_OBJECT(StartFacts, longest_record, digest_mismatch, snapshot_with_digest,
                      missing_folder, is_updating_epoch);
PREFLIGHT_JSON_OBJECT(ZooKeeperFacts, problem, myid, current_epoch, current_epoch_tmp,
                      accepted_epoch, empty, last_zxid, last_transaction_at_ms, clusters,
                      epoch_written_at_ms, snapshot_written_at_ms, start, tenants);
PREFLIGHT_JSON_OBJECT(Facts, schema, taken_at_ms, host, kind, config, service, machine, directories,
                      metadata, zookeeper, written_by, probed, failures, io_faults);

}  // namespace codec

template std::string to_json(const Facts&, JsonStyle);
template Facts from_json(std::string_view, std::string_view);
template std::string json_schema<Facts>(std::string_view);

// What verify's workers send back.
template std::string to_json(const DirFacts&, JsonStyle);
template DirFacts from_json(std::string_view, std::string_view);

Facts parse_facts(std::string_view text, std::string_view origin) {
  constexpr std::int64_t most_values = 6'000'000;
  Facts facts{.schema = 0};
  const auto reading = codec::read(text, codec::target_of(facts), origin, most_values);
  // Fields have defaults so that older files load, but a file without these is something else.
  for (const char* key : {"schema", "taken_at_ms", "kind", "config", "service", "directories"}) {
    if (!reading.present.contains(key))
      throw UsageError(fmt::format(
          "{}: not a facts file (it has no {}); make one with `kafka-preflight inspect -o json`",
          origin, key));
  }
  if (facts.schema != Facts().schema)
    throw UsageError(
        fmt::format("{}: its schema is not {}, as a bare number, the one that this release reads",
                    origin, Facts().schema));
  reading.expect_a_fit(origin);
  if (facts.directories.size() > most_directories)
    throw UsageError(fmt::format("{}: more than {} directories", origin, most_directories));

  return facts;
}

}  // namespace preflight
