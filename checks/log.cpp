#include "families.hpp"
#include "majority.hpp"
#include "preflight/checks/damage.hpp"
#include "replicas.hpp"

namespace preflight {
namespace {

Level weigh_data_damage(const Context& c, const Damage& damage, Finding& finding) {
  if (damage.effect == Effect::cuts_tail) return Level::note;
  if (damage.effect == Effect::nothing &&
      (damage.fault == Fault::index || damage.fault == Fault::epoch))
    return Level::warn;
  const auto partition = parent_path(damage.file);
  const auto others = other_complete_copies(c, file_name(partition));
  const bool ends_early = damage.fault == Fault::incomplete || damage.fault == Fault::unflushed;
  // Kafka leaves it to the other replicas to bring back what a power cut takes.
  if (damage.fault == Fault::unflushed && c.node.metadata() == nullptr) {
    finding.remedy = "start the replicas that did not crash first, so that one of them leads";
    return Level::warn;
  }
  if (!others.empty()) {
    finding.message += fmt::format("; broker {} also {} it in sync{}", join(others),
                                   others.size() == 1 ? "has" : "have", age_of_metadata(c));
    if (ends_early || (damage.effect == Effect::drops_records && damage.fault != Fault::index)) {
      finding.remedy =
          "make sure that the other copy is up; this replica then fetches the records again";
      return Level::warn;
    }
    finding.remedy = fmt::format(
        "with the broker stopped, move {} out of the log dir; it is then fetched again from the "
        "other copy",
        partition);
  } else if (damage.fault == Fault::index) {
    finding.remedy =
        "with the broker stopped, move that segment's .index file out of the partition; Kafka "
        "rebuilds it";
  } else if (damage.effect == Effect::drops_records) {
    finding.message += ", and no other in-sync copy is known";
  }
  finding.irreversible = damage.effect == Effect::drops_records;
  return Level::refuse;
}

/// Rebuilding a voter is suggested only where the others are seen to hold everything.
bool may_be_rebuilt(const Context& c, Finding& finding) {
  const auto majority = majority_without(c);
  if (majority.state == Majority::State::holds) {
    finding.remedy = fmt::format(
        "this node may be rebuilt from the quorum ({}): stop it, move {} aside, and start it",
        majority.account,
        c.node.is_zookeeper() ? "both version-2 directories" : "its metadata log's directory");
  } else if (majority.state == Majority::State::lacking && majority.voters > 1) {
    finding.remedy = fmt::format(
        "copy its files aside, and do not rebuild this node: the others have no caught-up majority "
        "({})",
        majority.account);
  }
  return majority.state == Majority::State::holds;
}

Level weigh_metadata_damage(const Context& c, const Damage& damage, Finding& finding) {
  if (damage.effect == Effect::cuts_tail) return Level::note;
  const bool harmless = damage.store == Store::metadata_snapshot || damage.fault == Fault::epoch;
  if (damage.effect == Effect::nothing && harmless) return Level::warn;
  if (damage.file.ends_with("bootstrap.checkpoint") && !c.node.settings.controller) {
    finding.remedy = "move the file out of the directory; a broker does not need it";
    return Level::refuse;
  }
  if (!c.node.settings.controller) {
    const bool refetched =
        damage.store == Store::metadata_log && damage.effect == Effect::drops_records;
    finding.remedy = refetched ? "nothing: a broker fetches the records again from the quorum"
                               : "with the broker stopped, move its metadata log's directory out "
                                 "of the log dir; it is fetched again from the quorum";
    return refuse_if(!refetched);
  }
  if (damage.fault != Fault::misplaced && may_be_rebuilt(c, finding)) {
    return refuse_if(damage.store != Store::metadata_log || damage.effect != Effect::drops_records);
  }
  finding.irreversible = damage.effect == Effect::drops_records;
  return Level::refuse;
}

Level weigh_zookeeper_damage(const Context& c, const Damage& damage, Finding& finding) {
  if (damage.effect == Effect::cuts_tail) return Level::note;
  // A follower that was just sent a snapshot has no log yet, and the leader refills a lost tail.
  if (damage.effect == Effect::nothing ||
      (damage.fault == Fault::incomplete && !c.node.zookeeper.standalone))
    return Level::warn;
  const bool has_spare = damage.fault != Fault::misplaced && may_be_rebuilt(c, finding);
  finding.irreversible = !has_spare && damage.effect == Effect::drops_records;
  return Level::refuse;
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

std::string_view rule_for(const Damage& damage) {
  if (damage.fault == Fault::read_error) return "log.read-error";
  if (damage.effect == Effect::cuts_tail) return "log.torn-tail";
  if (damage.store == Store::metadata_log) return "log.metadata-damaged";
  if (damage.store == Store::metadata_snapshot) return "log.snapshot-damaged";
  if (damage.store == Store::zookeeper_snapshot)
    return damage.effect == Effect::fails ? "zookeeper.no-snapshot" : "zookeeper.damaged-snapshot";
  if (damage.store == Store::zookeeper_log) {
    if (damage.fault == Fault::misplaced) return "zookeeper.misplaced-files";
    return damage.effect == Effect::drops_records ? "zookeeper.lost-transactions"
                                                  : "zookeeper.damaged-log";
  }
  if (damage.effect != Effect::nothing)
    return damage.effect == Effect::fails ? "log.start-fails" : "log.records-dropped";
  if (damage.fault == Fault::index || damage.fault == Fault::epoch) return "log.suspect-entry";
  return has(std::array{Fault::gap, Fault::incomplete, Fault::unflushed}, damage.fault)
             ? "log.missing-segment"
             : "log.corrupt-batch";
}

Outcome damage_of_rule(const Context& c, std::string_view id) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    for (const auto& damage : dir.facts.scan.damage) {
      const bool of_metadata =
          damage.store == Store::metadata_log || damage.store == Store::metadata_snapshot;
      // A ZooKeeper-mode broker throws its copy of the metadata log away.
      if (rule_for(damage) != id || (of_metadata && c.node.settings.zookeeper_mode)) continue;
      auto& finding = out.warn(damage.file, describe(damage));
      finding.damage = damage;
      if (c.node.is_zookeeper()) {
        finding.level = weigh_zookeeper_damage(c, damage, finding);
      } else {
        finding.level = of_metadata ? weigh_metadata_damage(c, damage, finding)
                                    : weigh_data_damage(c, damage, finding);
      }
      if (finding.level == Level::refuse && finding.remedy.empty() &&
          damage.effect != Effect::fails) {
        finding.command = c.node.command(
            name_of(c.gate()), "--waive " + shell_word(fmt::format("{}:{}", id, damage.file)));
      }
    }
  }
  return out;
}

Rules log_rules() {
  return {
      {.id = "log.records-dropped",
       .check = [](const Context& c) { return damage_of_rule(c, "log.records-dropped"); },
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
       .check = [](const Context& c) { return damage_of_rule(c, "log.start-fails"); },
       .summary = "a damaged active segment stops the broker",
       .why = "After a clean shutdown Kafka trusts the files, and throws on a bad length where it "
              "would otherwise cut.",
       .remedy = "copy the partition's directory aside, then move .kafka_cleanshutdown out of the "
                 "log dir so that the start "
                 "recovers the log, and ask again: the gate then says what that would cut",
       .log_lines = {"smaller than minimum record overhead"}},
      {.id = "log.corrupt-batch",
       .check = [](const Context& c) { return damage_of_rule(c, "log.corrupt-batch"); },
       .summary = "a partition holds a damaged batch that the next start will not notice",
       .why = "The broker serves it, and consumers and followers fail there. A later crash may "
              "turn it into a cut. "
              "After an incomplete last batch, new records land behind the debris.",
       .remedy = "copy the partition's directory aside, and restore the segment from a backup or "
                 "another replica; or start with the waiver, and have consumers skip the batch",
       .log_lines = {"Record is corrupt (stored crc", "CorruptRecordException",
                     "Invalid record size"}},
      {.id = "log.missing-segment",
       .check = [](const Context& c) { return damage_of_rule(c, "log.missing-segment"); },
       .summary = "records are missing from the middle or the end of a log",
       .why = "Kafka does not notice, and consumers skip the offsets. Logs that show signs of "
              "compaction are exempt.",
       .remedy = "restore the segment from a backup or another replica, or accept the hole with "
                 "the waiver"},
      {.id = "log.suspect-entry",
       .check = [](const Context& c) { return damage_of_rule(c, "log.suspect-entry"); },
       .summary = "an index entry or a leader epoch does not fit its log",
       .why = "Neither is under a checksum. The records are intact, but a read that starts there "
              "can fail.",
       .remedy =
           "for an index: once `kafka-preflight verify` finds no bad batch in that segment, stop "
           "the broker and move the segment's .index file out; Kafka rebuilds both indexes",
       .log_lines = {"CorruptIndexException"}},
      {.id = "log.torn-tail",
       .check = [](const Context& c) { return damage_of_rule(c, "log.torn-tail"); },
       .nodes = every_node,
       .summary = "a log ends in a half-written entry",
       .why = "It is what a crash leaves, and the next start cuts it.",
       .remedy = "nothing"},
      {.id = "log.read-error",
       .check = [](const Context& c) { return damage_of_rule(c, "log.read-error"); },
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
       .check = [](const Context& c) { return damage_of_rule(c, "log.metadata-damaged"); },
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
       .check = [](const Context& c) { return damage_of_rule(c, "log.snapshot-damaged"); },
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
