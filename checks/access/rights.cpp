// What the service's user, and the caller, may do with the files.
#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/unit.hpp"

namespace preflight {
namespace {

std::string user_and_group(const Account& user) {
  return fmt::format("{}:{}", shell_word(user.name), user.gid);
}

Outcome not_writable(const Context& c) {
  const auto& service = c.node.facts.service;
  Outcome out;
  for (const auto& dir : c.dirs) {
    const auto& denied = dir.facts.access.denied;
    const bool is_yet_to_be_made =
        dir.facts.presence == Presence::missing && is_made_by_systemd(service, dir.facts.real_path);
    if (denied.count == 0 || is_yet_to_be_made) continue;
    auto& finding =
        out.add(refuse_if(c.node.uses(dir)), denied,
                fmt::format("The server cannot use {}, because the user {} lacks a permission{}.",
                            dir.facts.path, service.user.name,
                            service.probed_as_user ? "" : " (inferred from modes and ACLs)"));
    const auto path = shell_word(dir.facts.path);
    if (dir.facts.presence == Presence::missing) {
      finding.remedy =
          "Check that the volume is mounted. Then create the directory for the service's user.";
      finding.command = fmt::format("install -d -o {} -g {} -m 750 {}",
                                    shell_word(service.user.name), service.user.gid, path);
    } else if (is_within(finding.subject, dir.facts.path)) {
      finding.command = fmt::format("chown -R {} {} && chmod -R u+rwX {}",
                                    user_and_group(service.user), path, path);
    } else {
      finding.remedy = "Give the service's user permission to enter this parent directory.";
      finding.command =
          fmt::format("setfacl -m u:{}:x {}", service.user.uid, shell_word(finding.subject));
    }
  }
  return out;
}

constexpr Rule not_writable_rule{
    .id = "access.not-writable",
    .when = before_a_start_or_edit,
    .nodes = every_node,
    .needs = {Need::access, Need::service},
    .check = not_writable,
    .summary = "The service's user lacks a permission that the server needs for its data.",
    .why =
        "One file that belongs to root, for example after a restore, can take a whole log directory offline. "
        "The gate checks every file and every parent directory as the service's user, with that user's groups and ACLs.",
    .example =
        "You copy orders-0 back from a backup as root, so its files belong to root. "
        "Broker 3 cannot open them and takes /var/lib/kafka/data offline. "
        "If that is its only log directory, the broker exits.",
    .remedy =
        "Stop the server. "
        "Then make the service's user the owner of the files again. "
        "Do not run the server as root, and do not use chmod 777.",
    .source = "LogManager.loadLogs; FileTxnSnapLog; access(2)",
    .cause = Cause::permissions,
    .log_lines = {"AccessDeniedException", "Permission denied", "Cannot write to data directory",
                  "Cannot write to snap directory", "Failed to create data directory",
                  "Unable to create data directory", "Unable to create snap directory"},
    .supersedes = {"meta.unreadable", "layout.lock-unsupported", "disk.probe-failed", "log.",
                   "replica.", "zookeeper."},
};

Outcome not_visible(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    const auto& facts = dir.facts;
    if (const auto& hidden = facts.access.hidden; hidden.count > 0 && !c.operation().audits) {
      out.unknown(
          facts.path,
          fmt::format(
              "kafka-preflight has no permission to look at {}, because it is not running as the user {}.",
              hidden.first().path, c.node.facts.service.user.name));
    } else if (facts.scan.barred.count > 0 &&
               (c.operation().audits || facts.access.denied.count == 0)) {
      out.add(Level::unknown, facts.scan.barred,
              "kafka-preflight has no permission to read this path.");
    }
  }
  return out;
}

constexpr Rule not_visible_rule{
    .id = "access.not-visible",
    .when = before_anything,
    .nodes = every_node,
    .needs = {Need::presence},
    .draws_on = {Probe::access, Probe::logs},
    .check = not_visible,
    .summary = "The user who runs kafka-preflight has no permission to look into a directory.",
    .why =
        "The gate cannot judge files that it cannot read. "
        "Only root and the service's own user can see everything.",
    .example =
        "You run the gate as your own user, but /var/lib/kafka/data belongs to kafka and has mode 750. "
        "The gate cannot read meta.properties or the logs, so its verdict is unknown.",
    .remedy = "Run kafka-preflight as root or as the service's user.",
    .source = "kafka-preflight(1); path_resolution(7)",
    .cause = Cause::permissions,
    .supersedes = {"meta.unreadable", "layout.lock-unsupported", "log.", "replica.", "retire.",
                   "zookeeper."},
    .always = true,
};

Outcome immutable(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.access.immutable.count == 0) continue;
    auto& finding = out.add(
        refuse_if(c.node.uses(dir)), dir.facts.access.immutable,
        "The server must be able to change or remove this path, but a file attribute prevents that, even for root.");
    if (dir.facts.presence == Presence::present)
      finding.command = "chattr -R -ia " + shell_word(dir.facts.path);
  }
  return out;
}

constexpr Rule immutable_rule{
    .id = "access.immutable",
    .when = before_a_start_or_edit,
    .nodes = every_node,
    .needs = {Need::access},
    .check = immutable,
    .summary = "A file or directory is immutable or append-only.",
    .why =
        "The immutable and append-only attributes override every permission. "
        "The server writes, renames and deletes files as soon as it starts.",
    .example =
        "A backup script runs chattr +i on a segment of orders-0 and does not undo it. "
        "The owner and mode look correct, but the broker's next start fails with the error: Operation not permitted.",
    .remedy =
        "Clear the attribute with chattr. "
        "But if the attribute is on an empty mount point, it is there as a protection, and it means that the volume is not mounted.",
    .source = "chattr(1)",
    .cause = Cause::permissions,
    .log_lines = {"Operation not permitted"},
    .supersedes = {"disk.probe-failed"},
};

Outcome wrong_user(const Context& c) {
  const auto& runner = c.request.command_user;
  if (!runner) return not_applicable();
  Outcome out;
  if (const auto& user = c.node.facts.service.user; runner->uid != user.uid) {
    out.refuse(c.node.config_subject(),
               fmt::format("The command would run as {}, but the service runs as {}. "
                           "The service may be unable to open the files that the command creates.",
                           runner->name, describe_user(c.node.facts.service)))
        .remedy = fmt::format("Put sudo -u {0} or runuser -u {0} -- before the command.",
                              shell_word(user.name));
  }
  return out;
}

constexpr Rule wrong_user_rule{
    .id = "access.wrong-user",
    .nodes = server_nodes,
    .applies = [](const Context& c) { return c.request.command_user.has_value(); },
    .needs = {Need::service},
    .check = wrong_user,
    .summary = "The command after -- would run as a different user than the service.",
    .why =
        "The files that the command creates belong to the user who runs it. "
        "The service may be unable to open them later.",
    .example =
        "You run kafka-server-start.sh once as root, and the broker creates new segments that belong to root. "
        "When systemd later starts the broker as the user kafka, the log directory goes offline.",
    .remedy =
        "Put sudo -u USER or runuser -u USER -- before the command, where USER is the service's user.",
    .source = "runuser(1); LogManager.loadLogs",
    .cause = Cause::permissions,
    .always = true,
};

Outcome world_writable(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.access.world_writable.count == 0) continue;
    out.add(Level::warn, dir.facts.access.world_writable,
            "Any user on this host can change this path.")
        .command = "chmod -R o-w " + shell_word(dir.facts.path);
  }
  return out;
}

constexpr Rule world_writable_rule{
    .id = "access.world-writable",
    .nodes = every_node,
    .needs = {Need::access},
    .check = world_writable,
    .summary = "Every user on the host can write to the data.",
    .why = "Any process on the host can change or delete records.",
    .example =
        "Somebody runs chmod 777 on /var/lib/kafka/data to get past a permission error. "
        "Any local account can now rename the directory of orders-0 or replace meta.properties.",
    .remedy = "Remove the write permission for other users.",
    .source = "chmod(1)",
};

Outcome judged_as_root(const Context& c) {
  const auto& service = c.node.facts.service;
  if (service.user.uid != 0) return not_applicable();
  const auto owner = c.node.unprivileged_owner();
  Outcome out;
  if (service.user_source == Source::caller) {
    out.warn(c.node.config_subject(),
             "The service's user could not be found, so the permissions were checked for root. "
             "Root passes every permission check.");
  } else if (service.user_source == Source::files && !owner.empty()) {
    out.warn(
        c.node.config_subject(),
        "Root owns the node's identity file (meta.properties or myid), but not its directory. "
        "The permissions were checked for root, and the service's real user may have no access.");
  }
  if (!out.findings.empty() && !owner.empty())
    out.findings[0].remedy =
        fmt::format("Name the service's user with --user. The user {} owns the directory.", owner);
  return out;
}

constexpr Rule judged_as_root_rule{
    .id = "access.judged-as-root",
    .when = [](const Operation& it) { return it.starts && !it.edits; },
    .nodes = every_node,
    .needs = {Need::service, Need::access},
    .check = judged_as_root,
    .summary = "The permissions were checked for root, because the service's user is not known.",
    .why =
        "Root passes every permission check, so the verdict says nothing about the user that really runs the server.",
    .example =
        "You format a new node as root, before its systemd unit exists. "
        "The files belong to root, and the gate finds no problem for root. "
        "The broker later starts as the user kafka and cannot write to them.",
    .remedy =
        "Name the service's user with --user. If the server really runs as root, pass --user root.",
    .source = "kafka-preflight-start(1)",
};

}  // namespace

Rules access_rights_rules() {
  return {not_writable_rule, not_visible_rule,    immutable_rule,
          wrong_user_rule,   world_writable_rule, judged_as_root_rule};
}

}  // namespace preflight
