#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "preflight/model/znode_facts.hpp"

namespace preflight {

/// What Kafka's rules need of ZooKeeper's tree. ACLs, quotas and credentials are judged as they
/// come, and never kept.
class KafkaTree {
 public:
  KafkaTree();
  KafkaTree(const KafkaTree&) = delete;
  KafkaTree(KafkaTree&& other) noexcept;
  KafkaTree& operator=(const KafkaTree&) = delete;
  KafkaTree& operator=(KafkaTree&& other) noexcept;
  ~KafkaTree();

  /// `time_ms` is when the data was written.
  void create(std::string_view path, std::string_view data, std::int64_t ephemeral_owner,
              std::int64_t time_ms);
  void set(std::string_view path, std::string_view data, std::int64_t time_ms);
  void remove(std::string_view path);
  void open_session(std::int64_t session);
  void close_session(std::int64_t session);
  /// One entry for each chroot that has a /cluster/id.
  [[nodiscard]] std::vector<KafkaZnodes> summary() const;
  [[nodiscard]] Tenants tenants_besides(std::span<const KafkaZnodes> clusters) const;

 private:
  struct Clusters;
  std::unique_ptr<Clusters> clusters_;
};

}  // namespace preflight
