#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "preflight/model/names.hpp"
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
  read_error
};
constexpr auto names_of(Fault /*tag*/) {
  return name_list("checksum", "framing", "torn-tail", "offset", "epoch", "gap", "index",
                   "incomplete", "unflushed", "misplaced", "read-error");
}

/// What the next start does about it, in rising order of harm.
enum class Effect : std::uint8_t { cuts_tail, nothing, drops_records, fails };
constexpr auto names_of(Effect /*tag*/) {
  return name_list("cuts-tail", "nothing", "drops-records", "fails");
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

/// In that store, and neither an I/O error nor a harmless tail, which are alike in all of them.
[[nodiscard]] inline bool is_damage_to(Store store, const Damage& damage) {
  return damage.store == store && damage.fault != Fault::read_error &&
         damage.effect != Effect::cuts_tail;
}

/// What reading the logs under one directory found.
struct ScanFacts {
  static constexpr std::size_t most_listed = 200;

  std::int64_t files = 0;
  std::int64_t bytes = 0;
  /// Due for recovery at the next start, but over the policy's limit, and so not read.
  std::int64_t unchecked_bytes = 0;
  /// The gravest are kept; `unlisted` counts the rest that are more than a harmless tail.
  std::vector<Damage> damage;
  std::int64_t unlisted = 0;
  /// Files that the caller may not read.
  Tally barred;

  void add(Damage found);
};

/// The place, the checksums and the next start's reaction, in words.
[[nodiscard]] std::string describe(const Damage& damage);

}  // namespace preflight
