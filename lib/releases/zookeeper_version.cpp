#include "preflight/releases/zookeeper_version.hpp"

#include "preflight/base/text.hpp"

namespace preflight {

std::optional<ZooKeeperVersion> ZooKeeperVersion::parse(std::string_view text) {
  constexpr int largest = 999;
  std::vector<int> numbers;
  for (const auto part : split(text, '.')) {
    const auto number = parse_integer(part);
    if (!number || *number < 0 || *number > largest) return std::nullopt;
    numbers.push_back(static_cast<int>(*number));
  }
  if (numbers.size() != 3) return std::nullopt;
  return ZooKeeperVersion{numbers[0], numbers[1], numbers[2]};
}

std::optional<ZooKeeperVersion> ZooKeeperVersion::of_jar(std::string_view file_name) {
  const auto [artifact, rest] = cut(file_name, '-');
  if (artifact != "zookeeper" || !rest.ends_with(".jar")) return std::nullopt;
  return parse(rest.substr(0, rest.rfind('.')));
}

std::string ZooKeeperVersion::text() const { return fmt::format("{}.{}.{}", major, minor, patch); }

ZooKeeperTraits zookeeper_traits(ZooKeeperVersion version) {
  const auto since = [&](int minor, int patch = 0) {
    return version >= ZooKeeperVersion{3, minor, patch};
  };
  const auto patched = [&](int minor, int patch) {
    return since(minor, patch) && !since(minor + 1);
  };
  return {
      .has_dynamic_config = since(5),                         // QuorumPeerConfig.parseDynamicConfig
      .has_multi_address = since(6),                          // QuorumPeer.QuorumServer
      .rejects_bad_booleans = since(7),                       // QuorumPeerConfig.parseBoolean
      .has_one_election_algorithm = since(6),                 // QuorumPeerConfig.parseProperties
      .has_settings_of_3_6 = since(6),                        // QuorumPeerConfig.parseProperties
      .has_oracle = since(8),                                 // QuorumOracleMaj
      .takes_port_zero = since(9),                            // QuorumPeerConfig.parseProperties
      .checks_sasl_settings = patched(4, 10) || since(5, 4),  // QuorumAuth
      .allows_only_srvr = since(5, 3),                        // FourLetterCommands
      .rejects_misplaced_files = patched(4, 12) || since(5, 4),  // FileTxnSnapLog.checkLogDir
      .may_not_create_directories = since(5),                    // FileTxnSnapLog
      .needs_a_snapshot = since(5, 3),                           // FileTxnSnapLog.restore
      .can_trust_empty_snapshot = since(5, 6),                   // FileTxnSnapLog.restore
      .reads_compressed_snapshots = since(6),                    // SnapStream
      .reads_last_zxid = since(9),                               // FileSnap.deserialize
      .deletes_empty_newest_log = since(9, 3),                   // FileTxnLog.FileTxnIterator
      .has_extra_buffer = since(5, 7),                           // BinaryInputArchive
      .caps_buffer_sum = patched(8, 5) || since(9, 3),           // BinaryInputArchive
      .heeds_updating_epoch = patched(4, 6),                     // QuorumPeer.loadDataBase
      .adopts_temporary_epoch = patched(5, 10) || patched(6, 3) || since(7, 1),  // QuorumPeer
  };
}

}  // namespace preflight
