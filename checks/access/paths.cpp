// The files and directories that the server needs besides its data.
#include "preflight/rules/paths.hpp"

#include <set>

#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/view/unit.hpp"

namespace preflight {
namespace {

/// The sandbox has its own rule, and what systemd provides cannot be seen before the start.
bool is_up_to_the_unit(const ServiceFacts& service, const NeededPath& needed) {
  const auto* entry = sandbox_at(service, needed.real_path);
  if (entry == nullptr) return false;
  if (entry->reach == Reach::made)
    return (writes(needed.use) && (needed.makes_folder || folder_of(needed) == entry->path)) ||
           needed.real_path == entry->path;
  if (entry->reach == Reach::read_only || entry->reach == Reach::bound_read_only)
    return writes(needed.use);
  return entry->reach >= Reach::elsewhere && needed.use != PathUse::exist;
}

/// A directory on the way is closed, which says nothing of the rights below it.
bool is_barred_above(const NeededPath& needed) {
  const bool is_a_log = needed.use == PathUse::write_file || needed.use == PathUse::rotate_file;
  return needed.state == PathState::denied && needed.obstacle != needed.path &&
         !(is_a_log && needed.obstacle == parent_path(needed.path));
}

std::string fault_of(const NeededPath& needed, const Account& user) {
  switch (needed.state) {
    case PathState::missing:
      return needed.makes_folder
                 ? fmt::format(
                       "This path does not exist, and the user {} has no permission to create it",
                       user.name)
                 : "This path does not exist";
    case PathState::wrong_type:
      return "This path is a directory where a file is needed, or a file where a directory is needed";
    case PathState::denied:
      if (is_barred_above(needed) || needed.use == PathUse::enter)
        return fmt::format("The user {} has no permission to enter this directory", user.name);
      if (needed.use == PathUse::run_file)
        return fmt::format("The user {} has no permission to run this file", user.name);
      return fmt::format("The user {} has no permission to {} this path", user.name,
                         writes(needed.use) ? "write to" : "read");
    case PathState::too_open:
      return "Other users can read or change this file, which the JVM does not accept";
    case PathState::read_only:
      return "This path is on a read-only filesystem";
    case PathState::no_exec:
      return "This path is on a filesystem that is mounted with noexec";
    default:
      return "The filesystem returns an I/O error for this path";
  }
}

/// A directory for logs may be one that others use too, such as /var/log.
bool is_the_servers_own(std::string_view folder) {
  return contains(folder, "kafka") || contains(folder, "zookeeper") || file_name(folder) == "logs";
}

void advise_on_writing(const NeededPath& needed, const Account& user, Finding& finding) {
  const auto folder = folder_of(needed);
  const auto owner = fmt::format("-o {} -g {}", shell_word(user.name), user.gid);
  if (needed.state == PathState::missing) {
    finding.remedy =
        "Check that the directory's volume is mounted. Then create the directory for the service's user.";
    finding.command = fmt::format("install -d {} -m 750 {}", owner, shell_word(folder));
  } else if (needed.state == PathState::denied) {
    finding.remedy =
        "Give the service's user permission to write there, or choose another path. "
        "If that user is the owner, use chmod instead of this command.";
    const bool whole = needed.makes_folder && is_the_servers_own(folder);
    finding.command = fmt::format("setfacl {}-m u:{}:rwX {}", whole ? "-R " : "", user.uid,
                                  shell_word(whole ? folder : needed.obstacle));
  } else if (needed.use == PathUse::unpack_into) {
    finding.remedy = fmt::format(
        "Set {} in {} to a directory that the service's user can write to, on a filesystem without noexec.",
        needed.named_by,
        needed.harm == Harm::compression_fails ? "KAFKA_OPTS" : "the JVM's options");
  } else if (needed.state == PathState::read_only) {
    finding.remedy = "Make that filesystem writable, or choose another path.";
  }
}

void advise(const NeededPath& needed, const Account& user, Finding& finding) {
  const auto obstacle = shell_word(needed.obstacle);
  if (writes(needed.use) && !is_barred_above(needed))
    return advise_on_writing(needed, user, finding);
  if (needed.state == PathState::too_open ||
      (needed.state == PathState::denied && needed.use == PathUse::read_private_file &&
       needed.obstacle == needed.path)) {
    finding.remedy =
        "Make the service's user the owner of the file, and remove the permissions of all other users.";
    finding.command = fmt::format("chown {} {} && chmod 600 {}", user.uid, obstacle, obstacle);
  } else if (needed.state == PathState::denied) {
    const bool is_the_file = needed.obstacle == needed.path && needed.use != PathUse::enter;
    const std::string_view on_the_file = needed.use == PathUse::run_file ? "rx" : "r";
    finding.remedy =
        "Give the service's user that permission, and run the gate again. "
        "If that user is the owner, use chmod instead of this command.";
    finding.command =
        fmt::format("setfacl -m u:{}:{} {}", user.uid, is_the_file ? on_the_file : "x", obstacle);
  }
}

Outcome path_unusable(const Context& c) {
  const auto& service = c.node.facts.service;
  auto out = resting_on(Need::every_path);
  auto paths = gravest_for_each_folder(service.paths);
  std::ranges::stable_sort(paths, {}, &NeededPath::harm);
  std::set<std::string> closed_folders;
  for (const auto* needed : paths) {
    if (needed->state <= PathState::usable || is_up_to_the_unit(service, *needed)) continue;
    if (is_barred_above(*needed) && !closed_folders.insert(needed->obstacle).second) continue;
    auto& finding =
        add_path_finding(out, *needed, needed->obstacle, fault_of(*needed, service.user));
    advise(*needed, service.user, finding);
    if (service.unit && service.unit->prepares && needed->harm != Harm::unit_fails) {
      finding.level = Level::warn;
      finding.message +=
          " You can ignore this if an ExecStartPre= command of the unit prepares this path.";
    }
  }
  return out;
}

constexpr Rule path_unusable_rule{
    .id = "access.path-unusable",
    .when = [](const Operation& it) { return it.starts && !it.formats; },
    .nodes = server_nodes,
    .needs = {Need::unit_and_paths, Need::service},
    .check = path_unusable,
    .summary =
        "The service's user cannot use a file or directory that the server needs besides its data.",
    .why =
        "A running server does not notice that its key store, its JAAS file or the directory of its GC log is gone. "
        "The problem appears only at the next start. "
        "The paths come from the config, the unit and the JVM's options. "
        "The contents of the files are not checked. "
        "A ZooKeeper-mode broker whose key store is set dynamically does not open the key store in its config, so waive the rule for that path.",
    .example =
        "A certificate renewal replaces /etc/kafka/ssl/broker.jks with a file that only root can read. "
        "Broker 3 keeps running for weeks. "
        "At its next restart it exits with the error: Failed to load SSL keystore.",
    .remedy = "Put the file or directory back, or correct the setting that names it.",
    .source = "DefaultSslEngineFactory; systemd.exec(5); java(1)",
    .cause = Cause::permissions,
    .log_lines = {"Failed to load SSL keystore", "Failed to load PEM SSL keystore",
                  "Error opening log file", "Error opening zip file or JAR manifest missing",
                  "Password file read access must be restricted",
                  "Exception while loading Zookeeper JAAS login context",
                  "failed to map segment from shared object"},
};

}  // namespace

Rules access_paths_rules() { return {path_unusable_rule}; }

}  // namespace preflight
