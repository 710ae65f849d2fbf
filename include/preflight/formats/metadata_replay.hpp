#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "preflight/formats/segment.hpp"
#include "preflight/model/metadata_facts.hpp"

namespace preflight {

class MetadataImage;

/// Rebuilds the cluster's metadata from a snapshot's batches and then the log's, Kafka 3.3 to 4.x.
class MetadataReplay {
 public:
  /// The summary lists the replicas of this node.
  explicit MetadataReplay(std::int32_t node_id);
  MetadataReplay(const MetadataReplay&) = delete;
  MetadataReplay(MetadataReplay&&) = delete;
  MetadataReplay& operator=(const MetadataReplay&) = delete;
  MetadataReplay& operator=(MetadataReplay&&) = delete;
  ~MetadataReplay();

  void apply(const Batch& batch);
  /// For a batch that the snapshot covers: only its feature levels are noted.
  void skim(const Batch& batch);
  /// Leaves out a transaction that is still open.
  [[nodiscard]] MetadataFacts summary(bool with_other_topics = false) const;

 private:
  std::unique_ptr<MetadataImage> image_;
};

[[nodiscard]] bool is_snapshot_footer(const Batch& batch);

struct SnapshotId {
  std::int64_t end_offset = 0;
  std::int32_t epoch = 0;
};
/// Of `<offset>-<epoch>.checkpoint`.
[[nodiscard]] std::optional<SnapshotId> parse_snapshot_name(std::string_view name);

[[nodiscard]] QuorumState parse_quorum_state(std::string_view text);
/// The broker epoch in `.kafka_cleanshutdown`, if it has one.
[[nodiscard]] std::optional<std::int64_t> parse_shutdown_marker(std::string_view text);

}  // namespace preflight
