#include "other_releases.hpp"

#include "preflight/base/paths.hpp"
#include "preflight/base/text.hpp"

namespace preflight {
namespace {

struct Field {
  std::string_view path;
  /// The probes that are worthless without it.
  Probes probes;
};

constexpr Probes of_logs{Probe::logs, Probe::indexes, Probe::all_segments};

// The first that fits counts. A field that release 1.0 did not have must not cost one of its
// probes.
constexpr auto directory_fields = std::to_array<Field>({
    {"probed"},
    {"io_faults"},
    {"scan/unchecked"},
    {"scan/unchecked_last_copies"},
    {"scan/index_needs", {Probe::indexes}},
    {"scan", of_logs},
    {"kafka/meta", {Probe::identity}},
    {"kafka/topics/positions", {Probe::positions}},
    {"kafka/neighbours/file_id"},
    {"kafka/shutdown_epoch"},
    {"kafka/empty_without_topic_id"},
    {"kafka/coordinator_records", {Probe::coordinator_records}},
    {"kafka/unread_coordinator_batches", {Probe::coordinator_records}},
    {"kafka/epoch_gaps", {Probe::tiering}},
    {"kafka/bad_cached_indexes", {Probe::tiering}},
    {"kafka", {Probe::contents}},
    {"file_count", {Probe::contents}},
    {"access", {Probe::access}},
    {"devices", {Probe::devices}},
    {"mount/declared/is_optional", {Probe::devices}},
    {"mount/declared/missing_device", {Probe::devices}},
    {"mount", {Probe::mount}},
    {"disks", {Probe::mount}},
    {"space", {Probe::space}},
    {"fsync", {Probe::fsync}},
});

constexpr auto node_fields = std::to_array<Field>({
    {"config/carried"},
    {"config/from_environment"},
    {"config/other_values"},
    {"config/other_unresolved"},
    {"config/kafka_answer"},
    {"config/rack"},
    {"config/secret_marks"},
    {"config/super_users"},
    {"config/member_lines"},
    {"config/image"},
    {"config/written_at_ms"},
    {"config", {Probe::config}},
    {"kind", {Probe::config}},
    {"service/version", {Probe::config}},
    {"service/pid", {Probe::config}},
    {"service/java"},
    {"service/started_at_ms"},
    {"service/is_launching"},
    {"service/java_properties"},
    {"service/zookeeper_version"},
    {"service/unit", {Probe::paths}},
    {"service/paths", {Probe::paths}},
    {"service/paths_include_java", {Probe::paths}},
    {"service", {Probe::service}},
    {"machine/memory_errors"},
    {"machine", {Probe::host}},
    {"metadata/topics/index_max_bytes"},
    {"metadata/topics/unclean_election"},
    {"metadata/topics/local_retention_bytes"},
    {"metadata/topics/tiered"},
    {"metadata/topics/partitions/last_leader"},
    {"metadata/topics/partitions/leader_epoch"},
    {"metadata/other_topics"},
    {"metadata/settings"},
    {"metadata/broker_epochs"},
    {"metadata/controllers"},
    {"metadata/last_change_offset"},
    {"metadata/epoch_start_offset"},
    {"metadata/written_at_ms"},
    {"metadata/demands"},
    {"metadata/registered_at_ms"},
    {"metadata/controller_registered_at_ms"},
    {"metadata/unwritable_acls"},
    {"metadata/placement"},
    {"metadata/first_voters"},
    {"metadata", {Probe::metadata}},
    {"zookeeper/clusters/topics"},
    {"zookeeper/clusters/settings"},
    {"zookeeper/clusters/stored_settings"},
    {"zookeeper/clusters/registration_times"},
    {"zookeeper/clusters/dry_run"},
    {"zookeeper/clusters/migration_advanced_at_ms"},
    {"zookeeper/clusters/placement"},
    {"zookeeper/tenants"},
    {"zookeeper/epoch_written_at_ms"},
    {"zookeeper/snapshot_written_at_ms"},
    {"zookeeper/start"},
    {"zookeeper", {Probe::database}},
});

bool is_mere_wording(std::string_view path) { return file_name(path) == "detail"; }

const Field* field_at(std::span<const Field> table, std::string_view path) {
  const auto found =
      std::ranges::find_if(table, [&](const Field& field) { return is_within(path, field.path); });
  return found == table.end() ? nullptr : &*found;
}

constexpr auto kafka_keys_of_1_0 = name_list(
    "advertised.listeners", "allow.everyone.if.no.acl.found", "authorizer.class.name", "broker.id",
    "broker.id.generation.enable", "control.plane.listener.name", "controller.listener.names",
    "controller.quorum.bootstrap.servers", "controller.quorum.voters", "inter.broker.listener.name",
    "inter.broker.protocol.version", "listener.security.protocol.map", "listeners", "log.dir",
    "log.dirs", "log.retention.bytes", "log.segment.bytes", "metadata.log.dir",
    "metadata.max.idle.interval.ms", "min.insync.replicas", "node.id", "process.roles",
    "reserved.broker.max.id", "security.inter.broker.protocol", "zookeeper.connect",
    "zookeeper.metadata.migration.enable");

constexpr auto zookeeper_keys_of_1_0 =
    name_list("clientPort", "secureClientPort", "tickTime", "initLimit", "syncLimit",
              "maxClientCnxns", "autopurge.purgeInterval", "autopurge.snapRetainCount", "dataDir",
              "dataLogDir", "dynamicConfigFile", "standaloneEnabled", "forceSync", "preAllocSize",
              "snapCount", "fsync.warningthresholdms", "snapshot.trust.empty",
              "snapshot.compression.method", "4lw.commands.whitelist", "peerType", "server.");

void assume_release_1_0(DirFacts& dir) {
  if (!dir.mount.point.empty()) dir.probed.insert(Probe::mount);
  if (dir.presence == Presence::unresponsive) return;
  dir.probed.insert(
      {Probe::presence, Probe::identity, Probe::contents, Probe::access, Probe::logs});
  if (dir.space) dir.probed.insert(Probe::space);
  if (dir.fsync) dir.probed.insert(Probe::fsync);
}

void assume_release_1_0(Facts& facts) {
  facts.written_by = "1.0.0";
  facts.probed = {Probe::config, Probe::service, Probe::host};
  const bool looked_for_log = std::ranges::any_of(facts.directories, [](const DirFacts& dir) {
    return dir.use.metadata_log &&
           (dir.presence == Presence::present || dir.presence == Presence::missing);
  });
  if (facts.metadata || looked_for_log) facts.probed.insert(Probe::metadata);
  if (facts.zookeeper) facts.probed.insert(Probe::database);
  auto& config = facts.config;
  // That release said it only in words.
  config.from_environment = config.source.starts_with("from the environment");
  config.carried = facts.kind == NodeKind::zookeeper
                       ? Strings(zookeeper_keys_of_1_0.begin(), zookeeper_keys_of_1_0.end())
                       : Strings(kafka_keys_of_1_0.begin(), kafka_keys_of_1_0.end());
}

}  // namespace

void forget_unread(DirFacts& dir, const std::set<std::string>& fields) {
  if (fields.contains("probed")) assume_release_1_0(dir);
  for (const auto& path : fields) {
    if (is_mere_wording(path)) continue;
    // The others say which directory it is, and whether it is there.
    const auto* field = field_at(directory_fields, path);
    dir.probed.erase(field != nullptr ? field->probes : dir.probed);
  }
}

void forget_unread(Facts& facts, const std::set<std::string>& fields) {
  if (fields.contains("probed")) assume_release_1_0(facts);
  for (const auto& path : fields) {
    if (is_mere_wording(path)) continue;
    if (const auto* field = field_at(node_fields, path)) facts.probed.erase(field->probes);
  }
  for (const auto& dir : facts.directories) {
    const bool explained =
        std::ranges::find(facts.failures, dir.path, &ProbeFailure::subject) != facts.failures.end();
    if (dir.presence == Presence::unresponsive && !explained)
      facts.failures.push_back({dir.path, ProbeFailure::Kind::silent, dir.error});
  }
  if (!facts.probed.contains(Probe::metadata)) facts.metadata.reset();
  if (!facts.probed.contains(Probe::database)) facts.zookeeper.reset();
}

}  // namespace preflight
