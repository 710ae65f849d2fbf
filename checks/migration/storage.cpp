// What a broker's directories need for KRaft mode.
#include "preflight/base/paths.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/command.hpp"

namespace preflight {
namespace {

constexpr bool leads_forward(const Operation& it) {
  return it.starts && !it.formats && !it.rolls_back && !it.finalizes;
}

/// The copy then begins before ZooKeeper's controller has given the broker its topic ids.
bool may_be_the_last_to_register(const Context& c) {
  return c.node.settings.migration_enabled && !c.phase.copy_is_done() &&
         std::ranges::none_of(c.cluster.nodes(), [](const Node& node) {
           return node.is_broker() && node.settings.zookeeper_mode &&
                  !node.settings.migration_enabled;
         });
}

Outcome missing_topic_id(const Context& c) {
  if (!c.node.settings.zookeeper_mode || !c.node.kafka.needs_topic_ids) return not_applicable();
  const bool switch_is_next = c.node.settings.migration_enabled;
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (const auto& partitions = dir.facts.kafka.records_without_topic_id; partitions.count > 0) {
      out.add(
          refuse_if(switch_is_next), partitions,
          switch_is_next
              ? "it has no partition.metadata: in KRaft mode the broker sets it aside and starts it empty"
              : "it has no partition.metadata yet; the next restart should write one, and must come before the one in migration mode");
    }
  }
  return out;
}

constexpr Rule missing_topic_id_rule{
    .id = "migration.missing-topic-id",
    .when = leads_forward,
    .applies =
        [](const Context& c) { return c.operation().migrates || may_be_the_last_to_register(c); },
    .needs = {Need::contents},
    .check = missing_topic_id,
    .summary = "a partition has no topic id on disk",
    .why = "ZooKeeper mode does without, and KRaft mode takes such a partition for a stray.",
    .remedy =
        "restart the broker once more in ZooKeeper mode, with a protocol of 2.8 or later, and ask again",
};

Outcome no_room(const Context& c) {
  constexpr std::int64_t least_bytes = 1 << 20;
  constexpr std::int64_t bytes_per_partition = 200;
  const auto* dir = c.node.metadata_home();
  if (dir == nullptr || c.phase.copy_is_done()) return not_applicable();
  if (!dir->facts.space) return {};
  const auto available = dir->facts.space->available_bytes;
  std::int64_t first_copy = least_bytes;
  for (const auto& each : c.dirs) first_copy += partition_count(each.facts) * bytes_per_partition;
  Outcome out;
  if (available < std::max(first_copy, c.thresholds().metadata_room_bytes)) {
    out.add(refuse_if(available < first_copy), dir->facts.path,
            fmt::format("{} is left where the metadata log will go, and it grows to {}",
                        byte_size(available), byte_size(c.thresholds().metadata_room_bytes)));
  }
  return out;
}

constexpr Rule no_room_rule{
    .id = "migration.no-room",
    .when = before_a_migration,
    .needs = {Need::space},
    .check = no_room,
    .summary = "there is little room for the metadata log",
    .why =
        "Every broker gets a copy, and stops if it cannot write it. "
        "Retention acts only on whole segments of 1 GiB.",
    .remedy = "free room, or set metadata.log.dir to another disk",
    .supersedes = {"space.nearly-full", "space.low-headroom"},
};

Outcome unformatted_metadata_dir(const Context& c) {
  const auto* dir = c.node.metadata_home();
  if (!c.node.settings.zookeeper_mode || dir == nullptr || dir->facts.use.partitions ||
      c.node.kafka.migrating_broker_formats_metadata_dir)
    return not_applicable();
  Outcome out;
  if (dir->unformatted()) {
    out.refuse(dir->facts.path,
               "Kafka " + c.node.version.text() +
                   " never formats a separate metadata.log.dir, and exits on it in KRaft mode")
        .command = command_for(c, operations::meta_init, {{"apply"}});
  }
  return out;
}

constexpr Rule unformatted_metadata_dir_rule{
    .id = "migration.unformatted-metadata-dir",
    .when = before_a_migration,
    .needs = {Need::identity},
    .check = unformatted_metadata_dir,
    .summary = "a separate metadata.log.dir would stay unformatted",
    .why = "Only from 3.8 does a migrating broker write meta.properties there.",
    .remedy = "with the broker stopped, write a version 0 meta.properties into it",
};

/// QuorumState.initialize keeps the stored epoch and leader, and the broker then ignores any leader
/// of an epoch that is not later.
bool remembers_another_leader(const Context& c) {
  const auto* authority = c.cluster.authority();
  const auto& own = c.node.facts.metadata;
  if (authority == nullptr || !authority->running || !own || !own->quorum_state) return false;
  const auto& present = authority->metadata()->quorum_state;
  const auto& stored = *own->quorum_state;
  return present && present->leader >= 0 &&
         (stored.epoch > present->epoch || (stored.epoch == present->epoch && stored.leader >= 0 &&
                                            stored.leader != present->leader));
}

Outcome leftover_log(const Context& c) {
  if (!c.node.settings.zookeeper_mode) return not_applicable();
  Outcome out;
  for (const auto& dir : c.node.facts.directories) {
    if (dir.kafka.metadata_log.empty()) continue;
    const auto path = path_join(dir.path, dir.kafka.metadata_log);
    const bool is_kept = dir.use.metadata_log && !c.node.kafka.deletes_leftover_metadata_log;
    const bool is_in_use = c.node.running && c.node.settings.migration_enabled;
    if (is_kept && !is_in_use && remembers_another_leader(c)) {
      out.refuse(
          path,
          "an earlier attempt left it, with a later epoch or another leader than the new quorum has. Kafka " +
              c.node.version.text() +
              " keeps it, so this broker would not follow the leader, and stay fenced");
    } else if (c.operation().migrates && !dir.use.metadata_log) {
      out.refuse(path,
                 "it is outside the metadata directory: in KRaft mode the broker exits on it");
    } else if (is_kept && !c.node.settings.migration_enabled) {
      out.warn(path, "an earlier attempt left it, and Kafka " + c.node.version.text() +
                         " does not delete it before it joins the new quorum");
    }
  }
  return out;
}

constexpr Rule leftover_log_rule{
    .id = "migration.leftover-log",
    .when = leads_forward,
    .applies =
        [](const Context& c) {
          return c.operation().migrates ||
                 (c.node.settings.migration_enabled && c.phase.phase == Phase::pre_migration);
        },
    .needs = {Need::contents},
    .draws_on_peers = {Probe::config, Probe::metadata},
    .check = leftover_log,
    .summary = "an earlier attempt left a metadata log on the broker",
    .why = "From 3.7.1 a migrating broker deletes the one in its metadata directory, and no other.",
    .remedy = "with the broker stopped, move __cluster_metadata-0 out of the log dirs",
};

}  // namespace

Rules migration_storage_rules() {
  return {missing_topic_id_rule, no_room_rule, unformatted_metadata_dir_rule, leftover_log_rule};
}

}  // namespace preflight
