#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace preflight {

struct KafkaVersion {
  /// Stands for the newest release of a line, where the patch number is not known.
  static constexpr int newest_patch = 999;

  int major = 3;
  int minor = 9;
  int patch = newest_patch;

  /// X.Y or X.Y.Z.
  [[nodiscard]] static std::optional<KafkaVersion> parse(std::string_view text);
  /// The Apache Kafka release in a `kafka_2.13-…jar` or `kafka-clients-…jar`, Confluent's too.
  [[nodiscard]] static std::optional<KafkaVersion> of_jar(std::string_view file_name);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] constexpr KafkaVersion line() const { return {major, minor}; }

  auto operator<=>(const KafkaVersion&) const = default;
};

/// What differs between Kafka releases, and cannot be generated from their jars. traits_of names
/// the source of each.
struct KafkaTraits {
  bool supported = false;
  bool has_zookeeper_mode = false;
  bool has_migration = false;
  bool has_dynamic_quorum = false;
  /// 3.7 rewrote the meta.properties checks, and brought directory ids.
  bool has_directory_ids = false;
  bool kraft_accepts_version_0 = false;
  bool migrating_broker_formats_metadata_dir = false;
  bool ids_are_synonyms = false;
  bool broker_id_may_not_vote = false;
  bool rejects_kraft_keys_in_zookeeper_mode = false;
  bool drops_repeated_list_items = false;
  bool trims_authorizer_flag = false;
  bool locks_metadata_dir = false;
  bool knows_stray_dirs = false;
  bool survives_bad_checkpoint_numbers = false;
  bool knows_remote_index_cache = false;
  bool has_tiered_storage = false;
  bool tiers_with_several_dirs = false;
  /// Earlier releases give an assigned replica its id before they look for strays.
  bool needs_topic_ids = false;
  bool strays_logs_without_topic_id = false;
  /// One log without an id makes a ZooKeeper-mode broker reject the KRaft controller's first
  /// request.
  bool handover_needs_topic_ids = false;
  bool metadata_is_replayable = false;
  bool compares_stored_voters = false;
  bool rejects_damaged_quorum_state = false;
  /// A voter raises its epoch only when a majority would elect it.
  bool has_pre_vote = false;
  bool migrates_with_authorizer = false;
  bool migration_needs_explicit_id = false;
  bool deletes_leftover_metadata_log = false;
  bool survives_empty_migration_znode = false;
  bool rejects_quorum_flag_with_static_voters = false;
  /// A `.swap` file is renamed, and no longer recovered first.
  bool trusts_swap_files = false;
  /// Before, only the version's first byte counted, and with its sign.
  bool checks_whole_transaction_version = false;
  bool promotes_assigned_future_logs = false;
  /// The level in bootstrap.checkpoint is parsed at every start, and not only at the first.
  bool parses_bootstrap_level = false;
  /// Before, a log that still began at offset 0 was replayed from there.
  bool starts_from_snapshot = false;
  bool skips_unknown_coordinator_records = false;
  bool has_new_group_coordinator = false;
  bool writes_offsets_in_version_4 = false;
  /// kafka-features takes --release-version, and not just --metadata.
  bool finalizes_by_release = false;
  bool raises_kraft_version = false;
  bool has_auto_join = false;
  bool has_cordons = false;
  bool formats_with_release_version = false;
  bool formats_with_scram = false;
  bool formats_with_features = false;
  int oldest_migration_level = 0;
  /// Of metadata.version. It is not known for a release that has no table.
  std::optional<int> newest_metadata_level;
};

[[nodiscard]] KafkaTraits traits_of(KafkaVersion version);

}  // namespace preflight
