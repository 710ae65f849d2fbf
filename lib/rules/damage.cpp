// How grave a damaged log is, given the other copies that are known.
#include "damage.hpp"

#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/rules/order.hpp"
#include "preflight/rules/tiering.hpp"
#include "preflight/view/command.hpp"
#include "preflight/view/majority.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

bool ends_early(const Damage& damage) {
  return damage.fault == Fault::incomplete || damage.fault == Fault::unflushed;
}

std::string waiver_of(const Context& c, const Rule& rule, const Damage& damage) {
  return command_for(c, c.operation(), {{"waive", fmt::format("{}:{}", rule.id, damage.file)}});
}

/// In a directory that is loaded, but is not the one that clients are served from.
Level weigh_damage_aside(const Damage& damage, Finding& finding) {
  const auto partition = parent_path(damage.file);
  // A -future copy takes the replica's place as soon as it has caught up, damage and all.
  const bool will_be_served =
      parse_partition_name(file_name(partition))->state == PartitionName::State::future &&
      damage.effect == Effect::nothing && !outside_any_checksum(damage) && !ends_early(damage);
  if (damage.effect != Effect::fails && !will_be_served) {
    finding.remedy = "No action is needed. Clients are not served from this directory.";
    return Level::note;
  }
  finding.remedy = fmt::format(
      "While the broker is stopped, move {} out of the log directory. "
      "It is not the replica that clients are served from.",
      partition);
  return Level::refuse;
}

/// The file that is at fault is not the one that holds the records.
Level weigh_side_file(const Damage& damage, Finding& finding) {
  if (damage.fault != Fault::swap && !damage.file.ends_with(".log.swap")) return Level::refuse;
  finding.remedy =
      "Copy the partition's directory to a safe place. "
      "If all the .log files that the .swap files replace are still there, move the .swap files out of the partition, and ask again. "
      "If those .log files are gone, restore them from a backup or another replica, or accept the loss with a waiver.";
  finding.irreversible = damage.effect == Effect::drops_records;
  return Level::refuse;
}

/// Nothing where no other broker's copy can make up for the damage.
std::optional<Level> weigh_among_replicas(const Context& c, const Replica& replica,
                                          const Damage& damage, Finding& finding) {
  const auto order = order_for(c, replica);
  const bool start_mends_it = ends_early(damage) || (damage.effect == Effect::drops_records &&
                                                     damage.fault != Fault::index);
  const auto source = according_to(c, *replica.source);
  if (!order.remedy.empty()) {
    finding.message += " " + with_source(order.consequence, source);
    finding.remedy = order.remedy;
    finding.irreversible =
        order.irreversible && (ends_early(damage) || damage.effect == Effect::drops_records);
    finding.retryable = order.retryable && start_mends_it;
    if (order.elects) finding.command = election_command(std::array{&replica});
    return start_mends_it ? order.level : Level::refuse;
  }
  const auto others = alternatives_to(c, replica);
  if (blocks(order.level) || (!others.has_everything && !ends_early(damage))) return std::nullopt;
  if (others.best)
    finding.message += fmt::format(" Broker {} has these records too{}.", *others.best, source);
  finding.remedy =
      start_mends_it
          ? "No action is needed. "
            "This broker cannot become the leader before it has fetched the records again."
          : fmt::format(
                "While the broker is stopped, move {} out of the log directory, and ask again. "
                "The broker then fetches the partition from the leader.",
                parent_path(damage.file));
  return refuse_if(!start_mends_it);
}

Level weigh_last_copy(const Damage& damage, Finding& finding) {
  if (damage.fault == Fault::index) {
    finding.remedy =
        "While the broker is stopped, move that segment's .index file out of the partition. "
        "Kafka then rebuilds it.";
  } else if (damage.fault == (damage.effect == Effect::fails ? Fault::offset : Fault::torn_tail)) {
    finding.remedy = fmt::format(
        "Copy the partition's directory to a safe place. "
        "Then run truncate -s {} {} to end the segment before that batch. "
        "Ask again to see which records are missing.",
        damage.position, shell_word(damage.file));
  } else if (damage.effect == Effect::drops_records) {
    finding.message += " No other in-sync replica is known.";
  }
  finding.irreversible = damage.effect == Effect::drops_records;
  return Level::refuse;
}

Level weigh_data_damage(const Context& c, const Dir& dir, const Rule& rule, const Damage& damage,
                        Finding& finding) {
  if (damage.effect == Effect::cuts_tail) return Level::note;
  if (damage.fault == Fault::read_error) return Level::refuse;
  const auto partition = parent_path(damage.file);
  if (!is_the_replica(c, dir, file_name(partition))) return weigh_damage_aside(damage, finding);
  if (damage.fault == Fault::swap || damage.fault == Fault::transaction_index)
    return weigh_side_file(damage, finding);
  if (damage.effect == Effect::nothing && outside_any_checksum(damage)) return Level::warn;
  if (const auto* replica = replica_in(c, file_name(partition))) {
    // A new index costs no record, whoever leads.
    const auto level = damage.fault == Fault::index
                           ? std::nullopt
                           : weigh_among_replicas(c, *replica, damage, finding);
    return level ? *level : weigh_last_copy(damage, finding);
  }
  const auto level = weigh_last_copy(damage, finding);
  if (c.assigned->complete) return level;
  if (finding.remedy.empty()) {
    finding.remedy =
        fmt::format("{} If the partition has no other replicas, continue as follows. {}",
                    ask_for_the_replicas(c), rule.remedy);
    // No waiver is held out for a start that could make unseen replicas truncate.
    if (damage.effect == Effect::nothing && !ends_early(damage))
      finding.command = waiver_of(c, rule, damage);
  }
  // Kafka leaves it to the other replicas to bring back what a power cut takes.
  return damage.fault == Fault::unflushed ? Level::unknown : level;
}

/// Rebuilding a voter is suggested only where the others are seen to hold everything.
bool may_be_rebuilt(const Context& c, Finding& finding) {
  const auto majority = majority_without(c);
  if (majority.state == Majority::State::holds) {
    finding.remedy = fmt::format(
        "This node may be rebuilt from the quorum ({}). "
        "Stop this node, move {} aside, and start the node again.",
        majority.account,
        c.node.is_zookeeper() ? "both version-2 directories" : "its metadata log's directory");
  } else if (majority.state == Majority::State::lacking && majority.voters > 1) {
    finding.remedy = fmt::format(
        "Copy this node's files to a safe place, and do not rebuild this node. "
        "The other voters have no majority that is caught up ({}). "
        "Start the voters whose logs are undamaged, and ask again. "
        "If there is still no majority, only a backup or the waiver is left.",
        majority.account);
  }
  return majority.state == Majority::State::holds;
}

Level weigh_metadata_damage(const Context& c, const Damage& damage, Finding& finding) {
  if (damage.effect == Effect::cuts_tail) return Level::note;
  const bool harmless = damage.store == Store::metadata_snapshot || damage.fault == Fault::epoch;
  if (damage.effect == Effect::nothing && harmless) return Level::warn;
  if (damage.file.ends_with("bootstrap.checkpoint") && !c.node.settings.controller) {
    finding.remedy = "Move the file out of the directory. A broker does not need it.";
    return Level::refuse;
  }
  if (!c.node.settings.controller) {
    const bool refetched =
        damage.store == Store::metadata_log && damage.effect == Effect::drops_records;
    finding.remedy =
        refetched
            ? "No action is needed. This broker fetches the records again from the controllers."
            : "While the broker is stopped, move its metadata log's directory out of the log directory. "
              "The broker then fetches the metadata again from the controllers.";
    return refuse_if(!refetched);
  }
  const bool is_a_cut =
      damage.store == Store::metadata_log && damage.effect == Effect::drops_records;
  if (damage.fault != Fault::misplaced && may_be_rebuilt(c, finding)) return refuse_if(!is_a_cut);
  // In which order they must start is another rule's matter.
  if (is_a_cut && another_voter_has_every_commit(c)) {
    finding.remedy =
        "No action is needed, because another voter has every committed record. "
        "This controller fetches the records again.";
    return Level::warn;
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

bool can_only_be_accepted(const Damage& damage, const Finding& finding) {
  return finding.level == Level::refuse && finding.remedy.empty() &&
         damage.effect != Effect::fails && damage.fault != Fault::transaction_index;
}

/// Remote storage may hold what the only sound copy of a partition has lost.
void spare_remote_data(const Context& c, const Dir& dir, const Rule& rule, const Damage& damage,
                       Finding& finding) {
  const std::string directory(file_name(parent_path(damage.file)));
  const auto name = parse_partition_name(directory);
  const bool costs_records =
      !has(std::array{Fault::index, Fault::transaction_index, Fault::read_error}, damage.fault);
  if (damage.store != Store::data_log || !name || !costs_records || !blocks(finding.level) ||
      !is_the_replica(c, dir, directory))
    return;
  // Where another broker has more, the order of the starts has the say.
  const auto* replica = replica_in(c, directory);
  if (replica != nullptr &&
      (!order_for(c, *replica).remedy.empty() || alternatives_to(c, *replica).has_everything))
    return;
  const auto usual = finding.remedy.empty() ? std::string(rule.remedy) : finding.remedy;
  if (auto remedy = sparing_remote_data(c, name->topic, usual); remedy != usual) {
    finding.remedy = std::move(remedy);
    // The waiver is no longer the first thing to try.
    finding.command.clear();
  }
}

}  // namespace

Outcome damage_of_rule(const Context& c, const Rule& rule) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    for (const auto& damage : dir.facts.scan.damage) {
      const bool of_metadata =
          damage.store == Store::metadata_log || damage.store == Store::metadata_snapshot;
      if (!rule.reports(damage)) continue;
      // A ZooKeeper-mode broker throws its copy of the metadata log away.
      if (of_metadata && c.node.settings.zookeeper_mode && !c.operation().audits) continue;
      auto& finding = out.warn(damage.file, describe(damage));
      finding.damage = damage;
      if (c.operation().audits) {
        finding.level = damage.effect == Effect::cuts_tail ? Level::note : Level::refuse;
        continue;
      }
      if (c.node.is_zookeeper()) {
        finding.level = weigh_zookeeper_damage(c, damage, finding);
      } else {
        finding.level = of_metadata ? weigh_metadata_damage(c, damage, finding)
                                    : weigh_data_damage(c, dir, rule, damage, finding);
      }
      if (can_only_be_accepted(damage, finding)) finding.command = waiver_of(c, rule, damage);
      spare_remote_data(c, dir, rule, damage, finding);
    }
  }
  return out;
}

}  // namespace preflight
