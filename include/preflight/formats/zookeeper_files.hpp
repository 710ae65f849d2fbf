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
#include "preflight/model/zookeeper_facts.hpp"

namespace preflight {

/// No longer field or transaction is read, whatever jute.maxbuffer allows.
inline constexpr std::int32_t longest_zookeeper_record = 128 << 20;
/// What ZooKeeper reads from 3.5.7 on, unless jute.maxbuffer is set.
inline constexpr std::int32_t usual_record_limit = 2 * 0xfffff;

/// The zxid in `log.<zxid>` or `snapshot.<zxid>[.anything]`.
[[nodiscard]] std::optional<std::int64_t> zxid_in_name(std::string_view name,
                                                       std::string_view kind);

/// ZooKeeper's StatPersisted.
struct ZnodeStat {
  std::int64_t created_zxid = 0;
  std::int64_t modified_zxid = 0;
  std::int64_t created_at_ms = 0;
  std::int64_t modified_at_ms = 0;
  std::int32_t version = 0;
  std::int32_t children_version = 0;
  std::int32_t acl_version = 0;
  std::int64_t ephemeral_owner = 0;
  std::int64_t children_zxid = 0;
};

/// The root's path is empty. The views last only as long as the visit.
struct SnapshotZnode {
  std::string_view path;
  std::string_view data;
  ZnodeStat stat;
};
using ZnodeVisitor = std::function<void(const SnapshotZnode&)>;

/// Of the tree when the snapshot was complete, which may be later than its name says.
struct SnapshotDigest {
  /// 0 where the server had applied no transaction yet, and so had no digest to write.
  std::int64_t zxid = 0;
  std::uint64_t value = 0;
};

struct SnapshotLoad {
  /// It ends as a snapshot should, so ZooKeeper tries to load it.
  bool candidate = false;
  std::optional<Damage> damage;
  std::optional<SnapshotDigest> digest;
  /// Its file is left for the caller to name.
  LongestRecord longest;
  /// Those that were open, up to `most_sessions`.
  std::vector<std::int64_t> sessions;

  static constexpr std::size_t most_sessions = 1'000'000;
};
[[nodiscard]] bool is_compressed_snapshot(std::string_view name);
/// `name` tells the compression. After damage only some znodes have been visited.
[[nodiscard]] SnapshotLoad load_zookeeper_snapshot(ByteSource& file, std::string_view name,
                                                   const ZnodeVisitor& visit);
[[nodiscard]] SnapshotLoad load_zookeeper_snapshot(ByteSource& file, std::string_view name,
                                                   KafkaTree& tree);

struct ZnodeChange {
  enum class Kind : std::uint8_t { create, remove, set_data, set_acl };

  Kind kind = Kind::create;
  std::string_view path;
  std::string_view data;
  /// The new version of the data or the ACL. For a create, that of the parent's children.
  std::int32_t version = 0;
  /// A session, or the mark of a container or of a time to live, as in ZnodeStat.
  std::int64_t ephemeral_owner = 0;
};

/// The views point into the payload.
struct Transaction {
  static constexpr std::size_t most_changes = 1 << 20;

  std::int64_t session = 0;
  std::int64_t zxid = 0;
  std::int64_t time_ms = 0;
  bool opens_session = false;
  bool closes_session = false;
  std::vector<ZnodeChange> changes;
  /// Older releases do not log all that a transaction changes.
  bool is_explicit = true;
  /// Of the leader's tree after this transaction.
  std::optional<std::uint64_t> digest;
  /// Of its entry in the log, and of its payload.
  std::int64_t position = 0;
  std::int64_t size = 0;

  /// In place, so that a whole log needs one allocation.
  void decode(std::string_view payload);
};
void apply_transaction(const Transaction& transaction, KafkaTree& tree);

/// Visits the entries that ZooKeeper would read, and also those that are whole but longer than
/// `record_limit`. The damage has the effect that it has on a start that opens this log.
[[nodiscard]] std::optional<Damage> read_transaction_log(
    ByteSource& file, const std::function<void(const Transaction&)>& visit,
    std::int64_t record_limit = usual_record_limit);

}  // namespace preflight
