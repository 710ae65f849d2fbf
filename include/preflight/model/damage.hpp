#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "preflight/base/names.hpp"
#include "preflight/model/tally.hpp"

namespace preflight {

enum class Store : std::uint8_t {
  data_log,
  metadata_log,
  metadata_snapshot,
  zookeeper_log,
  zookeeper_snapshot
};
constexpr auto names_of(Store /*tag*/) {
  return name_list("data-log", "metadata-log", "metadata-snapshot", "zookeeper-log",
                   "zookeeper-snapshot");
}

enum class Fault : std::uint8_t {
  checksum,
  framing,
  torn_tail,
  offset,
  epoch,
  gap,
  index,
  incomplete,
  unflushed,
  misplaced,
  read_error,
  /// Batches repeat offsets, and then the log goes on where it was.
  repeat,
  transaction_index,
  swap,
};
constexpr auto names_of(Fault /*tag*/) {
  return name_list("checksum", "framing", "torn-tail", "offset", "epoch", "gap", "index",
                   "incomplete", "unflushed", "misplaced", "read-error", "repeat",
                   "transaction-index", "swap");
}

/// What the next start does about it.
enum class Effect : std::uint8_t { cuts_tail, nothing, drops_records, fails };
constexpr auto names_of(Effect /*tag*/) {
  return name_list("cuts-tail", "nothing", "drops-records", "fails");
}

[[nodiscard]] constexpr bool spoils_the_start(Effect effect) {
  return effect == Effect::drops_records || effect == Effect::fails;
}

/// For ranking. Damage that the start leaves in place is worse than a tail that it cuts.
[[nodiscard]] constexpr int gravity_of(Effect effect) {
  switch (effect) {
    case Effect::cuts_tail:
      return 0;
    case Effect::nothing:
      return 1;
    case Effect::drops_records:
      return 2;
    case Effect::fails:
      break;
  }
  return 3;
}

struct Damage {
  Store store = Store::data_log;
  Fault fault = Fault::checksum;
  Effect effect = Effect::nothing;
  std::string file;
  /// The byte in the file, and the offset or zxid there; -1 where there is none.
  std::int64_t position = -1;
  std::int64_t offset = -1;
  /// In hex, for a checksum fault.
  std::string stored_checksum;
  std::string computed_checksum;
  /// How many the start drops. For a compacted log it counts offsets, and so is an upper bound.
  std::int64_t records = 0;
  std::string detail;
};

/// In that store, and neither an unreadable file nor a harmless tail, which are alike in all of
/// them.
[[nodiscard]] inline bool is_damage_to(Store store, const Damage& damage) {
  return damage.store == store && damage.fault != Fault::read_error &&
         damage.effect != Effect::cuts_tail;
}

/// Neither an index nor a batch's leader epoch and offset is under a checksum.
[[nodiscard]] inline bool outside_any_checksum(const Damage& damage) {
  return damage.fault == Fault::index || damage.fault == Fault::epoch ||
         damage.fault == Fault::repeat;
}

/// The least segment.index.bytes with which the next start can load one topic's partitions.
struct IndexNeed {
  std::string topic;
  /// The directory of the partition that needs the most.
  std::string path;
  std::int64_t bytes = 0;
};

/// What reading the logs under one directory found.
struct ScanFacts {
  static constexpr std::size_t most_listed = 200;

  std::int64_t files = 0;
  std::int64_t bytes = 0;
  /// Due for recovery at the next start, but beyond the budget of bytes or time, and so not read.
  std::int64_t unchecked_bytes = 0;
  /// The gravest are kept; `unlisted` counts the rest that are more than a harmless tail.
  std::vector<Damage> damage;
  std::int64_t unlisted = 0;
  /// Files that the caller may not read.
  Tally barred;
  /// The partitions that `unchecked_bytes` are in, the most urgent first.
  Tally unchecked;
  std::int64_t unchecked_last_copies = 0;
  /// A facts file keeps only those above their topic's limit.
  std::vector<IndexNeed> index_needs;

  void add(Damage found);
};

/// The place, the checksums and the next start's reaction, in words.
[[nodiscard]] std::string describe(const Damage& damage);

}  // namespace preflight
