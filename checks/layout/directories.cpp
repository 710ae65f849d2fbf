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
                 fmt::format("\"{}\" and \"{}\" are one directory: Kafka exits",
                             twin->facts.configured, name));
    } else if (c.node.settings.broker && std::ranges::count(c.node.settings.log_dirs, name) > 1) {
      out.refuse(c.node.config_subject(), fmt::format("\"{}\" is listed twice: Kafka exits", name));
    }
  }
  return out;
}

constexpr Rule duplicate_dir_rule{
    .id = "layout.duplicate-dir",
    .when = before_a_start_or_edit,
    .needs = {Need::presence},
    .check = duplicate_dir,
    .summary = "one directory appears twice in the config",
    .why =
        "A link, a bind mount or just a trailing slash gives it a second name, and Kafka counts names.",
    .remedy = "list each directory once, and spell metadata.log.dir exactly as in log.dirs",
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
              "{} lies inside it: Kafka takes that for a partition, and exits or sets it aside",
              inner.facts.path));
    }
  }
  return out;
}

constexpr Rule nested_dir_rule{
    .id = "layout.nested-dir",
    .needs = {Need::presence},
    .check = nested_dir,
    .summary = "a directory lies inside a log dir",
    .why = "Kafka loads every subdirectory of a log dir as a partition.",
    .remedy = "move the inner directory out, beside the other",
    .cause = Cause::layout,
    .supersedes = {"layout.foreign-directory", "layout.foreign-file", "replica."},
};

Outcome not_a_directory(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.presence != Presence::wrong_type) continue;
    out.refuse(dir.facts.path,
               "this, or a part of its path, is no directory: the server cannot use it");
  }
  return out;
}

constexpr Rule not_a_directory_rule{
    .id = "layout.not-a-directory",
    .when = before_a_start_or_edit,
    .nodes = every_node,
    .needs = {Need::presence},
    .check = not_a_directory,
    .summary = "a configured directory is a file",
    .why =
        "A container runtime creates a file where a mount's source is one, and a typo can lead through one.",
    .remedy = "correct the path, or move the file away and create the directory",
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
        content.lock_holder ? fmt::format("process {}", *content.lock_holder) : "another process";
    out.add(refuse_if(locks), path_join(dir.facts.path, ".lock"),
            holder + (locks ? " holds it: a second server exits"
                            : " holds it, and this release would not notice"));
  }
  return out;
}

constexpr Rule lock_held_rule{
    .id = "layout.lock-held",
    .when = [](const Operation& it) { return it.expects_stopped; },
    .needs = {Need::contents},
    .check = lock_held,
    .summary = "another process holds a directory's lock",
    .why =
        "The lock keeps two servers from writing one log. A .lock file that nobody holds is harmless.",
    .remedy = "stop that process, and leave .lock alone; if it is this node, ask the restart gate",
    .cause = Cause::layout,
    .log_lines = {"Failed to acquire lock on file .lock"},
};

Outcome lock_unsupported(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    const auto lock = dir.facts.kafka.lock;
    if (lock != LockState::unsupported && lock != LockState::unreadable) continue;
    out.refuse(path_join(dir.facts.path, ".lock"),
               fmt::format("{}: Kafka takes the directory offline",
                           lock == LockState::unsupported ? "the filesystem offers no locks"
                                                          : "it cannot be opened as a file"));
  }
  return out;
}

constexpr Rule lock_unsupported_rule{
    .id = "layout.lock-unsupported",
    .needs = {Need::contents},
    .check = lock_unsupported,
    .summary = "a directory cannot be locked",
    .why =
        "Kafka needs a POSIX lock on a regular file .lock, which NFS without a lock service does not give.",
    .remedy = "use storage with working locks, and make .lock a regular file of the service's user",
    .cause = Cause::layout,
    .log_lines = {"No locks available", "Disk error while locking directory"},
};

}  // namespace

Rules layout_directories_rules() {
  return {duplicate_dir_rule, nested_dir_rule, not_a_directory_rule, lock_held_rule,
          lock_unsupported_rule};
}

}  // namespace preflight
