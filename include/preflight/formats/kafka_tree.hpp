#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "preflight/model/znode_facts.hpp"

namespace preflight {

/// The few znodes that Kafka's rules need. The others, which may hold credentials, are never kept.
class KafkaTree {
 public:
  /// `time_ms` is when the data was written.
  void create(std::string_view path, std::string_view data, std::int64_t ephemeral_owner,
              std::int64_t time_ms);
  void set(std::string_view path, std::string_view data, std::int64_t time_ms);
  void remove(std::string_view path);
  void close_session(std::int64_t session);
  /// One entry for each chroot that has a /cluster/id.
  [[nodiscard]] std::vector<KafkaZnodes> summary() const;

  struct Znode {
    std::string data;
    std::int64_t ephemeral_owner = 0;
  };
  using Znodes = std::map<std::string, Znode, std::less<>>;

 private:
  Znodes znodes_;
  std::multimap<std::int64_t, std::string> ephemerals_;
};

}  // namespace preflight
