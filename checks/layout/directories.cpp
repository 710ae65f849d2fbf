// The configured directories themselves, and their locks.
#include "preflight/base/paths.hpp"
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

bool same_place(const DirFacts& left, const DirFacts& right) {
  if (!left.file_id.empty()) return left.file_id == right.file_id;
  return !left.real_path.empty() && left.real_path == right.real_path;
}

Outcome duplicate_dir(const Context& c) {
  Outcome out;
  const auto& dirs = c.dirs;
  for (auto dir = dirs.begin(); dir != dirs.end(); ++dir) {
    const auto& name = dir->facts.configured;
    const auto twin = std::find_if(dirs.begin(), dir, [&](const Dir& earlier) {
      return same_place(earlier.facts, dir->facts);
    });
    if (twin != dir) {
      out.refuse(c.node.config_subject(),
                 fmt::format("\"{}\" and \"{}\" are the same directory. Kafka will exit.",
                             twin->facts.configured, name));
    } else if (c.node.settings.broker && std::ranges::count(c.node.settings.log_dirs, name) > 1) {
      out.refuse(c.node.config_subject(),
                 fmt::format("\"{}\" is listed twice. Kafka will exit.", name));
    }
  }
  return out;
}

constexpr Rule duplicate_dir_rule{
    .id = "layout.duplicate-dir",
    .when = before_a_start_or_edit,
    .needs = {Need::presence},
    .check = duplicate_dir,
    .summary = "The config names the same directory twice.",
    .why =
        "A symbolic link, a bind mount or even a slash at the end gives a directory a second name. "
        "Kafka treats each name as a separate directory.",
    .example =
        "The config has log.dirs=/var/lib/kafka/data and metadata.log.dir=/var/lib/kafka/data/ with a slash at the end. "
        "Kafka 3.9 reads the same meta.properties twice, and exits with \"Duplicate directory ID\".",
    .remedy =
        "List each directory only once. "
        "If metadata.log.dir is one of the log directories, write it exactly as in log.dirs.",
    .source = "LogManager.createAndValidateLogDirs; MetaPropertiesEnsemble.verify",
    .cause = Cause::layout,
    .log_lines = {"Duplicate log directory found"},
    .supersedes = {"meta.duplicate-directory-id", "layout.", "log."},
};

Outcome nested_dir(const Context& c) {
  Outcome out;
  for (const auto& outer : c.dirs) {
    for (const auto& inner : c.dirs) {
      if (!outer.facts.use.partitions || same_place(outer.facts, inner.facts) ||
          !is_within(inner.facts.real_path, outer.facts.real_path)) {
        continue;
      }
      out.refuse(
          outer.facts.path,
          fmt::format(
              "{} is inside this log directory. "
              "Kafka will treat it as a partition, and will either exit or set it aside as a stray.",
              inner.facts.path));
    }
  }
  return out;
}

constexpr Rule nested_dir_rule{
    .id = "layout.nested-dir",
    .needs = {Need::presence},
    .check = nested_dir,
    .summary = "A configured directory is inside a log directory.",
    .why = "Kafka loads every subdirectory of a log directory as a partition.",
    .example =
        "The config has log.dirs=/data/kafka and metadata.log.dir=/data/kafka/metadata. "
        "The broker tries to load \"metadata\" as a partition, and exits.",
    .remedy =
        "Move the inner directory out, so that it is next to the outer one. "
        "Use its new path in the config.",
    .source = "LogManager.loadLogs; LocalLog.parseTopicPartitionName",
    .cause = Cause::layout,
    .supersedes = {"layout.foreign-directory", "layout.foreign-file", "replica."},
};

Outcome not_a_directory(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.presence != Presence::wrong_type) continue;
    out.refuse(dir.facts.path,
               "This path, or a part of it, is not a directory. The server cannot use it.");
  }
  return out;
}

constexpr Rule not_a_directory_rule{
    .id = "layout.not-a-directory",
    .when = before_a_start_or_edit,
    .nodes = every_node,
    .needs = {Need::presence},
    .check = not_a_directory,
    .summary = "A configured directory is a file.",
    .why =
        "A container runtime creates a file at the mount point if the source of the mount is a file. "
        "A mistyped path can also lead through a file.",
    .example =
        "A container mounts a file at /var/lib/kafka/data by mistake. "
        "The broker cannot use its only log directory, and does not start.",
    .remedy = "Correct the path, or move the file away and create the directory.",
    .source = "LogManager.createAndValidateLogDirs",
    .cause = Cause::layout,
    .log_lines = {"is not a readable log directory", "Unable to create storage directory",
                  "Not a directory"},
    .supersedes = {"meta.", "access.", "replica.", "zookeeper."},
};

Outcome lock_held(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    const auto& content = dir.facts.kafka;
    // kafka-storage takes no lock, and with -g it leaves a formatted directory alone.
    const bool is_skipped =
        c.operation().formats && c.request.ignore_formatted && dir.identity.parsed();
    if (content.lock != LockState::held || is_skipped) continue;
    const bool locks =
        dir.facts.use.partitions || (dir.facts.use.metadata_log && c.node.kafka.locks_metadata_dir);
    const auto holder =
        content.lock_holder ? fmt::format("Process {}", *content.lock_holder) : "Another process";
    out.add(
        refuse_if(locks), path_join(dir.facts.path, ".lock"),
        holder +
            (locks ? " holds this lock. A second server that uses this directory will exit."
                   : " holds this lock. "
                     "This Kafka release would not notice that, and would use the directory too."));
  }
  return out;
}

constexpr Rule lock_held_rule{
    .id = "layout.lock-held",
    .when = [](const Operation& it) { return it.expects_stopped; },
    .needs = {Need::contents},
    .check = lock_held,
    .summary = "Another process holds the lock on a directory.",
    .why =
        "The lock prevents two servers from writing to the same log. "
        "A .lock file that no process holds is harmless.",
    .example =
        "Broker 3 was started by hand and is still running. "
        "You start it again with systemctl, and the second process exits with \"Failed to acquire lock on file .lock\".",
    .remedy =
        "Stop that process, and do not remove the .lock file. "
        "If that process is this node, check first whether a restart is safe: kafka-preflight restart",
    .source = "LogManager.lockLogDirs; FileLock.tryLock; fcntl(2)",
    .cause = Cause::layout,
    .log_lines = {"Failed to acquire lock on file .lock"},
};

Outcome lock_unsupported(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    const auto lock = dir.facts.kafka.lock;
    if (lock != LockState::unsupported && lock != LockState::unreadable) continue;
    out.refuse(path_join(dir.facts.path, ".lock"),
               fmt::format("{} Kafka will take this log directory offline.",
                           lock == LockState::unsupported ? "The filesystem does not support locks."
                                                          : ".lock cannot be opened as a file."));
  }
  return out;
}

constexpr Rule lock_unsupported_rule{
    .id = "layout.lock-unsupported",
    .needs = {Need::contents},
    .check = lock_unsupported,
    .summary = "Kafka cannot lock a directory.",
    .why =
        "Kafka needs a POSIX lock on a regular file with the name .lock in each log directory. "
        "NFS without a lock service does not provide such locks.",
    .example =
        "You put a log directory on an NFS share whose lock service is not running. "
        "Kafka gets the error \"No locks available\", and takes the directory offline.",
    .remedy =
        "Use storage on which locks work. "
        "Make sure that .lock is a regular file, and that the service's user owns it.",
    .source = "LogManager.lockLogDirs; fcntl(2)",
    .cause = Cause::layout,
    .log_lines = {"No locks available", "Disk error while locking directory"},
};

}  // namespace

Rules layout_directories_rules() {
  return {duplicate_dir_rule, nested_dir_rule, not_a_directory_rule, lock_held_rule,
          lock_unsupported_rule};
}

}  // namespace preflight
