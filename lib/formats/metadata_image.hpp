#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_map>

#include "preflight/formats/bytes.hpp"
#include "preflight/formats/segment.hpp"
#include "preflight/model/metadata_facts.hpp"
#include "stored_settings.hpp"

namespace preflight {

/// A million partitions share few distinct replica lists, so each list is kept once.
class IdLists {
 public:
  using Handle = std::uint32_t;
  static constexpr Handle empty = 0;

  IdLists() { intern({}); }
  /// `encoded` is the big-endian ids, as in a record.
  Handle intern(std::string_view encoded);
  [[nodiscard]] Ids operator[](Handle handle) const;
  [[nodiscard]] std::size_t size(Handle handle) const { return lists_[handle].size() / 4; }
  /// The place of the id in the list, or -1.
  [[nodiscard]] std::int32_t find(Handle handle, std::int32_t id) const;

 private:
  std::deque<std::string> lists_;
  std::unordered_map<std::string_view, Handle> handles_;
};

/// The part of the cluster's metadata that the rules need.
class MetadataImage {
 public:
  explicit MetadataImage(std::int32_t node_id) : node_id_(node_id) {}

  void apply(const Batch& batch);
  void skim(const Batch& batch);
  [[nodiscard]] MetadataFacts summary(bool with_other_topics) const;

 private:
  using Supported = std::map<std::string, LevelRange>;
  struct Partition {
    IdLists::Handle replicas = IdLists::empty;
    IdLists::Handle isr = IdLists::empty;
    IdLists::Handle eligible = IdLists::empty;
    std::int32_t leader = -1;
    std::int32_t directory = -1;
    std::int32_t last_leader = -1;
    IdLists::Handle adding = IdLists::empty;
    IdLists::Handle removing = IdLists::empty;
  };
  struct Topic {
    std::string name;
    std::vector<Partition> partitions;
  };
  struct Broker {
    bool fenced = true;
    bool zookeeper_mode = false;
    std::int64_t epoch = -1;
    Supported features;
    std::string rack;
  };
  struct Overrides {
    Stated min_insync;
    Stated index_bytes;
    std::optional<bool> unclean_election;
    std::optional<std::int64_t> local_retention_bytes;
    bool tiered = false;
  };

  void receive(std::string_view value);
  void apply_record(std::uint64_t key, std::uint64_t version, Cursor& body);
  void apply_control(const Record& record);
  void register_broker(std::uint64_t version, Cursor& body);
  void register_controller(Cursor& body);
  void add_acl(Cursor& body);
  void set_level(const std::string& feature, std::int32_t level);
  void change_broker(Cursor& body);
  void add_partition(std::uint64_t version, Cursor& body);
  void change_partition(Cursor& body);
  void set_config(Cursor& body);
  void note_node_key(const std::string& node, const std::string& key,
                     std::optional<std::string_view> value);
  void remove_topic(const Uuid& id);
  void clear_eligible(std::string_view topic_name);
  void place(Partition& partition, std::string_view directories);
  [[nodiscard]] Partition* find_partition(Cursor& body, bool create);
  void give_up(std::string reason);
  void summarise_topics(MetadataFacts& facts) const;
  void summarise_sole_copies(MetadataFacts& facts) const;
  [[nodiscard]] ReleaseDemands demands() const;
  void summarise_settings(MetadataFacts& facts) const;
  [[nodiscard]] std::vector<Cordon> cordons() const;

  std::int32_t node_id_;
  MetadataFacts facts_;
  IdLists lists_;
  std::map<Uuid, Topic> topics_;
  std::map<std::int32_t, Broker> brokers_;
  std::map<std::int32_t, Supported> controllers_;
  std::map<std::string, std::set<std::int32_t>> replayed_levels_;
  std::map<std::string, std::set<std::int32_t>> earlier_levels_;
  std::set<RecordKind> record_kinds_;
  StoredSettings stored_settings_;
  /// The znode that each would need.
  std::map<Uuid, std::string> unwritable_acls_;
  std::map<std::string, Overrides, std::less<>> topic_settings_;
  /// By node id; the cluster's default has an empty name.
  std::map<std::string, Overrides, std::less<>> node_settings_;
  /// By the same names: the keys that are set, and the value of cordoned.log.dirs.
  std::map<std::string, std::set<std::string>, std::less<>> node_keys_;
  std::map<std::string, std::string> cordoned_;
  bool changed_ = false;
  std::map<Uuid, std::int32_t> directory_places_;
  std::size_t partition_slots_ = 0;
  /// The records of an open transaction, each after its length.
  std::optional<std::string> transaction_;
};

}  // namespace preflight
