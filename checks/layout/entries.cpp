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
        "Kafka " + c.node.version.text() + " does not know this kind of directory, and will exit.";
    if (content.foreign_dirs.count > 0) {
      auto& finding = out.add(Level::refuse, content.foreign_dirs,
                              "This directory is not named like a partition. "
                              "The whole broker will exit when it finds it.");
      if (finding.subject.ends_with("/lost+found")) {
        finding.remedy =
            "Use a subdirectory of the volume as the log directory, and move the data into it. "
            "Do not simply remove lost+found. "
            "It may hold recovered segments, and fsck creates it again.";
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
    .summary = "A log directory contains a directory that is not a partition.",
    .why =
        "The broker exits if a subdirectory is not named like a partition, such as orders-0. "
        "Common cases are lost+found, .snapshot and backups. "
        "Plain files do no harm.",
    .example =
        "You mount a new ext4 volume at /var/lib/kafka/data, and use that path in log.dirs. "
        "The broker finds lost+found there, and exits because the name \"is not in the form of topic-partition\".",
    .remedy = "Move it out of the log directory.",
    .source = "LogManager.loadLogs; LocalLog.parseTopicPartitionName",
    .cause = Cause::layout,
    .log_lines = {"is not in the form of topic-partition"},
};

Outcome foreign_file(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (const auto& files = dir.facts.kafka.foreign_files; files.count > 0) {
      out.add(Level::refuse, files,
              "This is named like one of Kafka's files, but Kafka cannot use it. "
              "Kafka will exit, hang or lose the segment.");
    }
  }
  return out;
}

constexpr Rule foreign_file_rule{
    .id = "layout.foreign-file",
    .needs = {Need::contents},
    .check = foreign_file,
    .summary = "Something is named like one of Kafka's files, but is not such a file.",
    .why =
        "Kafka reads an offset from every file name that ends like a segment or an index. "
        "It also opens its files without checking that they are regular files.",
    .example =
        "You save the output of a tool as dump.log in the directory of orders-0. "
        "At the next start, the broker tries to read \"dump\" as an offset, and exits.",
    .remedy = "Move it out of the log directory.",
    .source = "LogLoader.loadSegmentFiles; LogFileUtils.offsetFromFile",
    .cause = Cause::layout,
    .log_lines = {"offsetFromFile", "Illegal seek", "larger than the maximum allowed segment size"},
    .supersedes = {"log.read-error", "log.start-fails"},
};

Outcome duplicate_partition(const Context& c) {
  if (!c.node.settings.broker) return not_applicable();
  if (c.dirs.size() == 1 && c.dirs.front().facts.kafka.future_replicas.empty()) return {};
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
        twice.add(path_join(dir.facts.path, name), earlier->second->path + " also holds it");
    };
    std::set<std::string> here;
    for (const auto& topic : dir.facts.kafka.topics) {
      for (const auto index : topic.partitions) {
        place(*here.insert(fmt::format("{}-{}", topic.name, index)).first, by_id ? topic.id : "");
      }
    }
    for (const auto& name : dir.facts.kafka.future_replicas) {
      place(name, "/future");
      if (here.contains(name)) beside.add(path_join(dir.facts.path, name));
    }
  }
  Outcome out;
  if (twice.count > 0)
    out.add(Level::refuse, twice, "This partition is in two log directories. Kafka will exit.");
  if (beside.count > 0) {
    out.add(refuse_if(!c.node.settings.zookeeper_mode), beside,
            "This partition and its -future directory are in the same log directory. "
            "Kafka cannot rename one over the other, and will take the log directory offline.")
        .remedy =
        "While the broker is stopped, move the -future directory out of the log directory.";
  }
  return out;
}

constexpr Rule duplicate_partition_rule{
    .id = "layout.duplicate-partition",
    .needs = {Need::contents},
    .check = duplicate_partition,
    .summary = "The same partition is in two log directories.",
    .why =
        "This happens when an offline disk comes back after Kafka has rebuilt the replica on another disk. "
        "It also happens when someone moves a partition by hand and leaves the original in place.",
    .example =
        "You copy orders-0 from /data/1/kafka to /data/2/kafka to free space, and forget to remove the original. "
        "The broker exits with \"Duplicate log directories\".",
    .remedy =
        "Keep the partition directory that was written last, and move the other out of all log directories.",
    .source = "LogManager.loadLog",
    .cause = Cause::layout,
    .log_lines = {"Duplicate log directories", "Directory not empty"},
    .supersedes = {"replica."},
};

Outcome misplaced_metadata_log(const Context& c) {
  if (c.node.settings.zookeeper_mode) return not_applicable();
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.kafka.metadata_log.empty() || dir.facts.use.metadata_log) continue;
    out.refuse(
        path_join(dir.facts.path, dir.facts.kafka.metadata_log),
        fmt::format(
            "The metadata log is here, but the config makes {} the metadata directory. Kafka will exit.",
            c.node.settings.metadata_dir));
  }
  return out;
}

constexpr Rule misplaced_metadata_log_rule{
    .id = "layout.misplaced-metadata-log",
    .needs = {Need::contents},
    .check = misplaced_metadata_log,
    .summary = "__cluster_metadata-0 is not in the metadata directory.",
    .why =
        "If metadata.log.dir is not set, Kafka expects the metadata log in the first entry of log.dirs. "
        "If you change the order of that list, Kafka looks in another directory.",
    .example =
        "You add a new disk at the front of log.dirs, and metadata.log.dir is not set. "
        "The metadata log is now in the second entry, and Kafka exits with \"Found unexpected metadata location\".",
    .remedy =
        "In the config, set metadata.log.dir to the directory that holds the current log. "
        "Move any other __cluster_metadata-0 out of the log directories.",
    .source = "KafkaRaftServer.initializeLogDirs; KafkaConfig.metadataLogDir",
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
    out.refuse(file.path,
               fmt::format("This checkpoint file is malformed ({}). "
                           "Kafka will take the whole log directory offline. "
                           "If the file is missing, Kafka deletes any remote segments that {} has.",
                           file.detail, file_name(partition)))
        .remedy = restore_epochs(c, partition);
  }
  // Those that are not named come up when the gate is asked again.
  if (!files.examples.empty())
    out.add(Level::refuse, files,
            "This checkpoint file is malformed. Kafka will take the whole log directory offline.");
}

Outcome malformed_checkpoint(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    refuse_checkpoints(c, dir.facts.kafka.bad_checkpoints, out);
    if (const auto& files = dir.facts.kafka.discarded_checkpoints; files.count > 0) {
      const bool survives = c.node.kafka.survives_bad_checkpoint_numbers;
      out.add(
          refuse_if(!survives), files,
          survives
              ? "This checkpoint file is malformed. "
                "Kafka will start, but will use 0 for every offset in the file."
              : "This checkpoint file is malformed. Kafka will take the whole log directory offline.");
    }
  }
  return out;
}

constexpr Rule malformed_checkpoint_rule{
    .id = "layout.malformed-checkpoint",
    .needs = {Need::contents},
    .check = malformed_checkpoint,
    .summary = "A checkpoint file is malformed.",
    .why =
        "Kafka treats a wrong version, a wrong count or a bad line as a disk failure, even if its log says that it resets the checkpoint. "
        "A missing or empty file is valid. "
        "The exception is leader-epoch-checkpoint in a partition with tiered storage.",
    .example =
        "After a power failure, replication-offset-checkpoint contains only zero bytes. "
        "The broker logs \"Malformed line in checkpoint file\", and takes the whole log directory offline.",
    .remedy =
        "Move the file aside, and Kafka will write a new one. "
        "If the file is recovery-point-offset-checkpoint, run kafka-preflight verify first. "
        "Without that file, a start after an unclean shutdown checks every segment again.",
    .source = "CheckpointFile; CheckpointFileWithFailureHandler",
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
                        "Kafka cannot use this partition.metadata file. "
                        "It will take the whole log directory offline, or exit.");
}

constexpr Rule malformed_partition_metadata_rule{
    .id = "layout.malformed-partition-metadata",
    .needs = {Need::contents},
    .check = malformed_partition_metadata,
    .summary = "A partition.metadata file is malformed.",
    .why =
        "This file holds the id of the topic that the records belong to. "
        "A crash can leave it empty or filled with zeros.",
    .example =
        "After a power failure, orders-0/partition.metadata contains only zero bytes. "
        "The broker cannot read the topic id, and takes the log directory offline with all its other partitions.",
    .remedy =
        "Copy partition.metadata from another partition or replica of the same topic. "
        "If the file is in the metadata log, just move it out. "
        "If the name of its directory ends in -delete or -stray, move that whole directory out of the log directory.",
    .source = "PartitionMetadataReadBuffer",
    .cause = Cause::corruption,
    .log_lines = {"Error while reading partition metadata file", "PartitionMetadataReadBuffer",
                  "to log for topic partition __cluster_metadata-0"},
    .supersedes = {"replica."},
};

Outcome missing_topic_id(const Context& c) {
  if (c.node.settings.zookeeper_mode || !c.node.kafka.needs_topic_ids) return not_applicable();
  if (c.node.kafka.strays_logs_without_topic_id) {
    return refuse_tallies(
        c, &LogDirContent::records_without_topic_id,
        "This partition has records but no partition.metadata. "
        "Kafka will set it aside as a stray, and start the replica with an empty log.");
  }
  auto out =
      refuse_tallies(c, &LogDirContent::records_without_topic_id,
                     "This partition has records but no partition.metadata. Kafka will not start.");
  std::ranges::move(
      refuse_tallies(c, &LogDirContent::empty_without_topic_id,
                     "This empty partition has no partition.metadata. Kafka will not start.")
          .findings,
      std::back_inserter(out.findings));
  return out;
}

constexpr Rule missing_topic_id_rule{
    .id = "layout.missing-topic-id",
    .needs = {Need::contents},
    .check = missing_topic_id,
    .summary = "A partition has no partition.metadata file.",
    .why =
        "A KRaft broker identifies a partition by the topic id in this file. "
        "Kafka flushes the file late, so a crash can lose it.",
    .example =
        "You restore the segments of orders-0, but not its partition.metadata. "
        "Kafka 3.9 renames the directory to end in -stray, and creates an empty orders-0 in its place.",
    .remedy =
        "Copy partition.metadata from another partition or replica of the same topic. "
        "If the topic no longer exists, stop the broker and move the partition's directory out of the log directory.",
    .source = "KAFKA-16814; LogManager.isStrayKraftReplica",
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
