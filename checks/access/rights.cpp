// What the service's user, and the caller, may do with the files.
#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/rules/rule.hpp"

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
    if (denied.count == 0) continue;
    auto& finding =
        out.add(refuse_if(c.node.uses(dir)), denied,
                fmt::format("the server cannot use {}{}", dir.facts.path,
                            service.probed_as_user ? "" : " (inferred from modes and ACLs)"));
    const auto path = shell_word(dir.facts.path);
    if (dir.facts.presence == Presence::missing) {
      finding.remedy =
          "check that the volume is mounted, then create the directory for the service's user";
      finding.command = fmt::format("install -d -o {} -g {} -m 750 {}",
                                    shell_word(service.user.name), service.user.gid, path);
    } else if (is_within(finding.subject, dir.facts.path)) {
      finding.command = fmt::format("chown -R {} {} && chmod -R u+rwX {}",
                                    user_and_group(service.user), path, path);
    } else {
      finding.remedy = "let the service's user pass through that directory";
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
    .summary = "the service's user may not do all that the server needs",
    .why =
        "One root-owned file after a restore takes a whole directory offline. "
        "The whole tree and every ancestor are tried as the service's user, with its groups and ACLs.",
    .remedy =
        "stop the server, then give the files back to its user; do not run it as root or use chmod 777",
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
      out.unknown(facts.path, fmt::format("the caller is not {} and may not look at {}",
                                          c.node.facts.service.user.name, hidden.first().path));
    } else if (facts.scan.barred.count > 0 &&
               (c.operation().audits || facts.access.denied.count == 0)) {
      out.add(Level::unknown, facts.scan.barred, "it may not be read");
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
    .summary = "the caller may not look into a directory",
    .why =
        "What cannot be read cannot be judged. Only root and the service's own user see everything.",
    .remedy = "run it as root or as the service's user",
    .cause = Cause::permissions,
    .supersedes = {"meta.unreadable", "layout.lock-unsupported", "log.", "replica.", "retire.",
                   "zookeeper."},
    .always = true,
};

Outcome immutable(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.access.immutable.count == 0) continue;
    auto& finding = out.add(refuse_if(c.node.uses(dir)), dir.facts.access.immutable,
                            "not even root can change or remove it, and the server must");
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
    .summary = "a file or directory is immutable or append-only",
    .why =
        "The flag overrides every permission. The server renames and deletes files from its first second.",
    .remedy =
        "clear the flag; on a bare mount point it is a guard, and means that the volume is not mounted",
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
               fmt::format("the command would run as {}, and the service runs as {}", runner->name,
                           describe_user(c.node.facts.service)))
        .remedy = fmt::format("put `sudo -u {0}` or `runuser -u {0} --` before the command",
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
    .summary = "the command after -- would run as another user than the service",
    .why = "What it creates, the service could not open later.",
    .remedy = "put sudo -u or runuser -u before the command",
    .cause = Cause::permissions,
    .always = true,
};

Outcome world_writable(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.access.world_writable.count == 0) continue;
    out.add(Level::warn, dir.facts.access.world_writable, "any local user can change it").command =
        "chmod -R o-w " + shell_word(dir.facts.path);
  }
  return out;
}

constexpr Rule world_writable_rule{
    .id = "access.world-writable",
    .nodes = every_node,
    .needs = {Need::access},
    .check = world_writable,
    .summary = "anyone may write to the data",
    .why = "Any local process can then change or remove records.",
    .remedy = "take the write permission away from others",
};

Outcome judged_as_root(const Context& c) {
  const auto& service = c.node.facts.service;
  if (service.user.uid != 0) return not_applicable();
  const auto owner = c.node.unprivileged_owner();
  Outcome out;
  if (service.user_source == Source::caller) {
    out.warn(
        c.node.config_subject(),
        "nothing shows the service's user, so access was judged for root, who may do anything");
  } else if (service.user_source == Source::files && !owner.empty()) {
    out.warn(
        c.node.config_subject(),
        "root owns the node's identity file, but not its directory: access was judged for root, and the service's user may be locked out");
  }
  if (!out.findings.empty() && !owner.empty())
    out.findings[0].remedy =
        fmt::format("name the service's user with --user; {} owns the directory", owner);
  return out;
}

constexpr Rule judged_as_root_rule{
    .id = "access.judged-as-root",
    .when = [](const Operation& it) { return it.starts && !it.edits; },
    .nodes = every_node,
    .needs = {Need::service, Need::access},
    .check = judged_as_root,
    .summary = "access was judged for root, for want of a better answer",
    .why = "Root passes every permission check, so the verdict says nothing about the real user.",
    .remedy = "name the service's user with --user (--user root, if that is true)",
};

}  // namespace

Rules access_rights_rules() {
  return {not_writable_rule, not_visible_rule,    immutable_rule,
          wrong_user_rule,   world_writable_rule, judged_as_root_rule};
}

}  // namespace preflight
