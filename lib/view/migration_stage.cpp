#include "migration_stage.hpp"

namespace preflight {
namespace {

bool any_broker_in(const Cluster& cluster, Mode mode) {
  return std::ranges::any_of(cluster.nodes(),
                             [&](const Node& node) { return mode_of(node) == mode; });
}

/// The registrations show brokers whose facts are missing, or whose new config is not yet in use.
const MetadataFacts* registrations(const Cluster& cluster) {
  const auto* authority = cluster.authority();
  return authority != nullptr && authority->running ? authority->metadata() : nullptr;
}

bool a_kraft_broker_is_registered(const Cluster& cluster) {
  const auto* log = registrations(cluster);
  return log != nullptr && std::ranges::any_of(log->brokers, [&](std::int32_t id) {
           return !has(log->zookeeper_mode_brokers, id) && !has(log->fenced_brokers, id);
         });
}

}  // namespace

std::optional<Mode> mode_of(const Node& node) {
  if (!node.is_broker()) return std::nullopt;
  if (!node.settings.zookeeper_mode) return Mode::kraft;
  return node.settings.migration_enabled ? Mode::migration : Mode::zookeeper;
}

Forward next_forward(const Context& c) {
  const auto& cluster = c.cluster;
  const auto controllers = cluster.controllers();
  if (c.phase.phase == Phase::kraft) {
    const bool a_flag_remains = std::ranges::any_of(
        controllers, [](const Node* node) { return node->settings.migration_enabled; });
    return a_flag_remains && c.phase.recorded == MigrationState::finalized ? Forward::finalize
                                                                           : Forward::done;
  }
  const bool any_plain = any_broker_in(cluster, Mode::zookeeper);
  const bool any_flagged = any_broker_in(cluster, Mode::migration);
  if (c.phase.copy_is_done() || (!c.phase.phase && mode_of(c.node) == Mode::kraft)) {
    if (any_plain) return Forward::migration_mode;
    const auto* log = registrations(cluster);
    return any_flagged || (log != nullptr && !log->zookeeper_mode_brokers.empty())
               ? Forward::kraft_mode
               : Forward::finalize;
  }
  const bool controllers_run = controllers.empty()
                                   ? any_flagged && !cluster.is_judged_whole()
                                   : std::ranges::all_of(controllers, &Node::running);
  if (!controllers_run) return Forward::controllers;
  return any_plain || !any_flagged ? Forward::migration_mode : Forward::copy;
}

Back next_back(const Context& c) {
  const auto& cluster = c.cluster;
  if (c.phase.phase == Phase::kraft) return Back::done;
  if (any_broker_in(cluster, Mode::kraft) || a_kraft_broker_is_registered(cluster))
    return Back::migration_mode;
  const bool any_flagged = any_broker_in(cluster, Mode::migration);
  const auto* znodes = cluster.znodes();
  const bool znodes_remain = znodes == nullptr
                                 ? any_flagged || !cluster.controllers().empty()
                                 : znodes->has_migration || znodes->controller_is_persistent;
  if (znodes_remain || std::ranges::any_of(cluster.controllers(), &Node::running))
    return Back::controllers;
  return any_flagged ? Back::zookeeper_mode : Back::done;
}

}  // namespace preflight
