#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "preflight/base/names.hpp"
#include "preflight/model/facts.hpp"
#include "preflight/model/operation.hpp"
#include "preflight/model/policy.hpp"

namespace preflight {

enum class Phase : std::uint8_t { zookeeper, pre_migration, dual_write, kraft };
constexpr auto names_of(Phase /*tag*/) {
  return name_list("zookeeper", "pre-migration", "dual-write", "kraft");
}

/// An option of the call that shapes its question, and so belongs in a command that is printed.
struct GivenOption {
  std::string name;
  /// Nothing for a flag.
  std::optional<std::string> value;
  /// The names of the commands that take it.
  std::vector<std::string_view> taken_by;
};

/// Among a command's flags: why its tool's parser rejects it.
inline constexpr const char* flags_fault = "fault";

/// A call of kafka-features.
struct FeatureChange {
  bool lowers = false;
  /// Every feature goes to its default for this metadata.version.
  std::optional<std::string> release_version;
  std::optional<std::string> metadata;
  /// As written: NAME=LEVEL.
  std::vector<std::string> features;
  /// The command itself was given, so it must be one that the installed tool takes.
  bool is_wrapped = false;
  /// Why the tool's parser rejects that command.
  std::string fault;
};

/// What the operator is about to do, and what they say they know.
struct Request {
  Operation operation = operations::start;
  std::optional<std::string> cluster_id;
  std::optional<Phase> phase;
  bool new_cluster = false;
  bool ignore_formatted = false;
  /// Block only a start that does irreversible harm.
  bool boot = false;
  /// Of meta.properties, after an edit.
  int meta_version = 0;
  /// Of the Kafka command after `--`: its flags by long name, and who would run it.
  std::optional<Settings> format_flags;
  std::optional<Account> command_user;
  /// The release that the binaries change to.
  std::optional<KafkaVersion> target;
  FeatureChange feature_change;
  /// The absolute path of the directory that is retired.
  std::string log_dir;
  /// The names of the nodes that stop at the same time, or that all retire; empty for one at a
  /// time.
  std::vector<std::string> together;
  /// While waiting: the process that each node had when it was last asked about, by its name.
  std::map<std::string, std::int32_t> earlier_processes;
  std::int64_t now_ms = 0;
  Policy policy;
  std::vector<GivenOption> options;
  /// The facts files and folders that `cluster` was given.
  std::vector<std::string> paths;
};

}  // namespace preflight
