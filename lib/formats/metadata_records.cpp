// Mirrors Kafka's MetadataRecordSerde, MetadataDelta.replay and MetadataBatchLoader.
#include <utility>

#include "metadata_image.hpp"
#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/formats/coordinator_records.hpp"

namespace preflight {
namespace {

enum Key : std::uint8_t {
  register_broker_key = 0,
  unregister_broker_key = 1,
  topic_key = 2,
  partition_key = 3,
  config_key = 4,
  partition_change_key = 5,
  fence_key = 7,
  unfence_key = 8,
  remove_topic_key = 9,
  feature_key = 12,
  broker_change_key = 17,
  acl_key = 18,
  remove_acl_key = 19,
  no_op_key = 20,
  migration_key = 21,
  begin_key = 23,
  end_key = 24,
  abort_key = 25,
  register_controller_key = 27,
  clear_eligible_key = 28,
  unregister_controller_key = 29,
};

/// The newest version that is known of each record that matters; -1 for those that do not.
constexpr int newest_version(std::uint64_t key) {
  switch (key) {
    case register_broker_key:
      return 4;
    case broker_change_key:
      return 3;
    case partition_key:
    case partition_change_key:
      return 2;
    case unregister_broker_key:
    case register_controller_key:
    case unregister_controller_key:
    case topic_key:
    case config_key:
    case fence_key:
    case unfence_key:
    case remove_topic_key:
    case feature_key:
    case acl_key:
    case remove_acl_key:
    case migration_key:
    case begin_key:
    case end_key:
    case abort_key:
    case clear_eligible_key:
      return 0;
    default:
      return -1;
  }
}

constexpr std::size_t most_partitions = 10'000'000;
constexpr std::size_t largest_transaction = std::size_t{1} << 30U;
constexpr std::size_t uuid_size = 16;

/// The items of a compact array, or the bytes of a compact string; nothing for null.
std::optional<std::string_view> nullable(Cursor& cursor, std::size_t item_size = 1) {
  const auto count = cursor.unsigned_varint();
  if (count == 0) return std::nullopt;
  return cursor.take(std::min<std::uint64_t>(count - 1, UINT32_MAX) * item_size);
}

std::string_view items(Cursor& cursor, std::size_t item_size = 1) {
  return nullable(cursor, item_size).value_or("");
}

template <class Visit>
void each_tag(Cursor& cursor, Visit visit) {
  for (auto left = cursor.unsigned_varint(); left > 0 && cursor.ok(); --left) {
    const auto tag = cursor.unsigned_varint();
    Cursor field(cursor.take(cursor.unsigned_varint()));
    visit(tag, field);
    if (!field.ok()) cursor.fail();
  }
}

void skip_tags(Cursor& cursor) {
  each_tag(cursor, [](std::uint64_t /*tag*/, Cursor& /*field*/) {});
}

/// Skips an array of structs that are some strings and then some bytes of fixed width.
void skip_structs(Cursor& cursor, int strings, std::size_t fixed_bytes) {
  for (auto count = cursor.unsigned_varint(); count > 1 && cursor.ok(); --count) {
    for (int each = 0; each < strings; ++each) items(cursor);
    cursor.take(fixed_bytes);
    skip_tags(cursor);
  }
}

std::map<std::string, LevelRange> supported_features(Cursor& cursor) {
  std::map<std::string, LevelRange> features;
  for (auto count = cursor.unsigned_varint(); count > 1 && cursor.ok(); --count) {
    auto& range = features[std::string(items(cursor))];
    range.oldest = cursor.read<std::int16_t>();
    range.newest = cursor.read<std::int16_t>();
    skip_tags(cursor);
  }
  return features;
}

/// Kafka elects from LastKnownElr only while that has exactly one member.
std::int32_t sole_id(std::string_view encoded) {
  return encoded.size() == 4 ? big_endian<std::int32_t>(encoded, 0) : -1;
}

}  // namespace

void MetadataImage::give_up(std::string reason) {
  if (facts_.problem.empty()) facts_.problem = std::move(reason);
}

void MetadataImage::apply(const Batch& batch) {
  facts_.last_record_at_ms =
      std::clamp<std::int64_t>(batch.max_timestamp(), 0, std::int64_t{1} << 53);
  if (!facts_.problem.empty()) return;
  const bool control = batch.is_control();
  if (!batch.each_record(
          [&](const Record& record) { control ? apply_control(record) : receive(record.value); })) {
    give_up("a batch is compressed or malformed");
  }
  if (std::exchange(changed_, false)) facts_.last_change_offset = batch.next_offset();
}

void MetadataImage::skim(const Batch& batch) {
  if (batch.is_control()) return;
  std::ignore = batch.each_record([&](const Record& record) {
    Cursor body(record.value);
    body.unsigned_varint();  // frame
    if (body.unsigned_varint() != feature_key) return;
    body.unsigned_varint();  // version
    const std::string name(items(body));
    earlier_levels_[name].insert(body.read<std::int16_t>());
  });
}

void MetadataImage::receive(std::string_view value) {
  Cursor body(value);
  const auto frame = body.unsigned_varint();
  const auto key = body.unsigned_varint();
  const auto version = body.unsigned_varint();
  if (frame != 1)
    return give_up(fmt::format("a record has frame version {}, which is not known", frame));
  changed_ = changed_ || key != no_op_key;
  record_kinds_.insert(
      {InternalLog::metadata, static_cast<std::int16_t>(key), static_cast<std::int16_t>(version)});
  if (record_kinds_.size() > most_record_kinds)
    return give_up(fmt::format("there are more than {} kinds of records", most_record_kinds));
  if (newest_version(key) < 0) return;
  if (std::cmp_greater(version, newest_version(key))) {
    return give_up(fmt::format("record type {} has version {}, which is not known", key, version));
  }
  if (key == begin_key || key == abort_key) {
    transaction_ = key == begin_key ? std::optional<std::string>("") : std::nullopt;
  } else if (key == end_key) {
    const auto records = std::exchange(transaction_, std::nullopt).value_or("");
    for (Cursor each(records); !each.rest().empty();)
      receive(each.take(each.read<std::uint32_t>()));
  } else if (transaction_) {
    if (transaction_->size() > largest_transaction)
      return give_up("a transaction is larger than 1 GiB");
    for (const unsigned shift : {24U, 16U, 8U, 0U})
      *transaction_ += static_cast<char>(value.size() >> shift);
    *transaction_ += value;
  } else {
    apply_record(key, version, body);
    if (!body.ok()) give_up(fmt::format("a record of type {} is malformed", key));
  }
}

void MetadataImage::apply_record(std::uint64_t key, std::uint64_t version, Cursor& body) {
  switch (key) {
    case partition_key:
      return add_partition(version, body);
    case partition_change_key:
      return change_partition(body);
    case register_broker_key:
      return register_broker(version, body);
    case broker_change_key:
      return change_broker(body);
    case register_controller_key:
      return register_controller(body);
    case unregister_controller_key:
      controllers_.erase(body.read<std::int32_t>());
      return;
    case config_key:
      return set_config(body);
    case remove_topic_key:
      return remove_topic(body.uuid());
    case acl_key:
      return add_acl(body);
    case remove_acl_key:
      unwritable_acls_.erase(body.uuid());
      return;
    case clear_eligible_key:
      return clear_eligible(items(body));
    case unregister_broker_key:
      brokers_.erase(body.read<std::int32_t>());
      return;
    case fence_key:
    case unfence_key:
      brokers_[body.read<std::int32_t>()].fenced = key == fence_key;
      return;
    case topic_key: {
      const auto name = items(body);
      topics_[body.uuid()].name = name;
      return;
    }
    case feature_key: {
      const std::string name(items(body));
      return set_level(name, body.read<std::int16_t>());
    }
    default: {
      const auto state = body.read<std::uint8_t>();
      if (state >= names_of(MigrationState{}).size())
        return give_up(fmt::format("migration state {} is not known", state));
      facts_.migration = static_cast<MigrationState>(state);
    }
  }
}

void MetadataImage::add_acl(Cursor& body) {
  // By the codes of ResourceType and PatternType.
  constexpr auto types = name_list("Unknown", "Any", "Topic", "Group", "Cluster", "TransactionalId",
                                   "DelegationToken", "User");
  constexpr std::uint8_t prefixed = 4;
  const auto id = body.uuid();
  const auto type = body.read<std::uint8_t>();
  const auto name = items(body);
  const auto* root =
      body.read<std::uint8_t>() == prefixed ? "/kafka-acl-extended/prefixed" : "/kafka-acl";
  if (contains(name, "/") && type < types.size())
    unwritable_acls_[id] = fmt::format("{}/{}/{}", root, types.at(type), name);
}

void MetadataImage::set_level(const std::string& feature, std::int32_t level) {
  if (level != 0) replayed_levels_[feature].insert(level);
  // KAFKA-18979: only a control record changes it, though Kafka 3.9 writes this one too.
  if (feature == kraft_version) return;
  facts_.features[feature] = level;
  if (level == 0) facts_.features.erase(feature);
}

void MetadataImage::apply_control(const Record& record) {
  constexpr std::int16_t quorum_level = 5;
  constexpr std::int16_t voters = 6;
  const auto type =
      record.key.size() >= 4 ? big_endian<std::int16_t>(record.key, 2) : std::int16_t{-1};
  if (type != quorum_level && type != voters) return;
  Cursor body(record.value);
  if (body.read<std::int16_t>() != 0)
    return give_up(fmt::format("control record {} has a version that is not known", type));
  if (type == quorum_level) {
    facts_.features[kraft_version] = body.read<std::int16_t>();
    return;
  }
  facts_.voters.clear();
  for (auto count = body.unsigned_varint(); count > 1 && body.ok(); --count) {
    const auto id = body.read<std::int32_t>();
    facts_.voters.push_back({id, body.uuid().text()});
    skip_structs(body, 2, 2);  // endpoints
    body.take(4);              // the range of kraft.version
    skip_tags(body);
    skip_tags(body);
  }
  if (facts_.first_voters.empty()) facts_.first_voters = facts_.voters;
  if (!body.ok()) give_up("a voters record is malformed");
}

void MetadataImage::register_broker(std::uint64_t version, Cursor& body) {
  const auto id = body.read<std::int32_t>();
  if (id == node_id_) facts_.registered_at_ms = facts_.last_record_at_ms;
  auto& broker = brokers_[id];
  broker.zookeeper_mode = version >= 2 && body.read<std::uint8_t>() != 0;
  body.take(uuid_size);  // incarnation
  broker.epoch = body.read<std::int64_t>();
  skip_structs(body, 2, 4);  // endpoints
  broker.features = supported_features(body);
  broker.rack = items(body);
  broker.fenced = body.read<std::uint8_t>() != 0;
}

void MetadataImage::register_controller(Cursor& body) {
  const auto id = body.read<std::int32_t>();
  if (id == node_id_) facts_.controller_registered_at_ms = facts_.last_record_at_ms;
  auto& features = controllers_[id];
  body.take(uuid_size + 1);  // incarnation, ready for a migration
  skip_structs(body, 2, 4);  // endpoints
  features = supported_features(body);
}

void MetadataImage::change_broker(Cursor& body) {
  auto& broker = brokers_[body.read<std::int32_t>()];
  body.take(8);  // epoch
  each_tag(body, [&](std::uint64_t tag, Cursor& field) {
    const auto change = tag == 0 ? field.read<std::int8_t>() : 0;
    if (change != 0) broker.fenced = change > 0;
  });
}

MetadataImage::Partition* MetadataImage::find_partition(Cursor& body, bool create) {
  const std::size_t index = body.read<std::uint32_t>();
  const auto topic = topics_.find(body.uuid());
  if (topic == topics_.end() || (!create && index >= topic->second.partitions.size())) {
    give_up("a record names a partition that does not exist");
    return nullptr;
  }
  auto& partitions = topic->second.partitions;
  if (index >= partitions.size()) {
    partition_slots_ += index + 1 - partitions.size();
    if (partition_slots_ > most_partitions) {
      give_up(fmt::format("there are more than {} partitions", most_partitions));
      return nullptr;
    }
    partitions.resize(index + 1);
  }
  return &partitions[index];
}

void MetadataImage::place(Partition& partition, std::string_view directories) {
  const auto ours = static_cast<std::size_t>(lists_.find(partition.replicas, node_id_));
  partition.directory = -1;
  if (ours >= directories.size() / uuid_size) return;
  const auto id = Cursor(directories.substr(ours * uuid_size)).uuid();
  // Of the reserved ids, only LOST (2) says anything about the replica.
  if (id.is_reserved() && id.bytes.back() != 2) return;
  const auto [known, added] =
      directory_places_.emplace(id, static_cast<std::int32_t>(facts_.directories.size()));
  if (added) facts_.directories.push_back(id.text());
  partition.directory = known->second;
}

void MetadataImage::add_partition(std::uint64_t version, Cursor& body) {
  auto* partition = find_partition(body, true);
  if (partition == nullptr) return;
  const auto replicas = items(body, 4);
  const auto isr = items(body, 4);
  *partition = {.replicas = lists_.intern(replicas)};
  partition->isr = isr == replicas ? partition->replicas : lists_.intern(isr);
  for (auto* list : {&partition->removing, &partition->adding}) {
    if (const auto ids = items(body, 4); !ids.empty()) *list = lists_.intern(ids);
  }
  partition->leader = body.read<std::int32_t>();
  body.take(8);  // epochs
  place(*partition, version >= 1 ? items(body, uuid_size) : "");
  each_tag(body, [&](std::uint64_t tag, Cursor& field) {
    if (tag == 1) partition->eligible = lists_.intern(items(field, 4));
    if (tag == 2) partition->last_leader = sole_id(items(field, 4));
  });
}

void MetadataImage::change_partition(Cursor& body) {
  enum Tag : std::uint8_t {
    isr = 0,
    leader = 1,
    replicas = 2,
    removing = 3,
    adding = 4,
    eligible = 6,
    last_known = 7,
    directories = 8
  };
  constexpr std::int32_t unchanged_leader = -2;
  auto* partition = find_partition(body, false);
  if (partition == nullptr) return;
  each_tag(body, [&](std::uint64_t tag, Cursor& field) {
    const auto replace = [&](IdLists::Handle& list) {
      if (const auto ids = nullable(field, 4)) list = lists_.intern(*ids);
    };
    if (tag == isr) replace(partition->isr);
    if (tag == replicas) replace(partition->replicas);
    if (tag == removing) replace(partition->removing);
    if (tag == adding) replace(partition->adding);
    if (tag == eligible) replace(partition->eligible);
    if (const auto ids = tag == last_known ? nullable(field, 4) : std::nullopt)
      partition->last_leader = sole_id(*ids);
    if (const auto id = tag == leader ? field.read<std::int32_t>() : unchanged_leader;
        id != unchanged_leader)
      partition->leader = id;
    if (const auto ids = tag == directories ? nullable(field, uuid_size) : std::nullopt)
      place(*partition, *ids);
  });
}

void MetadataImage::set_config(Cursor& body) {
  constexpr std::int8_t of_topic = 2;
  constexpr std::int8_t of_broker = 4;
  const auto type = body.read<std::int8_t>();
  const auto resource = items(body);
  const auto key = items(body);
  const auto written = nullable(body);
  const auto value = trim(written.value_or(""));
  if (type != of_topic && type != of_broker) return;
  stored_settings_.set(type == of_topic ? Scope::topic : Scope::broker, resource, key, written);
  if (type == of_broker) note_node_key(std::string(resource), std::string(key), written);
  const auto settings = [&]() -> Overrides& {
    return (type == of_topic ? topic_settings_ : node_settings_)[std::string(resource)];
  };
  const auto number = Stated::if_positive(parse_java_int(value));
  if (key == "segment.index.bytes") settings().index_bytes = number;
  if (key == "min.insync.replicas") settings().min_insync = number;
  if (key == "unclean.leader.election.enable") settings().unclean_election = parse_flag(value);
  if (key == "local.retention.bytes") settings().local_retention_bytes = parse_java_long(value);
  if (key == "remote.storage.enable") settings().tiered = parse_flag(value).value_or(false);
}

void MetadataImage::note_node_key(const std::string& node, const std::string& key,
                                  std::optional<std::string_view> value) {
  if (key == cordon_key && value) {
    cordoned_[node] = *value;
  } else if (key == cordon_key) {
    cordoned_.erase(node);
  } else if (value) {
    // A key that no release defines may be anything, a secret too.
    if (!definitions_of(Scope::broker, key).empty()) node_keys_[node].insert(key);
  } else {
    node_keys_[node].erase(key);
  }
}

void MetadataImage::remove_topic(const Uuid& id) {
  const auto topic = topics_.extract(id);
  if (!topic) return;
  topic_settings_.erase(topic.mapped().name);
  stored_settings_.remove_topic(topic.mapped().name);
  partition_slots_ -= topic.mapped().partitions.size();
}

void MetadataImage::clear_eligible(std::string_view topic_name) {
  for (auto& [id, topic] : topics_) {
    if (!topic_name.empty() && topic.name != topic_name) continue;
    for (auto& partition : topic.partitions) {
      partition.eligible = IdLists::empty;
      partition.last_leader = -1;
    }
  }
}

}  // namespace preflight
