#pragma once

#include <optional>
#include <string>
#include <vector>

#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/zookeeper_settings.hpp"
#include "preflight/model/facts.hpp"
#include "preflight/view/identity.hpp"
#include "preflight/view/name_index.hpp"

namespace preflight {

struct Dir;

/// A partition's directory on one node.
struct Copy {
  const Dir* dir = nullptr;
  const TopicOnDisk* topic = nullptr;
  LogPosition position;
};

struct Dir {
  const DirFacts& facts;
  Identity identity;

  /// Seen, and with no meta.properties. An unreadable directory is neither blank nor formatted.
  [[nodiscard]] bool unformatted() const;
  [[nodiscard]] bool holds_data() const;
  [[nodiscard]] bool has_failed() const;
  [[nodiscard]] std::optional<Copy> copy_of(std::string_view topic, std::int32_t partition) const;
};

/// One node's facts, interpreted. It refers to the facts, which must outlive it.
struct Node {
  /// With a target, the node is judged as that release would run it.
  explicit Node(const Facts& node_facts, std::optional<KafkaVersion> target = {});

  const Facts& facts;
  KafkaVersion installed;
  /// Of the release that will run.
  KafkaVersion version;
  /// An option or the jars name it; it is neither inferred nor assumed.
  bool release_is_stated = false;
  /// The tables that may be its own: one, unless the release is in doubt or has none.
  KnownReleases releases;
  KafkaTraits kafka;
  KafkaSettings settings;
  ZooKeeperSettings zookeeper;
  std::vector<Dir> all_dirs;
  /// The directories that the server opens with this config.
  std::vector<Dir> dirs;
  /// From the config, else from the disk.
  std::optional<std::int32_t> id;
  std::optional<std::string> stored_cluster_id;
  bool running = false;
  /// The probes that belong on the node or on one of its directories, and did not complete.
  Probes lacking;

  [[nodiscard]] bool is_kafka() const { return facts.kind == NodeKind::kafka; }
  [[nodiscard]] bool is_zookeeper() const { return facts.kind == NodeKind::zookeeper; }
  [[nodiscard]] bool is_broker() const { return is_kafka() && settings.broker; }
  [[nodiscard]] bool is_blank() const;
  /// Its file was written after its process had started.
  [[nodiscard]] bool runs_with_an_older_config() const {
    const auto& started = facts.service.started_at_ms;
    return running && started && facts.config.written_at_ms > started;
  }
  /// A controller must have its log.dirs formatted, but writes only to its metadata directory.
  [[nodiscard]] bool uses(const Dir& dir) const;
  /// It keeps partitions there, or will once it starts.
  [[nodiscard]] bool serves_from(const Dir& dir) const;
  /// By its absolute path, with or without links; null where the config has none such.
  [[nodiscard]] const Dir* dir_at(std::string_view path) const;
  /// The owner of a directory that is not root's, or "".
  [[nodiscard]] std::string unprivileged_owner() const;
  /// Whether a waiver's `node` (empty, an id or a host name) means this one.
  [[nodiscard]] bool answers_to(std::string_view node) const;
  /// The path of a file in ZooKeeper's dataDir. REQUIRES: there is a database.
  [[nodiscard]] std::string data_file(std::string_view name) const;
  /// The probe of its metadata log counts: it is a KRaft node of a release that can be replayed.
  [[nodiscard]] bool keeps_metadata() const {
    return is_kafka() && kafka.metadata_is_replayable && !settings.zookeeper_mode;
  }
  /// ZooKeeper's database, if it could be examined; null otherwise.
  [[nodiscard]] const ZooKeeperFacts* database() const;
  /// The replayed metadata of a KRaft node that has any; null otherwise. A ZooKeeper-mode broker's
  /// copy may be a leftover or half fetched, and so does not count.
  [[nodiscard]] const MetadataFacts* metadata() const { return metadata_; }
  /// The directory that holds the metadata log, or would in KRaft mode; null where there is none.
  [[nodiscard]] const Dir* metadata_home() const;
  [[nodiscard]] std::string metadata_path() const;
  /// What the node's own copy of the metadata log shows of a migration, if anything.
  [[nodiscard]] std::optional<MigrationState> migration_state() const;
  /// Neither, unless the metadata assigns that partition to this node.
  [[nodiscard]] std::pair<const AssignedTopic*, std::optional<AssignedPartition>> assignment(
      std::string_view topic, std::int32_t partition) const;
  [[nodiscard]] std::optional<Copy> copy_of(std::string_view topic, std::int32_t partition) const;
  /// How old its copy of the metadata was when the facts were taken. REQUIRES: it has one.
  [[nodiscard]] std::int64_t metadata_age_ms() const;
  /// Orders copies of the metadata log as an election does. With no copy it comes first.
  [[nodiscard]] std::pair<std::int32_t, std::int64_t> progress() const;
  /// Of the node's own quorum: from its log if that is dynamic, else from the config.
  [[nodiscard]] Ids voters() const;
  [[nodiscard]] bool is_voter() const;
  [[nodiscard]] bool is_sole_voter() const { return is_voter() && voters().size() == 1; }
  /// How findings and waivers name the node.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string role() const;
  /// The subject of a finding about the config.
  [[nodiscard]] std::string config_subject() const;

 private:
  const MetadataFacts* metadata_ = nullptr;
  /// Of the topics in `dirs`.
  NameIndex topics_on_disk_;
};

}  // namespace preflight
