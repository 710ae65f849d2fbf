// What a log dir may hold.
#include <map>
#include <set>
#include <utility>

#include "preflight/base/paths.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/rules/tiering.hpp"

namespace preflight {
namespace {

Outcome foreign_directory(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (!dir.facts.use.partitions) continue;
    const auto& content = dir.facts.kafka;
    const auto unknown_here =
        "Kafka " + c.node.version.text() + " does not know this kind of directory, and exits";
    if (content.foreign_dirs.count > 0) {
      auto& finding = out.add(Level::refuse, content.foreign_dirs,
                              "not named like a partition: the whole broker exits");
      if (finding.subject.ends_with("/lost+found")) {
        finding.remedy =
            "use a subdirectory of the volume as the log dir, and move the data into it; fsck brings lost+found back, and it may hold recovered segments";
      }
    }
    if (content.stray_dirs.count > 0 && !c.node.kafka.knows_stray_dirs) {
      out.add(Level::refuse, content.stray_dirs, unknown_here);
    }
    if (content.has_remote_index_cache && !c.node.kafka.knows_remote_index_cache) {
      out.refuse(path_join(dir.facts.path, remote_index_cache), unknown_here);
    }
  }
  return out;
}

constexpr Rule foreign_directory_rule{
    .id = "layout.foreign-directory",
    .needs = {Need::contents},
    .check = foreign_directory,
    .summary = "a log dir holds a directory that is no partition",
    .why =
        "Any subdirectory that is not named topic-N stops the broker: lost+found, .snapshot, a backup. "
        "Plain files do no harm.",
    .remedy = "move it out of the log dir",
    .cause = Cause::layout,
    .log_lines = {"is not in the form of topic-partition"},
};

Outcome foreign_file(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (const auto& files = dir.facts.kafka.foreign_files; files.count > 0) {
      out.add(Level::refuse, files, "Kafka exits, hangs or loses the segment");
    }
  }
  return out;
}

constexpr Rule foreign_file_rule{
    .id = "layout.foreign-file",
    .needs = {Need::contents},
    .check = foreign_file,
    .summary = "something that is named like one of Kafka's files is none",
    .why =
        "Kafka reads an offset from every name that ends like a segment or an index, and opens its files without looking at their type.",
    .remedy = "move it out of the log dir",
    .cause = Cause::layout,
    .log_lines = {"offsetFromFile", "Illegal seek", "larger than the maximum allowed segment size"},
    .supersedes = {"log.read-error", "log.start-fails"},
};

Outcome duplicate_partition(const Context& c) {
  if (!c.node.settings.broker) return not_applicable();
  // On these releases a copy with another topic id is set aside as a stray before the comparison.
  const bool by_id = !c.node.settings.zookeeper_mode && c.node.kafka.strays_logs_without_topic_id;
  std::map<std::string, const DirFacts*> places;
  Tally twice;
  Tally beside;
  for (const auto& dir : c.dirs) {
    if (!dir.facts.use.partitions) continue;
    const auto place = [&](const std::string& name, const std::string& kind) {
      const auto [earlier, first] = places.emplace(name + "/" + kind, &dir.facts);
      if (!first)
        twice.add(path_join(dir.facts.path, name), "it is also in " + earlier->second->path);
    };
    std::set<std::string> here;
    for (const auto& topic : dir.facts.kafka.topics) {
      for (const auto index : topic.partitions) {
        place(*here.insert(fmt::format("{}-{}", topic.name, index)).first, by_id ? topic.id : "");
      }
    }
    for (const auto& name : dir.facts.kafka.future_replicas) {
      place(name, "/future");
      if (here.contains(name))
        beside.add(path_join(dir.facts.path, name), "its -future copy is in the same log dir");
    }
  }
  Outcome out;
  if (twice.count > 0) out.add(Level::refuse, twice, "Kafka exits");
  if (beside.count > 0) {
    out.add(refuse_if(!c.node.settings.zookeeper_mode), beside,
            "Kafka cannot rename the one over the other, and takes the directory offline")
        .remedy = "with the broker stopped, move the -future directory out of the log dir";
  }
  return out;
}

constexpr Rule duplicate_partition_rule{
    .id = "layout.duplicate-partition",
    .needs = {Need::contents},
    .check = duplicate_partition,
    .summary = "one partition is in two directories",
    .why =
        "It happens when a disk that was offline comes back after the replica was rebuilt on another, or when a move by hand left a copy.",
    .remedy = "keep the copy that was written last, and move the other out of the log dirs",
    .cause = Cause::layout,
    .log_lines = {"Duplicate log directories", "Directory not empty"},
    .supersedes = {"replica."},
};

Outcome misplaced_metadata_log(const Context& c) {
  if (c.node.settings.zookeeper_mode) return not_applicable();
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.kafka.metadata_log.empty() || dir.facts.use.metadata_log) continue;
    out.refuse(path_join(dir.facts.path, dir.facts.kafka.metadata_log),
               "the metadata log is here, but the config puts it in " +
                   c.node.settings.metadata_dir + ": Kafka exits");
  }
  return out;
}

constexpr Rule misplaced_metadata_log_rule{
    .id = "layout.misplaced-metadata-log",
    .needs = {Need::contents},
    .check = misplaced_metadata_log,
    .summary = "__cluster_metadata-0 is not in the metadata directory",
    .why =
        "Without metadata.log.dir the first entry of log.dirs holds it, so reordering the list moves it.",
    .remedy =
        "set metadata.log.dir to the directory that holds the current log, and move any other copy out",
    .cause = Cause::layout,
    .log_lines = {"Found unexpected metadata location in data directory"},
    .supersedes = {"replica."},
};

bool may_guard_remote_segments(const Context& c, const std::string& checkpoint) {
  const auto partition = parse_partition_name(file_name(parent_path(checkpoint)));
  return file_name(checkpoint) == epochs_file && partition &&
         partition->state == PartitionName::State::current &&
         is_tiered(c, partition->topic).value_or(true);
}

/// The leader epochs of a tiered partition get a finding of their own, since they must not be
/// moved aside.
void refuse_checkpoints(const Context& c, Tally files, Outcome& out) {
  for (const auto& file : std::exchange(files.examples, {})) {
    if (!may_guard_remote_segments(c, file.path)) {
      files.examples.push_back(file);
      continue;
    }
    --files.count;
    const std::string partition(parent_path(file.path));
    out.refuse(
           file.path,
           fmt::format(
               "{}: Kafka takes the whole directory offline, and without the file it deletes any remote segments of {}",
               file.detail, file_name(partition)))
        .remedy = restore_epochs(c, partition);
  }
  // Those that are not named come up when the gate is asked again.
  if (!files.examples.empty())
    out.add(Level::refuse, files, "Kafka takes the whole directory offline");
}

Outcome malformed_checkpoint(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    refuse_checkpoints(c, dir.facts.kafka.bad_checkpoints, out);
    if (const auto& files = dir.facts.kafka.discarded_checkpoints; files.count > 0) {
      const bool survives = c.node.kafka.survives_bad_checkpoint_numbers;
      out.add(refuse_if(!survives), files,
              survives ? "Kafka starts, and takes every offset in the file for 0"
                       : "Kafka takes the whole directory offline");
    }
  }
  return out;
}

constexpr Rule malformed_checkpoint_rule{
    .id = "layout.malformed-checkpoint",
    .needs = {Need::contents},
    .check = malformed_checkpoint,
    .summary = "a checkpoint file is malformed",
    .why =
        "Kafka treats a wrong version, count or line as a failed disk, whatever its log says about resetting. "
        "A missing or empty file is valid, except for the leader epochs of a tiered partition.",
    .remedy =
        "move the file aside; Kafka writes a new one. "
        "If it is the recovery-point file, run `kafka-preflight verify` first, since an unclean start then rechecks every segment",
    .cause = Cause::corruption,
    .log_lines = {"Malformed line in checkpoint file", "Unrecognised version",
                  "Unrecognized version of the checkpoint", "entries in checkpoint file"},
};

/// One refusal for each partition directory in which `pick` counts something.
Outcome refuse_tallies(const Context& c, Tally LogDirContent::* pick,
                       std::string_view consequence) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    const auto& tally = dir.facts.kafka.*pick;
    if (c.node.uses(dir) && tally.count > 0) out.add(Level::refuse, tally, consequence);
  }
  return out;
}

Outcome malformed_partition_metadata(const Context& c) {
  return refuse_tallies(c, &LogDirContent::bad_topic_id_files,
                        "Kafka takes the whole directory offline, or exits");
}

constexpr Rule malformed_partition_metadata_rule{
    .id = "layout.malformed-partition-metadata",
    .needs = {Need::contents},
    .check = malformed_partition_metadata,
    .summary = "a partition.metadata file is malformed",
    .why =
        "A crash can leave it empty or filled with zeros, and it names the topic that the records belong to.",
    .remedy =
        "copy partition.metadata from another partition or replica of the same topic. "
        "In the metadata log, just move it out. If the directory's name ends in -delete or -stray, move the whole directory out of the log dir",
    .cause = Cause::corruption,
    .log_lines = {"Error while reading partition metadata file", "PartitionMetadataReadBuffer",
                  "to log for topic partition __cluster_metadata-0"},
    .supersedes = {"replica."},
};

Outcome missing_topic_id(const Context& c) {
  if (c.node.settings.zookeeper_mode || !c.node.kafka.needs_topic_ids) return not_applicable();
  const bool sets_aside = c.node.kafka.strays_logs_without_topic_id;
  return refuse_tallies(
      c, &LogDirContent::records_without_topic_id,
      sets_aside
          ? "it has records but no partition.metadata: Kafka sets it aside as a stray and starts the replica empty"
          : "it has records but no partition.metadata: Kafka does not start");
}

constexpr Rule missing_topic_id_rule{
    .id = "layout.missing-topic-id",
    .needs = {Need::contents},
    .check = missing_topic_id,
    .summary = "a partition with records has no partition.metadata",
    .why =
        "A KRaft broker knows partitions by topic id. "
        "The file is flushed late, so a crash can lose it (KAFKA-16814).",
    .remedy = "copy partition.metadata from another partition or replica of the same topic",
    .cause = Cause::layout,
    .log_lines = {"does not have a topic ID"},
    .supersedes = {"replica."},
};

}  // namespace

Rules layout_entries_rules() {
  return {foreign_directory_rule,      foreign_file_rule,         duplicate_partition_rule,
          misplaced_metadata_log_rule, malformed_checkpoint_rule, malformed_partition_metadata_rule,
          missing_topic_id_rule};
}

}  // namespace preflight
