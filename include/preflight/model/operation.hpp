// The one table of operations. Rules ask a row's properties, never its name.
#pragma once

#include <array>
#include <string_view>

namespace preflight {

struct Operation {
  std::string_view name;

  /// It takes a running server down now.
  bool stops = false;
  /// It ends in a start of the server, at once or in a later step.
  bool starts = false;
  /// The server must not be running.
  bool expects_stopped = false;
  /// It gives blank directories an identity.
  bool formats = false;
  /// The disks must take more than they hold now.
  bool adds_data = false;
  bool migrates = false;
  bool rolls_back = false;
  bool finalizes = false;
  /// The next start is with the binaries of another release, newer or older.
  bool changes_release = false;
  /// It raises or lowers the cluster's feature levels.
  bool changes_features = false;
  /// The node leaves the cluster for good.
  bool retires_node = false;
  /// One of its directories leaves the config, or gets an empty disk.
  bool retires_directory = false;
  /// The server has been started, and is to be back in service.
  bool follows_a_start = false;
  /// This program writes meta.properties itself.
  bool edits = false;
  /// Nothing is done to the node: every log is read, and any damage counts.
  bool audits = false;

  /// Of a gate, for --help and the manual.
  std::string_view summary;
  std::string_view description;
  std::string_view example;

  /// Of two rows with one name, the call's options choose.
  [[nodiscard]] constexpr bool is_chosen_by_name() const {
    return !changes_features && !retires_directory;
  }
  [[nodiscard]] constexpr std::string_view title() const {
    if (is_chosen_by_name()) return name;
    return changes_features ? "finalize --release-version" : "retire --log-dir";
  }
  [[nodiscard]] constexpr bool retires() const { return retires_node || retires_directory; }
  /// A command of its own name asks it of one node, and `cluster` of all.
  [[nodiscard]] constexpr bool is_gate() const { return !edits && !audits; }
  /// A service manager may ask it, with --boot.
  [[nodiscard]] constexpr bool happens_at_boot() const {
    return starts && expects_stopped && !formats;
  }
  [[nodiscard]] constexpr bool leaves_stopped() const { return stops && !starts; }
  /// Its answer holds for moments only, so it needs fresh facts.
  [[nodiscard]] constexpr bool is_about_now() const {
    return stops || follows_a_start || retires();
  }
  [[nodiscard]] constexpr bool runs_kafka_storage() const { return formats && !edits; }
  /// Brokers go between ZooKeeper mode and KRaft mode, so the way back must be open.
  [[nodiscard]] constexpr bool changes_mode() const { return migrates || rolls_back; }
  [[nodiscard]] constexpr bool is_migration_step() const { return changes_mode() || finalizes; }
};

namespace operations {

inline constexpr Operation format{
    .name = "format",
    .starts = true,
    .expects_stopped = true,
    .formats = true,
    .adds_data = true,
    .summary = "Is it safe to format this node's storage?",
    .description =
        "Ask before kafka-storage format, or a new ZooKeeper server's first start. "
        "It says go when that will succeed, on the intended disks, orphan no data and keep a rollback possible.",
    .example = "kafka-preflight format -c server.properties -t $CLUSTER_ID --phase kraft"};

inline constexpr Operation start{
    .name = "start",
    .starts = true,
    .expects_stopped = true,
    .summary = "Will this stopped node come up whole?",
    .description =
        "Ask before starting a stopped node. "
        "It says go when the node will come up with all its directories and all its data.",
    .example = "kafka-preflight start -c /etc/kafka/server.properties"};

inline constexpr Operation stop{
    .name = "stop",
    .stops = true,
    .summary = "Can the cluster spare this node now?",
    .description =
        "Ask before stopping a node, say to repair it. "
        "It says go when no partition would go offline or below min.insync.replicas, and the other voters form a majority.",
    .example = "kafka-preflight stop && systemctl stop kafka"};

inline constexpr Operation restart{
    .name = "restart",
    .stops = true,
    .starts = true,
    .summary = "Can this node stop now, and come back?",
    .description =
        "Ask before a restart. "
        "It says go when start would, with the node's own lock expected, and nothing known speaks against stop.",
    .example = "kafka-preflight restart && systemctl restart kafka"};

inline constexpr Operation ready{
    .name = "ready",
    .follows_a_start = true,
    .summary = "Is this node back in service?",
    .description =
        "Ask after a start, before you stop the next node. "
        "It says go when the node runs, is admitted to the cluster, and has every directory online and every replica in sync. "
        "A voter must have caught up.",
    .example = "systemctl restart kafka && kafka-preflight ready --wait 600"};

inline constexpr Operation migrate{
    .name = "migrate",
    .starts = true,
    .adds_data = true,
    .migrates = true,
    .summary = "Will the migration to KRaft work, and a rollback too?",
    .description =
        "Ask before starting or advancing a ZooKeeper-to-KRaft migration, with the config of any step. "
        "It says go when this step and every later one will work, and so will a rollback.",
    .example = "kafka-preflight migrate -c /etc/kafka/server.properties"};

inline constexpr Operation rollback{
    .name = "rollback",
    .starts = true,
    .rolls_back = true,
    .summary = "Will this node survive going back to ZooKeeper?",
    .description =
        "Ask before a rollback, with the config of any step. "
        "It says go when the node will survive both rolling restarts.",
    .example = "kafka-preflight rollback -c /etc/kafka/server.properties"};

inline constexpr Operation finalize{
    .name = "finalize",
    .starts = true,
    .finalizes = true,
    .summary = "Can the migration, or an upgrade, be made final?",
    .description =
        "Ask before you leave dual-write, which cannot be undone. "
        "On a go it prints the waiver that consents to the restart without zookeeper.metadata.migration.enable. "
        "With --release-version, or with kafka-features after --, it is about feature levels instead: "
        "it says go when the change will succeed, and warns of what cannot be undone.",
    .example = "kafka-preflight finalize -c /etc/controller/server.properties"};

inline constexpr Operation finalize_features{.name = "finalize", .changes_features = true};

inline constexpr Operation upgrade{
    .name = "upgrade",
    .starts = true,
    .changes_release = true,
    .summary = "Will another Kafka release start on this node?",
    .description =
        "Ask before changing the binaries, up or down. "
        "It says go when the release after --to will start with all the node's data and settings, and says whether you can still go back.",
    .example = "kafka-preflight upgrade --to 4.1"};

inline constexpr Operation retire{
    .name = "retire",
    .retires_node = true,
    .summary = "Can this node, or one of its disks, be removed permanently?",
    .description =
        "Ask before a broker, a controller or a ZooKeeper server leaves the cluster. "
        "It says go when nothing needs the node any more, and prints the commands that are left. "
        "With --log-dir, ask before that directory leaves log.dirs or its disk is swapped: "
        "it says go when no record and no setting is lost by that.",
    .example = "kafka-preflight retire --log-dir /data/2/kafka --host @cluster.hosts"};

inline constexpr Operation retire_directory{.name = "retire", .retires_directory = true};

inline constexpr Operation verify{.name = "verify", .audits = true};

inline constexpr Operation meta_init{
    .name = "meta init", .starts = true, .formats = true, .adds_data = true, .edits = true};

/// It comes between two configs, so neither config's start is judged.
inline constexpr Operation meta_convert{.name = "meta convert", .edits = true};

inline constexpr std::array all{format,   start,     stop,
                                restart,  ready,     migrate,
                                rollback, finalize,  finalize_features,
                                upgrade,  retire,    retire_directory,
                                verify,   meta_init, meta_convert};

}  // namespace operations

}  // namespace preflight
