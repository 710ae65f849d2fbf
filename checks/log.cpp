#include "families.hpp"
#include "preflight/checks/damage.hpp"
#include "preflight/model/wording.hpp"

namespace preflight {
namespace {

bool in_data(const Damage& damage, Effect effect) {
  return is_damage_to(Store::data_log, damage) && damage.effect == effect;
}

bool is_a_hole(const Damage& damage) {
  return has(std::array{Fault::gap, Fault::incomplete, Fault::unflushed}, damage.fault);
}

Outcome unchecked_recovery(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (dir.facts.scan.unchecked_bytes == 0) continue;
    out.unknown(
           dir.facts.path,
           fmt::format(
               "it was not shut down cleanly, and the {} that the next start will recover are over "
               "the limit of what a gate reads",
               byte_size(dir.facts.scan.unchecked_bytes)))
        .command = c.node.command(name_of(c.gate()), "--deep");
  }
  return out;
}

Outcome unlisted_damage(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (dir.facts.scan.unlisted == 0) continue;
    auto& finding =
        out.refuse(dir.facts.path, fmt::format("{} more are damaged than are listed",
                                               counted(dir.facts.scan.unlisted, "place")));
    finding.irreversible = std::ranges::all_of(dir.facts.scan.damage, [](const Damage& each) {
      return each.effect >= Effect::drops_records;
    });
  }
  return out;
}

Outcome unreadable_metadata(const Context& c) {
  const auto& metadata = c.node.facts.metadata;
  if (!metadata || !c.node.kafka.metadata_is_replayable || c.node.settings.zookeeper_mode)
    return not_applicable();
  Outcome out;
  if (!metadata->problem.empty())
    out.unknown(c.node.metadata_path(),
                "the metadata log cannot be replayed: " + metadata->problem);
  return out;
}

}  // namespace

Rules log_rules() {
  return {
      {.id = "log.records-dropped",
       .reports = [](const Damage& d) { return in_data(d, Effect::drops_records); },
       .summary = "the next start will cut valid records from a partition",
       .why = "At a bad batch, recovery cuts the segment and deletes every later one, with only a "
              "warning in the log. "
              "A replica fetches them again, but the last in-sync copy cannot.",
       .remedy = "copy the partition's whole directory aside, since the start destroys what could "
                 "still be salvaged; then accept the loss with the waiver",
       .log_lines = {"Found invalid messages in log segment",
                     "Found invalid offset during recovery",
                     "Deleting all segments because logEndOffset", "as part of log recovery"},
       .supersedes = {"log.suspect-entry"}},
      {.id = "log.start-fails",
       .reports = [](const Damage& d) { return in_data(d, Effect::fails); },
       .summary = "a damaged active segment stops the broker",
       .why = "After a clean shutdown Kafka trusts the files, and throws on a bad length where it "
              "would otherwise cut.",
       .remedy = "copy the partition's directory aside, then move .kafka_cleanshutdown out of the "
                 "log dir so that the start "
                 "recovers the log, and ask again: the gate then says what that would cut",
       .log_lines = {"smaller than minimum record overhead"}},
      {.id = "log.corrupt-batch",
       .reports =
           [](const Damage& d) {
             return in_data(d, Effect::nothing) && !is_a_hole(d) && !outside_any_checksum(d);
           },
       .summary = "a partition holds a damaged batch that the next start will not notice",
       .why = "The broker serves it, and consumers and followers fail there. A later crash may "
              "turn it into a cut. "
              "After an incomplete last batch, new records land behind the debris.",
       .remedy = "copy the partition's directory aside, and restore the segment from a backup or "
                 "another replica; or start with the waiver, and have consumers skip the batch",
       .log_lines = {"Record is corrupt (stored crc", "CorruptRecordException",
                     "Invalid record size"}},
      {.id = "log.missing-segment",
       .reports = [](const Damage& d) { return in_data(d, Effect::nothing) && is_a_hole(d); },
       .summary = "records are missing from the middle or the end of a log",
       .why = "Kafka does not notice, and consumers skip the offsets. Logs that show signs of "
              "compaction are exempt.",
       .remedy = "restore the segment from a backup or another replica, or accept the hole with "
                 "the waiver"},
      {.id = "log.suspect-entry",
       .reports =
           [](const Damage& d) { return in_data(d, Effect::nothing) && outside_any_checksum(d); },
       .summary = "an index entry or a leader epoch does not fit its log",
       .why = "Neither is under a checksum. The records are intact, but a read that starts there "
              "can fail.",
       .remedy =
           "for an index: once `kafka-preflight verify` finds no bad batch in that segment, stop "
           "the broker and move the segment's .index file out; Kafka rebuilds both indexes",
       .log_lines = {"CorruptIndexException"}},
      {.id = "log.torn-tail",
       .reports =
           [](const Damage& d) {
             return d.effect == Effect::cuts_tail && d.fault != Fault::read_error;
           },
       .nodes = every_node,
       .summary = "a log ends in a half-written entry",
       .why = "It is what a crash leaves, and the next start cuts it.",
       .remedy = "nothing"},
      {.id = "log.read-error",
       .reports = [](const Damage& d) { return d.fault == Fault::read_error; },
       .nodes = every_node,
       .summary = "a log file cannot be read",
       .why = "The server takes an I/O error for a failed disk.",
       .remedy = "check the disk and the kernel's log; copy what is readable to a sound disk"},
      {.id = "log.too-much-damage",
       .check = unlisted_damage,
       .nodes = every_node,
       .summary = "a directory has more damage than a report lists",
       .why = "The 200 gravest places are listed. So many mean a failing disk or a bad restore.",
       .remedy = "rebuild the directory from the other replicas, on a sound disk"},
      {.id = "log.recovery-unchecked",
       .check = unchecked_recovery,
       .summary = "the recovery after a crash is too large for a gate to read",
       .why = "The next start checks all of it, and cuts at the first bad batch.",
       .remedy = "read it all with --deep, or raise recovery_limit_bytes in the policy"},
      {.id = "log.metadata-damaged",
       .reports = [](const Damage& d) { return is_damage_to(Store::metadata_log, d); },
       .summary = "the metadata log is damaged",
       .why = "It is recovered at every start, and cut at the first bad batch; if that lies below "
              "the snapshot, all that "
              "follows the snapshot goes. A voter then forgets records that it acknowledged.",
       .remedy = "copy the metadata log's directory aside. Pass the other voters' facts with "
                 "--peer to learn whether this node "
                 "may be rebuilt from them; a sole voter needs a backup, or the waiver to accept "
                 "the loss",
       .log_lines = {"Error loading metadata log record from offset",
                     "did not match the current broker epoch", "Unable to replay"},
       .supersedes = {"replica.", "log.metadata-unreadable"}},
      {.id = "log.snapshot-damaged",
       .reports = [](const Damage& d) { return is_damage_to(Store::metadata_snapshot, d); },
       .summary = "a metadata snapshot is damaged, missing or misnamed",
       .why = "Only the newest is tried. A bad checksum stops the node, and a snapshot that was "
              "cut short loads without a word, lacking topics.",
       .remedy = "copy the metadata log's directory aside. Move a misnamed file out; a damaged "
                 "snapshot too, if an older one or the log from "
                 "offset 0 is there. Otherwise pass the other voters' facts with --peer to learn "
                 "whether this node may be rebuilt from them",
       .log_lines = {"Inconsistent snapshot state", "MetadataLoader#handleLoadSnapshot",
                     "Snapshots.parse"},
       .supersedes = {"replica.", "log.metadata-unreadable"}},
      {.id = "log.metadata-unreadable",
       .check = unreadable_metadata,
       .gates = every_gate,
       .summary = "the metadata log cannot be replayed",
       .why = "The migration's phase and the in-sync replicas come from it. Fields have been "
              "inserted mid-record before, so an unknown version is not guessed at.",
       .remedy =
           "use a newer kafka-preflight, or waive this rule to be judged without the metadata",
       .supersedes = {"replica.unknown-state"}},
  };
}

}  // namespace preflight
