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
    .summary = "A log ends in an entry that was only partly written.",
    .why = "This is normal after a crash. The next start removes the incomplete entry.",
    .example =
        "The power fails while broker 3 writes a batch to orders-0. "
        "At the next start, log recovery removes the incomplete batch, and keeps all batches before it.",
    .remedy = "No action is needed.",
    .source = "LogSegment.recover; FileTxnLog.FileTxnIterator",
    .cause = Cause::corruption,
};

constexpr Rule read_error_rule{
    .id = "log.read-error",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .needs = {Need::logs},
    .reports = [](const Damage& d) { return d.fault == Fault::read_error; },
    .summary = "Something has the name of a log file, but cannot be read as one.",
    .why =
        "The server opens it without checking its type or size. "
        "It treats the error as a disk failure.",
    .example =
        "After a bad restore, log.d3 in ZooKeeper's version-2 directory is a directory and not a file. "
        "ZooKeeper cannot open it as a transaction log, and does not start.",
    .remedy =
        "Check the disk and the kernel's log (dmesg). "
        "Then copy what is readable to a healthy disk.",
    .source = "FileRecords.openChannel; FileTxnLog.FileTxnIterator",
    .cause = Cause::unreadable_file,
    .hints = {{"FileTxnIterator.createInputArchive", Cause::unreadable_file}},
};

Outcome unlisted_damage(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.scan.unlisted == 0) continue;
    auto& finding = out.refuse(
        dir.facts.path,
        fmt::format(
            "This directory has more damage than a report can list. This report leaves out {}.",
            counted(dir.facts.scan.unlisted, "damaged place")));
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
    .summary = "A directory has more damage than a report can list.",
    .why =
        "A report lists the 200 most serious places in each directory. "
        "So much damage means that the disk is failing, or that a restore went wrong.",
    .example =
        "A failing disk has damaged 350 segments in /data/2/kafka. "
        "The report lists 200 places, and this finding counts the other 150.",
    .remedy = "Use a healthy disk, and rebuild the directory from the other replicas.",
    .source = "kafka-preflight-verify(1)",
    .cause = Cause::corruption,
};

Outcome unchecked_recovery(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    const auto& scan = dir.facts.scan;
    if (scan.unchecked_bytes == 0) continue;
    auto message = fmt::format(
        "The next start will recover more data than this check can read. "
        "{} were read, and {} are left",
        byte_size(scan.bytes), byte_size(scan.unchecked_bytes));
    if (scan.unchecked.count > 0) {
      Strings names;
      for (const auto& example : scan.unchecked.examples)
        names.emplace_back(file_name(example.path));
      message +=
          fmt::format(", in {} ({}{})", counted(scan.unchecked.count, "partition"), join(names),
                      scan.unchecked.count > std::ssize(names) ? " and others" : "");
    }
    message += '.';
    if (scan.unchecked_last_copies > 0)
      message += fmt::format(" For {} of them, this is the last in-sync replica.",
                             scan.unchecked_last_copies);
    auto& finding = out.unknown(dir.facts.path, message);
    if (!c.request.boot) finding.command = command_for(c, c.operation(), {{"deep"}});
  }
  return out;
}

constexpr Rule recovery_unchecked_rule{
    .id = "log.recovery-unchecked",
    .needs = {Need::partition_logs},
    .check = unchecked_recovery,
    .summary = "The next start will recover more data after a crash than this check can read.",
    .why =
        "Kafka checks all of that data, and truncates each log at its first bad batch. "
        "kafka-preflight reads only up to a limit. "
        "It reads the last in-sync replicas first, and then the partitions with the least data to recover.",
    .example =
        "Broker 3 crashed with 80 GiB of segments after their recovery points. "
        "kafka-preflight start reaches its limit before it has read them all. "
        "It answers unknown, because a bad batch may be in the rest.",
    .remedy =
        "Ask again with --deep to read everything, or raise recovery_limit_bytes in the policy file. "
        "With --boot, boot_seconds also limits how much is read.",
    .source = "LogLoader.recoverLog; kafka-preflight-policy(5)",
    .cause = Cause::corruption,
};

}  // namespace

Rules log_reading_rules() {
  return {torn_tail_rule, read_error_rule, too_much_damage_rule, recovery_unchecked_rule};
}

}  // namespace preflight
