// Whether the partitions can do without a broker, or without one of its directories.
#include "preflight/view/replicas.hpp"

#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/brokers.hpp"
#include "preflight/view/command.hpp"
#include "preflight/view/evacuation.hpp"

namespace preflight {
namespace {

bool is_a_broker(const Context& c) { return c.node.settings.broker; }

template <class Chosen>
Replicas at_stake_where(const Context& c, Chosen chosen) {
  auto replicas = replicas_at_stake(c);
  std::erase_if(replicas, [&](const Replica* each) { return !chosen(c, *each); });
  return replicas;
}

/// `evidence` is a sentence without its full stop, since its source follows.
Finding& add(Outcome& out, const Context& c, Level level, const Replicas& replicas,
             std::string_view evidence, std::string_view consequence) {
  Tally names;
  for (const auto* replica : replicas) names.add(replica->name());
  return out.add(
      level, names,
      fmt::format("{}{}. {}", evidence, according_to(c, *c.assigned->source), consequence));
}

/// Deleting the topic would cost its other partitions too.
std::string giving_up_a_broker(const Context& c) {
  return fmt::format(
      "start a blank broker with this id. "
      "The partition then starts again empty, and can be moved. "
      "Before that, run kafka-preflight {} on the blank broker to see what is lost.",
      c.node.settings.zookeeper_mode ? "start" : "format");
}

/// Gives whether those partitions come free by themselves.
bool advise_on_stuck(const Context& c, const Evacuation& plan, Strings& advice) {
  if (plan.stuck.count == 0) return true;
  const auto which =
      plan.stuck.count == 1 ? plan.stuck.first().path : counted(plan.stuck.count, "partition");
  Ids to_start;
  bool any_is_gone = false;
  for (const auto id : plan.awaited) {
    const auto* node = c.cluster.kafka_node(id);
    if (c.cluster.is_absent(std::to_string(id))) {
      any_is_gone = true;
    } else if (!is_live(c, id) && (node == nullptr || !node->running)) {
      to_start.push_back(id);
    }
  }
  if (!to_start.empty()) {
    advice.push_back(fmt::format(
        "{} cannot move until broker {} runs, so start it once kafka-preflight start says go there.",
        which, join(to_start, " or ")));
  } else if (any_is_gone) {
    advice.push_back(fmt::format(
        "{} cannot move without a leader. If the broker that had the records cannot be repaired, {}",
        which, giving_up_a_broker(c)));
  } else {
    advice.push_back(fmt::format(
        "{} can move once Kafka has admitted the running brokers to the cluster, and has elected a leader among them.",
        which));
  }
  return to_start.empty() && !any_is_gone;
}

/// What to do next so that these replicas move away. Gives false where nothing can be done here.
bool advise_moving(const Context& c, const Replicas& replicas, Finding& finding) {
  const auto plan = plan_evacuation(c, replicas);
  finding.command = evacuation_command(c, plan);
  Strings advice;
  if (!finding.command.empty()) {
    const auto count = std::min(plan.moves.size(), most_moves_at_once);
    advice.push_back(fmt::format(
        "Start to move {} with this command. Set BROKER to the host:port of a running broker. "
        "On a busy cluster, add --throttle, and remove the throttle afterwards with --verify.",
        counted(static_cast<std::int64_t>(count), "partition")));
  }
  const bool comes_by_waiting = knows_the_assignment(c) && advise_on_stuck(c, plan, advice);
  if (plan.underway > 0)
    advice.push_back(fmt::format("Wait for the reassignment of {} that is running already.",
                                 counted(plan.underway, "partition")));
  finding.retryable =
      plan.underway + (comes_by_waiting ? plan.stuck.count : 0) == std::ssize(replicas);
  if (!advice.empty())
    finding.remedy =
        join(advice, " ") + (finding.retryable ? " Ask again with --wait 3600 added to the command."
                                               : " Then ask again, with new facts.");
  return !advice.empty();
}

/// Otherwise the broker could put the next new replica there.
void cordon_first(const Context& c, Finding& finding) {
  const auto* authority = c.cluster.authority();
  if (finding.command.empty() || !is_open_to_new_replicas(c) || !c.node.kafka.has_cordons ||
      authority == nullptr ||
      authority->metadata()->metadata_level() < metadata_level_of("4.3-IV0"))
    return;
  auto paths = cordoned_paths(c, *c.node.id);
  paths.push_back(retired_directory(c)->facts.configured);
  finding.command = fmt::format("{} && {}", cordon_command(c, paths), finding.command);
}

Outcome replicas_remain(const Context& c) {
  const auto replicas = replicas_at_stake(c);
  Outcome out = resting_on(Need::whole_assignment);
  if (replicas.empty()) return out;
  auto& finding =
      add(out, c, Level::refuse, replicas, "This partition is still assigned to this broker",
          "If the broker is retired, the partition will always lack that replica.");
  // A plan for each broker of a whole cluster would be of no use, and slow.
  if (c.cluster.is_judged_whole() && c.request.together.empty()) {
    finding.remedy =
        "Ask about this broker alone, to get the command that moves its replicas away.";
    finding.command = command_for(c, c.operation(), {{"nodes", c.node.name()}});
  } else {
    advise_moving(c, replicas, finding);
  }
  return out;
}

constexpr Rule replicas_remain_rule{
    .id = "retire.replicas-remain",
    .when = before_retiring_a_node,
    .applies = is_a_broker,
    .needs = {Need::assignment},
    .check = replicas_remain,
    .summary = "Partitions are still assigned to the broker that you want to retire.",
    .why =
        "Kafka does not move replicas by itself, and it unregisters a broker even if that broker still has replicas. "
        "The broker's id then stays in the replica lists of those partitions.",
    .example =
        "You stop broker 3 and unregister it with kafka-cluster.sh. "
        "orders-0 still lists the replicas 1, 2 and 3. "
        "It stays under-replicated until you reassign it.",
    .remedy =
        "Fix the other findings first. "
        "Then ask again with new facts of the other nodes, to get the command that moves the replicas away.",
    .source = "ReplicationControlManager.unregisterBroker",
};

bool another_is_catching_up(const Context& c, const Replica& replica) {
  return is_live(c, replica.state.leader) &&
         std::ranges::any_of(replica.state.replicas, [&](std::int32_t id) {
           return id != c.node.id && !has(replica.state.isr, id) && is_live(c, id) &&
                  !is_leaving(c, id);
         });
}

bool can_be_read(const Context& c) {
  const auto* dir = retired_directory(c);
  return dir != nullptr ? c.node.serves_from(*dir) : !c.cluster.is_absent(c.node.name());
}

Outcome last_copy(const Context& c) {
  const auto replicas = at_stake_where(c, is_last_copy);
  Outcome out = resting_on(Need::whole_assignment);
  if (replicas.empty()) return out;
  const bool is_a_directory = c.operation().retires_directory;
  auto& finding =
      add(out, c, Level::refuse, replicas,
          is_a_directory ? "No other live broker has an undamaged in-sync replica of this partition"
                         : "No live broker that stays has an in-sync replica of this partition",
          is_a_directory
              ? "Without this log directory, the partition can start again empty, at offset 0."
              : "Its records would be lost with this broker.");
  finding.irreversible = true;
  if (!can_be_read(c)) {
    finding.remedy = fmt::format(
        "Start every other broker that has a replica of this partition, and ask again. "
        "If there is none, repair the {0}. If the {0} cannot be repaired, {1}",
        is_a_directory ? "disk" : "broker",
        is_a_directory
            ? "waive this rule, and run kafka-preflight start before any start. "
              "It says what is lost, and how to save the remote segments of a tiered topic."
            : giving_up_a_broker(c));
    return out;
  }
  if (is_a_directory && advise_moving(c, replicas, finding)) cordon_first(c, finding);
  finding.retryable = finding.retryable || std::ranges::all_of(replicas, [&](const Replica* each) {
                        return another_is_catching_up(c, *each);
                      });
  return out;
}

constexpr Rule last_copy_rule{
    .id = "retire.last-copy",
    .when = before_a_retirement,
    .applies = is_a_broker,
    .needs = {Need::assignment},
    .draws_on_peers = {Probe::config, Probe::service, Probe::metadata, Probe::contents,
                       Probe::mount, Probe::logs},
    .check = last_copy,
    .summary = "This broker or log directory has the only in-sync replica of a partition.",
    .why =
        "Kafka checks nothing when you take a directory out of log.dirs or unregister a broker. "
        "A broker creates a missing replica again as an empty log, and that empty replica can become the leader.",
    .example =
        "orders-0 has one replica, in /data/2/kafka. "
        "You take that directory out of log.dirs and restart the broker. "
        "The broker creates an empty orders-0 in /data/1/kafka, and the partition starts again at offset 0.",
    .remedy =
        "Keep the broker running, or start it. "
        "Move the partition to another log directory or broker with kafka-reassign-partitions.sh. "
        "Until the move has ended, leave the disk as it is.",
    .source = "LogManager.getOrCreateLog; ReplicationControlManager.unregisterBroker",
};

Outcome below_min_isr(const Context& c) {
  const auto replicas = at_stake_where(c, refill_blocks_writes);
  Outcome out = resting_on(Need::whole_assignment);
  if (replicas.empty()) return out;
  auto& finding =
      add(out, c, Level::refuse, replicas,
          "Without this replica, the ISR of this partition is smaller than min.insync.replicas",
          "Until the broker has fetched the replica again, acks=all writes fail.");
  if (advise_moving(c, replicas, finding)) cordon_first(c, finding);
  return out;
}

constexpr Rule below_min_isr_rule{
    .id = "retire.below-min-isr",
    .when = before_retiring_a_directory,
    .applies = is_a_broker,
    .needs = {Need::assignment},
    .draws_on_peers = {Probe::config, Probe::service, Probe::metadata, Probe::contents},
    .check = below_min_isr,
    .summary = "A partition would reject acks=all writes until its replica has been fetched again.",
    .why =
        "Fetching a complete replica again takes much longer than a restart. "
        "If you move the replica first, it stays in the ISR all the time.",
    .example =
        "orders-0 has two replicas and min.insync.replicas=2. "
        "You replace the disk that holds one of them. "
        "Producers with acks=all get NotEnoughReplicasException until the broker has fetched the partition again.",
    .remedy =
        "Bring the other replicas back into the ISR, or move the partition out of this directory first. "
        "To accept the outage, waive this rule.",
    .source = "Partition.appendRecordsToLeader",
};

bool is_only_refilled(const Context& c, const Replica& replica) {
  return !is_last_copy(c, replica) && !refill_blocks_writes(c, replica);
}

Outcome must_refill(const Context& c) {
  const auto replicas = at_stake_where(c, is_only_refilled);
  Outcome out = resting_on(Need::whole_assignment);
  if (replicas.empty()) return out;
  auto& finding = add(
      out, c, Level::warn, replicas, "This partition has an in-sync replica on another broker",
      "This broker will fetch the partition again from there. Until then, the partition is under-replicated.");
  if (!c.node.running || !can_be_read(c) || !advise_moving(c, replicas, finding)) return out;
  finding.remedy =
      "You need to do nothing, and nothing is lost if you go on. "
      "Only if every replica must stay in the ISR, drain the directory first, as follows. " +
      finding.remedy;
  cordon_first(c, finding);
  return out;
}

constexpr Rule must_refill_rule{
    .id = "retire.must-refill",
    .when = before_retiring_a_directory,
    .applies = is_a_broker,
    .needs = {Need::assignment},
    .draws_on_peers = {Probe::config, Probe::service, Probe::metadata, Probe::contents},
    .check = must_refill,
    .summary =
        "This log directory is not empty, but its replicas can be fetched again from other brokers.",
    .why =
        "Each of its partitions has another live replica in the ISR. "
        "Those replicas must stay available until this broker has caught up.",
    .example =
        "You replace the failed disk of /data/2/kafka on broker 1. "
        "After the start, broker 1 fetches orders-0 again from its leader. "
        "Until it has caught up, only two of the three replicas are in the ISR.",
    .remedy =
        "Do not stop any other broker until this one has caught up. "
        "To wait for that after its start, run: kafka-preflight ready --wait 600",
    .source = "ReplicaFetcherThread",
};

Outcome stray_data(const Context& c) {
  const auto* retired = retired_directory(c);
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.kafka.stray_dirs.count > 0 &&
        (retired == nullptr || &retired->facts == &dir.facts))
      out.add(
          Level::warn, dir.facts.kafka.stray_dirs,
          "Kafka does not serve this -stray directory, but it may be the last copy of its records.");
  }
  return out;
}

constexpr Rule stray_data_rule{
    .id = "retire.stray-data",
    .when = before_a_retirement,
    .applies = is_a_broker,
    .needs = {Need::contents},
    .check = stray_data,
    .summary = "A log directory that you want to retire holds -stray partition directories.",
    .why =
        "If a broker finds a partition that the cluster does not expect on it, it renames the directory so that the name ends in -stray. "
        "It never deletes that directory.",
    .example =
        "A topic is deleted by mistake while broker 3 is stopped. "
        "At its next start, broker 3 renames its partition of that topic to a -stray directory. "
        "If you then discard the disk, the last records of that partition are gone.",
    .remedy =
        "Copy the -stray directory to another disk, unless you know that its topic was deleted on purpose or moved away.",
    .source = "LogManager.isStrayKraftReplica",
};

}  // namespace

Rules retire_replicas_rules() {
  return {replicas_remain_rule, last_copy_rule, below_min_isr_rule, must_refill_rule,
          stray_data_rule};
}

}  // namespace preflight
