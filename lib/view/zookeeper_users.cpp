#include "preflight/view/zookeeper_users.hpp"

#include "preflight/base/wording.hpp"
#include "preflight/view/majority.hpp"
#include "preflight/view/quorum.hpp"

namespace preflight {
namespace {

/// Finalizing writes nothing to ZooKeeper, so only a metadata log of that same cluster shows it.
std::optional<bool> is_finalized(const Context& c, const KafkaZnodes& znodes) {
  const Node* newest = nullptr;
  for (const auto& node : c.cluster.nodes()) {
    if (node.stored_cluster_id == znodes.cluster_id && node.metadata() != nullptr &&
        (newest == nullptr || node.progress() > newest->progress()))
      newest = &node;
  }
  const auto state = newest == nullptr ? std::nullopt : newest->migration_state();
  const bool is_the_only_one = c.cluster.zookeeper()->database()->clusters.size() == 1;
  if (!state && c.request.phase && znodes.has_migration && is_the_only_one)
    return c.request.phase == Phase::kraft;
  if (!state) return std::nullopt;
  return state == MigrationState::finalized || state == MigrationState::none;
}

void add_cluster(const Context& c, const KafkaZnodes& znodes, ZooKeeperUsers& users) {
  const auto name = fmt::format("Kafka cluster {}{}", znodes.cluster_id,
                                znodes.chroot.empty() ? "" : " under " + znodes.chroot);
  const auto finalized = is_finalized(c, znodes);
  if (!znodes.live_brokers.empty()) {
    users.kafka.push_back(fmt::format("{} has {} in ZooKeeper mode", name,
                                      counted(std::ssize(znodes.live_brokers), "live broker")));
  } else if (!znodes.has_migration && finalized != true) {
    users.kafka.push_back(name + " has its metadata only in ZooKeeper, and was never migrated");
  } else if (!finalized) {
    users.doubts.push_back(
        fmt::format("nothing shows whether the migration of {} is finalized", name));
  } else if (!*finalized) {
    users.kafka.push_back(fmt::format("the migration of {} is not finalized", name));
  }
}

}  // namespace

ZooKeeperUsers zookeeper_users(const Context& c) {
  const auto* server = c.cluster.zookeeper();
  if (server == nullptr) return {.doubts = {"no database of this ensemble could be read"}};
  const auto& database = *server->database();
  ZooKeeperUsers users;
  for (const auto& znodes : database.clusters) add_cluster(c, znodes, users);
  Strings configured;
  for (const auto& node : c.cluster.nodes()) {
    // A controller with the flag connects as it starts, also after the migration.
    if (node.is_kafka() && node.facts.probed.contains(Probe::config) &&
        (node.settings.zookeeper_mode ||
         (node.settings.controller && node.settings.migration_enabled)))
      configured.push_back(node.name());
  }
  if (users.kafka.empty() && !configured.empty())
    users.kafka.push_back(fmt::format("{} would connect to ZooKeeper with the present config",
                                      name_all(configured, "node")));
  if (!shows_the_present(c, *server))
    users.doubts.emplace_back(
        "the facts come neither from a running server nor from a majority of the servers, so the znodes may have changed");
  if (!database.tenants) {
    users.doubts.emplace_back(
        "facts from kafka-preflight 1.0 do not show the znodes of other applications");
    return users;
  }
  if (const auto& znodes = database.tenants->znodes; znodes.count > 0) {
    Strings paths;
    std::ranges::transform(znodes.examples, std::back_inserter(paths), &Example::path);
    users.others.push_back(fmt::format("the ensemble has {} that no Kafka cluster wrote ({})",
                                       counted(znodes.count, "znode"), join(paths)));
  }
  if (const auto sessions = database.tenants->sessions;
      sessions > 0 && server->running && users.is_unused()) {
    users.others.push_back("the ensemble has " + counted(sessions, "open client session"));
    users.has_only_sessions = true;
  }
  return users;
}

bool ends_the_ensemble(const Context& c) {
  const auto quorum = quorum_of(c.node);
  return std::ranges::all_of(quorum.ids(), [&](std::int32_t id) {
    return c.node.zookeeper.standalone || id == c.node.id || c.stops_with(quorum.name_of_voter(id));
  });
}

}  // namespace preflight
