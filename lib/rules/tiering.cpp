#include "preflight/rules/tiering.hpp"

#include "preflight/base/paths.hpp"
#include "preflight/view/election.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

/// A broker that serves the partition now, and is not seen to lack leader epochs itself.
bool has_a_sound_leader(const Context& c, const Replica& replica) {
  const auto others = live_in_sync(c, replica);
  const auto lacks_epochs = [&](std::int32_t id) {
    const auto* broker = c.cluster.kafka_node(id);
    return broker != nullptr && std::ranges::any_of(broker->dirs, [&](const Dir& dir) {
             return std::ranges::any_of(dir.facts.kafka.epoch_gaps, [&](const EpochGap& gap) {
               return gap.partition == replica.name() &&
                      (!gap.epochs_start || gap.epochs_start > gap.local_start);
             });
           });
  };
  return !others.empty() && std::ranges::none_of(others, lacks_epochs) &&
         election_of(c, replica).chance != Chance::unknown;
}

}  // namespace

std::string restore_epochs(const Context& c, const std::string& partition) {
  const auto* replica = replica_in(c, file_name(partition));
  if (replica != nullptr && has_a_sound_leader(c, *replica)) {
    return fmt::format(
        "With the broker stopped, move {} out of the log directory, and ask again. "
        "The broker then fetches the replica and its leader epochs from the leader.",
        partition);
  }
  return "With the broker stopped, restore leader-epoch-checkpoint from remote storage. "
         "The leader epoch index of the partition's newest remote segment is a copy of that file. "
         "Move the partition's .index files out too, so that Kafka adds the epochs of the local segments. "
         "Then ask again. "
         "Do not start the broker without leader-epoch-checkpoint.";
}

std::string sparing_remote_data(const Context& c, std::string_view topic, std::string remedy) {
  if (topic == remote_metadata_topic) {
    return fmt::format(
        "Restore this partition from a backup if you have one. "
        "The partition lists the remote segments of tiered topics. "
        "If the entry of a segment is lost, Kafka cannot read that segment or list it again. "
        "Take the next steps only if you have no backup. "
        "First copy the remote storage to a safe place. "
        "{}",
        remedy);
  }
  const auto tiered = is_tiered(c, topic);
  if (tiered == false) return remedy;
  return fmt::format(
      "{}, so look in remote storage first. "
      "Kafka gives up the remote segments beyond the end of the leader's log, and deletes all remote segments if that log is empty. "
      "Replace a damaged or missing segment with its remote copy. "
      "If remote storage has later offsets than this log, create a new directory for the partition in place of the old one. "
      "Put three files in it: the topic's partition.metadata, the .log file of the newest remote segment, and that segment's leader epoch index under the name leader-epoch-checkpoint. "
      "Then ask again. "
      "The next steps are only for records that remote storage does not have. "
      "{}",
      tiered ? "The topic is tiered" : "The topic may be tiered", remedy);
}

}  // namespace preflight
