#include "preflight/view/node.hpp"

#include "gaps.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/formats/log_dir_files.hpp"

namespace preflight {
namespace {

std::optional<Copy> copy_in(const Dir& dir, const TopicOnDisk& topic, std::int32_t partition) {
  const auto found = std::ranges::lower_bound(topic.partitions, partition);
  if (found == topic.partitions.end() || *found != partition) return std::nullopt;
  const auto place = static_cast<std::size_t>(found - topic.partitions.begin());
  return Copy{&dir, &topic,
              place < topic.positions.size() ? topic.positions[place] : LogPosition()};
}

bool is_usable(const MetadataFacts& stored) {
  return stored.problem.empty() && stored.metadata_level() && stored.end_offset > 0;
}

NameIndex index_topics(const std::vector<Dir>& dirs) {
  NameIndex index;
  for (std::size_t dir = 0; dir < dirs.size(); ++dir) {
    const auto& topics = dirs[dir].facts.kafka.topics;
    for (std::size_t topic = 0; topic < topics.size(); ++topic)
      index.add(topics[topic].name, dir, topic);
  }
  index.sort();
  return index;
}

}  // namespace

bool Dir::unformatted() const {
  const bool seen = facts.presence == Presence::present || facts.presence == Presence::missing;
  return seen && facts.probed.contains(Probe::identity) &&
         identity.state == Identity::State::absent;
}

bool Dir::holds_data() const {
  return !facts.kafka.topics.empty() || facts.kafka.metadata_bytes > 0;
}

bool Dir::has_failed() const {
  return facts.mount.io_error || facts.mount.read_only || facts.presence != Presence::present;
}

std::optional<Copy> Dir::copy_of(std::string_view topic, std::int32_t partition) const {
  for (const auto& each :
       std::ranges::equal_range(facts.kafka.topics, topic, {}, &TopicOnDisk::name)) {
    if (auto copy = copy_in(*this, each, partition)) return copy;
  }
  return std::nullopt;
}

Node::Node(const Facts& node_facts, std::optional<KafkaVersion> target)
    : facts(node_facts),
      installed(version_of(facts.service)),
      version(target.value_or(installed)),
      release_is_stated(target || facts.service.version_source == Source::option ||
                        facts.service.version_source == Source::files),
      releases(releases_like(version)),
      kafka(traits_of(version)),
      settings(kafka_settings(facts.config.values, kafka)),
      zookeeper(is_zookeeper() ? zookeeper_settings(facts) : ZooKeeperSettings{}),
      id(settings.id),
      running(is_running(facts)) {
  if (!release_is_stated) {
    // It may have been upgraded since it last ran.
    const bool is_assumed = facts.service.version_source == Source::assumed;
    releases = {is_assumed ? known_releases().begin() : releases.begin(), known_releases().end()};
  }
  if (facts.zookeeper && facts.zookeeper->myid.value)
    id = static_cast<std::int32_t>(*facts.zookeeper->myid.value);
  const bool opens_metadata_dir = !settings.zookeeper_mode || settings.migration_enabled;
  for (const auto& dir : facts.directories) {
    all_dirs.push_back({dir, identity_of(dir.kafka.meta, kafka)});
    if (is_kafka() && !dir.use.partitions && !opens_metadata_dir) continue;
    dirs.push_back(all_dirs.back());
    if (!id) id = dirs.back().identity.node_id;
    if (!stored_cluster_id) stored_cluster_id = dirs.back().identity.cluster_id;
  }
  if (facts.metadata && is_usable(*facts.metadata) && keeps_metadata())
    metadata_ = &*facts.metadata;
  topics_on_disk_ = index_topics(dirs);
  lacking = probes_lacking_on(*this);
}

bool Node::is_blank() const { return std::ranges::all_of(dirs, &Dir::unformatted); }

const ZooKeeperFacts* Node::database() const {
  const auto& found = facts.zookeeper;
  return found && found->problem.empty() && !dirs.empty() ? &*found : nullptr;
}

std::string Node::data_file(std::string_view name) const {
  return path_join(dirs.front().facts.path, name);
}

const Dir* Node::metadata_home() const {
  const auto home =
      std::ranges::find_if(all_dirs, [](const Dir& dir) { return dir.facts.use.metadata_log; });
  return home == all_dirs.end() ? nullptr : &*home;
}

std::string Node::metadata_path() const {
  const auto* home = metadata_home();
  return home == nullptr ? config_subject() : path_join(home->facts.path, metadata_log_name);
}

std::optional<MigrationState> Node::migration_state() const {
  if (!facts.metadata) return std::nullopt;
  const auto recorded = facts.metadata->migration;
  if (settings.zookeeper_mode)
    return settings.migration_enabled && recorded != MigrationState::none ? recorded : std::nullopt;
  const auto* replayed = metadata();
  if (replayed == nullptr) return std::nullopt;
  // A cluster that runs a 4.x metadata.version has left ZooKeeper, whatever an old record says.
  if (replayed->metadata_level() > traits_of({3, 9}).newest_metadata_level)
    return MigrationState::none;
  // No record means born in KRaft, but only in a copy that is known to be whole.
  if (!recorded && (settings.controller || has(replayed->brokers, id))) return MigrationState::none;
  return recorded;
}

std::pair<const AssignedTopic*, std::optional<AssignedPartition>> Node::assignment(
    std::string_view topic, std::int32_t partition) const {
  const auto* replayed = metadata();
  const auto* assigned = replayed == nullptr ? nullptr : topic_named(replayed->topics, topic);
  auto found = partition_of(assigned, partition);
  if (!found) return {};
  return {assigned, std::move(found)};
}

[[gnu::flatten]] std::optional<Copy> Node::copy_of(std::string_view topic,
                                                   std::int32_t partition) const {
  for (const auto& place : topics_on_disk_.candidates(topic)) {
    const auto& dir = dirs[place.list];
    const auto& stored = dir.facts.kafka.topics[place.item];
    if (stored.name != topic) continue;
    if (auto copy = copy_in(dir, stored, partition)) return copy;
  }
  return std::nullopt;
}

std::int64_t Node::metadata_age_ms() const {
  const auto& log = *facts.metadata;
  const auto by_stamp = facts.taken_at_ms - log.last_record_at_ms;
  // The stamp is the controller's, whose clock may be ahead. A backlog is written now, and is old.
  return log.written_at_ms ? std::max(by_stamp, facts.taken_at_ms - *log.written_at_ms)
                           : std::abs(by_stamp);
}

std::pair<std::int32_t, std::int64_t> Node::progress() const {
  const auto* log = metadata();
  if (log == nullptr) return {-1, 0};
  return {log->last_epoch, log->end_offset};
}

Ids Node::voters() const {
  Ids ids;
  if (is_zookeeper()) {
    for (const auto voter :
         zookeeper.standalone ? std::vector<std::int64_t>{id.value_or(0)} : zookeeper.voters)
      ids.push_back(static_cast<std::int32_t>(voter));
  } else if (facts.metadata) {
    for (const auto& voter : facts.metadata->voters) ids.push_back(voter.id);
  }
  std::ranges::sort(ids);
  return ids.empty() ? settings.static_voters : ids;
}

bool Node::is_voter() const {
  if (is_zookeeper()) return zookeeper.standalone || has(voters(), id);
  // A blank controller of a dynamic quorum cannot tell yet.
  return settings.controller && (voters().empty() || has(voters(), id));
}

bool Node::uses(const Dir& dir) const {
  return !is_kafka() || dir.facts.use.partitions || dir.facts.use.metadata_log;
}

bool Node::serves_from(const Dir& dir) const {
  // A broker gives up the lock of a directory that it takes offline.
  return dir.facts.use.partitions && !dir.has_failed() &&
         (!running || dir.facts.kafka.lock != LockState::free);
}

const Dir* Node::dir_at(std::string_view path) const {
  const auto found = std::ranges::find_if(dirs, [&](const Dir& dir) {
    return !path.empty() && (dir.facts.path == path || dir.facts.real_path == path);
  });
  return found == dirs.end() ? nullptr : &*found;
}

std::string Node::unprivileged_owner() const {
  for (const auto& dir : dirs) {
    if (const auto& owner = dir.facts.access.owner; !has(name_list("", "root", "0"), owner))
      return owner;
  }
  return {};
}

bool Node::answers_to(std::string_view node) const {
  return node.empty() || node == name() || node == facts.host;
}

std::string Node::name() const {
  // ZooKeeper's ids overlap with the brokers'.
  if (is_zookeeper()) return id ? fmt::format("zk{}", *id) : "zk@" + facts.host;
  return id ? std::to_string(*id) : facts.host;
}

std::string Node::role() const {
  if (!facts.probed.contains(Probe::config)) return "of unknown role";
  if (!is_kafka()) return facts.kind == NodeKind::zookeeper ? "ZooKeeper server" : "directories";
  if (settings.zookeeper_mode) {
    return settings.migration_enabled ? "migrating ZooKeeper-mode broker" : "ZooKeeper-mode broker";
  }
  if (settings.broker) return settings.controller ? "broker and controller" : "KRaft broker";
  return settings.migration_enabled ? "migration controller" : "controller";
}

std::string Node::config_subject() const {
  if (!facts.config.path.empty()) return facts.config.path;
  // Such as a stand-in for a dead machine.
  return all_dirs.empty() && id ? "node " + name() : "the config";
}

}  // namespace preflight
