// Mirrors Kafka's ZkData: ClusterIdZNode, ControllerZNode, TopicZNode, TopicPartitionStateZNode
// and MigrationZNode.
#include <set>

#include "loose_json.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/formats/kafka_tree.hpp"
#include "stored_settings.hpp"

namespace preflight {
namespace {

bool is_wanted(std::string_view path) {
  constexpr auto endings =
      name_list("/cluster/id", "/controller", "/controller_epoch", "/migration");
  constexpr auto folders =
      name_list("/brokers/ids", "/brokers/topics", "/config/topics", "/config/brokers");
  const auto parent = path.substr(0, path.rfind('/'));
  return std::ranges::any_of(endings, [&](auto ending) { return path.ends_with(ending); }) ||
         std::ranges::any_of(folders, [&](auto folder) { return parent.ends_with(folder); }) ||
         (path.ends_with("/state") && contains(path, "/brokers/topics/"));
}

class ClusterReader {
 public:
  ClusterReader(const KafkaTree::Znodes& znodes, std::string chroot)
      : znodes_(znodes), found_{.chroot = std::move(chroot)} {}

  KafkaZnodes read() && {
    found_.cluster_id = LooseJson(json_at("/cluster/id"))["id"].text();
    if (const auto* controller = find("/controller")) {
      found_.controller = LooseJson(json_at("/controller"))["brokerid"].small_number(-1);
      found_.controller_is_persistent = controller->ephemeral_owner == 0;
    }
    found_.controller_epoch = LooseJson(json_at("/controller_epoch")).small_number();
    found_.has_migration = find("/migration") != nullptr;
    found_.migration_offset = LooseJson(json_at("/migration"))["kraft_metadata_offset"].number();
    for (const auto& name : children("/brokers/ids")) read_broker(name);
    for (const auto& name : children("/config/brokers")) {
      auto& settings = found_.settings.emplace_back(settings_at("/config/brokers/" + name));
      settings.node = parse_java_int(name);
      store_settings(Scope::broker, "/config/brokers/", name);
    }
    found_.topics.emplace();
    for (const auto& name : children("/brokers/topics")) read_topic(name);
    found_.stored_settings = stored_.summary();
    if (partitions_ > most_listed_partitions) found_.topics.reset();
    found_.assigned_brokers.assign(assigned_.begin(), assigned_.end());
    found_.lagging_brokers.assign(lagging_.begin(), lagging_.end());
    for (auto& [key, group] : exposures_) found_.exposures.push_back(std::move(group));
    return std::move(found_);
  }

 private:
  [[nodiscard]] const KafkaTree::Znode* find(const std::string& path) const {
    const auto found = znodes_.find(found_.chroot + path);
    return found == znodes_.end() ? nullptr : &found->second;
  }

  [[nodiscard]] nlohmann::json json_at(const std::string& path) const {
    const auto* znode = find(path);
    return LooseJson::parse(znode == nullptr ? "" : std::string_view(znode->data));
  }

  [[nodiscard]] Strings children(const std::string& folder) const {
    const auto prefix = found_.chroot + folder + "/";
    Strings names;
    for (auto each = znodes_.lower_bound(prefix);
         each != znodes_.end() && each->first.starts_with(prefix); ++each) {
      if (each->first.find('/', prefix.size()) == std::string::npos)
        names.push_back(each->first.substr(prefix.size()));
    }
    return names;
  }

  [[nodiscard]] DynamicSettings settings_at(const std::string& path) const {
    const auto document = json_at(path);
    const auto config = LooseJson(document)["config"];
    return {.min_insync = Stated::if_positive(config["min.insync.replicas"].small_number()),
            .unclean_election = parse_flag(config["unclean.leader.election.enable"].text())};
  }

  void store_settings(Scope scope, const std::string& folder, const std::string& name) {
    const auto document = json_at(folder + name);
    LooseJson(document)["config"].each([&](const std::string& key, LooseJson value) {
      stored_.set(scope, name, key, value.text());
    });
  }

  void read_broker(const std::string& name) {
    const auto id = parse_java_int(name);
    if (!id) return;
    found_.live_brokers.push_back(*id);
    const auto registration = json_at("/brokers/ids/" + name);
    if (const auto time = parse_integer(LooseJson(registration)["timestamp"].text()))
      found_.registration_times.push_back(
          {*id, std::clamp<std::int64_t>(*time, 0, std::int64_t{1} << 53)});
  }

  void read_topic(const std::string& name) {
    store_settings(Scope::topic, "/config/topics/", name);
    const auto path = "/brokers/topics/" + name;
    const auto topic = json_at(path);
    const auto settings = settings_at("/config/topics/" + name);
    AssignedTopic listed{.name = name,
                         .id = LooseJson(topic)["topic_id"].text(),
                         .min_insync = settings.min_insync,
                         .unclean_election = settings.unclean_election};
    if (listed.id.empty()) found_.topics_without_id.add(name);
    const auto min_insync = settings.min_insync
                                ? settings.min_insync
                                : settings_at("/config/brokers/<default>").min_insync;
    LooseJson(topic)["partitions"].each([&](const std::string& index, LooseJson assignment) {
      const auto replicas = assignment.ids();
      assigned_.insert(replicas.begin(), replicas.end());
      const auto state = json_at(fmt::format("{}/partitions/{}/state", path, index));
      found_.partition_controller_epoch = std::max(
          found_.partition_controller_epoch, LooseJson(state)["controller_epoch"].small_number());
      const auto isr = LooseJson(state)["isr"].ids();
      if (++partitions_ <= most_listed_partitions) {
        listed.partitions.push_back(
            {.index = parse_java_int(index).value_or(-1),
             .replicas = replicas,
             .isr = isr,
             .leader = LooseJson(state)["leader"].small_number(-1),
             .leader_epoch = LooseJson(state)["leader_epoch"].small_number(-1)});
      }
      std::ranges::copy_if(replicas, std::inserter(lagging_, lagging_.end()),
                           [&](std::int32_t id) { return !has(isr, id); });
      for (const auto broker : isr) {
        auto& group = exposures_[{broker, replicas.size(), isr.size(), min_insync}];
        if (group.partitions++ > 0) continue;
        group = {broker,
                 static_cast<std::int32_t>(replicas.size()),
                 static_cast<std::int32_t>(isr.size()),
                 min_insync,
                 1,
                 name + "-" + index};
      }
    });
    std::ranges::sort(listed.partitions, {}, &AssignedPartition::index);
    found_.topics->push_back(std::move(listed));
  }

  const KafkaTree::Znodes& znodes_;
  KafkaZnodes found_;
  StoredSettings stored_;
  std::int64_t partitions_ = 0;
  std::set<std::int32_t> assigned_;
  std::set<std::int32_t> lagging_;
  std::map<std::tuple<std::int32_t, std::size_t, std::size_t, std::optional<std::int32_t>>,
           Exposure>
      exposures_;
};

}  // namespace

void KafkaTree::create(std::string_view path, std::string_view data, std::int64_t ephemeral_owner,
                       std::int64_t /*time_ms*/) {
  if (!is_wanted(path)) return;
  znodes_.emplace(path, Znode{std::string(data), ephemeral_owner});
  if (ephemeral_owner != 0) ephemerals_.emplace(ephemeral_owner, path);
}

void KafkaTree::set(std::string_view path, std::string_view data, std::int64_t /*time_ms*/) {
  if (const auto found = znodes_.find(path); found != znodes_.end()) found->second.data = data;
}

void KafkaTree::remove(std::string_view path) {
  if (const auto found = znodes_.find(path); found != znodes_.end()) znodes_.erase(found);
}

void KafkaTree::close_session(std::int64_t session) {
  while (const auto owned = ephemerals_.extract(session)) {
    const auto found = znodes_.find(owned.mapped());
    if (found != znodes_.end() && found->second.ephemeral_owner == session) znodes_.erase(found);
  }
}

std::vector<KafkaZnodes> KafkaTree::summary() const {
  constexpr std::string_view mark = "/cluster/id";
  std::vector<KafkaZnodes> clusters;
  for (const auto& [path, znode] : znodes_) {
    if (path.ends_with(mark))
      clusters.push_back(ClusterReader(znodes_, path.substr(0, path.size() - mark.size())).read());
  }
  return clusters;
}

}  // namespace preflight
