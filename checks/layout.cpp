#include <map>

#include "families.hpp"
#include "preflight/model/paths.hpp"

namespace preflight {
namespace {

bool same_place(const DirFacts& left, const DirFacts& right) {
  if (!left.file_id.empty()) return left.file_id == right.file_id;
  return !left.real_path.empty() && left.real_path == right.real_path;
}

/// One refusal for each partition directory in which `pick` counts something.
Outcome refuse_tallies(const Context& c, Tally LogDirContent::* pick,
                       std::string_view consequence) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    const auto& tally = dir.facts.kafka.*pick;
    if (c.node.uses(dir) && tally.count > 0) out.add(Level::refuse, tally, consequence);
  }
  return out;
}

Outcome duplicate_dir(const Context& c) {
  Outcome out;
  const auto& dirs = c.node.dirs;
  for (auto dir = dirs.begin(); dir != dirs.end(); ++dir) {
    const auto& name = dir->facts.configured;
    const auto twin = std::find_if(dirs.begin(), dir, [&](const Dir& earlier) {
      return same_place(earlier.facts, dir->facts);
    });
    if (twin != dir) {
      out.refuse(c.node.config_subject(),
                 fmt::format("\"{}\" and \"{}\" are one directory: Kafka exits",
                             twin->facts.configured, name));
    } else if (c.node.settings.broker && std::ranges::count(c.node.settings.log_dirs, name) > 1) {
      out.refuse(c.node.config_subject(), fmt::format("\"{}\" is listed twice: Kafka exits", name));
    }
  }
  return out;
}

Outcome nested_dir(const Context& c) {
  Outcome out;
  for (const auto& outer : c.node.dirs) {
    for (const auto& inner : c.node.dirs) {
      if (!outer.facts.use.partitions || same_place(outer.facts, inner.facts) ||
          !is_within(inner.facts.real_path, outer.facts.real_path)) {
        continue;
      }
      out.refuse(outer.facts.path,
                 fmt::format("{} lies inside it: Kafka takes that for a partition, "
                             "and exits or sets it aside",
                             inner.facts.path));
    }
  }
  return out;
}

Outcome not_a_directory(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (dir.facts.presence != Presence::wrong_type) continue;
    out.refuse(dir.facts.path,
               "this, or a part of its path, is no directory: the server cannot use it");
  }
  return out;
}

Outcome foreign_directory(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (!dir.facts.use.partitions) continue;
    const auto& content = dir.facts.kafka;
    const auto unknown_here =
        "Kafka " + c.node.version.text() + " does not know this kind of directory, and exits";
    if (content.foreign_dirs.count > 0) {
      auto& finding = out.add(Level::refuse, content.foreign_dirs,
                              "not named like a partition: the whole broker exits");
      if (finding.subject.ends_with("/lost+found")) {
        finding.remedy =
            "use a subdirectory of the volume as the log dir, and move the data into it; "
            "fsck brings lost+found back, and it may hold recovered segments";
      }
    }
    if (content.stray_dirs.count > 0 && !c.node.kafka.knows_stray_dirs) {
      out.add(Level::refuse, content.stray_dirs, unknown_here);
    }
    if (content.has_remote_index_cache && !c.node.kafka.knows_remote_index_cache) {
      out.refuse(path_join(dir.facts.path, "remote-log-index-cache"), unknown_here);
    }
  }
  return out;
}

Outcome foreign_file(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (const auto& files = dir.facts.kafka.foreign_files; files.count > 0) {
      out.add(Level::refuse, files, "Kafka exits, hangs or loses the segment");
    }
  }
  return out;
}

Outcome duplicate_partition(const Context& c) {
  if (!c.node.settings.broker || c.node.dirs.size() < 2) return not_applicable();
  // On these releases a copy with another topic id is set aside as a stray before the comparison.
  const bool by_id = !c.node.settings.zookeeper_mode && c.node.kafka.strays_logs_without_topic_id;
  std::map<std::string, const DirFacts*> places;
  Tally twice;
  for (const auto& dir : c.node.dirs) {
    if (!dir.facts.use.partitions) continue;
    const auto place = [&](const std::string& name, const std::string& kind) {
      const auto [earlier, first] = places.emplace(name + "/" + kind, &dir.facts);
      if (!first)
        twice.add(path_join(dir.facts.path, name), "it is also in " + earlier->second->path);
    };
    for (const auto& topic : dir.facts.kafka.topics) {
      for (const auto index : topic.partitions) {
        place(fmt::format("{}-{}", topic.name, index), by_id ? topic.id : "");
      }
    }
    for (const auto& name : dir.facts.kafka.future_replicas) place(name, "/future");
  }
  Outcome out;
  if (twice.count > 0) out.add(Level::refuse, twice, "Kafka exits");
  return out;
}

Outcome misplaced_metadata_log(const Context& c) {
  if (c.node.settings.zookeeper_mode) return not_applicable();
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (dir.facts.kafka.metadata_log.empty() || dir.facts.use.metadata_log) continue;
    out.refuse(path_join(dir.facts.path, dir.facts.kafka.metadata_log),
               "the metadata log is here, but the config puts it in " +
                   c.node.settings.metadata_dir + ": Kafka exits");
  }
  return out;
}

Outcome malformed_checkpoint(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (const auto& files = dir.facts.kafka.bad_checkpoints; files.count > 0) {
      out.add(Level::refuse, files, "Kafka takes the whole directory offline");
    }
    if (const auto& files = dir.facts.kafka.discarded_checkpoints; files.count > 0) {
      const bool survives = c.node.kafka.survives_bad_checkpoint_numbers;
      out.add(refuse_if(!survives), files,
              survives ? "Kafka starts, and takes every offset in the file for 0"
                       : "Kafka takes the whole directory offline");
    }
  }
  return out;
}

Outcome malformed_partition_metadata(const Context& c) {
  return refuse_tallies(c, &LogDirContent::bad_topic_id_files,
                        "Kafka takes the whole directory offline, or exits");
}

Outcome missing_topic_id(const Context& c) {
  if (c.node.settings.zookeeper_mode || !c.node.kafka.needs_topic_ids) return not_applicable();
  const bool sets_aside = c.node.kafka.strays_logs_without_topic_id;
  return refuse_tallies(c, &LogDirContent::records_without_topic_id,
                        sets_aside
                            ? "it has records but no partition.metadata: Kafka sets it "
                              "aside as a stray and starts the replica empty"
                            : "it has records but no partition.metadata: Kafka does not start");
}

Outcome lock_held(const Context& c) {
  if (c.gate() != Gate::start && c.gate() != Gate::format) return not_applicable();
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    const auto& content = dir.facts.kafka;
    if (content.lock != LockState::held) continue;
    const bool locks =
        dir.facts.use.partitions || (dir.facts.use.metadata_log && c.node.kafka.locks_metadata_dir);
    const auto holder = content.lock_holder > 0 ? fmt::format("process {}", content.lock_holder)
                                                : "another process";
    out.add(refuse_if(locks), path_join(dir.facts.path, ".lock"),
            holder + (locks ? " holds it: a second server exits"
                            : " holds it, and this release would not notice"));
  }
  return out;
}

Outcome lock_unsupported(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    const auto lock = dir.facts.kafka.lock;
    if (lock != LockState::unsupported && lock != LockState::unreadable) continue;
    out.refuse(path_join(dir.facts.path, ".lock"),
               fmt::format("{}: Kafka takes the directory offline",
                           lock == LockState::unsupported ? "the filesystem offers no locks"
                                                          : "it cannot be opened as a file"));
  }
  return out;
}

}  // namespace

Rules layout_rules() {
  return {
      {.id = "layout.duplicate-dir",
       .check = duplicate_dir,
       .summary = "one directory appears twice in the config",
       .why = "A link, a bind mount or just a trailing slash gives it a second name, and Kafka "
              "counts names.",
       .remedy = "list each directory once, and spell metadata.log.dir exactly as in log.dirs",
       .log_lines = {"Duplicate log directory found"},
       .supersedes = {"meta.duplicate-directory-id", "layout.", "log."}},
      {.id = "layout.nested-dir",
       .check = nested_dir,
       .summary = "a directory lies inside a log dir",
       .why = "Kafka loads every subdirectory of a log dir as a partition.",
       .remedy = "move the inner directory out, beside the other",
       .supersedes = {"layout.foreign-directory", "layout.foreign-file", "replica."}},
      {.id = "layout.not-a-directory",
       .check = not_a_directory,
       .nodes = every_node,
       .summary = "a configured directory is a file",
       .why = "A container runtime creates a file where a mount's source is one, and a typo can "
              "lead through one.",
       .remedy = "correct the path, or move the file away and create the directory",
       .log_lines = {"is not a readable log directory", "Unable to create storage directory",
                     "Not a directory"},
       .supersedes = {"meta.", "access.", "replica.", "zookeeper."}},
      {.id = "layout.foreign-directory",
       .check = foreign_directory,
       .summary = "a log dir holds a directory that is no partition",
       .why = "Any subdirectory that is not named topic-N stops the broker: lost+found, .snapshot, "
              "a backup. Plain files do no harm.",
       .remedy = "move it out of the log dir",
       .log_lines = {"is not in the form of topic-partition"}},
      {.id = "layout.foreign-file",
       .check = foreign_file,
       .summary = "something that is named like one of Kafka's files is none",
       .why = "Kafka reads an offset from every name that ends like a segment or an index, and "
              "opens its files without looking at their type.",
       .remedy = "move it out of the log dir",
       .log_lines = {"offsetFromFile", "Illegal seek",
                     "larger than the maximum allowed segment size"},
       .supersedes = {"log.read-error", "log.start-fails"}},
      {.id = "layout.duplicate-partition",
       .check = duplicate_partition,
       .summary = "one partition is in two directories",
       .why = "It happens when a disk that was offline comes back after the replica was rebuilt on "
              "another, or when a move by hand left a copy.",
       .remedy = "keep the copy that was written last, and move the other out of the log dirs",
       .log_lines = {"Duplicate log directories"},
       .supersedes = {"replica."}},
      {.id = "layout.misplaced-metadata-log",
       .check = misplaced_metadata_log,
       .summary = "__cluster_metadata-0 is not in the metadata directory",
       .why = "Without metadata.log.dir the first entry of log.dirs holds it, so reordering the "
              "list moves it.",
       .remedy = "set metadata.log.dir to the directory that holds the current log, and move any "
                 "other copy out",
       .log_lines = {"Found unexpected metadata location in data directory"},
       .supersedes = {"replica."}},
      {.id = "layout.malformed-checkpoint",
       .check = malformed_checkpoint,
       .summary = "a checkpoint file is malformed",
       .why = "Kafka treats a wrong version, count or line as a failed disk, whatever its log says "
              "about resetting. A missing or empty file is valid.",
       .remedy =
           "move the file aside; Kafka writes a new one. If it is the recovery-point file, run "
           "`kafka-preflight verify` first, since an unclean start then rechecks every segment",
       .log_lines = {"Malformed line in checkpoint file", "Unrecognised version",
                     "Unrecognized version of the checkpoint", "entries in checkpoint file"}},
      {.id = "layout.malformed-partition-metadata",
       .check = malformed_partition_metadata,
       .summary = "a partition.metadata file is malformed",
       .why = "A crash can leave it empty or filled with zeros, and it names the topic that the "
              "records belong to.",
       .remedy = "copy partition.metadata from another partition or replica of the same topic. In "
                 "the metadata log, just move it out",
       .log_lines = {"Error while reading partition metadata file", "PartitionMetadataReadBuffer",
                     "to log for topic partition __cluster_metadata-0"},
       .supersedes = {"replica."}},
      {.id = "layout.missing-topic-id",
       .check = missing_topic_id,
       .summary = "a partition with records has no partition.metadata",
       .why = "A KRaft broker knows partitions by topic id. The file is flushed late, so a crash "
              "can lose it (KAFKA-16814).",
       .remedy = "copy partition.metadata from another partition or replica of the same topic",
       .log_lines = {"does not have a topic ID"},
       .supersedes = {"replica."}},
      {.id = "layout.lock-held",
       .check = lock_held,
       .summary = "another process holds a directory's lock",
       .why = "The lock keeps two servers from writing one log. A .lock file that nobody holds is "
              "harmless.",
       .remedy =
           "stop that process, and leave .lock alone; if it is this node, ask the restart gate",
       .log_lines = {"Failed to acquire lock on file .lock"}},
      {.id = "layout.lock-unsupported",
       .check = lock_unsupported,
       .summary = "a directory cannot be locked",
       .why = "Kafka needs a POSIX lock on a regular file .lock, which NFS without a lock service "
              "does not give.",
       .remedy =
           "use storage with working locks, and make .lock a regular file of the service's user",
       .log_lines = {"No locks available", "Disk error while locking directory"}},
  };
}

}  // namespace preflight
