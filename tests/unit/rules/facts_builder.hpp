// Healthy, fully probed nodes of one small cluster, as plain values.
#pragma once

#include "preflight/config/kafka_settings.hpp"
#include "preflight/model/facts.hpp"

namespace preflight::test {

inline constexpr std::int64_t now_ms = 1'750'000'000'000;
inline constexpr std::int64_t minute_ms = 60'000;
inline constexpr std::int64_t mebibyte = std::int64_t{1} << 20;
inline constexpr std::int64_t gibibyte = std::int64_t{1} << 30;
inline constexpr const char* our_cluster = "MkU3OEVBNTcwNTJENDM2Qg";
inline constexpr const char* foreign_id = "Zm9yZWlnbi1pZGVudGl0eQ";

// Every node is stopped, has a host of its own, and a disk for each directory. Kafka is 3.9.2.
// Brokers 1 to 3 have orders-0 in /data/a/kafka and orders-1 in /data/b/kafka, all in sync.
// The voters are controllers 100 to 102, and ZooKeeper servers 1 to 3.
[[nodiscard]] Facts zookeeper_mode_broker(std::int32_t id = 1);
[[nodiscard]] Facts migrating_broker(std::int32_t id = 1);
[[nodiscard]] Facts kraft_broker(std::int32_t id = 1);
[[nodiscard]] Facts controller(std::int32_t id = 100);
[[nodiscard]] Facts migration_controller(MigrationState state, std::int32_t id = 100);
/// Node 1, the only voter of its quorum.
[[nodiscard]] Facts combined_node();
[[nodiscard]] Facts zookeeper_server(std::int32_t id = 1);
[[nodiscard]] Facts plain_directories();

[[nodiscard]] Facts running(Facts facts);
/// Its process is a moment old, and its disks are as the one before left them.
[[nodiscard]] Facts just_started(Facts facts);
/// With new, empty disks.
[[nodiscard]] Facts blank(Facts facts);
void wipe_directory(Facts& facts, DirFacts& dir);

/// Leaves the facts as a file without that probe's fields is read.
void forget(Facts& facts, Probe probe);

}  // namespace preflight::test
