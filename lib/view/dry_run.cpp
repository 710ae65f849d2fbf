#include "preflight/view/dry_run.hpp"

#include "preflight/base/unicode.hpp"
#include "preflight/config/java_options.hpp"
#include "preflight/releases/settings.hpp"

namespace preflight {

bool begins_migration(const Context& c, const Node& node) {
  return node.is_kafka() && node.settings.controller && node.settings.migration_enabled &&
         !c.phase.copy_is_done();
}

std::vector<const Node*> migrating_controllers(const Context& c) {
  std::vector<const Node*> found;
  std::ranges::copy_if(c.cluster.controllers(), std::back_inserter(found), [&](const Node* node) {
    return node->settings.migration_enabled &&
           (node == &c.node || c.cluster.is_judged_whole() || c.operation().migrates);
  });
  return found;
}

bool copy_is_ahead(const Context& c) {
  const auto& operation = c.operation();
  if (c.phase.copy_is_done() || operation.rolls_back || operation.finalizes) return false;
  return operation.migrates || !migrating_controllers(c).empty();
}

const Node* zookeeper_mode_broker(const Cluster& cluster) {
  const auto& nodes = cluster.nodes();
  const auto found = std::ranges::find_if(
      nodes, [](const Node& node) { return node.is_broker() && node.settings.zookeeper_mode; });
  return found == nodes.end() ? nullptr : &*found;
}

const Node* broker_with_authorizer(const Cluster& cluster) {
  for (const auto& node : cluster.nodes()) {
    if (node.is_broker() && !setting(node.facts.config.values, authorizer_key).empty())
      return &node;
  }
  return nullptr;
}

const Tally* znodes_with(const Cluster& cluster, Content content) {
  const auto* znodes = cluster.znodes();
  if (znodes == nullptr || !znodes->dry_run) return nullptr;
  const auto& groups = znodes->dry_run->groups;
  const auto found = std::ranges::find(groups, content, &ZnodeGroup::content);
  return found == groups.end() ? nullptr : &found->znodes;
}

std::string zookeeper_connect(const Cluster& cluster) {
  const auto* znodes = cluster.znodes();
  for (const auto& node : cluster.nodes()) {
    const auto& connect = node.settings.zookeeper_connect;
    if (node.is_kafka() && !connect.empty() && !contains(connect, hidden_mark) &&
        (znodes == nullptr || znodes->chroot == chroot_of(connect)))
      return connect;
  }
  return {};
}

std::string znode_command(const Cluster& cluster, std::string_view verb, std::string_view path) {
  const auto connect = zookeeper_connect(cluster);
  const auto chroot = cluster.znodes() == nullptr ? "" : cluster.znodes()->chroot;
  return fmt::format("zookeeper-shell.sh {} {} {}",
                     connect.empty() ? R"("$ZOOKEEPER")" : shell_word(connect), verb,
                     shell_word(fmt::format("{}{}", connect.empty() ? chroot : "", path)));
}

std::optional<std::int64_t> jute_limit(const Node& node) {
  const auto& properties = node.facts.service.java_properties;
  return properties ? decode_java_int(setting(*properties, "jute.maxbuffer")) : std::nullopt;
}

}  // namespace preflight
