#include "preflight/releases/kafka_version.hpp"

#include "preflight/base/text.hpp"
#include "preflight/releases/features.hpp"

namespace preflight {

std::optional<KafkaVersion> KafkaVersion::parse(std::string_view text) {
  std::vector<int> numbers;
  for (const auto part : split(text, '.')) {
    const auto number = parse_integer(part);
    if (!number || *number < 0 || *number >= newest_patch) return std::nullopt;
    numbers.push_back(static_cast<int>(*number));
  }
  if (numbers.size() == 2) numbers.push_back(newest_patch);
  if (numbers.size() != 3) return std::nullopt;
  return KafkaVersion{numbers[0], numbers[1], numbers[2]};
}

std::optional<KafkaVersion> KafkaVersion::of_jar(std::string_view file_name) {
  constexpr std::string_view clients = "kafka-clients-";
  const bool core = file_name.starts_with("kafka_2.");
  if (!file_name.ends_with(".jar") || (!core && !file_name.starts_with(clients))) {
    return std::nullopt;
  }
  const auto rest = core ? cut(file_name, '-').second : file_name.substr(clients.size());
  const auto parts = split(cut(rest.substr(0, rest.rfind('.')), '-').first, '.');
  if (parts.size() < 3) return std::nullopt;
  const auto version = parse(fmt::format("{}.{}.{}", parts[0], parts[1], parts[2]));
  if (!version || (!contains(rest, "-ccs") && !contains(rest, "-ce"))) return version;
  // Confluent's jars carry the platform's version, whose patch numbers are not Kafka's.
  if (version->major >= 7) return KafkaVersion{version->major - 4, version->minor};
  return KafkaVersion{2, version->minor + (version->major == 6 ? 6 : 0)};
}

std::string KafkaVersion::text() const {
  if (patch == newest_patch) return fmt::format("{}.{}", major, minor);
  return fmt::format("{}.{}.{}", major, minor, patch);
}

KafkaTraits traits_of(KafkaVersion version) {
  const auto since = [&](int major, int minor, int patch = 0) {
    return version >= KafkaVersion{major, minor, patch};
  };
  const bool is_a_late_patch = since(3, 9) && version.patch >= 2;
  const bool migrates_in_a_transaction = since(3, 8, 1) || (since(3, 7, 2) && !since(3, 8));
  return {
      .supported = since(2, 8) && !since(5, 0),
      .has_zookeeper_mode = !since(4, 0),                    // KIP-833
      .has_migration = since(3, 4) && !since(4, 0),          // KIP-866
      .has_dynamic_quorum = since(3, 9),                     // KIP-853
      .has_directory_ids = since(3, 7),                      // KIP-858, MetaPropertiesEnsemble
      .kraft_accepts_version_0 = since(3, 4),                // BrokerMetadataCheckpoint
      .migrating_broker_formats_metadata_dir = since(3, 8),  // KafkaServer.startup
      .ids_are_synonyms = since(3, 1),                       // KafkaConfig.populateSynonyms
      .broker_id_may_not_vote = since(3, 0),                 // KafkaConfig.validateValues
      .rejects_kraft_keys_in_zookeeper_mode = since(3, 1),   // KafkaConfig.validateValues
      .drops_repeated_list_items = since(4, 2),              // ConfigDef.parseValue
      .trims_authorizer_flag = since(3, 6),                  // KAFKA-14962
      .locks_metadata_dir = since(3, 4),                     // KafkaRaftManager.lockDataDir
      .knows_stray_dirs = since(3, 6, 1),                    // LogManager.loadLog
      .survives_bad_checkpoint_numbers = since(3, 1),        // LogManager.loadLogs
      .knows_remote_index_cache = since(3, 5),               // LogManager.loadLogs
      .has_tiered_storage = since(3, 6),                     // KIP-405
      .tiers_with_several_dirs = since(3, 8),                // KafkaConfig.validateValues
      .needs_topic_ids = since(3, 7),                        // LogManager.isStrayKraftReplica
      .strays_logs_without_topic_id = since(3, 7, 1),        // LogManager.isStrayKraftReplica
      .handover_needs_topic_ids = since(3, 6, 2),            // LogManager.findStrayReplicas
      .metadata_is_replayable = since(3, 3),                 // KIP-778
      .compares_stored_voters = !since(3, 8),                // QuorumState.initialize
      .rejects_damaged_quorum_state = since(3, 8),           // FileQuorumStateStore
      .has_pre_vote = since(4, 0),                           // KIP-996
      .migrates_with_authorizer = since(3, 5, 1),            // KafkaConfig.validateValues
      .migration_needs_explicit_id = since(3, 9),            // KafkaConfig.validateValues
      .deletes_leftover_metadata_log =
          since(3, 7, 1),  // KafkaRaftManager.maybeDeleteMetadataLogDir
      .survives_empty_migration_znode = since(3, 9, 2),  // KafkaZkClient.getOrCreateMigrationState
      .rejects_quorum_flag_with_static_voters = since(4, 1, 1) || is_a_late_patch,  // StorageTool
      .trusts_swap_files = since(3, 0),                 // LogLoader.load
      .checks_whole_transaction_version = since(4, 4),  // TransactionIndex
      .promotes_assigned_future_logs = since(3, 7, 1),  // LogManager.recoverAbandonedFutureLogs
      .parses_bootstrap_level = !since(4, 0, 1),        // KAFKA-19192
      .starts_from_snapshot = since(3, 6),              // KafkaRaftClient.updateListenersProgress
      .skips_unknown_coordinator_records = since(3, 4, 1),  // KIP-915
      .has_new_group_coordinator = since(4, 0),             // KIP-848
      .writes_offsets_in_version_4 = since(4, 1),           // GroupCoordinatorRecordHelpers
      .finalizes_by_release = since(4, 0),                  // FeatureCommand
      .raises_kraft_version = since(4, 1),                  // FeatureControlManager.updateFeature
      .has_auto_join = since(4, 2),  // KIP-853, KafkaRaftClient.pollFollowerAsObserver
      .has_cordons = since(4, 3),    // KIP-1066
      .formats_with_release_version = since(3, 3),  // KIP-778
      .formats_with_scram = since(3, 5),            // KIP-900
      .formats_with_features = since(3, 8),         // KIP-1022
      // ActivationRecordsGenerator.recordsForEmptyLog.
      .oldest_migration_level =
          metadata_level_of(migrates_in_a_transaction ? "3.6-IV1" : "3.4-IV0").value_or(0),
      .newest_metadata_level = since(3, 0) ? metadata_level_of(version.text()) : std::nullopt,
  };
}

}  // namespace preflight
