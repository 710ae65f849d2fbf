#pragma once

#include <functional>

#include "facts_builder.hpp"
#include "preflight/model/request.hpp"
#include "preflight/view/cluster.hpp"

namespace preflight::test {

/// A copy of a list's first row, which is written back when it goes.
template <class Row>
class FirstRow {
 public:
  explicit FirstRow(PackedRows<Row>& rows) : rows_(rows), row_(rows[0]) {}
  FirstRow(const FirstRow&) = delete;
  FirstRow& operator=(const FirstRow&) = delete;
  ~FirstRow() { rows_.replace(0, row_); }

  Row& operator*() { return row_; }
  Row* operator->() { return &row_; }

 private:
  PackedRows<Row>& rows_;
  Row row_;
};

/// Lets `change` work on a plain vector of the topic's partitions.
void change_partitions(AssignedTopic& topic, auto change) {
  std::vector<AssignedPartition> rows;
  for (const auto& row : topic.partitions) rows.push_back(row);
  change(rows);
  topic.partitions = PackedRows<AssignedPartition>(rows);
}

/// A question to a gate, with all that is known. The modifiers chain.
struct Case {
  explicit Case(Facts node, const Operation& operation = operations::start);

  Request request;
  Facts facts;
  Evidence evidence;
  /// The node is judged together with its peers, as by `cluster`.
  bool whole_cluster = false;
  std::vector<Waiver> unused_waivers;

  Case& before(const Operation& operation);
  Case& given_cluster_id(const std::string& id = our_cluster);
  Case& given_phase(Phase phase);
  Case& given_new_cluster();
  Case& given_format_flags(const Strings& flags);
  Case& with(Facts peer);
  Case& alone();
  Case& as_whole_cluster();
  /// The facts as they are now become the baseline.
  Case& with_baseline();

  Case& set(const std::string& key, const std::string& value);
  Case& unset(const std::string& key);
  Case& release(const std::string& version);
  Case& upgrade_to(const std::string& version);
  Case& run();
  /// Sets a key of every meta.properties.
  Case& stamp(const std::string& key, const std::string& value);
  /// Rewrites every meta.properties in that version.
  Case& meta_version(int version);
  Case& wipe(std::size_t index);
  /// Adds a directory, formatted like the first, as metadata.log.dir.
  Case& with_metadata_dir();
  /// These three are about the first directory.
  Case& fill(std::int64_t percent);
  Case& leave(std::int64_t bytes);
  Case& damage(Store store, Fault fault, Effect effect);
  /// Of orders-0, in the metadata of this node and of its peers.
  Case& in_sync(const Ids& brokers);
  Case& led_by(std::int32_t broker);
  Case& eligible(const Ids& brokers, std::int32_t last_leader = -1);
  /// Three running controllers, whose logs are newer than this node's.
  Case& with_controllers();
  /// The same for a partition's brokers, all of which are then in sync.
  Case& assign(std::size_t partition, const Ids& brokers);
  /// Broker 4 is registered, and runs with empty disks.
  Case& with_spare_broker();
  /// Each controller among the facts has a seat, under its own directory id.
  Case& with_dynamic_quorum();
  Case& retiring_directory(std::size_t index);
  /// Of this node and of its peers.
  Case& each_log(const std::function<void(MetadataFacts&)>& change);
  /// Any other change.
  Case& but(void (*change)(Case&));

  DirFacts& dir(std::size_t index = 0) { return facts.directories.at(index); }
  LogDirContent& content(std::size_t index = 0) { return dir(index).kafka; }
  Settings& meta(std::size_t index = 0) { return content(index).meta.values; }
  MountFacts& mount() { return dir().mount; }
  MetadataFacts& metadata() { return facts.metadata.value(); }
  ZooKeeperFacts& database() { return facts.zookeeper.value(); }
  Facts& peer(std::size_t index = 0) { return evidence.peers.at(index); }
  /// Of the copy of orders-0 in those facts.
  static FirstRow<LogPosition> position(Facts& broker) {
    return FirstRow(broker.directories.at(0).kafka.topics.at(0).positions);
  }
  /// Of the first peer, which is a ZooKeeper server.
  KafkaZnodes& znodes() { return peer().zookeeper.value().clusters.at(0); }
};

}  // namespace preflight::test
