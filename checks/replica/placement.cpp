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
    if (c.node.copy_of(replica.topic->name, replica.state->index)) continue;
    const auto* future = future_copy(c, replica);
    if (future != nullptr && is_promoted(c, replica, *future)) continue;
    const auto directory = absent_directory(c, replica);
    auto detail =
        directory.empty()
            ? "it is assigned here, but is in none of the directories"
            : fmt::format("it is assigned to directory {}, which is gone or offline", directory);
    auto order = order_for(c, replica);
    if (future != nullptr) {
      detail += fmt::format(
          "; {} has only a -future copy, which may be incomplete and which Kafka does not serve",
          future->facts.path);
      if (order.irreversible && order.remedy.empty())
        order.remedy =
            "bring back the directory that held it. If that is lost, stop the broker, copy the -future directory aside, and rename it to the partition's own name";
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
    .summary = "a replica that is assigned here is not on the disks",
    .why =
        "A directory was dropped from log.dirs, failed or was emptied. "
        "The broker starts the replica empty, and if it leads, the others cut their copies to match.",
    .remedy =
        "bring back the directory that held it; if it is lost for good, waive this rule. If a partition then has no leader, restart the broker once more",
    .cause = Cause::layout,
};

Outcome wrong_directory(const Context& c) {
  Shortfalls found(c);
  for (const auto& replica : c.assigned->replicas) {
    const auto copy = c.node.copy_of(replica.topic->name, replica.state->index);
    const auto directory = copy ? absent_directory(c, replica) : "";
    if (directory.empty()) continue;
    const bool is_last = replica.state->complete_copies_besides(c.node.id).empty();
    Order order{
        refuse_if(is_last),
        is_last
            ? "the controller takes its last in-sync copy for lost, and may leave it with no leader"
            : "the controller takes this copy for lost until the broker reports it"};
    // A broker that has just started may be reporting the directory at this moment.
    order.retryable = c.node.running && is_last;
    found.add(replica,
              fmt::format("it is in {}, but is assigned to directory.id {}", copy->dir->facts.path,
                          directory),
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
    .summary = "a replica is in another directory than the controller has recorded",
    .why =
        "From 3.7 the controller places replicas by directory.id. A rewritten meta.properties changes it.",
    .remedy =
        "put that directory.id back into the meta.properties of the directory that holds the replica",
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
      c.node.kafka.has_directory_ids ? "the start renames it to -stray" : "the start deletes it";
  Tally last;
  Tally leftover;
  for (const auto& dir : c.dirs) {
    for (const auto& topic : dir.facts.kafka.topics) {
      for (const auto index : topic.id.empty() ? Ids() : topic.partitions) {
        const auto* assigned = c.assigned->find(topic.name, index);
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
                  "its topic id is not the cluster's, {}, and this broker can lead it with an empty log",
                  assigned->topic->id));
        } else {
          leftover.add(path, "it is not assigned to this broker");
        }
      }
    }
  }
  if (last.count > 0) out.add(Level::refuse, last, fate).irreversible = true;
  if (leftover.count > 0) {
    out.add(Level::warn, leftover, fmt::format("{}{}", fate, according_to(c, *c.assigned->source)))
        .remedy =
        "nothing, if the topic was deleted or moved away; otherwise copy the directory aside first";
  }
  return out;
}

constexpr Rule stray_rule{
    .id = "replica.stray",
    .when = before_a_start_on_present_storage,
    .applies = [](const Context& c) { return c.node.keeps_metadata() && c.node.settings.broker; },
    .needs = {Need::contents},
    .check = stray,
    .summary = "a partition on disk is not one that the cluster expects here",
    .why =
        "A KRaft broker knows partitions by topic id. "
        "It deletes the others as it starts, or from 3.7 sets them aside.",
    .remedy =
        "copy the directory aside; then restore the metadata log, or the partition.metadata file with the cluster's topic id",
    .cause = Cause::layout,
    .log_lines = {"Found stray log dir"},
};

}  // namespace

Rules replica_placement_rules() { return {missing_rule, wrong_directory_rule, stray_rule}; }

}  // namespace preflight
