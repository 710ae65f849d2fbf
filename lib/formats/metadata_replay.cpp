// Mirrors Kafka's MetadataLoader, RecordsSnapshotReader and Snapshots.parse.
#include "preflight/formats/metadata_replay.hpp"

#include "metadata_image.hpp"
#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"

namespace preflight {
namespace {

template <class Map>
typename Map::mapped_type value_at(const Map& map, std::string_view key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type() : found->second;
}

}  // namespace

IdLists::Handle IdLists::intern(std::string_view encoded) {
  if (const auto known = handles_.find(encoded); known != handles_.end()) return known->second;
  const auto handle = static_cast<Handle>(lists_.size());
  handles_.emplace(lists_.emplace_back(encoded), handle);
  return handle;
}

Ids IdLists::operator[](Handle handle) const {
  Ids ids(size(handle));
  for (std::size_t place = 0; place < ids.size(); ++place)
    ids[place] = big_endian<std::int32_t>(lists_[handle], 4 * place);
  return ids;
}

std::int32_t IdLists::find(Handle handle, std::int32_t id) const {
  for (std::size_t place = 0; place < size(handle); ++place) {
    if (big_endian<std::int32_t>(lists_[handle], 4 * place) == id)
      return static_cast<std::int32_t>(place);
  }
  return -1;
}

void MetadataImage::summarise_topics(MetadataFacts& facts) const {
  for (const auto& [id, topic] : topics_) {
    const auto settings = value_at(topic_settings_, topic.name);
    AssignedTopic ours{.name = topic.name,
                       .id = id.text(),
                       .min_insync = settings.min_insync,
                       .index_max_bytes = settings.index_bytes,
                       .unclean_election = settings.unclean_election,
                       .local_retention_bytes = settings.local_retention_bytes,
                       .tiered = settings.tiered};
    auto others = facts.other_topics ? ours : AssignedTopic();
    std::int32_t index = -1;
    for (const auto& partition : topic.partitions) {
      ++index;
      const auto replicas = lists_.size(partition.replicas);
      facts.partition_count += replicas > 0 ? 1 : 0;
      const bool is_ours = lists_.find(partition.replicas, node_id_) >= 0;
      if (!is_ours && (!facts.other_topics || replicas == 0)) continue;
      (is_ours ? ours : others)
          .partitions.push_back({index, lists_[partition.replicas], lists_[partition.isr],
                                 partition.leader, partition.directory, lists_[partition.eligible],
                                 partition.last_leader});
      if (partition.adding != IdLists::empty || partition.removing != IdLists::empty)
        facts.placement->reassignments.push_back(
            {topic.name, index, lists_[partition.adding], lists_[partition.removing]});
    }
    if (!ours.partitions.empty()) facts.topics.push_back(std::move(ours));
    if (!others.partitions.empty()) facts.other_topics->push_back(std::move(others));
  }
  std::ranges::sort(facts.topics, {}, &AssignedTopic::name);
  facts.placement->sort();
  if (facts.other_topics) std::ranges::sort(*facts.other_topics, {}, &AssignedTopic::name);
}

void MetadataImage::summarise_sole_copies(MetadataFacts& facts) const {
  std::map<std::pair<std::int32_t, std::int32_t>, Exposure> groups;
  for (const auto& [id, topic] : topics_) {
    std::int32_t index = -1;
    for (const auto& partition : topic.partitions) {
      ++index;
      if (lists_.size(partition.isr) + lists_.size(partition.eligible) != 1) continue;
      const auto broker =
          lists_[partition.isr == IdLists::empty ? partition.eligible : partition.isr].front();
      const auto replicas = static_cast<std::int32_t>(lists_.size(partition.replicas));
      auto& group = groups[{broker, replicas}];
      if (group.partitions++ == 0)
        group = {broker, replicas, 1, {}, 1, fmt::format("{}-{}", topic.name, index)};
    }
  }
  for (auto& [key, group] : groups) facts.sole_copies.push_back(std::move(group));
}

void MetadataImage::summarise_settings(MetadataFacts& facts) const {
  for (const auto& [name, settings] : node_settings_)
    facts.settings.push_back(
        {parse_java_int(name), settings.min_insync, settings.unclean_election});
  facts.default_min_insync = value_at(node_settings_, std::to_string(node_id_)).min_insync;
  if (!facts.default_min_insync) facts.default_min_insync = value_at(node_settings_, "").min_insync;
}

std::vector<Cordon> MetadataImage::cordons() const {
  std::vector<Cordon> all;
  for (const auto& [node, paths] : cordoned_) {
    auto keys = value_at(node_keys_, node);
    keys.merge(value_at(node_keys_, ""));
    if (const auto id = parse_java_int(node))
      all.push_back({*id, list_items(paths), {keys.begin(), keys.end()}});
  }
  return all;
}

ReleaseDemands MetadataImage::demands() const {
  ReleaseDemands demands{.records = {record_kinds_.begin(), record_kinds_.end()},
                         .settings = stored_settings_.summary()};
  for (const auto& [feature, levels] : replayed_levels_)
    demands.replayed_levels[feature].assign(levels.begin(), levels.end());
  for (const auto& [feature, levels] : earlier_levels_)
    demands.earlier_levels[feature].assign(levels.begin(), levels.end());
  std::map<Supported, Registrations> groups;
  // A broker in ZooKeeper mode registers with its inter.broker.protocol.version instead.
  for (const auto& [id, broker] : brokers_) {
    if (!broker.zookeeper_mode) groups[broker.features].brokers.push_back(id);
  }
  for (const auto& [id, features] : controllers_) groups[features].controllers.push_back(id);
  for (auto& [features, group] : groups) {
    group.features = features;
    demands.registrations.push_back(std::move(group));
  }
  return demands;
}

MetadataFacts MetadataImage::summary(bool with_other_topics) const {
  if (!facts_.problem.empty()) return {.problem = facts_.problem};
  auto facts = facts_;
  facts.placement = {.cordons = cordons()};
  for (const auto& [id, broker] : brokers_) {
    facts.brokers.push_back(id);
    if (broker.fenced) facts.fenced_brokers.push_back(id);
    if (broker.zookeeper_mode) facts.zookeeper_mode_brokers.push_back(id);
    facts.broker_epochs.push_back({id, broker.epoch});
    if (!broker.rack.empty()) facts.placement->racks.push_back({id, broker.rack});
  }
  for (const auto& [id, features] : controllers_) facts.controllers.push_back(id);
  facts.demands = demands();
  std::set<std::string> resources;
  for (const auto& [id, znode] : unwritable_acls_) resources.insert(znode);
  auto& unwritable = facts.unwritable_acls.emplace();
  // Once the cluster has left ZooKeeper, they are ordinary ACLs.
  if (facts.migration == MigrationState::dual_write) {
    for (const auto& znode : resources) unwritable.add(znode);
  }
  if (with_other_topics && partition_slots_ <= most_listed_partitions) facts.other_topics.emplace();
  summarise_settings(facts);
  summarise_topics(facts);
  summarise_sole_copies(facts);
  return facts;
}

MetadataReplay::MetadataReplay(std::int32_t node_id)
    : image_(std::make_unique<MetadataImage>(node_id)) {}
MetadataReplay::~MetadataReplay() = default;
void MetadataReplay::apply(const Batch& batch) { image_->apply(batch); }
void MetadataReplay::skim(const Batch& batch) { image_->skim(batch); }
MetadataFacts MetadataReplay::summary(bool with_other_topics) const {
  return image_->summary(with_other_topics);
}

bool is_snapshot_footer(const Batch& batch) {
  constexpr std::int16_t footer = 4;
  bool found = false;
  return batch.is_control() && batch.each_record([&](const Record& record) {
    found = record.key.size() >= 4 && big_endian<std::int16_t>(record.key, 2) == footer;
  }) && found;
}

std::optional<SnapshotId> parse_snapshot_name(std::string_view name) {
  constexpr std::size_t offset_digits = 20;
  constexpr std::size_t epoch_digits = 10;
  if (name.size() <= offset_digits + epoch_digits) return std::nullopt;
  const auto offset = parse_integer(name.substr(0, offset_digits));
  const auto epoch = parse_java_int(name.substr(offset_digits + 1, epoch_digits));
  if (!offset || !epoch || *offset < 0) return std::nullopt;
  return SnapshotId{*offset, *epoch};
}

}  // namespace preflight
