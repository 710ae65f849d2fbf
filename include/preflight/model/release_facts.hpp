// What a cluster has stored, or a host has installed, that some Kafka release cannot live with.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "preflight/model/stated.hpp"
#include "preflight/model/tally.hpp"
#include "preflight/releases/features.hpp"

namespace preflight {

/// A topic's or a dynamic broker setting that some known release rejects or lacks. Topics whose
/// values fare alike in every release share one.
struct StoredSetting {
  std::string key;
  /// A harmless stand-in for the value, of the first topic.
  std::string value;
  /// Each with its own value. None for a broker setting.
  Tally topics;
  /// Nothing for the default of all brokers.
  std::optional<std::int32_t> broker;
};

struct LevelRange {
  std::int32_t oldest = 0;
  std::int32_t newest = 0;

  auto operator<=>(const LevelRange&) const = default;
};

/// The nodes that said the same of their features when they last registered.
struct Registrations {
  std::map<std::string, LevelRange> features;
  std::vector<std::int32_t> brokers;
  std::vector<std::int32_t> controllers;
};

/// What a metadata log asks of the release that replays it.
struct ReleaseDemands {
  /// Every level in the newest snapshot and the log after it, the outdated ones too.
  std::map<std::string, std::vector<std::int32_t>> replayed_levels;
  /// Every level in the log before that snapshot, where the log still begins at offset 0.
  std::map<std::string, std::vector<std::int32_t>> earlier_levels;
  std::vector<RecordKind> records;
  /// In bootstrap.checkpoint.
  Levels bootstrap_levels;
  std::vector<Registrations> registrations;
  std::vector<StoredSetting> settings;
};

/// The records of one kind in a coordinator's partitions.
struct CoordinatorRecords {
  RecordKind kind;
  Tally partitions;
};

struct JavaFacts {
  std::string path;
  /// Such as 17, from the `release` file of its installation.
  Stated version;
  /// The service's own environment or command names it, and not just the caller's.
  bool is_the_services = false;
};

/// What the release's own code said of the effective config.
struct KafkaAnswer {
  /// Of the jars that were asked.
  std::string release;
  /// Why there is no answer.
  std::string problem;
  /// With no secret in it. Empty where the config was accepted.
  std::string rejection;
};

/// Of a node, by what it registered with. Nothing where it has not.
[[nodiscard]] std::optional<KafkaVersion> registered_release(const ReleaseDemands& demands,
                                                             std::int32_t node);

}  // namespace preflight
