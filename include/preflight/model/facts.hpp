#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "preflight/base/names.hpp"
#include "preflight/model/directory_facts.hpp"
#include "preflight/model/metadata_facts.hpp"
#include "preflight/model/unit_facts.hpp"
#include "preflight/model/zookeeper_facts.hpp"
#include "preflight/releases/kafka_version.hpp"

namespace preflight {

enum class NodeKind : std::uint8_t { kafka, zookeeper, directories };
constexpr auto names_of(NodeKind /*tag*/) { return name_list("kafka", "zookeeper", "directories"); }

using Settings = std::map<std::string, std::string>;

/// A place where the server reads something else than the file's author meant.
struct ConfigOddity {
  std::string key;
  std::int32_t line = 0;
  /// The setting has no effect at all, as opposed to a wrong value.
  bool ignored = false;
  std::string detail;
  /// The value that was probably meant, where that is plain.
  std::string meant;
  /// The server exits on the value.
  bool rejected = false;
};

/// How ZooKeeper's server., group and weight lines are written, which their values do not show.
struct MemberLines {
  /// Their keys.
  std::vector<std::string> in_main_file;
  std::vector<std::string> in_dynamic_file;
  std::vector<std::string> with_trailing_space;
  /// The first line of the dynamic file that is of another kind, or 0.
  std::int32_t foreign_line = 0;
  bool foreign_line_is_version = false;
};

/// Whom super.users names.
enum class SuperUsers : std::uint8_t { nobody, others, anonymous };
constexpr auto names_of(SuperUsers /*tag*/) { return name_list("nobody", "others", "anonymous"); }

/// When a container image's entry point writes into the storage, before it starts the server.
enum class Writing : std::uint8_t { never, where_all_is_blank, where_missing, always };
constexpr auto names_of(Writing /*tag*/) {
  return name_list("never", "where-all-is-blank", "where-missing", "always");
}

struct ImageFacts {
  /// For people. Empty where nothing shows which image it is.
  std::string name;
  /// The command after `--` is its entry point.
  bool is_entered = false;
  /// Of meta.properties, or of ZooKeeper's myid.
  Writing writes_identity = Writing::never;
  /// It formats only a node that has process.roles.
  bool has_zookeeper_mode = true;
  std::optional<std::string> cluster_id;
  std::optional<std::int64_t> server_id;
  /// What it adds to the format of a controller from Kafka 4.0, by long name.
  Settings controller_flags;
  /// It deletes a quorum-state that has other voters than the config.
  bool forgets_voters = false;
};

/// ConfigFacts::source, where the caller named the file.
inline constexpr std::string_view given_config = "given";

struct ConfigFacts {
  std::string path;
  /// For people.
  std::string source;
  std::string sha256;
  std::string working_dir;
  /// Effective values of the allow-listed keys, and of no others.
  Settings values;
  std::vector<std::string> overridden;
  /// Keys whose value comes from a provider that only the server can ask.
  std::vector<std::string> unresolved;
  std::vector<ConfigOddity> oddities;
  bool from_environment = false;
  /// The allow-list of the release that wrote this. An entry that ends in a dot is a prefix.
  std::vector<std::string> carried;
  /// The other keys that some Kafka release knows, each with a harmless stand-in for its value.
  std::optional<Settings> other_values;
  /// Those of them whose value comes from a provider that only the server can ask.
  std::vector<std::string> other_unresolved;
  /// With --ask-kafka.
  std::optional<KafkaAnswer> kafka_answer;
  /// broker.rack: empty where it is not set, and nothing where its value is not known.
  std::optional<std::string> rack;
  /// For each secret that a migration needs to be the same on all nodes, and that is set: 12 bits
  /// of its hash. Empty where only the server can resolve it.
  std::optional<Settings> secret_marks;
  /// Nothing where only the server can resolve it.
  std::optional<SuperUsers> super_users;
  std::optional<MemberLines> member_lines;
  std::optional<ImageFacts> image;
  /// When the file was last written. A running server keeps the values that it started with.
  std::optional<std::int64_t> written_at_ms;

  /// Whether a key that is not among the values is really not set.
  [[nodiscard]] bool knows(std::string_view key) const;
};

struct Account {
  std::string name;
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::vector<std::uint32_t> groups;
};

/// Where a fact about the service came from.
enum class Source : std::uint8_t { assumed, option, process, unit, files, caller, metadata, peers };
constexpr auto names_of(Source /*tag*/) {
  return name_list("assumed", "option", "process", "unit", "files", "caller", "metadata", "peers");
}

struct ServiceLimits {
  std::optional<std::int64_t> open_files;
  std::string origin;
  /// Negative for no limit.
  std::optional<std::int64_t> stop_timeout_s;
};

struct ServiceFacts {
  Account user;
  Source user_source = Source::caller;
  /// The probes had the user's own rights. Otherwise access is inferred from modes and ACLs.
  bool probed_as_user = true;
  /// The caller is root or that user.
  bool can_become_user = true;
  std::string version;
  Source version_source = Source::assumed;
  std::string jar_dir;
  /// More than one entry: the jars are of several releases.
  std::vector<std::string> jar_versions;
  /// Of the running server.
  Stated pid;
  ServiceLimits limits;
  std::optional<JavaFacts> java;
  /// When the running server's process began, by this host's clock.
  std::optional<std::int64_t> started_at_ms;
  /// Its start script runs, and has not yet become the server.
  bool is_launching = false;
  /// The allow-listed -D options of its next start. Nothing where its command is not known.
  std::optional<Settings> java_properties;
  /// Of a ZooKeeper server, from its jar. Nothing where none was found, or those of several
  /// releases.
  std::optional<std::string> zookeeper_version;
  std::optional<UnitFacts> unit;
  std::vector<NeededPath> paths;
  /// Otherwise `paths` lacks those that the JVM's options name.
  bool paths_include_java = false;
};

struct HostFacts {
  /// The same for all nodes on one running kernel.
  std::string boot_id;
  /// The host mounts its own volumes, as a container does not.
  bool mounts_at_boot = false;
  bool kernel_log_read = false;
  std::optional<std::int64_t> max_map_count;
  /// Uncorrected ones since the boot. Nothing where the kernel does not count them.
  std::optional<std::int64_t> memory_errors;
};

inline constexpr std::size_t most_directories = 256;

/// All that the rules know of one node. It round-trips through JSON, and holds no secret.
struct Facts {
  std::int32_t schema = 1;
  std::int64_t taken_at_ms = 0;
  std::string host;
  NodeKind kind = NodeKind::kafka;
  ConfigFacts config;
  ServiceFacts service;
  HostFacts machine;
  std::vector<DirFacts> directories;
  std::optional<MetadataFacts> metadata;
  std::optional<ZooKeeperFacts> zookeeper;
  /// Our release.
  std::string written_by;
  Probes probed;
  std::vector<ProbeFailure> failures;
  /// On the config and the host's own files.
  IoFaults io_faults;
};

/// Reads a facts file of this schema, from any release. A field that is absent, or has a value that
/// this release does not know, takes its probe out of `probed`. Throws UsageError.
[[nodiscard]] Facts parse_facts(std::string_view text, std::string_view origin);

/// Whether its process was found, or a server holds any of its directories.
[[nodiscard]] bool is_running(const Facts& facts);

[[nodiscard]] KafkaVersion version_of(const ServiceFacts& service);

/// For a node with no jars in sight: takes the release that it last registered with, else the one
/// that most peers have, and at least one that runs the cluster's metadata.version.
void infer_release(ServiceFacts& service, std::optional<std::int32_t> node,
                   const std::optional<MetadataFacts>& metadata,
                   std::optional<KafkaVersion> of_peers);
/// The release that most of these nodes are known to have.
[[nodiscard]] std::optional<KafkaVersion> commonest_release(const std::vector<Facts>& nodes);

/// The value, and where it came from.
[[nodiscard]] std::string describe_user(const ServiceFacts& service);
[[nodiscard]] std::string describe_version(const ServiceFacts& service);

}  // namespace preflight
