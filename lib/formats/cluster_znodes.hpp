#pragma once

#include <map>
#include <set>

#include "metadata_image.hpp"
#include "znode_content.hpp"

namespace preflight {

/// The znodes below one chroot, in as little memory as the rules allow.
struct ClusterZnodes {
  struct Plain {
    std::string data;
    std::int64_t ephemeral_owner = 0;
  };
  struct State {
    std::int32_t index = 0;
    std::int32_t leader = -1;
    std::int32_t leader_epoch = -1;
    std::int32_t controller_epoch = 0;
    IdLists::Handle isr = IdLists::empty;
    bool is_malformed = false;
  };
  struct Topic {
    std::optional<std::string> assignment;
    std::optional<std::string> config;
    /// In order of index.
    std::vector<State> states;
    bool is_being_deleted = false;
  };
  template <class Value>
  using ByName = std::map<std::string, Value, std::less<>>;

  ByName<Plain> plain;
  ByName<Topic> topics;
  IdLists lists;
  /// These four are by path.
  ByName<Remarks> remarks;
  std::set<std::string, std::less<>> empty_acls;
  std::set<std::string, std::less<>> misplaced_acls;
  ByName<std::int64_t> large_data;
  /// The size of each folder's list of children.
  ByName<std::int64_t> listings;
  std::optional<std::int64_t> migration_offset;
  std::optional<std::int64_t> migration_advanced_at_ms;
};

/// Only a reply above this size is reported: half of ZooKeeper's default limit.
inline constexpr std::int64_t large_reply_bytes = 512 << 10;

[[nodiscard]] KafkaZnodes summarise(const ClusterZnodes& znodes, std::string chroot);

}  // namespace preflight
