#include "preflight/releases/features.hpp"

#include "preflight/base/text.hpp"

namespace preflight {
namespace {

struct MetadataLevel {
  std::string_view name;
  bool changes_records = false;
};

/// A level above 0 of any other feature.
struct FeatureLevel {
  std::string_view feature;
  int level = 0;
  /// Both are levels of metadata.version.
  int default_from = 0;
  int needs = 0;
  Lines lines;
};

struct RecordVersion {
  InternalLog log = InternalLog::metadata;
  int type = 0;
  int version = 0;
  std::string_view name;
  /// A preview has the numbers of the final record, but other fields.
  bool is_final = true;
  Lines lines;
};

using enum InternalLog;

// Level 1 is first.
constexpr auto metadata_levels = std::to_array<MetadataLevel>({
#include "tables/levels.inc"
});

constexpr auto feature_levels = std::to_array<FeatureLevel>({
#include "tables/features.inc"
});

constexpr auto record_versions = std::to_array<RecordVersion>({
#include "tables/records.inc"
});

/// Between two known releases, what the older one has is certain.
const KnownRelease& table_of(KafkaVersion version) { return releases_like(version).front(); }

const FeatureLevel* find_level(KafkaVersion version, std::string_view feature, int level) {
  const auto* found = std::ranges::find_if(feature_levels, [&](const FeatureLevel& each) {
    return each.feature == feature && each.level == level && each.lines.contains(table_of(version));
  });
  return found == feature_levels.end() ? nullptr : found;
}

std::optional<int> newest_level_starting_with(std::string_view prefix) {
  const auto found = std::ranges::find_if(
      metadata_levels.rbegin(), metadata_levels.rend(),
      [&](const MetadataLevel& level) { return level.name.starts_with(prefix); });
  if (found == metadata_levels.rend()) return std::nullopt;
  return static_cast<int>(metadata_levels.rend() - found);
}

}  // namespace

std::string metadata_level_name(int level) {
  return level >= 1 && level <= std::ssize(metadata_levels)
             ? std::string(metadata_levels.at(level - 1).name)
             : fmt::format("level {}", level);
}

std::optional<int> metadata_level_of(std::string_view text) {
  const auto [release, step] = cut(text, '-');
  const auto parts = split(release, '.');
  const auto version = parts.size() >= 2
                           ? KafkaVersion::parse(fmt::format("{}.{}", parts[0], parts[1]))
                           : std::nullopt;
  if (!version) return std::nullopt;
  if (version->major < 3 || text == "3.0-IV0") return 0;
  return newest_level_starting_with(fmt::format("{}-{}", version->text(), step));
}

int lowest_level_from(int level) {
  while (level > 1 && level <= std::ssize(metadata_levels) &&
         !metadata_levels.at(level - 1).changes_records)
    --level;
  return level;
}

std::string describe_level(std::string_view feature, int level) {
  return fmt::format(
      "{} {}", feature,
      feature == metadata_version ? metadata_level_name(level) : std::to_string(level));
}

bool runs_level(KafkaVersion version, std::string_view feature, int level) {
  const auto& table = table_of(version);
  if (feature == metadata_version)
    return level >= table.oldest_level &&
           (level <= table.newest_level || is_newer_than_known(version));
  return level == 0 || is_newer_than_known(version) ||
         find_level(version, feature, level) != nullptr;
}

bool has_feature(KafkaVersion version, std::string_view feature) {
  return feature == metadata_version || runs_level(version, feature, 1);
}

Levels default_levels(KafkaVersion version, int metadata_level) {
  Levels levels{{metadata_version, metadata_level}};
  for (const auto& each : feature_levels) {
    if (!each.lines.contains(table_of(version))) continue;
    auto& level = levels[std::string(each.feature)];
    if (each.default_from <= metadata_level) level = std::max(level, each.level);
  }
  return levels;
}

int level_needed_by(KafkaVersion version, std::string_view feature, int level) {
  const auto* found = find_level(version, feature, level);
  return found == nullptr ? 0 : found->needs;
}

bool gets_past(KafkaVersion version, RecordKind kind) {
  if (is_newer_than_known(version)) return true;
  constexpr int last_classic_type = 2;
  const auto kafka = traits_of(version);
  const bool skips = kind.log != metadata && kafka.skips_unknown_coordinator_records;
  if (kind.log == offsets && kind.type > last_classic_type && !kafka.has_new_group_coordinator)
    return skips;
  // The versions with tagged fields came in the same change as the skipping.
  const auto& table = skips || kind.log == metadata ? table_of(version) : known_releases().front();
  bool knows_type = false;
  for (const auto& each : record_versions) {
    if (each.log != kind.log || each.type != kind.type || !each.lines.contains(table)) continue;
    if (each.version == kind.version) return each.is_final;
    knows_type = true;
  }
  return skips && !knows_type;
}

std::string describe_record(RecordKind kind) {
  const auto* found = std::ranges::find_if(record_versions, [&](const RecordVersion& each) {
    return each.log == kind.log && each.type == kind.type;
  });
  return found == record_versions.end()
             ? fmt::format("type {}, version {}", kind.type, kind.version)
             : fmt::format("{}, version {}", found->name, kind.version);
}

}  // namespace preflight
