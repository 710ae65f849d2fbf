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

Finding& add(Outcome& out, const Context& c, Level level, const Replicas& replicas,
             std::string_view consequence) {
  Tally names;
  for (const auto* replica : replicas) names.add(replica->name());
  return out.add(level, names,
                 fmt::format("{}{}", consequence, according_to(c, *c.assigned->source)));
}

/// Deleting the topic would cost its other partitions too.
std::string giving_up_a_broker(const Context& c) {
  return fmt::format(
      "start a blank broker with this id, so that the partition starts again empty and can be moved: its {} gate says what is lost",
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
    advice.push_back(
        fmt::format("{} cannot move until broker {} runs, so start it once its start gate says go",
                    which, join(to_start, " or ")));
  } else if (any_is_gone) {
    advice.push_back(fmt::format(
        "{} cannot move without a leader. If the broker that had the records cannot be repaired, {}",
        which, giving_up_a_broker(c)));
  } else {
    advice.push_back(fmt::format(
        "{} can move once Kafka has admitted the running brokers, and elected a leader among them",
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
        "start to move {} with this command, with BROKER set to the host:port of a running broker. On a busy cluster, add --throttle, and remove that afterwards with --verify",
        counted(static_cast<std::int64_t>(count), "partition")));
  }
  const bool comes_by_waiting = knows_the_assignment(c) && advise_on_stuck(c, plan, advice);
  if (plan.underway > 0)
    advice.push_back(fmt::format("wait for the reassignment of {} that is running already",
                                 counted(plan.underway, "partition")));
  finding.retryable =
      plan.underway + (comes_by_waiting ? plan.stuck.count : 0) == std::ssize(replicas);
  if (!advice.empty())
    finding.remedy = join(advice, "; ") + (finding.retryable ? ". Ask again with --wait 3600"
                                                             : ". Then ask again, with new facts");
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
  auto& finding = add(out, c, Level::refuse, replicas,
                      "it is still assigned to this broker, and would lack that replica for good");
  // A plan for each broker of a whole cluster would be of no use, and slow.
  if (c.cluster.is_judged_whole() && c.request.together.empty()) {
    finding.remedy = "ask about this broker alone, for the command that moves its replicas away";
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
    .summary = "partitions are still assigned to a broker that is to retire",
    .why =
        "Kafka moves nothing by itself, and unregisters a broker that still has replicas. Its id then stays in their replica lists.",
    .remedy =
        "once the other findings are mended, ask again with new facts of the other nodes, for the command that moves the replicas away",
};

bool another_is_catching_up(const Context& c, const Replica& replica) {
  return is_live(c, replica.state->leader) &&
         std::ranges::any_of(replica.state->replicas, [&](std::int32_t id) {
           return id != c.node.id && !has(replica.state->isr, id) && is_live(c, id) &&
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
  auto& finding = add(
      out, c, Level::refuse, replicas,
      is_a_directory
          ? "no other live broker has a sound copy in sync. Without this directory it can start again empty, at offset 0"
          : "no live broker that stays has it in sync, so its records would go with this broker");
  finding.irreversible = true;
  if (!can_be_read(c)) {
    finding.remedy = fmt::format(
        "start every other broker that has a replica of it, and ask again. If there is none, repair the {}. If that is lost for good, {}",
        is_a_directory ? "disk" : "broker",
        is_a_directory
            ? "waive this rule, and ask the start gate before any start: it says what is lost, and how to save a tiered topic's remote segments"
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
    .summary = "the broker or the directory has a partition's only in-sync copy",
    .why =
        "Kafka checks nothing when a directory leaves log.dirs or a broker is unregistered. A replica that it misses is created empty, and can lead.",
    .remedy =
        "keep the broker running, or start it, and move the partition to another directory or broker with kafka-reassign-partitions.sh. Leave its disk as it is until then",
};

Outcome below_min_isr(const Context& c) {
  const auto replicas = at_stake_where(c, refill_blocks_writes);
  Outcome out = resting_on(Need::whole_assignment);
  if (replicas.empty()) return out;
  auto& finding = add(
      out, c, Level::refuse, replicas,
      "until this replica is refilled, the partition is below min.insync.replicas, and acks=all writes fail");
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
    .summary = "a partition would take no acks=all writes while its replica is refilled",
    .why =
        "A refill takes much longer than a restart. A replica that is moved first stays in sync all the time.",
    .remedy =
        "bring the other replicas back in sync, or move the partition out of this directory first. To accept the outage, waive this rule",
};

bool is_only_refilled(const Context& c, const Replica& replica) {
  return !is_last_copy(c, replica) && !refill_blocks_writes(c, replica);
}

Outcome must_refill(const Context& c) {
  const auto replicas = at_stake_where(c, is_only_refilled);
  Outcome out = resting_on(Need::whole_assignment);
  if (replicas.empty()) return out;
  auto& finding = add(
      out, c, Level::warn, replicas,
      "the broker will fetch it again from another one, and until then the partition has one copy less");
  if (!c.node.running || !can_be_read(c) || !advise_moving(c, replicas, finding)) return out;
  finding.remedy =
      "nothing is lost if you go on. To keep every copy instead, drain the directory first: " +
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
    .summary = "the directory is not empty, but its partitions can be refilled",
    .why =
        "Each has another live replica in the ISR. That must stay so until the broker has caught up.",
    .remedy = "stop no other broker until the ready gate says go for this one",
};

Outcome stray_data(const Context& c) {
  const auto* retired = retired_directory(c);
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (dir.facts.kafka.stray_dirs.count > 0 &&
        (retired == nullptr || &retired->facts == &dir.facts))
      out.add(Level::warn, dir.facts.kafka.stray_dirs,
              "Kafka does not serve it, but it may be the last copy of its records");
  }
  return out;
}

constexpr Rule stray_data_rule{
    .id = "retire.stray-data",
    .when = before_a_retirement,
    .applies = is_a_broker,
    .needs = {Need::contents},
    .check = stray_data,
    .summary = "a directory that is to go holds -stray partitions",
    .why = "A broker sets aside what the cluster does not expect on it, and never deletes that.",
    .remedy = "copy it to another disk, unless you know that its topic was deleted or moved away",
};

}  // namespace

Rules retire_replicas_rules() {
  return {replicas_remain_rule, last_copy_rule, below_min_isr_rule, must_refill_rule,
          stray_data_rule};
}

}  // namespace preflight
