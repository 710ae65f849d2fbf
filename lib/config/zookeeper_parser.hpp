#pragma once

#include <span>

#include "preflight/config/zookeeper_settings.hpp"

// The parts of ZooKeeper's QuorumPeerConfig. Both add to `invalid` and `doubtful`.
namespace preflight {

/// The keys whose values the parser takes as numbers or booleans.
[[nodiscard]] std::span<const std::string_view> typed_zookeeper_keys();
void check_zookeeper_values(const Settings& values, ZooKeeperSettings& settings);
/// Also sets the servers, voters, groups and weights, and whether it stands alone.
void read_zookeeper_members(const Facts& facts, ZooKeeperSettings& settings);

}  // namespace preflight
