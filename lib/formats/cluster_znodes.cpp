// Mirrors Kafka's ZkData: ClusterIdZNode, ControllerZNode, TopicZNode and MigrationZNode; and
// ZkTopicMigrationClient.iterateTopics.
#include "cluster_znodes.hpp"

#include "preflight/base/unicode.hpp"
#include "preflight/model/uuid.hpp"

namespace preflight {
namespace {

using Topic = ClusterZnodes::Topic;

DynamicSettings dynamic_settings(LooseJson config) {
  return {.min_insync = Stated::if_positive(config["min.insync.replicas"].small_number()),
          .unclean_election = parse_flag(config["unclean.leader.election.enable"].text())};
}

void read_tiering(LooseJson config, AssignedTopic& topic) {
  topic.local_retention_bytes = parse_java_long(trim(config["local.retention.bytes"].text()));
  topic.tiered = parse_flag(trim(config["remote.storage.enable"].text())).value_or(false);
}

bool has_members(LooseJson object) {
  bool found = false;
  object.each_member([&](std::string_view /*key*/, LooseJson /*value*/) { found = true; });
  return found;
}

/// ProducerIdBlockZNode.parseProducerIdBlockData.
bool is_producer_id_block(std::string_view data) {
  const JsonText json(data);
  const auto first = parse_java_long(json["block_start"].text());
  const auto last = parse_java_long(json["block_end"].text());
  return json["broker"].is_int() && first && last && *first >= 0 && *last >= *first;
}

class ClusterReader {
 public:
  ClusterReader(const ClusterZnodes& znodes, std::string chroot)
      : znodes_(znodes), found_{.chroot = std::move(chroot), .placement = Placement()} {}

  KafkaZnodes read() && {
    read_controller();
    each_below("/brokers/ids/", [&](auto name, auto data) { read_broker(name, data); });
    each_below("/config/brokers/", [&](auto name, auto data) { read_broker_config(name, data); });
    std::int64_t states = 0;
    for (const auto& [name, topic] : znodes_.topics) states += std::ssize(topic.states);
    if (states <= most_listed_partitions) found_.topics.emplace();
    for (const auto& [name, topic] : znodes_.topics) read_topic(name, topic);
    found_.stored_settings = stored_.summary();
    found_.assigned_brokers.assign(assigned_.begin(), assigned_.end());
    found_.lagging_brokers.assign(lagging_.begin(), lagging_.end());
    for (auto& [key, group] : exposures_) found_.exposures.push_back(std::move(group));
    found_.dry_run = dry_run();
    if (!found_.topics) found_.placement->reassignments.clear();
    found_.placement->sort();
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::string_view data_at(std::string_view path) const {
    const auto found = znodes_.plain.find(path);
    return found == znodes_.plain.end() ? "" : std::string_view(found->second.data);
  }

  template <class Visit>
  void each_below(std::string_view folder, Visit visit) const {
    for (auto each = znodes_.plain.lower_bound(folder);
         each != znodes_.plain.end() && each->first.starts_with(folder); ++each)
      visit(std::string_view(each->first).substr(folder.size()),
            std::string_view(each->second.data));
  }

  void note(Content content, std::string path, std::string detail = {}) {
    groups_[content].add(std::move(path), std::move(detail));
  }

  void note_all(const std::string& path, const Remarks& remarks) {
    for (const auto& [content, detail] : remarks) note(content, path, detail);
  }

  void read_controller() {
    found_.cluster_id = JsonText(data_at("/cluster/id"))["id"].text();
    if (const auto znode = znodes_.plain.find("/controller"); znode != znodes_.plain.end()) {
      found_.controller = JsonText(znode->second.data)["brokerid"].small_number(-1);
      found_.controller_is_persistent = znode->second.ephemeral_owner == 0;
    }
    found_.controller_epoch = JsonText(data_at("/controller_epoch")).root().small_number();
    found_.has_migration = znodes_.plain.contains("/migration");
    if (!found_.has_migration) return;
    found_.migration_offset = znodes_.migration_offset;
    found_.migration_advanced_at_ms = znodes_.migration_advanced_at_ms;
  }

  void store_settings(Scope scope, std::string_view name, LooseJson config) {
    config.each_member([&](std::string_view key, LooseJson value) {
      if (value.is_text()) stored_.set(scope, name, key, value.text());
    });
  }

  void read_broker(std::string_view name, std::string_view data) {
    const auto id = parse_java_int(name);
    if (!id) return;
    found_.live_brokers.push_back(*id);
    const JsonText json(data);
    if (const auto rack = json["rack"].text(); !rack.empty())
      found_.placement->racks.push_back({*id, std::string(rack)});
    if (const auto time = parse_integer(json["timestamp"].text()))
      found_.registration_times.push_back(
          {*id, std::clamp<std::int64_t>(*time, 0, std::int64_t{1} << 53)});
  }

  void read_broker_config(std::string_view name, std::string_view data) {
    const JsonText json(data);
    auto& settings = found_.settings.emplace_back(dynamic_settings(json["config"]));
    settings.node = parse_java_int(name);
    if (name == "<default>") default_min_insync_ = settings.min_insync;
    store_settings(Scope::broker, name, json["config"]);
    note_all(fmt::format("/config/brokers/{}", name), examine_broker_config(name, json["config"]));
  }

  void read_topic(const std::string& name, const Topic& topic) {
    const JsonText config(topic.config ? std::string_view(*topic.config) : "");
    if (!topic.assignment) {
      if (has_members(config["config"]))
        note(Content::config_without_topic, "/config/topics/" + name);
      // The copy passes it by, but the write back reads it.
      for (const auto& [content, key] : examine_topic_config(config["config"])) {
        if (content == Content::malformed_config) note(content, "/config/topics/" + name, key);
      }
      return;
    }
    store_settings(Scope::topic, name, config["config"]);
    const JsonText json(*topic.assignment);
    const auto settings = dynamic_settings(config["config"]);
    AssignedTopic listed{.name = name,
                         .id = std::string(json["topic_id"].text()),
                         .min_insync = settings.min_insync,
                         .unclean_election = settings.unclean_election};
    read_tiering(config["config"], listed);
    if (listed.id.empty()) found_.topics_without_id.add(name);
    auto remarks = read_partitions(topic, json.root(), listed);
    if (topic.is_being_deleted) {
      note(Content::pending_deletion, "/admin/delete_topics/" + name);
    } else {
      note_all("/config/topics/" + name, examine_topic_config(config["config"]));
      for (const auto& [content, below] : remarks) note(content, "/brokers/topics/" + name + below);
    }
    if (partitions_ > most_listed_partitions) found_.topics.reset();
    if (!found_.topics) return;
    found_.topics->push_back(std::move(listed));
  }

  /// The detail of each remark is its path below the topic's znode.
  Remarks read_partitions(const Topic& topic, LooseJson json, AssignedTopic& listed) {
    Remarks remarks;
    std::vector<AssignedPartition> partitions;
    const auto assignments = json["partitions"];
    bool is_sound = json.is_object() && (assignments.is_object() || !assignments.is_there());
    assignments.each_member([&](std::string_view digits, LooseJson assignment) {
      const auto index = parse_java_int(digits);
      auto replicas = assignment.ids();
      is_sound = is_sound && index && replicas;
      AssignedPartition partition{.index = index.value_or(-1),
                                  .replicas = std::move(replicas).value_or(Ids())};
      const auto state =
          std::ranges::lower_bound(topic.states, partition.index, {}, &ClusterZnodes::State::index);
      const bool has_state = state != topic.states.end() && state->index == partition.index;
      if (index && (!has_state || state->is_malformed)) {
        remarks.push_back({has_state ? Content::malformed_topic : Content::partition_without_state,
                           fmt::format("/partitions/{}/state", *index)});
      }
      if (has_state) {
        partition.isr = znodes_.lists[state->isr];
        partition.leader = state->leader;
        partition.leader_epoch = state->leader_epoch;
        found_.partition_controller_epoch =
            std::max(found_.partition_controller_epoch, state->controller_epoch);
      }
      if (!topic.is_being_deleted)
        assigned_.insert(partition.replicas.begin(), partition.replicas.end());
      count(listed, partition);
      if (++partitions_ <= most_listed_partitions && found_.topics)
        partitions.push_back(std::move(partition));
    });
    std::ranges::sort(partitions, {}, &AssignedPartition::index);
    listed.partitions = PackedRows<AssignedPartition>(partitions);
    if (!is_sound || (json["topic_id"].is_there() && !Uuid::parse(listed.id)))
      return {{Content::malformed_topic}};
    if (has_members(json["adding_replicas"]) || has_members(json["removing_replicas"])) {
      remarks.push_back({Content::running_reassignment});
      read_reassignments(listed.name, json);
    }
    return remarks;
  }

  void read_reassignments(const std::string& topic, LooseJson json) {
    std::map<std::int32_t, Reassignment> by_partition;
    const auto read_list = [&](const char* key, Ids Reassignment::* list) {
      json[key].each_member([&](std::string_view digits, LooseJson ids) {
        const auto index = parse_java_int(digits).value_or(-1);
        auto& move = by_partition.try_emplace(index, Reassignment{topic, index}).first->second;
        move.*list = ids.ids().value_or(Ids());
      });
    };
    read_list("adding_replicas", &Reassignment::adding);
    read_list("removing_replicas", &Reassignment::removing);
    for (auto& [index, move] : by_partition)
      found_.placement->reassignments.push_back(std::move(move));
  }

  void count(const AssignedTopic& topic, const AssignedPartition& partition) {
    const auto min_insync = topic.min_insync ? topic.min_insync : default_min_insync_;
    const auto replicas = static_cast<std::int32_t>(partition.replicas.size());
    const auto in_sync = static_cast<std::int32_t>(partition.isr.size());
    for (const auto broker : partition.replicas) {
      if (!has(partition.isr, broker)) lagging_.insert(broker);
    }
    for (const auto broker : partition.isr) {
      auto& group = exposures_[{broker, replicas, in_sync, min_insync}];
      if (group.partitions++ > 0) continue;
      group = {broker,     replicas, in_sync,
               min_insync, 1,        fmt::format("{}-{}", topic.name, partition.index)};
    }
  }

  void note_misplaced_acls() {
    for (const auto& path : znodes_.misplaced_acls) {
      // The write back deletes an empty resource, which fails while that has children.
      const auto name = kafka_path(path).value_or(KafkaPath()).name;
      const auto resource = path.substr(0, path.size() - name.size() + cut(name, '/').first.size());
      if (znodes_.empty_acls.contains(resource)) {
        note(Content::acl_with_slash, path, resource);
      } else {
        note(Content::acl_without_meaning, path, "a path that Kafka does not read");
      }
    }
  }

  [[nodiscard]] std::vector<Reply> large_replies() const {
    // The reply's header, a length, and the znode's Stat.
    constexpr std::int64_t overhead = 16 + 4 + 68;
    std::vector<Reply> replies;
    for (const auto& [path, bytes] : znodes_.large_data)
      replies.push_back({path, false, bytes + overhead});
    for (const auto& [path, bytes] : znodes_.listings) {
      if (bytes > large_reply_bytes) replies.push_back({path, true, bytes + overhead});
    }
    std::ranges::sort(replies, std::greater(), &Reply::bytes);
    replies.resize(std::min(replies.size(), Tally::most_examples));
    return replies;
  }

  DryRun dry_run() {
    for (const auto& [path, remarks] : znodes_.remarks) note_all(path, remarks);
    note_misplaced_acls();
    if (znodes_.plain.contains("/admin/reassign_partitions"))
      note(Content::requested_reassignment, "/admin/reassign_partitions");
    constexpr const char* producer_ids = "/latest_producer_id_block";
    if (const auto block = data_at(producer_ids); !block.empty())
      note(is_producer_id_block(block) ? Content::used_producer_ids
                                       : Content::malformed_producer_ids,
           producer_ids);
    DryRun run{.large_replies = large_replies()};
    for (auto& [content, znodes] : groups_) run.groups.push_back({content, std::move(znodes)});
    return run;
  }

  const ClusterZnodes& znodes_;
  KafkaZnodes found_;
  StoredSettings stored_;
  Stated default_min_insync_;
  std::int64_t partitions_ = 0;
  std::set<std::int32_t> assigned_;
  std::set<std::int32_t> lagging_;
  std::map<std::tuple<std::int32_t, std::int32_t, std::int32_t, std::optional<std::int32_t>>,
           Exposure>
      exposures_;
  std::map<Content, Tally> groups_;
};

}  // namespace

KafkaZnodes summarise(const ClusterZnodes& znodes, std::string chroot) {
  return ClusterReader(znodes, std::move(chroot)).read();
}

}  // namespace preflight
