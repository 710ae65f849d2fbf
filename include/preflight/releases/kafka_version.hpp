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

  auto operator<=>(const KafkaVersion&) const = default;
};

/// The one table of what differs between Kafka releases.
struct KafkaTraits {
  bool supported;
  bool has_zookeeper_mode;
  bool has_migration;
  bool has_dynamic_quorum;
  /// 3.7 rewrote the meta.properties checks, and brought directory ids.
  bool has_directory_ids;
  bool kraft_accepts_version_0;
  bool migrating_broker_formats_metadata_dir;
  bool ids_are_synonyms;
  bool broker_id_may_not_vote;
  bool rejects_kraft_keys_in_zookeeper_mode;
  bool rejects_empty_list_items;
  bool drops_repeated_list_items;
  bool trims_authorizer_flag;
  bool locks_metadata_dir;
  bool knows_stray_dirs;
  bool survives_bad_checkpoint_numbers;
  bool knows_remote_index_cache;
  /// Earlier releases give an assigned replica its id before they look for strays.
  bool needs_topic_ids;
  bool strays_logs_without_topic_id;
  bool metadata_is_replayable;
  bool compares_stored_voters;
  bool rejects_damaged_quorum_state;
  bool migrates_with_authorizer;
  bool migration_needs_explicit_id;
  bool deletes_leftover_metadata_log;
  bool survives_empty_migration_znode;
  bool rejects_quorum_flag_with_static_voters;
  /// LogLoader.load: a `.swap` file is renamed, and no longer recovered first.
  bool trusts_swap_files;
  /// TransactionIndex: before, only the version's first byte counted, and with its sign.
  bool checks_whole_transaction_version;
  /// LogManager.recoverAbandonedFutureLogs.
  bool promotes_assigned_future_logs;
  int oldest_migration_level;
  /// The metadata.version levels that it can run. The newest is not known for a release after the
  /// table.
  int oldest_metadata_level;
  std::optional<int> newest_metadata_level;
};

[[nodiscard]] KafkaTraits traits_of(KafkaVersion version);

/// "3.7-IV2" for 17; the number for a level that is not known.
[[nodiscard]] std::string metadata_level_name(int level);
/// Of "3.7-IV2", or of "3.7" or "3.7.1", which mean that release's newest.
/// A protocol from before KRaft is level 0, below all others.
[[nodiscard]] std::optional<int> metadata_level_of(std::string_view text);

}  // namespace preflight
