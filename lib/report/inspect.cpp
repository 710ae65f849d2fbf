#include <set>

#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/report/render.hpp"
#include "preflight/view/quorum.hpp"

namespace preflight {
namespace {

std::string describe_meta(const Identity& identity) {
  if (identity.state == Identity::State::absent) return "no meta.properties";
  if (!identity.parsed()) return identity.problem;
  return fmt::format("version {}, node {}, cluster {}{}", identity.version,
                     identity.node_id ? std::to_string(*identity.node_id) : "unset",
                     identity.cluster_id.value_or("unset"),
                     identity.directory_id ? ", directory " + identity.directory_id->text() : "");
}

std::string describe_use(const DirUse& use) {
  Strings uses;
  for (const auto& [used, name] : {std::pair(use.partitions, "partitions"),
                                   {use.metadata_log, "metadata log"},
                                   {use.snapshots, "snapshots"},
                                   {use.transaction_log, "transaction log"}}) {
    if (used) uses.emplace_back(name);
  }
  return uses.empty() ? "" : " (" + join(uses) + ")";
}

std::string describe_space(const SpaceFacts& space) {
  constexpr std::size_t cells = 20;
  const auto percent = used_percent(space);
  const auto filled = static_cast<std::size_t>(percent) * cells / 100;
  return fmt::format("[{}{}] {}% of {}, {} left", std::string(filled, '#'),
                     std::string(cells - filled, '.'), percent, byte_size(space.total_bytes),
                     byte_size(space.available_bytes));
}

std::string describe_partitions(const DirFacts& dir) {
  std::int64_t bytes = dir.kafka.metadata_bytes;
  for (const auto& topic : dir.kafka.topics) bytes += topic.bytes;
  std::string_view state = dir.kafka.clean_shutdown ? ", shut down cleanly" : "";
  if (dir.kafka.lock == LockState::held) state = ", in use";
  return fmt::format("{} in {}, {}{}", counted(partition_count(dir), "partition"),
                     counted(dir.kafka.segments, "segment"), byte_size(bytes), state);
}

class Sheet {
 public:
  explicit Sheet(const Terminal& terminal) : terminal_(terminal) {}

  void heading(std::string_view title, std::string_view rest = {}) {
    text_ += fmt::format("{}{}{}\n", text_.empty() ? "" : "\n",
                         painted(printable(title), Tint::bold, terminal_), rest);
  }
  void row(std::string_view label, std::string_view value) {
    if (!value.empty()) text_ += paragraph(fmt::format("  {:8}", label), value, terminal_);
  }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  Terminal terminal_;
  std::string text_;
};

void draw_devices(const DeviceFacts& devices, Sheet& sheet) {
  sheet.row("offline", join(devices.offline));
  sheet.row("lost", join(devices.lost));
  if (devices.health == Answer::given || !devices.failing.empty())
    sheet.row("health",
              devices.failing.empty() ? "the disks report no fault" : join(devices.failing));
  for (const auto* kind : {&devices.pools, &devices.quotas}) {
    for (const auto& each : *kind) {
      const auto amount = [&](std::int64_t number) {
        return each.counts_bytes ? byte_size(number) : counted(number, "file");
      };
      sheet.row("limit", fmt::format("{} of {} used in {}", amount(each.used), amount(each.limit),
                                     each.name));
    }
  }
}

void draw_directory(const Facts& facts, const DirFacts& dir, Sheet& sheet) {
  sheet.heading(dir.path, describe_use(dir.use));
  if (dir.presence != Presence::present)
    sheet.row("state", fmt::format("{}: {}", name_of(dir.presence), dir.error));
  for (const auto& fault : dir.io_faults.listed)
    sheet.row("error", fault.path + ": " + fault.error);
  if (!dir.real_path.empty() && dir.real_path != dir.path) sheet.row("really", dir.real_path);
  if (const auto& mount = dir.mount; !mount.point.empty()) {
    sheet.row("mount", fmt::format("{} ({} from {}; {})", mount.point, mount.type, mount.source,
                                   join(mount.options, ",")));
  }
  sheet.row("disks",
            dir.disks.layers.empty() ? join(dir.disks.physical) : join(dir.disks.layers, " > "));
  if (dir.space) sheet.row("space", describe_space(*dir.space));
  draw_devices(dir.devices, sheet);
  if (dir.fsync)
    sheet.row("fsync", dir.fsync->error.empty()
                           ? fmt::format("{} us at the slowest", dir.fsync->slowest_us)
                           : dir.fsync->error);
  if (dir.presence != Presence::present) return;
  sheet.row("owner", fmt::format("{}, mode {:04o}", dir.access.owner, dir.access.mode));
  if (facts.kind != NodeKind::kafka) {
    sheet.row("holds", counted(dir.file_count, "file"));
    return;
  }
  const auto kafka = traits_of(version_of(facts.service));
  sheet.row("meta", describe_meta(identity_of(dir.kafka.meta, kafka)));
  sheet.row("holds", describe_partitions(dir));
}

void draw_metadata(const Facts& facts, const MetadataFacts& metadata, Sheet& sheet) {
  if (metadata.end_offset == 0 && metadata.problem.empty()) return;
  sheet.heading("Metadata log", ", as this node last knew it");
  sheet.row("problem", metadata.problem);
  if (!metadata.problem.empty()) return;
  sheet.row("ends",
            fmt::format("at offset {}, epoch {}, {} ago", metadata.end_offset, metadata.last_epoch,
                        duration_text(std::max<std::int64_t>(
                            facts.taken_at_ms - metadata.last_record_at_ms, 0))));
  sheet.row("level",
            metadata.metadata_level() ? metadata_level_name(*metadata.metadata_level()) : "");
  if (metadata.migration && metadata.migration != MigrationState::none)
    sheet.row("state", fmt::format("migration {}", name_of(*metadata.migration)));
  sheet.row("brokers", join(metadata.brokers));
  sheet.row("fenced", join(metadata.fenced_brokers));
  sheet.row("holds", counted(metadata.partition_count, "partition") + " in the cluster");
}

std::string describe_voter(const Quorum& quorum, const Voter& voter) {
  if (quorum.is_dynamic()) return fmt::format("{}, directory {}", voter.id, voter.directory_id);
  const auto* ensemble = quorum.zookeeper;
  if (ensemble == nullptr || !ensemble->group_of.contains(voter.id))
    return std::to_string(voter.id);
  const auto weight = ensemble->weight_of.find(voter.id);
  return fmt::format("{}, group {}, weight {}", voter.id, ensemble->group_of.at(voter.id),
                     weight == ensemble->weight_of.end() ? 1 : weight->second);
}

/// Those that follow the log without a vote.
Strings observers_of(const Node& node, const Quorum& quorum) {
  std::set<std::int64_t> ids(node.zookeeper.servers.begin(), node.zookeeper.servers.end());
  if (const auto* log = node.metadata()) {
    ids.insert(log->controllers.begin(), log->controllers.end());
    ids.insert(log->brokers.begin(), log->brokers.end());
  }
  for (const auto& voter : quorum.voters) ids.erase(voter.id);
  Strings observers;
  if (quorum.seat_of(node) != nullptr && !quorum.counts(node))
    observers.push_back(node.name() + " (this node: its directory.id is not the voter's)");
  for (const auto id : ids) observers.push_back(std::to_string(id));
  return observers;
}

void draw_quorum(const Node& node, Sheet& sheet) {
  const auto quorum = quorum_of(node);
  if (quorum.voters.empty() ||
      (node.is_zookeeper() ? node.zookeeper.standalone : node.settings.zookeeper_mode))
    return;
  const std::string_view kind = quorum.is_dynamic() ? ", dynamic" : ", static";
  sheet.heading("Quorum", node.is_zookeeper() ? "" : kind);
  if (const auto& log = node.facts.metadata;
      log && log->quorum_state && log->quorum_state->problem.empty()) {
    const auto& state = *log->quorum_state;
    sheet.row("leader",
              fmt::format("{} in epoch {}, as this node last knew it",
                          state.leader < 0 ? "none" : std::to_string(state.leader), state.epoch));
  }
  for (const auto& voter : quorum.voters) sheet.row("voter", describe_voter(quorum, voter));
  if (const auto observers = observers_of(node, quorum); !observers.empty())
    sheet.row("others", "observers " + join(observers));
}

void draw_database(const ZooKeeperFacts& database, Sheet& sheet) {
  sheet.heading("Database");
  sheet.row("problem", database.problem);
  sheet.row("ends",
            database.empty ? "it is empty" : fmt::format("at zxid {:#x}", database.last_zxid));
  for (const auto& cluster : database.clusters) {
    sheet.row("kafka",
              fmt::format("cluster {} at {}/, {} live{}", cluster.cluster_id, cluster.chroot,
                          counted(std::ssize(cluster.live_brokers), "broker"),
                          cluster.has_migration ? ", with /migration" : ""));
  }
}

}  // namespace

std::string render_facts(const Facts& facts, const Terminal& terminal) {
  std::string_view kind = facts.kind == NodeKind::zookeeper ? "ZooKeeper server" : "Directories";
  if (facts.kind == NodeKind::kafka) kind = "Kafka node";
  Sheet sheet(terminal);
  sheet.heading(fmt::format("{} on {}", kind, facts.host), is_running(facts) ? ", running" : "");
  if (facts.kind != NodeKind::directories)
    sheet.row("config", trim(fmt::format("{} ({})", facts.config.path, facts.config.source)));
  sheet.row("kafka", describe_version(facts.service));
  sheet.row("release", facts.service.zookeeper_version.value_or(""));
  if (facts.service.unit) sheet.row("unit", facts.service.unit->name);
  sheet.row("user", describe_user(facts.service));
  if (const auto& limits = facts.service.limits; limits.open_files) {
    sheet.row("limits", fmt::format("{} open files (from {})", *limits.open_files, limits.origin));
  }
  for (const auto& fault : facts.io_faults.listed)
    sheet.row("error", fault.path + ": " + fault.error);
  for (const auto& dir : facts.directories) draw_directory(facts, dir, sheet);
  if (facts.metadata) draw_metadata(facts, *facts.metadata, sheet);
  if (facts.zookeeper) draw_database(*facts.zookeeper, sheet);
  if (facts.kind != NodeKind::directories) draw_quorum(Node(facts), sheet);
  return sheet.text();
}

}  // namespace preflight
