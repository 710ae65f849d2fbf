// What the service's unit does to the next start.
#include "preflight/base/unicode.hpp"
#include "preflight/rules/paths.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/unit.hpp"

namespace preflight {
namespace {

Outcome not_reloaded(const Context& c) {
  const auto& unit = c.node.facts.service.unit;
  if (!unit) return not_applicable();
  Outcome out;
  if (unit->changed_file.empty()) return out;
  out.warn(
         unit->changed_file,
         fmt::format(
             "This file has changed since systemd loaded {}. Until a reload or a reboot, a start uses the old settings. {}",
             unit->name,
             c.node.facts.service.pid
                 ? "The gate checked the user and the limits of the running server."
                 : "The gate checked the new settings in the files."))
      .command = "systemctl daemon-reload";
  return out;
}

constexpr Rule not_reloaded_rule{
    .id = "unit.not-reloaded",
    .nodes = server_nodes,
    .needs = {Need::unit_and_paths},
    .draws_on = {Probe::service},
    .check = not_reloaded,
    .summary = "The systemd unit has changed, but systemd has not reloaded it.",
    .why =
        "systemd starts a service with the settings that it has loaded, not with the settings in the files. "
        "The change then takes effect at a later reload or reboot, when nobody expects it.",
    .example =
        "You raise LimitNOFILE= in a drop-in file of kafka.service and restart the broker without a reload. "
        "The broker starts with the old limit.",
    .remedy = "Reload systemd, and run the gate again.",
    .source = "systemctl(1); systemd.unit(5)",
    .log_lines = {"changed on disk. Run 'systemctl daemon-reload'"},
};

/// What the entry does to a path that the server uses; empty where it does no harm.
std::string_view effect_of(const SandboxEntry& entry, bool is_written, bool must_be_the_hosts) {
  switch (entry.reach) {
    case Reach::read_only:
    case Reach::bound_read_only:
      return is_written ? "makes this path read-only for the service" : "";
    case Reach::scratch:
      return must_be_the_hosts
                 ? "gives the service an empty directory at this path, which is deleted at each stop"
                 : "";
    case Reach::emptied:
    case Reach::hidden:
      return "hides this path from the service";
    default:
      return "";
  }
}

void add_remedy(const UnitFacts& unit, const SandboxEntry& entry, const std::string& folder,
                Finding& finding) {
  if (entry.reach == Reach::read_only && entry.path != folder) {
    finding.remedy = "Add the directory to ReadWritePaths= in the unit. The directory must exist.";
    finding.command = command_to_extend(unit, "Service", "ReadWritePaths", folder);
  }
}

void judge_directory(const Context& c, const DirFacts& dir, Outcome& out) {
  const auto& service = c.node.facts.service;
  const auto* entry = sandbox_at(service, dir.real_path);
  if (entry == nullptr) return;
  if (entry->reach == Reach::elsewhere) {
    out.warn(
           dir.path,
           fmt::format(
               "Because of {} in {}, the service sees a different directory at this path than a shell does.",
               entry->setting, service.unit->name))
        .remedy =
        "Trust the verdict of the unit's start hook, which sees what the server sees. From a shell, name the real directory with --override.";
  } else if (const auto effect = effect_of(*entry, true, true); !effect.empty()) {
    add_remedy(
        *service.unit, *entry, dir.real_path,
        out.refuse(dir.path, fmt::format("{} in {} {}. The server cannot keep its data there.",
                                         entry->setting, service.unit->name, effect)));
  }
}

void judge_path(const Context& c, const NeededPath& needed, Outcome& out) {
  const auto& service = c.node.facts.service;
  // systemd looks at those from outside.
  const auto* entry =
      needed.use == PathUse::exist ? nullptr : sandbox_at(service, needed.real_path);
  if (entry == nullptr || needed.real_path.empty()) return;
  const auto folder = folder_of(needed);
  const bool is_there_anyway = writes(needed.use) && (folder == entry->path || needed.makes_folder);
  const auto effect = effect_of(*entry, writes(needed.use), !is_there_anyway);
  if (effect.empty()) return;
  auto& finding =
      add_path_finding(out, needed, needed.path,
                       fmt::format("{} in {} {}", entry->setting, service.unit->name, effect));
  add_remedy(*service.unit, *entry, folder, finding);
  // systemd does not start a unit with a missing path in that list.
  if (!finding.command.empty() && needed.makes_folder) {
    finding.command =
        fmt::format("{{ test -d {0} || install -d -o {1} {0}; }} && {2}", shell_word(folder),
                    shell_word(service.user.name), finding.command);
  }
}

Outcome sandbox_blocks(const Context& c) {
  const auto& service = c.node.facts.service;
  if (!service.unit) return not_applicable();
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (c.node.uses(dir)) judge_directory(c, dir.facts, out);
  }
  for (const auto* needed : gravest_for_each_folder(service.paths)) judge_path(c, *needed, out);
  return out;
}

constexpr Rule sandbox_blocks_rule{
    .id = "unit.sandbox-blocks",
    .nodes = server_nodes,
    .needs = {Need::unit_and_paths, Need::presence},
    .draws_on = {Probe::service},
    .check = sandbox_blocks,
    .summary = "The sandbox of the systemd unit blocks a path that the server needs.",
    .why =
        "ProtectSystem=, ProtectHome=, PrivateTmp=, ReadOnlyPaths= and InaccessiblePaths= change what the service sees. "
        "A shell does not have these limits, so the path looks fine from there.",
    .example =
        "kafka.service has ProtectSystem=strict. "
        "You add /data/b/kafka to log.dirs, but not to ReadWritePaths=. "
        "The user kafka can write there from a shell, but the broker gets the error: Read-only file system.",
    .remedy =
        "Move the files to a path that the unit allows, or remove that setting from the unit.",
    .source = "systemd.exec(5)",
    .cause = Cause::read_only,
    .supersedes = {"mount.read-only"},
};

}  // namespace

Rules unit_service_rules() { return {not_reloaded_rule, sandbox_blocks_rule}; }

}  // namespace preflight
