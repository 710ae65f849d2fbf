// The feature levels in a node's metadata directory, held against the release that will run.
#include "preflight/base/paths.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/migration.hpp"
#include "preflight/view/release.hpp"

namespace preflight {
namespace {

/// MetadataVersion.fromFeatureLevel throws for any other.
bool can_name(const Node& node, int level) {
  return runs_level(node.version, metadata_version, level) ||
         (level > node.releases.back().newest_level &&
          level <= node.releases.back().newest_named_level);
}

/// A vendor's build, such as Confluent's, has features and records of its own.
bool is_foreign(const std::string& feature) {
  return !has_feature(known_releases().back().version, feature);
}
bool is_foreign(RecordKind kind) {
  return !gets_past(known_releases().back().version, {kind.log, kind.type, 0});
}

/// A controller checks each level that it replays, and a broker only parses metadata.version.
bool stumbles_on(const Node& node, const std::string& feature, int level) {
  if (is_foreign(feature)) return false;
  if (node.settings.controller) return !runs_level(node.version, feature, level);
  return feature == metadata_version && !can_name(node, level);
}

Strings stumbling_blocks(const Node& node, const std::map<std::string, Ids>& replayed) {
  Strings found;
  for (const auto& [feature, levels] : replayed) {
    for (const auto level : levels) {
      if (stumbles_on(node, feature, level)) found.push_back(describe_level(feature, level));
    }
  }
  return found;
}

Outcome replayed_level(const Context& c) {
  const auto& demands = *c.node.metadata()->demands;
  const bool reads_whole_log = !c.node.kafka.starts_from_snapshot;
  auto found = stumbling_blocks(c.node, demands.replayed_levels);
  if (found.empty() && reads_whole_log) found = stumbling_blocks(c.node, demands.earlier_levels);
  for (const auto kind : demands.records) {
    if (found.empty() && !is_foreign(kind) && !gets_past(c.node.version, kind))
      found.push_back(fmt::format("a record ({})", describe_record(kind)));
  }
  Outcome out;
  if (found.empty()) return out;
  if (!c.node.release_is_stated) return resting_on(Need::release);
  auto& finding =
      out.refuse(c.node.metadata_path(),
                 fmt::format("This node's {} still has {}. Kafka {} exits when it replays that.",
                             reads_whole_log ? "metadata log"
                                             : "newest metadata snapshot, or the log after it,",
                             join(found), c.node.version.text()));
  finding.retryable = c.node.running && !reads_whole_log;
  if (reads_whole_log) {
    finding.remedy =
        "Before Kafka 3.6, a node starts from a snapshot only after retention has deleted the first segment of the metadata log. "
        "Restart this node with its present release, and with metadata.log.max.record.bytes.between.snapshots=1, metadata.log.segment.ms=1000 and metadata.max.retention.ms=1000 in its config. "
        "Remove those lines once this check says go, which takes a minute or two.";
  }
  return out;
}

constexpr Rule replayed_level_rule{
    .id = "release.replayed-level",
    .when = before_a_start_on_present_storage,
    .applies =
        [](const Context& c) {
          return c.node.keeps_metadata() && !c.node.is_blank() && !runs_previews(c.node);
        },
    .needs = {Need::replayed_levels},
    .check = replayed_level,
    .summary = "The node would replay an earlier feature level that this release cannot run.",
    .why =
        "At its start, a node replays its newest metadata snapshot and every feature level that was set after it. "
        "Changing a level does not write a snapshot. Each node writes its own snapshots.",
    .example =
        "You raise metadata.version from 3.3-IV0 to 3.9-IV0, and at once restart a node with Kafka 4.0. "
        "The node has not written a snapshot since the change. "
        "It replays 3.3-IV0, which Kafka 4.0 does not support, and exits.",
    .remedy =
        "Run this node with its present release until it has written a snapshot. "
        "By default that takes up to an hour. "
        "To get a snapshot sooner, restart the node with metadata.log.max.record.bytes.between.snapshots=1 in its config. "
        "Remove that line once this check says go.",
    .source = "FeatureControlManager.replay; MetadataVersion.fromFeatureLevel",
    .log_lines = {"Tried to apply FeatureLevelRecord"},
};

Outcome foreign_metadata(const Context& c) {
  const auto& demands = *c.node.metadata()->demands;
  Strings found;
  for (const auto& [feature, levels] : demands.replayed_levels) {
    if (is_foreign(feature)) found.push_back("the feature " + feature);
  }
  for (const auto kind : demands.records) {
    if (is_foreign(kind)) found.push_back("a record of " + describe_record(kind));
  }
  Outcome out;
  if (!found.empty()) {
    out.unknown(c.node.metadata_path(),
                fmt::format("The metadata log has {}, which no known Kafka release has. "
                            "Nothing shows whether Kafka {} can replay that.",
                            join(found, "; "), c.node.version.text()));
  }
  return out;
}

constexpr Rule foreign_metadata_rule{
    .id = "release.foreign-metadata",
    .when = before_a_change_of_release,
    .applies =
        [](const Context& c) {
          return c.node.keeps_metadata() && !c.node.is_blank() &&
                 c.node.version.line() < c.node.installed.line();
        },
    .needs = {Need::replayed_levels},
    .draws_on = {Probe::service},
    .check = foreign_metadata,
    .summary = "The node that you want to downgrade has metadata that no known Kafka release has.",
    .why =
        "A vendor's build or a newer Kafka release wrote that metadata. "
        "Apache Kafka exits when it replays a record that it does not know.",
    .example =
        "A cluster runs a vendor's build, which has written a record type of its own to the metadata log. "
        "You start a node with an older Apache Kafka. "
        "The node cannot parse that record, and exits.",
    .remedy = "Ask your vendor which releases can run this cluster, or update kafka-preflight.",
    .source = "MetadataRecordSerde",
};

Outcome bootstrap_level(const Context& c) {
  const auto& stored = c.node.facts.metadata;
  if (!stored || !stored->demands) return {};
  auto levels = stored->demands->bootstrap_levels;
  // A quorum that has yet to run takes its first records from what format wrote.
  const bool founds =
      c.node.settings.controller && stored->end_offset == 0 && freshest_metadata(c) == nullptr;
  if (founds) levels.insert(stored->features.begin(), stored->features.end());
  Strings found;
  for (const auto& [feature, level] : levels) {
    if (is_foreign(feature)) continue;
    const bool is_parsed = c.node.kafka.parses_bootstrap_level && feature == metadata_version;
    if (founds ? !runs_level(c.node.version, feature, level)
               : is_parsed && !can_name(c.node, level))
      found.push_back(describe_level(feature, level));
  }
  Outcome out;
  if (found.empty()) return out;
  if (!c.node.release_is_stated) return resting_on(Need::release);
  auto& finding =
      out.refuse(path_join(parent_path(c.node.metadata_path()), "bootstrap.checkpoint"),
                 fmt::format("The storage was formatted for {}. Kafka {} exits when it reads that.",
                             join(found), c.node.version.text()));
  if (stored->end_offset == 0)
    finding.remedy =
        "This node has not run yet. "
        "Start it with the release that formatted it, or format blank directories with this release.";
  return out;
}

constexpr Rule bootstrap_level_rule{
    .id = "release.bootstrap-level",
    .when = before_a_start_on_present_storage,
    .applies =
        [](const Context& c) {
          return c.node.keeps_metadata() && !c.node.is_blank() && !runs_previews(c.node);
        },
    .needs = {Need::bootstrap_levels},
    .check = bootstrap_level,
    .summary = "bootstrap.checkpoint has a feature level that this release does not know.",
    .why =
        "That file keeps the feature levels with which the storage was formatted. "
        "Up to Kafka 4.0.0, every start parses the file, although only a new quorum needs it.",
    .example =
        "A node was formatted with metadata.version 3.3-IV0, and the cluster has since been raised to 3.9-IV0. "
        "You start the node with Kafka 4.0.0. "
        "It reads the old level in bootstrap.checkpoint, and exits.",
    .remedy =
        "Move bootstrap.checkpoint out of the directory. "
        "A cluster that has already run does not need that file.",
    .source = "KAFKA-19192; BootstrapDirectory",
};

Outcome jbod_under_old_level(const Context& c) {
  const auto needed = metadata_level_of("3.7-IV2");
  const auto level = *freshest_metadata(c)->metadata_level();
  Outcome out;
  if (level < needed) {
    out.warn(c.node.config_subject(),
             fmt::format("log.dirs has several directories. "
                         "That needs metadata.version 3.7-IV2, but the cluster has {}. "
                         "The broker starts, and logs an error. "
                         "If one log directory fails, its partitions get no new leader.",
                         metadata_level_name(level)));
  }
  return out;
}

constexpr Rule jbod_under_old_level_rule{
    .id = "release.jbod-under-old-level",
    .applies =
        [](const Context& c) {
          return c.node.keeps_metadata() && c.node.settings.broker &&
                 c.node.kafka.has_directory_ids && c.node.settings.log_dirs.size() > 1 &&
                 !c.request.new_cluster;
        },
    .needs = {Need::cluster_levels},
    .draws_on_peers = cluster_state,
    .check = jbod_under_old_level,
    .summary = "A KRaft broker has several log directories, but metadata.version is below 3.7-IV2.",
    .why =
        "Only from metadata.version 3.7-IV2 does the controller know which log directory holds a replica.",
    .example =
        "You upgrade from Kafka 3.6 to 3.9 without raising metadata.version, and add a second directory to log.dirs. "
        "The broker logs an error, but runs. "
        "If one of its disks fails, the partitions that it led from that disk get no new leader.",
    .remedy =
        "Once every node runs Kafka 3.7 or later, raise metadata.version with kafka-features.sh. "
        "Before you do, check the change: kafka-preflight finalize --release-version X.Y",
    .source = "KIP-858; MetadataVersion.isDirectoryAssignmentSupported",
    .log_lines = {"Multiple log directories (aka JBOD) are not supported"},
};

}  // namespace

Rules release_levels_rules() {
  return {replayed_level_rule, foreign_metadata_rule, bootstrap_level_rule,
          jbod_under_old_level_rule};
}

}  // namespace preflight
