#pragma once

#include <unistd.h>

#include "file_source.hpp"
#include "preflight/config/zookeeper_settings.hpp"
#include "preflight/model/zookeeper_facts.hpp"

// The two stores of a cluster's metadata. Both run in a worker, and add the damage that they find.
namespace preflight {

struct MetadataQuery {
  /// The `__cluster_metadata-0` directory, which need not exist.
  std::string path;
  bool live = false;
  /// Nothing: check the files, but do not replay them.
  std::optional<std::int32_t> node_id;
  bool with_other_topics = false;
};

[[nodiscard]] MetadataFacts read_metadata_log(const MetadataQuery& query, Reading& reading,
                                              ScanFacts& facts);
void check_metadata_snapshot(const std::string& path, Reading& reading, ScanFacts& facts);

struct ZooKeeperQuery {
  std::string data_dir;
  std::string log_dir;
  bool live = false;
  ZooKeeperSettings settings;
};

[[nodiscard]] ZooKeeperFacts read_zookeeper_database(const ZooKeeperQuery& query, Reading& reading,
                                                     ScanFacts& facts);
/// For a log or snapshot on its own, where nothing shows whether the next start reads it.
void check_zookeeper_file(const std::string& path, Reading& reading, ScanFacts& facts);

/// A running server's files change as they are read, so damage counts only if it is there each
/// time.
template <class Read>
auto read_until_settled(bool live, ScanFacts& facts, Read read) {
  constexpr int most_attempts = 3;
  const auto before = facts;
  for (int attempt = 1;; ++attempt) {
    auto result = read();
    if (!live || facts.damage.size() == before.damage.size() || attempt == most_attempts)
      return result;
    facts = before;
    ::usleep(100'000);
  }
}

}  // namespace preflight
