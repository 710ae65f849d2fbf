// What else ties a broker to a directory.
#include "preflight/rules/rule.hpp"
#include "preflight/view/brokers.hpp"
#include "preflight/view/majority.hpp"
#include "preflight/view/quorum.hpp"
#include "preflight/view/retirement.hpp"

namespace preflight {
namespace {

bool keeps_partitions(const Context& c) {
  const auto* dir = retired_directory(c);
  return dir != nullptr && dir->facts.use.partitions;
}

Outcome move_in_flight(const Context& c) {
  std::map<Level, Tally> moves;
  for (const auto& [replica, detail] : moves_between_directories(c))
    moves[refuse_if(is_last_copy(c, *replica) || refill_blocks_writes(c, *replica))].add(
        replica->name(), detail);
  Outcome out;
  for (const auto& [level, partitions] : moves) {
    auto& finding = out.add(
        level, partitions,
        blocks(level)
            ? "without this directory the move cannot end"
            : "without this directory the move cannot end, and the replica may have to be fetched from another broker");
    finding.retryable = c.node.running;
    if (!c.node.running)
      finding.remedy = "start the broker with its config as it is, and ask again with --wait 3600";
  }
  return out;
}

constexpr Rule move_in_flight_rule{
    .id = "retire.move-in-flight",
    .when = before_retiring_a_directory,
    .applies = keeps_partitions,
    .needs = {Need::assignment},
    .draws_on = {Probe::contents, Probe::identity, Probe::metadata},
    .check = move_in_flight,
    .summary = "a replica is still being moved out of the directory, or into it",
    .why =
        "If the source goes first, the broker does not promote the unfinished copy. It makes an empty log beside it, which is harmless only if enough other replicas are in sync.",
    .remedy = "wait until the move has ended: ask again with --wait 3600",
    .supersedes = {"retire.last-copy", "retire.below-min-isr", "retire.must-refill"},
};

Outcome cordon_is_left(const Context& c) {
  Outcome out;
  if (!cordon_remains(c)) return out;
  const auto& dir = *retired_directory(c);
  // A cordon is lifted while its broker is stopped, so the broker's own log still has it then.
  if (!knows_the_assignment(c)) {
    out.unknown(dir.facts.path,
                fmt::format("when the broker stopped, its dynamic {} named it", cordon_key))
        .remedy =
        "pass a running controller's facts with --host or --peer, to show whether the cordon was lifted since";
    return out;
  }
  auto& finding = out.refuse(
      dir.facts.path,
      fmt::format(
          "the broker's dynamic {} names it. Once it has left log.dirs, the broker drops its own dynamic settings and may drop the defaults of the cluster, so a shorter retention in its file can delete records in the other directories",
          cordon_key));
  if (c.node.running && !replicas_at_stake(c).empty() && c.node.serves_from(dir)) {
    finding.remedy =
        "leave the cordon while the directory is drained, and ask again when it is empty";
    finding.retryable = !moves_between_directories(c).empty();
  } else if (c.node.running && !c.node.settings.controller) {
    finding.remedy =
        "stop the broker first, so that nothing lands in the directory, and ask again for the command that lifts the cordon";
  } else {
    auto paths = dynamic_cordon(c, c.node.id)->paths;
    std::erase(paths, dir.facts.configured);
    finding.command = cordon_command(c, paths);
  }
  return out;
}

constexpr Rule cordon_remains_rule{
    .id = "retire.cordon-remains",
    .when = before_retiring_a_directory,
    .applies = [](const Context& c) { return keeps_partitions(c) && c.node.kafka.has_cordons; },
    .needs = {Need::placement},
    .draws_on_peers = cluster_state,
    .check = cordon_is_left,
    .summary = "the dynamic cordoned.log.dirs still names the directory",
    .why =
        "Every entry must be in log.dirs. A broker that finds another one starts all the same, but ignores its own dynamic settings, and at times the cluster's defaults too.",
    .remedy =
        "lift the cordon with this command, with BROKER or CONTROLLER set to the host:port of a running broker or controller. Then ask again, with new facts",
};

Outcome still_open(const Context& c) {
  Outcome out;
  if (is_open_to_new_replicas(c) && replicas_at_stake(c).empty()) {
    out.warn(
        retired_directory(c)->facts.path,
        "it is empty, but the running broker puts each new replica into the directory that has the fewest");
  }
  return out;
}

constexpr Rule still_open_rule{
    .id = "retire.still-open",
    .when = before_retiring_a_directory,
    .applies = keeps_partitions,
    .needs = {Need::whole_assignment, Need::every_partition},
    .check = still_open,
    .summary = "new replicas can still land in an empty directory",
    .why = "Only a stop of the broker, or from Kafka 4.3 cordoned.log.dirs, keeps them out.",
    .remedy = "ask again once the broker has stopped",
};

Outcome metadata_directory(const Context& c) {
  const auto& dir = *retired_directory(c);
  const auto quorum = quorum_of(c.node, c.cluster);
  Outcome out;
  if (!c.node.settings.controller || (!quorum.voters.empty() && !quorum.counts(c.node))) {
    out.warn(
           dir.facts.path,
           "it holds this node's copy of the metadata log, which the node will fetch again from the controllers")
        .remedy =
        "start the node only while the controllers have a leader. Without this directory, the log goes into the first of log.dirs";
    return out;
  }
  const auto majority = majority_without(c);
  if (majority.state == Majority::State::holds) {
    out.warn(dir.facts.path,
             "it holds this voter's metadata log, and the other voters have all of that: " +
                 majority.account)
        .remedy =
        "keep the other voters running until the ready gate says go for this one. The gates for its format and its start print the steps that give it its vote back";
    return out;
  }
  auto& finding = out.refuse(
      dir.facts.path,
      c.node.is_sole_voter()
          ? "it holds the metadata log of the only voter: without it the cluster knows no topic"
          : "it holds this voter's metadata log, and the other voters are not shown to be a caught-up majority: " +
                majority.account);
  finding.irreversible = true;
  finding.retryable = majority.state == Majority::State::lacking && majority.comes_by_waiting;
  return out;
}

constexpr Rule metadata_dir_rule{
    .id = "retire.metadata-dir",
    .when = before_retiring_a_directory,
    .applies =
        [](const Context& c) {
          const auto* dir = retired_directory(c);
          return dir != nullptr && !c.node.settings.zookeeper_mode;
        },
    .needs = {Need::config},
    .draws_on_peers = {Probe::config, Probe::metadata, Probe::contents},
    .check =
        [](const Context& c) {
          return retired_directory(c)->facts.use.metadata_log ? metadata_directory(c) : Outcome();
        },
    .summary = "the directory holds the metadata log",
    .why =
        "That is in the first of log.dirs, unless metadata.log.dir is set. A voter that loses it has forgotten what it acknowledged.",
    .remedy =
        "bring the other voters back, and pass their facts. Or keep the log: stop the node, and copy the whole directory to the new disk, with its owner and its meta.properties, under the same path",
};

}  // namespace

Rules retire_directory_rules() {
  return {move_in_flight_rule, cordon_remains_rule, still_open_rule, metadata_dir_rule};
}

}  // namespace preflight
