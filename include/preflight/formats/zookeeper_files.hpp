#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "preflight/formats/bytes.hpp"
#include "preflight/formats/kafka_tree.hpp"
#include "preflight/model/damage.hpp"

namespace preflight {

/// The zxid in `log.<zxid>` or `snapshot.<zxid>[.anything]`.
[[nodiscard]] std::optional<std::int64_t> zxid_in_name(std::string_view name,
                                                       std::string_view kind);

struct SnapshotLoad {
  /// It ends as a snapshot should, so ZooKeeper tries to load it.
  bool candidate = false;
  std::optional<Damage> damage;
};
/// `name` tells the compression. After damage the tree is only half filled.
[[nodiscard]] SnapshotLoad load_zookeeper_snapshot(ByteSource& file, std::string_view name,
                                                   KafkaTree& tree);

struct Transaction {
  std::int64_t session = 0;
  std::int64_t zxid = 0;
  std::int64_t time_ms = 0;
  std::int32_t type = 0;
  std::string_view body;
};
void apply_transaction(const Transaction& transaction, KafkaTree& tree);

/// Visits the entries that ZooKeeper would read. The damage has the effect that it has on a start
/// that opens this log.
[[nodiscard]] std::optional<Damage> read_transaction_log(
    ByteSource& file, const std::function<void(const Transaction&)>& visit);

}  // namespace preflight
