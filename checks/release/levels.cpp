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
  auto& finding = out.refuse(
      c.node.metadata_path(),
      fmt::format("this node's {} still has {}: Kafka {} exits as it replays that",
                  reads_whole_log ? "metadata log" : "newest snapshot, or the log after it,",
                  join(found), c.node.version.text()));
  finding.retryable = c.node.running && !reads_whole_log;
  if (reads_whole_log) {
    finding.remedy =
        "before Kafka 3.6, a snapshot counts only once the log's first segment has been deleted by retention. "
        "Restart this node with its present release, and with metadata.log.max.record.bytes.between.snapshots=1, metadata.log.segment.ms=1000 and metadata.max.retention.ms=1000. "
        "Remove those lines once this gate says go, after a minute or two";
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
    .summary = "an earlier feature level is not yet behind a snapshot",
    .why =
        "A start replays every level since the node's newest snapshot, and changing a level writes no snapshot. "
        "Each node makes its own.",
    .remedy =
        "run this node with its present release until it has written a snapshot, which by default takes up to an hour. "
        "To hurry it, restart it with metadata.log.max.record.bytes.between.snapshots=1, and remove that line once this gate says go",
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
    out.unknown(
        c.node.metadata_path(),
        fmt::format(
            "it has {}, which no known release has: nothing shows whether Kafka {} can replay that",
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
    .summary = "a downgrade meets metadata that no known release has",
    .why =
        "A vendor's build or a newer release wrote it. Apache Kafka exits on a record that it does not know.",
    .remedy = "ask your vendor which releases can run this cluster, or update kafka-preflight",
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
                 fmt::format("the storage was formatted for {}, and Kafka {} exits on that",
                             join(found), c.node.version.text()));
  if (stored->end_offset == 0)
    finding.remedy =
        "this node has not run yet: run it with the release that formatted it, or format blank directories with this one";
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
    .summary = "bootstrap.checkpoint has a level that this release does not know",
    .why =
        "The file keeps the levels of the day of the format. "
        "Up to Kafka 4.0.0 every start parses it, though only a new quorum needs it (KAFKA-19192).",
    .remedy = "move the file out of the directory; a cluster that has run no longer needs it",
};

Outcome jbod_under_old_level(const Context& c) {
  const auto needed = metadata_level_of("3.7-IV2");
  const auto level = *freshest_metadata(c)->metadata_level();
  Outcome out;
  if (level < needed) {
    out.warn(
        c.node.config_subject(),
        fmt::format(
            "log.dirs has several directories, which needs metadata.version 3.7-IV2, and the cluster has {}. "
            "The broker starts with an error, and if one directory fails, its partitions get no new leader",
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
    .summary = "a KRaft broker has several log dirs below metadata.version 3.7-IV2",
    .why = "Only from that level does the controller know which directory a replica is in.",
    .remedy =
        "once every node runs Kafka 3.7 or later, raise metadata.version; ask finalize --release-version first",
    .log_lines = {"Multiple log directories (aka JBOD) are not supported"},
};

}  // namespace

Rules release_levels_rules() {
  return {replayed_level_rule, foreign_metadata_rule, bootstrap_level_rule,
          jbod_under_old_level_rule};
}

}  // namespace preflight
