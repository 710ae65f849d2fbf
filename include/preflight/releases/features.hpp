// The feature levels and the record versions of each release.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "preflight/base/names.hpp"
#include "preflight/releases/known_releases.hpp"

namespace preflight {

inline constexpr const char* metadata_version = "metadata.version";
inline constexpr const char* kraft_version = "kraft.version";
inline constexpr const char* elr_version = "eligible.leader.replicas.version";

/// By the feature's name.
using Levels = std::map<std::string, std::int32_t>;

/// "3.7-IV2" for 17; the number for a level that is not known.
[[nodiscard]] std::string metadata_level_name(int level);
/// Of "3.7-IV2", or of "3.7" or "3.7.1", which mean that release's newest.
/// A protocol from before KRaft is level 0, below all others.
[[nodiscard]] std::optional<int> metadata_level_of(std::string_view text);
/// How far metadata.version can be lowered from there: to the last change of the records' format.
[[nodiscard]] int lowest_level_from(int level);

/// "metadata.version 3.7-IV2", or "group.version 1".
[[nodiscard]] std::string describe_level(std::string_view feature, int level);
/// A release that is newer than the tables is taken to run every level from its oldest on.
[[nodiscard]] bool runs_level(KafkaVersion version, std::string_view feature, int level);
[[nodiscard]] bool has_feature(KafkaVersion version, std::string_view feature);
/// What --release-version gives each feature of the release, metadata.version too.
[[nodiscard]] Levels default_levels(KafkaVersion version, int metadata_level);
/// The metadata.version that a level of another feature needs; 0 for any.
[[nodiscard]] int level_needed_by(KafkaVersion version, std::string_view feature, int level);

/// A log whose records Kafka itself must understand.
enum class InternalLog : std::uint8_t { metadata, offsets, transactions };
constexpr auto names_of(InternalLog /*tag*/) {
  return name_list("__cluster_metadata", "__consumer_offsets", "__transaction_state");
}

struct RecordKind {
  InternalLog log = InternalLog::metadata;
  std::int32_t type = 0;
  std::int32_t version = 0;

  auto operator<=>(const RecordKind&) const = default;
};

/// Whether the release gets past such a record as it loads the log, by reading or by skipping it.
[[nodiscard]] bool gets_past(KafkaVersion version, RecordKind kind);
/// "ShareGroupMetadata, version 0".
[[nodiscard]] std::string describe_record(RecordKind kind);

}  // namespace preflight
