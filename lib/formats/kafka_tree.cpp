// Files each znode under every chroot that it may belong to, since /cluster/id can come last.
#include "preflight/formats/kafka_tree.hpp"

#include <utility>

#include "cluster_znodes.hpp"
#include "tenants.hpp"

namespace preflight {
namespace {

/// Nothing: the znode is deleted.
using Data = std::optional<std::string_view>;

template <class Map>
auto& entry_of(Map& map, std::string_view key) {
  const auto found = map.lower_bound(key);
  if (found != map.end() && found->first == key) return found->second;
  return map.try_emplace(found, std::string(key))->second;
}

template <class Container>
void erase_key(Container& container, std::string_view key) {
  if (const auto found = container.find(key); found != container.end()) container.erase(found);
}

void include_if(bool wanted, std::set<std::string, std::less<>>& paths, std::string_view path) {
  if (wanted) {
    paths.emplace(path);
  } else {
    erase_key(paths, path);
  }
}

/// TopicPartitionStateZNode.decode, for which what is no JSON is not there.
void write_state(ClusterZnodes& cluster, ClusterZnodes::Topic& topic, std::int32_t index,
                 Data data) {
  auto& states = topic.states;
  auto place = std::ranges::lower_bound(states, index, {}, &ClusterZnodes::State::index);
  if (place != states.end() && place->index == index) place = states.erase(place);
  const JsonText json(data.value_or(""));
  if (!json.root().is_there()) return;
  const auto isr = json["isr"].ids();
  std::string encoded;
  for (const auto id : isr.value_or(Ids())) {
    for (const unsigned shift : {24U, 16U, 8U, 0U})
      encoded += static_cast<char>(static_cast<std::uint32_t>(id) >> shift);
  }
  const auto leader = json["leader"];
  const auto leader_epoch = json["leader_epoch"];
  const auto controller_epoch = json["controller_epoch"];
  states.insert(place,
                {index, leader.small_number(-1), leader_epoch.small_number(-1),
                 controller_epoch.small_number(), cluster.lists.intern(encoded),
                 !isr || !leader.is_int() || !leader_epoch.is_int() || !controller_epoch.is_int()});
}

void write_topic(ClusterZnodes& cluster, const KafkaPath& znode, Data data) {
  auto& topic = entry_of(cluster.topics, znode.name);
  if (znode.kind == ZnodeKind::topic) topic.assignment = data;
  if (znode.kind == ZnodeKind::topic_config) topic.config = data;
  if (znode.kind == ZnodeKind::deletion) topic.is_being_deleted = data.has_value();
  if (znode.kind == ZnodeKind::partition_state) write_state(cluster, topic, znode.partition, data);
  if (!topic.assignment && !topic.config && topic.states.empty() && !topic.is_being_deleted)
    erase_key(cluster.topics, znode.name);
}

void write_plain(ClusterZnodes& cluster, std::string_view path, Data data, std::int64_t time_ms) {
  if (!data) return erase_key(cluster.plain, path);
  entry_of(cluster.plain, path).data = *data;
  if (path != "/migration") return;
  // A stalled controller rewrites it with the same offset again and again.
  const auto offset = JsonText(*data)["kraft_metadata_offset"].number();
  if (std::exchange(cluster.migration_offset, offset) != offset ||
      !cluster.migration_advanced_at_ms)
    cluster.migration_advanced_at_ms = std::clamp<std::int64_t>(time_ms, 0, std::int64_t{1} << 53);
}

void write_remarks(ClusterZnodes& cluster, std::string_view path, Remarks remarks) {
  if (remarks.empty()) return erase_key(cluster.remarks, path);
  entry_of(cluster.remarks, path) = std::move(remarks);
}

void write(ClusterZnodes& cluster, const KafkaPath& znode, Data data, std::int64_t time_ms) {
  const auto remark = [&](auto examine) {
    write_remarks(cluster, znode.path, data ? examine() : Remarks());
  };
  if (data && std::ssize(*data) > large_reply_bytes) {
    entry_of(cluster.large_data, znode.path) = std::ssize(*data);
  } else {
    erase_key(cluster.large_data, znode.path);
  }
  switch (znode.kind) {
    case ZnodeKind::plain:
      return write_plain(cluster, znode.path, data, time_ms);
    case ZnodeKind::topic:
    case ZnodeKind::topic_config:
    case ZnodeKind::partition_state:
    case ZnodeKind::deletion:
      return write_topic(cluster, znode, data);
    case ZnodeKind::acl: {
      auto acls = examine_acls(data.value_or(""));
      include_if(data && acls.is_empty, cluster.empty_acls, znode.path);
      return write_remarks(cluster, znode.path, std::move(acls.remarks));
    }
    case ZnodeKind::misplaced_acl:
      return include_if(data.has_value(), cluster.misplaced_acls, znode.path);
    case ZnodeKind::token:
      return remark([&] { return examine_token(*data); });
    case ZnodeKind::client_metrics:
      return remark([] { return Remarks{{Content::client_metrics}}; });
    case ZnodeKind::consumer_offsets:
      return remark([] { return Remarks{{Content::consumer_offsets}}; });
    default:
      return remark([&] { return examine_quotas(znode, *data); });
  }
}

/// `change` is 1 for a new child, and -1 for one that is gone.
void count_child(ClusterZnodes& cluster, const KafkaPath& znode, std::int64_t change) {
  constexpr std::array listed{ZnodeKind::topic, ZnodeKind::topic_config, ZnodeKind::acl,
                              ZnodeKind::user,  ZnodeKind::client,       ZnodeKind::ip,
                              ZnodeKind::token};
  if (!has(listed, znode.kind)) return;
  const auto folder = znode.path.substr(0, znode.path.rfind('/'));
  entry_of(cluster.listings, folder) += change * (std::ssize(znode.name) + 4);
}

}  // namespace

struct KafkaTree::Clusters {
  template <class Visit>
  void each_reading(std::string_view path, Visit visit) {
    // The limit keeps a path of endless folders from costing its length squared.
    constexpr int deepest_chroot = 32;
    auto at = path.find('/');
    for (int depth = 0; at != std::string_view::npos && depth <= deepest_chroot; ++depth) {
      if (const auto znode = kafka_path(path.substr(at)))
        visit(entry_of(by_chroot, path.substr(0, at)), *znode);
      at = path.find('/', at + 1);
    }
  }

  ClusterZnodes::ByName<ClusterZnodes> by_chroot;
  std::multimap<std::int64_t, std::string> ephemerals;
  TreeTop top;
  std::set<std::int64_t> sessions;
};

KafkaTree::KafkaTree() : clusters_(std::make_unique<Clusters>()) {}
KafkaTree::KafkaTree(KafkaTree&& other) noexcept = default;
KafkaTree& KafkaTree::operator=(KafkaTree&& other) noexcept = default;
KafkaTree::~KafkaTree() = default;

// A fuzzy snapshot can hold a change that the log then repeats. Applying the whole log ends in the
// same tree either way.
void KafkaTree::create(std::string_view path, std::string_view data, std::int64_t ephemeral_owner,
                       std::int64_t time_ms) {
  clusters_->top.create(path);
  clusters_->each_reading(path, [&](ClusterZnodes& cluster, const KafkaPath& znode) {
    write(cluster, znode, data, time_ms);
    count_child(cluster, znode, 1);
    if (znode.kind != ZnodeKind::plain) return;
    entry_of(cluster.plain, znode.path).ephemeral_owner = ephemeral_owner;
    if (ephemeral_owner != 0) clusters_->ephemerals.emplace(ephemeral_owner, path);
  });
}

void KafkaTree::set(std::string_view path, std::string_view data, std::int64_t time_ms) {
  clusters_->each_reading(path, [&](ClusterZnodes& cluster, const KafkaPath& znode) {
    if (znode.kind != ZnodeKind::plain || cluster.plain.contains(znode.path))
      write(cluster, znode, data, time_ms);
  });
}

void KafkaTree::remove(std::string_view path) {
  clusters_->top.remove(path);
  clusters_->each_reading(path, [&](ClusterZnodes& cluster, const KafkaPath& znode) {
    write(cluster, znode, std::nullopt, 0);
    count_child(cluster, znode, -1);
  });
}

void KafkaTree::open_session(std::int64_t session) { clusters_->sessions.insert(session); }

void KafkaTree::close_session(std::int64_t session) {
  clusters_->sessions.erase(session);
  while (const auto owned = clusters_->ephemerals.extract(session)) {
    clusters_->each_reading(owned.mapped(), [&](ClusterZnodes& cluster, const KafkaPath& znode) {
      const auto found = cluster.plain.find(znode.path);
      if (found != cluster.plain.end() && found->second.ephemeral_owner == session)
        cluster.plain.erase(found);
    });
  }
}

std::vector<KafkaZnodes> KafkaTree::summary() const {
  std::vector<KafkaZnodes> found;
  for (const auto& [chroot, znodes] : clusters_->by_chroot) {
    if (znodes.plain.contains("/cluster/id")) found.push_back(summarise(znodes, chroot));
  }
  return found;
}

Tenants KafkaTree::tenants_besides(std::span<const KafkaZnodes> clusters) const {
  return {clusters_->top.outside(clusters), std::ssize(clusters_->sessions)};
}

}  // namespace preflight
