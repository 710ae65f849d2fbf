#include "facts_builder.hpp"

#include "preflight/config/zookeeper_settings.hpp"
#include "preflight/model/uuid.hpp"

namespace preflight::test {
namespace {

constexpr const char* orders_id = "b3JkZXJzLXRvcGljLWlkIQ";
constexpr std::int32_t level_of_3_9 = 21;
constexpr std::int64_t disk_bytes = 100 * gibibyte;

std::string directory_id(std::int32_t node, std::size_t index) {
  return Uuid{{1, static_cast<std::uint8_t>(node), static_cast<std::uint8_t>(index)}}.text();
}

DirFacts directory(const std::string& disk, const std::string& name, DirUse use) {
  const auto point = "/data/" + disk;
  const auto path = point + "/" + name;
  return {.configured = path,
          .path = path,
          .real_path = path,
          .use = use,
          .presence = Presence::present,
          .file_id = disk + ":2",
          .access = {.owner = "kafka", .mode = 0750},
          .mount = {.point = point,
                    .volume_point = point,
                    .type = "ext4",
                    .source = "/dev/sd" + disk,
                    .device = "8:" + disk,
                    .options = {"rw", "noatime"},
                    .declared = {{point, "/etc/fstab"}}},
          .disks = {.physical = {"sd" + disk}},
          .space = SpaceFacts{.filesystem_id = "fs-" + disk,
                              .total_bytes = disk_bytes,
                              .used_bytes = disk_bytes / 10,
                              .available_bytes = disk_bytes / 10 * 9,
                              .total_inodes = 1'000'000,
                              .available_inodes = 900'000},
          .fsync = FsyncProbe{.slowest_us = 2000},
          .probed = {Probe::presence, Probe::identity, Probe::contents, Probe::access, Probe::mount,
                     Probe::space, Probe::fsync, Probe::logs, Probe::indexes, Probe::all_segments,
                     Probe::positions, Probe::coordinator_records, Probe::tiering, Probe::devices},
          .devices = {.health = Answer::given}};
}

Facts node_on(const std::string& host, NodeKind kind) {
  return {.taken_at_ms = now_ms,
          .host = host,
          .kind = kind,
          .service = {.user = {"kafka", 990, 990},
                      .user_source = Source::unit,
                      .limits = {200'000, "kafka.service", 180},
                      .unit = UnitFacts{.name = "kafka.service"},
                      .paths_include_java = true},
          .machine = {.boot_id = "boot-of-" + host,
                      .mounts_at_boot = true,
                      .kernel_log_read = true,
                      .max_map_count = 262'144,
                      .memory_errors = 0},
          .written_by = "1.1.0",
          .probed = {Probe::config, Probe::service, Probe::host, Probe::paths}};
}

void write_meta(DirFacts& dir, int version, const std::string& node, const std::string& id) {
  dir.kafka.meta = {.presence = Presence::present,
                    .values = {{"version", std::to_string(version)},
                               {version == 0 ? "broker.id" : "node.id", node},
                               {"cluster.id", our_cluster},
                               {"directory.id", id}}};
}

Facts kafka_node(std::int32_t id, const std::string& roles) {
  const bool broker = roles != "controller";
  auto facts = node_on("kafka" + std::to_string(id), NodeKind::kafka);
  facts.config = {.path = "/etc/kafka/server.properties",
                  .working_dir = "/",
                  .values = {{roles.empty() ? "broker.id" : "node.id", std::to_string(id)},
                             {"log.dirs", broker ? "/data/a/kafka,/data/b/kafka" : "/data/a/kafka"},
                             {"listeners", broker ? "PLAINTEXT://:9092" : "CONTROLLER://:9093"},
                             {"min.insync.replicas", "2"}},
                  .carried = public_kafka_keys(),
                  .other_values = Settings()};
  facts.service.java = {"/usr/bin/java", 17, true};
  facts.service.version = "3.9.2";
  facts.service.version_source = Source::files;
  facts.service.jar_dir = "/opt/kafka/libs";
  facts.service.jar_versions = {"3.9.2"};
  facts.probed.insert(Probe::metadata);
  facts.directories = {directory("a", "kafka", {.partitions = broker, .metadata_log = true})};
  if (broker) facts.directories.push_back(directory("b", "kafka", {.partitions = true}));
  std::int32_t index = 0;
  for (auto& dir : facts.directories) {
    write_meta(dir, roles.empty() ? 0 : 1, std::to_string(id), directory_id(id, index));
    dir.kafka.clean_shutdown = true;
    dir.kafka.segments = 2;
    if (broker)
      dir.kafka.topics = {{"orders", orders_id, gibibyte, {index++}, {{.end = 500, .epoch = 2}}}};
  }
  return facts;
}

void name_the_quorum(Settings& values, const Ids& voters) {
  Strings addresses;
  for (const auto id : voters) addresses.push_back(fmt::format("{0}@kafka{0}:9093", id));
  values["controller.quorum.voters"] = join(addresses, ",");
  values["controller.listener.names"] = "CONTROLLER";
  values["listener.security.protocol.map"] = "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT";
}

AssignedTopic orders() {
  return {.name = "orders",
          .id = orders_id,
          .partitions = {{0, {1, 2, 3}, {1, 2, 3}, 1, 0}, {1, {1, 2, 3}, {1, 2, 3}, 2, 1}},
          .tiered = false};
}

Facts kraft_node(std::int32_t id, const std::string& roles, const Ids& voters) {
  auto facts = kafka_node(id, roles);
  facts.config.values["process.roles"] = roles;
  name_the_quorum(facts.config.values, voters);
  facts.directories.front().kafka.metadata_log = "__cluster_metadata-0";
  facts.directories.front().kafka.metadata_bytes = mebibyte;
  facts.metadata = {
      .end_offset = 1000,
      .last_epoch = 3,
      .last_record_at_ms = now_ms - 500,
      .migration = MigrationState::none,
      .features = {{"metadata.version", level_of_3_9}},
      .quorum_state = QuorumState{.leader = voters.front(), .epoch = 3, .voters = voters},
      .brokers = {1, 2, 3},
      .partition_count = 2,
      .demands = ReleaseDemands(),
      .placement = Placement()};
  if (roles == "controller") {
    facts.metadata->other_topics = {orders()};
    return facts;
  }
  facts.metadata->directories = {directory_id(id, 0), directory_id(id, 1)};
  facts.metadata->topics = {orders()};
  return facts;
}

void forget(DirFacts& dir, Probe probe) {
  dir.probed.erase({probe});
  switch (probe) {
    case Probe::presence:
      // Nothing counts of a directory that is not known to be there.
      dir = {.configured = dir.configured, .path = dir.path, .use = dir.use};
      break;
    case Probe::identity:
      dir.kafka.meta = {};
      break;
    case Probe::contents:
      dir.kafka = LogDirContent{.meta = dir.kafka.meta};
      dir.probed.erase({Probe::coordinator_records, Probe::tiering});
      dir.file_count = 0;
      break;
    case Probe::access:
      dir.access = {};
      break;
    case Probe::mount:
      dir.mount = {};
      dir.disks = {};
      break;
    case Probe::devices:
      dir.devices = {};
      break;
    case Probe::space:
      dir.space.reset();
      break;
    case Probe::fsync:
      dir.fsync.reset();
      break;
    case Probe::logs:
      dir.scan = {};
      dir.probed.erase({Probe::indexes, Probe::all_segments});
      break;
    case Probe::positions:
      for (auto& topic : dir.kafka.topics) topic.positions.clear();
      break;
    case Probe::coordinator_records:
      dir.kafka.coordinator_records.clear();
      break;
    case Probe::tiering:
      dir.kafka.epoch_gaps.clear();
      dir.kafka.bad_cached_indexes = {};
      break;
    case Probe::indexes:
      dir.scan.index_needs.clear();
      std::erase_if(dir.scan.damage,
                    [](const Damage& each) { return each.fault == Fault::transaction_index; });
      break;
    case Probe::all_segments:
      // What the start does nothing about lies in the segments that it does not read.
      std::erase_if(dir.scan.damage, [](const Damage& each) {
        return each.store == Store::data_log && each.effect == Effect::nothing;
      });
      break;
    default:
      break;
  }
}

}  // namespace

Facts zookeeper_mode_broker(std::int32_t id) {
  auto facts = kafka_node(id, "");
  facts.config.values["zookeeper.connect"] = "zk1:2181";
  return facts;
}

Facts migrating_broker(std::int32_t id) {
  auto facts = zookeeper_mode_broker(id);
  facts.config.values[migration_flag] = "true";
  name_the_quorum(facts.config.values, {100, 101, 102});
  return facts;
}

Facts kraft_broker(std::int32_t id) { return kraft_node(id, "broker", {100, 101, 102}); }

Facts controller(std::int32_t id) { return kraft_node(id, "controller", {100, 101, 102}); }

Facts migration_controller(MigrationState state, std::int32_t id) {
  auto facts = controller(id);
  facts.config.values[migration_flag] = "true";
  facts.config.values["zookeeper.connect"] = "zk1:2181";
  facts.metadata->migration = state;
  return facts;
}

Facts combined_node() { return kraft_node(1, "broker,controller", {1}); }

Facts zookeeper_server(std::int32_t id) {
  constexpr std::int64_t epoch = 5;
  auto facts = node_on("zk" + std::to_string(id), NodeKind::zookeeper);
  facts.config = {.path = "/etc/zookeeper/zoo.cfg",
                  .working_dir = "/",
                  .values = {{"dataDir", "/data/a/zookeeper"},
                             {"dataLogDir", "/data/b/zookeeper"},
                             {"clientPort", "2181"},
                             {"initLimit", "10"},
                             {"syncLimit", "5"},
                             {"autopurge.purgeInterval", "1"},
                             {"4lw.commands.whitelist", "ruok,mntr"},
                             {"server.1", "zk1:2888:3888"},
                             {"server.2", "zk2:2888:3888"},
                             {"server.3", "zk3:2888:3888"}},
                  .carried = public_zookeeper_keys()};
  facts.directories = {directory("a", "zookeeper", {.snapshots = true}),
                       directory("b", "zookeeper", {.transaction_log = true})};
  for (auto& dir : facts.directories) dir.file_count = 3;
  facts.zookeeper = {.myid = {true, id},
                     .current_epoch = {true, epoch},
                     .accepted_epoch = {true, epoch},
                     .empty = false,
                     .last_zxid = (epoch << 32) + 100,
                     .last_transaction_at_ms = now_ms - minute_ms,
                     .clusters = {{.cluster_id = our_cluster,
                                   .controller = 1,
                                   .controller_epoch = 7,
                                   .partition_controller_epoch = 7,
                                   .live_brokers = {1, 2, 3},
                                   .assigned_brokers = {1, 2, 3},
                                   .exposures = {{1, 3, 3, {}, 2, "orders-0"}},
                                   .topics = std::vector{orders()},
                                   .stored_settings = std::vector<StoredSetting>(),
                                   .dry_run = DryRun(),
                                   .placement = Placement()}},
                     .tenants = Tenants()};
  facts.probed.insert(Probe::database);
  return facts;
}

Facts plain_directories() {
  auto facts = node_on("spare", NodeKind::directories);
  facts.directories = {directory("a", "new", {}), directory("b", "new", {})};
  return facts;
}

Facts running(Facts facts) {
  facts.service.pid = 4242;
  facts.service.started_at_ms = now_ms - (60 * minute_ms);
  if (facts.kind != NodeKind::kafka) return facts;
  for (auto& dir : facts.directories) {
    dir.kafka.lock = LockState::held;
    dir.kafka.lock_holder = 4242;
  }
  return facts;
}

Facts just_started(Facts facts) {
  facts = running(std::move(facts));
  facts.service.started_at_ms = now_ms - 100;
  if (facts.metadata) facts.metadata->written_at_ms = now_ms - 1000;
  if (facts.zookeeper) facts.zookeeper->epoch_written_at_ms = now_ms - minute_ms;
  return facts;
}

void wipe_directory(Facts& facts, DirFacts& dir) {
  dir.kafka = {};
  dir.file_count = 0;
  if (dir.use.metadata_log && facts.metadata) facts.metadata = MetadataFacts{};
  if (dir.use.snapshots) facts.zookeeper = ZooKeeperFacts{.myid = facts.zookeeper->myid};
}

Facts blank(Facts facts) {
  for (auto& dir : facts.directories) wipe_directory(facts, dir);
  return facts;
}

void forget(Facts& facts, Probe probe) {
  facts.probed.erase({probe});
  for (auto& dir : facts.directories) forget(dir, probe);
  // The release and the process are found with the config, and count as part of it.
  auto& service = facts.service;
  if (probe == Probe::config) {
    facts.config = {};
    service.version.clear();
    service.pid.reset();
  }
  if (probe == Probe::service)
    service = ServiceFacts{.version = service.version, .pid = service.pid};
  if (probe == Probe::paths) {
    service.unit.reset();
    service.paths.clear();
  }
  if (probe == Probe::host) facts.machine = {};
  if (probe == Probe::metadata) facts.metadata.reset();
  if (probe == Probe::database) facts.zookeeper.reset();
}

}  // namespace preflight::test
