#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "preflight/model/directory_facts.hpp"
#include "preflight/model/uuid.hpp"

// The names and small text files of a Kafka log directory.
namespace preflight {

struct PartitionName {
  enum class State : std::uint8_t { current, deleted, future, stray };

  std::string topic;
  std::int32_t partition = 0;
  State state = State::current;
};

/// Nothing for a directory name that stops a broker (LocalLog.parseTopicPartitionName).
[[nodiscard]] std::optional<PartitionName> parse_partition_name(std::string_view name);

inline constexpr std::string_view metadata_log_name = "__cluster_metadata-0";
/// Kafka 2.8 has another name for it.
[[nodiscard]] inline bool is_metadata_log(std::string_view name) {
  return name == metadata_log_name || name == "@metadata-0";
}

inline constexpr std::int64_t checkpoint_limit = std::int64_t{64} << 20;

struct CheckpointEntry {
  /// The partition's directory name; empty in leader-epoch-checkpoint.
  std::string partition;
  std::int64_t offset = 0;
  /// In leader-epoch-checkpoint only.
  std::int32_t epoch = -1;
};

struct Checkpoint {
  std::vector<CheckpointEntry> entries;
  /// Why Kafka rejects the file; empty if it does not.
  std::string problem;
  /// Kafka does not count this kind of problem as a failed disk.
  bool only_a_bad_number = false;
};

enum class CheckpointKind : std::uint8_t { offsets, leader_epochs };
[[nodiscard]] Checkpoint parse_checkpoint(std::string_view text, CheckpointKind kind);

/// The topic id in partition.metadata, or nothing where Kafka rejects the file.
[[nodiscard]] std::optional<Uuid> parse_partition_metadata(std::string_view text);

/// Keeps the five keys that Kafka reads, and a digest of the others.
[[nodiscard]] MetaFile parse_meta_properties(std::string_view text);

inline constexpr std::string_view epochs_file = "leader-epoch-checkpoint";
inline constexpr std::string_view remote_index_cache = "remote-log-index-cache";

}  // namespace preflight
