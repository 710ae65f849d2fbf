#include "preflight/view/context.hpp"

#include "gaps.hpp"

namespace preflight {
namespace {

Phase phase_of(MigrationState state) {
  if (state == MigrationState::dual_write) return Phase::dual_write;
  return state == MigrationState::pre_migration ? Phase::pre_migration : Phase::kraft;
}

int steps_to(Phase phase) {
  switch (phase) {
    case Phase::zookeeper:
      return 0;
    case Phase::pre_migration:
      return 1;
    case Phase::dual_write:
      return 2;
    case Phase::kraft:
      break;
  }
  return 3;
}

/// A plain ZooKeeper-mode broker is outside any migration, whatever a controller's old disk says.
PhaseEvidence phase_from_logs(const Node& node, const Cluster& cluster) {
  const auto* authority = cluster.authority();
  const bool plain =
      node.is_kafka() && node.settings.zookeeper_mode && !node.settings.migration_enabled;
  const auto own = node.migration_state();
  // For a step that cannot be undone, a record at the tail of any log counts as having happened.
  if (own == MigrationState::finalized) return {Phase::kraft, "the metadata log", own};
  if (authority != nullptr && authority != &node && (!plain || authority->running)) {
    if (const auto state = authority->migration_state())
      return {phase_of(*state), "the metadata log of node " + authority->name(), state};
  }
  // A broker's copy may be a leftover; where the controllers are known and hold nothing, it is.
  const bool quorum_is_new = authority == nullptr && !cluster.controllers().empty();
  if (own && !(quorum_is_new && node.settings.zookeeper_mode))
    return {phase_of(*own), "the metadata log", own};
  return {};
}

/// What the other nodes' configs and logs show, for a node that shows nothing itself.
PhaseEvidence phase_from_peers(const Node& node, const Cluster& cluster) {
  PhaseEvidence found;
  if (node.is_kafka() &&
      (!node.is_blank() || node.settings.zookeeper_mode || node.settings.migration_enabled))
    return found;
  for (const auto& peer : cluster.nodes()) {
    if (!peer.is_kafka() || (!peer.settings.zookeeper_mode && !peer.settings.migration_enabled))
      continue;
    auto phase = phase_from_logs(peer, cluster).phase;
    if (!phase) phase = peer.settings.migration_enabled ? Phase::pre_migration : Phase::zookeeper;
    if (!found.phase || steps_to(*phase) > steps_to(*found.phase))
      found = {phase, "node " + peer.name()};
  }
  return found;
}

PhaseEvidence find_phase(const Request& request, const Node& node, const Cluster& cluster) {
  if (!node.facts.probed.contains(Probe::config)) return {request.phase};
  if (auto found = phase_from_logs(node, cluster); found.phase) return found;
  if (auto found = phase_from_peers(node, cluster); found.phase) return found;
  if (!node.is_kafka()) return {request.phase};
  if (!node.kafka.has_zookeeper_mode) return {Phase::kraft, "Kafka " + node.version.text()};
  const auto& settings = node.settings;
  if (!settings.zookeeper_mode && (!settings.migration_enabled || lacks(node, Probe::metadata)))
    return {request.phase};
  // The config rules out only that the cluster has left ZooKeeper.
  if (request.phase && request.phase != Phase::kraft) return {request.phase};
  if (!settings.migration_enabled) return {Phase::zookeeper, "the config"};
  const bool migrated_broker = !settings.zookeeper_mode && settings.broker_only();
  return {migrated_broker ? Phase::dual_write : Phase::pre_migration, "the config"};
}

}  // namespace

Context::Context(const Request& asked, const Node& judged, const Cluster& known)
    : request(asked),
      node(judged),
      cluster(known),
      phase(find_phase(asked, judged, known)),
      assigned(std::make_shared<Assignment>(assignment_of(judged, known))),
      dirs(judged.dirs) {}

std::string Context::setting(const std::string& key) const {
  if (!node.facts.config.knows(key)) throw SettingNotKnown(key);
  return preflight::setting(node.facts.config.values, key);
}

std::optional<std::string> Context::cluster_id() const {
  if (request.cluster_id) return request.cluster_id;
  return node.stored_cluster_id ? node.stored_cluster_id : cluster.id();
}

std::vector<const Dir*> Context::edit_targets() const {
  std::vector<const Dir*> targets;
  for (const auto& dir : node.all_dirs) {
    if (operation().formats ? dir.unformatted()
                            : dir.identity.parsed() && dir.identity.version != request.meta_version)
      targets.push_back(&dir);
  }
  return targets;
}

bool Context::has_nothing_to_write() const {
  // A directory that could not be read may be the very one that needs writing.
  if (!node.is_kafka() || !std::ranges::all_of(node.dirs, [](const Dir& dir) {
        return dir.unformatted() || dir.identity.parsed();
      }))
    return false;
  if (operation().edits) return edit_targets().empty();
  return operation().formats && request.ignore_formatted &&
         std::ranges::none_of(node.dirs, &Dir::unformatted);
}

}  // namespace preflight
