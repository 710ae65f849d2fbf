// Partitions of a ZooKeeper-mode broker that have no partition.metadata file.
#include "preflight/base/paths.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/migration.hpp"

namespace preflight {
namespace {

constexpr std::string_view restart_outside_migration_mode =
    "Restart the broker once outside migration mode, which means without zookeeper.metadata.migration.enable, "
    "controller.listener.names and controller.quorum.voters. "
    "If you have just applied the patch into migration mode, patch -R undoes it. "
    "The broker needs inter.broker.protocol.version at 2.8 or later. "
    "Then run kafka-preflight migrate with a ZooKeeper server's facts, and repeat the step from its beginning.";
constexpr std::string_view restart_as_it_is =
    "Restart the broker once more in ZooKeeper mode, with the same settings. "
    "Then run kafka-preflight migrate with the other nodes' facts.";
constexpr std::string_view move_it_out =
    "No restart writes that file. "
    "Confirm that kafka-topics.sh --describe does not list this broker as a replica of the partition, or that the topic does not exist. "
    "Then stop the broker, and move the partition's directory out of the log directory.";

/// The copy then begins before ZooKeeper's controller has given the broker its topic ids.
bool may_be_the_last_to_register(const Context& c) {
  return std::ranges::none_of(c.cluster.nodes(), [](const Node& node) {
    return node.is_broker() && node.settings.zookeeper_mode && !node.settings.migration_enabled;
  });
}

/// Before the copy, a metadata log has no topics.
bool knows_the_assignment(const Context& c) {
  return c.assigned->complete && (c.assigned->source->is_zookeeper() || c.phase.copy_is_done());
}

struct WithoutId {
  Strings leftovers;
  /// These two leave out the leftovers.
  Tally all;
  Tally with_records;
};

WithoutId without_id(const Context& c, const DirFacts& dir) {
  WithoutId found;
  // A file that is malformed, barred or about to be written leaves the id empty too.
  if (dir.kafka.records_without_topic_id.count + dir.kafka.empty_without_topic_id.count == 0)
    return found;
  for (const auto& topic : dir.kafka.topics) {
    if (!topic.id.empty()) continue;
    for (const auto partition : topic.partitions) {
      auto path = path_join(dir.path, fmt::format("{}-{}", topic.name, partition));
      if (knows_the_assignment(c) && c.assigned->find(topic.name, partition) == nullptr) {
        found.leftovers.push_back(std::move(path));
        continue;
      }
      found.all.add(path);
      if (topic.bytes > 0) found.with_records.add(path);
    }
  }
  return found;
}

void judge(const Context& c, const WithoutId& found, Outcome& out) {
  const bool rejects_requests = c.node.kafka.handover_needs_topic_ids;
  const bool handover_is_next = rejects_requests && !c.phase.copy_is_done() &&
                                (c.operation().migrates || may_be_the_last_to_register(c));
  constexpr std::string_view rejection =
      "While a partition has no topic id, the broker rejects the list of partitions that each new KRaft controller sends.";
  for (const auto& path : rejects_requests ? found.leftovers : Strings()) {
    out.add(refuse_if(handover_is_next), path,
            fmt::format("This directory has no partition.metadata file, "
                        "and the cluster does not assign that partition to this broker. {}",
                        rejection))
        .remedy = move_it_out;
  }
  if (found.all.count == 0) return;
  if (handover_is_next) {
    out.add(Level::refuse, found.all,
            "This partition has no partition.metadata file. "
            "If the KRaft controller takes over before the broker has written that file, "
            "the broker will serve none of its partitions.");
  } else if (c.operation().migrates && c.node.kafka.needs_topic_ids &&
             found.with_records.count > 0) {
    out.add(
           Level::refuse, found.with_records,
           "This partition has no partition.metadata file. "
           "In KRaft mode, the broker will rename its directory as a stray and start with an empty replica.")
        .remedy = restart_as_it_is;
  } else if (rejects_requests && !knows_the_assignment(c)) {
    out.add(Level::warn, found.all,
            fmt::format("This partition has no partition.metadata file. "
                        "A start writes one only if the broker is a replica of the partition. {}",
                        rejection))
        .remedy =
        "When the broker runs again, run kafka-preflight migrate with a ZooKeeper server's facts.";
  }
}

Outcome missing_topic_id(const Context& c) {
  const auto& kafka = c.node.kafka;
  if (!c.node.settings.zookeeper_mode || !(kafka.handover_needs_topic_ids || kafka.needs_topic_ids))
    return not_applicable();
  Outcome out;
  for (const auto& dir : c.dirs) judge(c, without_id(c, dir.facts), out);
  return out;
}

constexpr Rule missing_topic_id_rule{
    .id = "migration.missing-topic-id",
    .when = leads_forward,
    .applies =
        [](const Context& c) {
          return c.operation().migrates || c.node.settings.migration_enabled;
        },
    .needs = {Need::contents},
    .check = missing_topic_id,
    .summary = "A partition has no topic id on disk.",
    .why =
        "ZooKeeper mode works without the topic id, and a broker writes it when a controller assigns the partition. "
        "Until then, the broker rejects the first request of a KRaft controller as a whole. "
        "KRaft mode treats such a partition as a stray.",
    .example =
        "orders-0 on broker 2 has no partition.metadata file. "
        "Broker 2 is the last one that you restart in migration mode, so the KRaft controller takes over at once. "
        "Broker 2 then serves no partition until you restart it again.",
    .remedy = restart_outside_migration_mode,
    .source = "LogManager.findStrayReplicas; LogManager.isStrayKraftReplica",
};

}  // namespace

Rules migration_topic_ids_rules() { return {missing_topic_id_rule}; }

}  // namespace preflight
