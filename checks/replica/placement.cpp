// Whether the replicas are where the cluster expects them.
#include "preflight/rules/order.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

/// The id of the directory that the replica is assigned to, if the node has no such directory.
std::string absent_directory(const Context& c, const Replica& replica) {
  const auto id = assigned_directory(c.node, replica);
  const bool here = std::ranges::any_of(
      c.node.dirs, [&](const Dir& dir) { return dir.identity.directory_id == id; });
  return !id || here ? "" : id->text();
}

/// Where a move between directories has left only its unfinished copy, or null.
const Dir* future_copy(const Context& c, const Replica& replica) {
  const auto found = std::ranges::find_if(c.node.dirs, [&](const Dir& dir) {
    return has(dir.facts.kafka.future_replicas, replica.name());
  });
  return found == c.node.dirs.end() ? nullptr : &*found;
}

bool is_promoted(const Context& c, const Replica& replica, const Dir& future) {
  return c.node.kafka.promotes_assigned_future_logs && future.identity.directory_id &&
         assigned_directory(c.node, replica) == future.identity.directory_id;
}

Outcome missing(const Context& c) {
  Shortfalls found(c);
  for (const auto& replica : c.assigned->replicas) {
    if (c.node.copy_of(replica.topic->name, replica.state.index)) continue;
    const auto* future = future_copy(c, replica);
    if (future != nullptr && is_promoted(c, replica, *future)) continue;
    const auto directory = absent_directory(c, replica);
    auto detail =
        directory.empty()
            ? "the replica is assigned to this broker, but is in none of its log directories"
            : fmt::format(
                  "the replica is assigned to the log directory with directory.id {}, which is gone or offline",
                  directory);
    auto order = order_for(c, replica);
    if (future != nullptr) {
      detail += fmt::format(
          ". {} has only a -future copy, which may be incomplete and which Kafka does not serve",
          future->facts.path);
      if (order.irreversible && order.remedy.empty())
        order.remedy =
            "If you can, bring back the directory that held the replica. "
            "If that directory is lost, stop the broker, and copy the -future directory to a safe place outside the log directories. "
            "Then go back to the original -future directory, and rename it to the partition's own name.";
    }
    // A running broker may be creating the replica at this moment.
    if (c.node.running && directory.empty() && future == nullptr && blocks(order.level))
      order.retryable = true;
    found.add(replica, std::move(detail), std::move(order));
  }
  auto out = found.outcome();
  out.also_needs = Need::whole_assignment;
  return out;
}

constexpr Rule missing_rule{
    .id = "replica.missing",
    .when = before_a_start_on_present_storage,
    // A blank broker has a rule of its own.
    .applies = [](const Context& c) { return c.node.settings.broker && !c.node.is_blank(); },
    .needs = {Need::assignment, Need::every_partition},
    .check = missing,
    .summary = "A replica that is assigned to this broker is in none of its log directories.",
    .why =
        "A log directory was removed from log.dirs, has failed or was emptied. "
        "The broker creates the replica again with an empty log. "
        "If it becomes the leader, the other replicas truncate their logs to match.",
    .example =
        "Broker 3 is the last in-sync replica of orders-0. "
        "While it is stopped, someone deletes /var/lib/kafka/data/orders-0 to free space. "
        "The broker starts, and leads orders-0 with no records.",
    .remedy =
        "If you can, bring back the directory that held the replica. "
        "If that directory is permanently lost, waive this rule. "
        "If a partition has no leader after the start, restart the broker once more.",
    .source = "LogManager.getOrCreateLog; PartitionChangeBuilder.electLeader",
    .cause = Cause::layout,
};

Outcome wrong_directory(const Context& c) {
  Shortfalls found(c);
  for (const auto& replica : c.assigned->replicas) {
    const auto directory = absent_directory(c, replica);
    const auto copy =
        directory.empty() ? std::nullopt : c.node.copy_of(replica.topic->name, replica.state.index);
    if (!copy) continue;
    const bool is_last = replica.state.complete_copies_besides(c.node.id).empty();
    Order order{
        refuse_if(is_last),
        is_last
            ? "The controller treats the partition's last in-sync replica as lost, and may leave the partition with no leader."
            : "The controller treats this replica as lost until the broker reports its log directory."};
    // A broker that has just started may be reporting the directory at this moment.
    order.retryable = c.node.running && is_last;
    found.add(
        replica,
        fmt::format(
            "the replica is in {}, but is assigned to directory.id {}, which no log directory of this broker has",
            copy->dir->facts.path, directory),
        std::move(order));
  }
  return found.outcome();
}

constexpr Rule wrong_directory_rule{
    .id = "replica.wrong-directory",
    .when = before_a_start_on_present_storage,
    .applies =
        [](const Context& c) {
          return c.node.keeps_metadata() && c.node.settings.broker &&
                 c.node.kafka.has_directory_ids;
        },
    .needs = {Need::metadata, Need::every_partition},
    .check = wrong_directory,
    .summary = "A replica is not in the log directory that the controller has recorded.",
    .why =
        "From Kafka 3.7, the controller records the log directory of each replica by its directory.id. "
        "If meta.properties is written again, the directory can get a new directory.id.",
    .example =
        "A script writes a new meta.properties in /data/b/kafka, with no directory.id, and the broker gives the directory a new one. "
        "The controller treats the old directory as lost. orders-0, whose only replica is there, can be left with no leader.",
    .remedy =
        "Find the log directory that holds the replica. "
        "In its meta.properties, put back the directory.id that the replica is assigned to.",
    .source = "KIP-858; ReplicationControlManager",
    .cause = Cause::layout,
};

Outcome stray(const Context& c) {
  Outcome out;
  const auto& stored = c.node.facts.metadata;
  const bool log_is_elsewhere = std::ranges::any_of(
      c.dirs, [](const Dir& dir) { return dir.facts.kafka.metadata_bytes > 0; });
  const bool lost_all = c.node.is_sole_voter() && !log_is_elsewhere && stored &&
                        stored->problem.empty() && stored->end_offset == 0 &&
                        c.node.kafka.metadata_is_replayable;
  if (!c.assigned->complete && !lost_all) return resting_on(Need::whole_assignment);
  const std::string_view fate =
      c.node.kafka.has_directory_ids
          ? "When this broker starts, it renames this partition's directory to end in -stray"
          : "When this broker starts, it deletes this partition's directory";
  Tally last;
  Tally leftover;
  for (const auto& dir : c.dirs) {
    for (const auto& topic : dir.facts.kafka.topics) {
      const auto of_topic = c.assigned->of_topic(topic.name);
      for (const auto index : topic.id.empty() ? Ids() : topic.partitions) {
        const auto* assigned = partition_among(of_topic, index);
        if (assigned != nullptr && assigned->topic->id == topic.id) continue;
        const auto path = fmt::format("{}/{}-{}", dir.facts.path, topic.name, index);
        // Where its own metadata log knows it by the id on the disk, the topic was made anew since.
        const auto* remembered = c.node.assignment(topic.name, index).first;
        const bool is_outdated = remembered != nullptr && remembered->id == topic.id;
        if (lost_all && !c.assigned->complete) {
          last.add(path, "the only voter's metadata log is gone, so the cluster knows no topic");
        } else if (assigned != nullptr && !is_outdated &&
                   election_of(c, *assigned).chance != Chance::none) {
          last.add(
              path,
              fmt::format(
                  "its topic id is not the cluster's, which is {}, and this broker can become the leader with an empty log",
                  assigned->topic->id));
        } else {
          leftover.add(path, "the partition is not assigned to this broker");
        }
      }
    }
  }
  if (last.count > 0) out.add(Level::refuse, last, fmt::format("{}.", fate)).irreversible = true;
  if (leftover.count > 0) {
    out.add(Level::warn, leftover, fmt::format("{}{}.", fate, according_to(c, *c.assigned->source)))
        .remedy =
        "If the topic was deleted or the partition was reassigned, you need to do nothing. "
        "Otherwise, first copy the partition's directory to a safe place outside the log directories.";
  }
  return out;
}

constexpr Rule stray_rule{
    .id = "replica.stray",
    .when = before_a_start_on_present_storage,
    .applies = [](const Context& c) { return c.node.keeps_metadata() && c.node.settings.broker; },
    .needs = {Need::contents},
    .check = stray,
    .summary = "A partition on disk is not one that the cluster has assigned to this broker.",
    .why =
        "A KRaft broker knows its partitions by topic id. "
        "When it starts, it deletes every other partition. "
        "From Kafka 3.7, it renames their directories to end in -stray instead.",
    .example =
        "A single combined node on Kafka 3.6 loses its __cluster_metadata-0 directory. "
        "It starts with new metadata that has no topics, and deletes orders-0.",
    .remedy =
        "Copy the partition's directory to a safe place outside the log directories. "
        "Then restore the metadata log, or restore the partition.metadata file with the cluster's topic id.",
    .source = "KIP-516; LogManager.isStrayKraftReplica",
    .cause = Cause::layout,
    .log_lines = {"Found stray log dir"},
};

}  // namespace

Rules replica_placement_rules() { return {missing_rule, wrong_directory_rule, stray_rule}; }

}  // namespace preflight
