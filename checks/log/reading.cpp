// What any kind of log can have, and what could not be read or listed.
#include "preflight/base/paths.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/command.hpp"

namespace preflight {
namespace {

constexpr Rule torn_tail_rule{
    .id = "log.torn-tail",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::logs},
    .reports =
        [](const Damage& d) {
          return d.effect == Effect::cuts_tail && d.fault != Fault::read_error;
        },
    .summary = "a log ends in a half-written entry",
    .why = "It is what a crash leaves, and the next start cuts it.",
    .remedy = "nothing",
    .cause = Cause::corruption,
};

constexpr Rule read_error_rule{
    .id = "log.read-error",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::logs},
    .reports = [](const Damage& d) { return d.fault == Fault::read_error; },
    .summary = "something in the place of a log file cannot be read as one",
    .why =
        "The server opens it without looking at its type or size, and takes the error for a failed disk.",
    .remedy = "check the disk and the kernel's log; copy what is readable to a sound disk",
    .cause = Cause::unreadable_file,
    .hints = {{"FileTxnIterator.createInputArchive", Cause::unreadable_file}},
};

Outcome unlisted_damage(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.scan.unlisted == 0) continue;
    auto& finding =
        out.refuse(dir.facts.path, fmt::format("{} more are damaged than are listed",
                                               counted(dir.facts.scan.unlisted, "place")));
    finding.irreversible = std::ranges::all_of(
        dir.facts.scan.damage, [](const Damage& each) { return spoils_the_start(each.effect); });
  }
  return out;
}

constexpr Rule too_much_damage_rule{
    .id = "log.too-much-damage",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::logs},
    .check = unlisted_damage,
    .summary = "a directory has more damage than a report lists",
    .why = "The 200 gravest places are listed. So many mean a failing disk or a bad restore.",
    .remedy = "rebuild the directory from the other replicas, on a sound disk",
    .cause = Cause::corruption,
};

Outcome unchecked_recovery(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    const auto& scan = dir.facts.scan;
    if (scan.unchecked_bytes == 0) continue;
    auto message = fmt::format(
        "the next start will recover more than a gate reads: {} were read, and {} are left",
        byte_size(scan.bytes), byte_size(scan.unchecked_bytes));
    if (scan.unchecked.count > 0) {
      Strings names;
      for (const auto& example : scan.unchecked.examples)
        names.emplace_back(file_name(example.path));
      message +=
          fmt::format(", in {} ({}{})", counted(scan.unchecked.count, "partition"), join(names),
                      scan.unchecked.count > std::ssize(names) ? " and others" : "");
    }
    if (scan.unchecked_last_copies > 0)
      message +=
          fmt::format("; for {} of them this is the last in-sync copy", scan.unchecked_last_copies);
    auto& finding = out.unknown(dir.facts.path, message);
    if (!c.request.boot) finding.command = command_for(c, c.operation(), {{"deep"}});
  }
  return out;
}

constexpr Rule recovery_unchecked_rule{
    .id = "log.recovery-unchecked",
    .needs = {Need::partition_logs},
    .check = unchecked_recovery,
    .summary = "the recovery after a crash is too large for a gate to read",
    .why =
        "The next start checks all of it, and cuts at the first bad batch. "
        "A gate reads as much as its budget allows: last in-sync copies first, then the smallest ranges.",
    .remedy =
        "read it all with --deep, or raise recovery_limit_bytes in the policy. Under --boot, boot_seconds limits the reading too",
    .cause = Cause::corruption,
};

}  // namespace

Rules log_reading_rules() {
  return {torn_tail_rule, read_error_rule, too_much_damage_rule, recovery_unchecked_rule};
}

}  // namespace preflight
