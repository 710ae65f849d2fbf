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
            ? "This replica is moving between log directories. "
              "The move cannot end without this directory."
            : "This replica is moving between log directories. "
              "The move cannot end without this directory, so the replica may have to be fetched from another broker.");
    finding.retryable = c.node.running;
    if (!c.node.running)
      finding.remedy =
          "Start the broker with its config as it is, so that the move can end. "
          "Then ask again with --wait 3600 added to the command.";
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
    .summary = "A replica is still being moved out of this log directory, or into it.",
    .why =
        "If the source directory is removed first, the broker does not use the unfinished future replica. "
        "It creates an empty log beside it. "
        "That is harmless only if enough other replicas are in the ISR.",
    .example =
        "You start to move orders-0, which has one replica, from /data/2/kafka to /data/1/kafka. "
        "Before the move ends, you take /data/2/kafka out of log.dirs and restart the broker. "
        "The broker creates an empty orders-0 beside the unfinished -future directory.",
    .remedy =
        "Wait until the move has ended. "
        "To do that, ask again with --wait 3600 added to the command.",
    .source =
        "LogManager.recoverAbandonedFutureLogs; Partition.maybeReplaceCurrentWithFutureReplica",
    .supersedes = {"retire.last-copy", "retire.below-min-isr", "retire.must-refill"},
};

Outcome cordon_is_left(const Context& c) {
  Outcome out;
  if (!cordon_remains(c)) return out;
  const auto& dir = *retired_directory(c);
  // A cordon is lifted while its broker is stopped, so the broker's own log still has it then.
  if (!knows_the_assignment(c)) {
    out.unknown(
           dir.facts.path,
           fmt::format("When this broker stopped, its dynamic setting {} named this log directory.",
                       cordon_key))
        .remedy =
        "Pass a running controller's facts with --host or --peer. "
        "They show whether the cordon was lifted since then.";
    return out;
  }
  auto& finding = out.refuse(
      dir.facts.path,
      fmt::format(
          "The broker's dynamic setting {} names this log directory. "
          "Once the directory is out of log.dirs, the broker will ignore its own dynamic settings, and may ignore the cluster's dynamic defaults. "
          "A shorter retention in its config file can then delete records in the other log directories.",
          cordon_key));
  if (c.node.running && !replicas_at_stake(c).empty() && c.node.serves_from(dir)) {
    finding.remedy =
        "Leave the cordon in place while the directory is drained. "
        "Ask again when the directory is empty.";
    finding.retryable = !moves_between_directories(c).empty();
  } else if (c.node.running && !c.node.settings.controller) {
    finding.remedy =
        "Stop the broker first, so that no new replica is created in this directory. "
        "Then ask again, to get the command that lifts the cordon.";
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
    .summary = "The dynamic setting cordoned.log.dirs still names this log directory.",
    .why =
        "Every entry of cordoned.log.dirs must also be in log.dirs. "
        "If one is not, the broker still starts, but it ignores its own dynamic settings. "
        "Sometimes it ignores the cluster's dynamic defaults too.",
    .example =
        "You cordon and drain /data/2/kafka, and take it out of log.dirs without lifting the cordon. "
        "After the restart, the broker ignores its dynamic log.retention.ms of 30 days. "
        "It uses the 7 days in server.properties, and deletes older segments in /data/1/kafka.",
    .remedy =
        "Lift the cordon with the kafka-configs.sh command that the finding prints. "
        "Set BROKER or CONTROLLER to the host:port of a running broker or controller. "
        "Then ask again, with new facts.",
    .source = "KIP-1066; DynamicBrokerConfig",
};

Outcome still_open(const Context& c) {
  Outcome out;
  if (is_open_to_new_replicas(c) && replicas_at_stake(c).empty()) {
    out.warn(retired_directory(c)->facts.path,
             "This log directory is empty, but it may not stay empty. "
             "The running broker puts each new replica into the directory that has the fewest.");
  }
  return out;
}

constexpr Rule still_open_rule{
    .id = "retire.still-open",
    .when = before_retiring_a_directory,
    .applies = keeps_partitions,
    .needs = {Need::whole_assignment, Need::every_partition},
    .check = still_open,
    .summary = "The broker can still create new replicas in this empty log directory.",
    .why =
        "A log directory gets no new replicas only while the broker is stopped, or, from Kafka 4.3, while cordoned.log.dirs names it.",
    .example =
        "You drain /data/2/kafka, and plan to remove its disk the next morning. "
        "During the night an application creates a topic. "
        "The broker puts the new partition into /data/2/kafka, because that directory has the fewest.",
    .remedy = "Ask again once the broker has stopped.",
    .source = "LogManager.nextLogDirs; KIP-1066",
};

Outcome metadata_directory(const Context& c) {
  const auto& dir = *retired_directory(c);
  const auto quorum = quorum_of(c.node, c.cluster);
  Outcome out;
  if (!c.node.settings.controller || (!quorum.voters.empty() && !quorum.counts(c.node))) {
    out.warn(dir.facts.path,
             "This directory holds the node's metadata log. "
             "The node will fetch the log again from the controllers.")
        .remedy =
        "Start the node only while there is an active controller. "
        "Without this directory, the metadata log goes into the first directory of log.dirs.";
    return out;
  }
  const auto majority = majority_without(c);
  const auto detail = majority.account.empty() ? "" : fmt::format(" Detail: {}.", majority.account);
  if (majority.state == Majority::State::holds) {
    out.warn(
           dir.facts.path,
           "This directory holds the voter's metadata log. The other voters have all of its records." +
               detail)
        .remedy =
        "Keep the other voters running until kafka-preflight ready says go on this node. "
        "On the new disk, kafka-preflight format and kafka-preflight start print the steps that make this node a voter again.";
    return out;
  }
  auto& finding = out.refuse(dir.facts.path,
                             c.node.is_sole_voter()
                                 ? "This directory holds the metadata log of the only voter. "
                                   "Without it, the cluster knows no topic."
                                 : "This directory holds the voter's metadata log. "
                                   "Nothing shows that the other voters are a caught-up majority." +
                                       detail);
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
    .summary = "This directory holds the metadata log.",
    .why =
        "The metadata log is in the first directory of log.dirs, unless metadata.log.dir is set. "
        "A voter that loses this log forgets the records that it has acknowledged.",
    .example =
        "Node 1 is a broker and the only controller, with log.dirs=/data/1/kafka,/data/2/kafka. "
        "You move all partitions out of /data/1/kafka and replace its disk. "
        "The metadata log was on that disk, so the cluster no longer knows any topic.",
    .remedy =
        "If there are other voters, first bring them back, and pass their facts with --host or --peer. "
        "Otherwise keep the metadata log. "
        "To do that, stop the node, and copy the complete directory to the new disk, under the same path, with its owner and its meta.properties.",
    .source = "KafkaConfig.metadataLogDir; KafkaRaftClient",
};

}  // namespace

Rules retire_directory_rules() {
  return {move_in_flight_rule, cordon_remains_rule, still_open_rule, metadata_dir_rule};
}

}  // namespace preflight
