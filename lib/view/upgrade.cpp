#include "preflight/view/upgrade.hpp"

#include <set>

#include "preflight/view/migration.hpp"

namespace preflight {
namespace {

/// In the order of an upgrade. The active controller comes late, so that it changes only once.
enum class Turn : std::uint8_t { standby, active, broker, active_broker };

bool is_done(const Node& node) {
  return node.facts.service.version_source != Source::assumed &&
         (node.installed == node.version || node.installed.line() == node.version);
}

Turn turn_of(const Node& node, const Cluster& cluster) {
  if (node.settings.controller) {
    const auto* newest = cluster.authority() == nullptr ? nullptr : cluster.authority()->metadata();
    const bool leads =
        newest != nullptr && newest->quorum_state && newest->quorum_state->leader == node.id;
    return leads ? Turn::active : Turn::standby;
  }
  const auto* znodes = cluster.znodes();
  return znodes != nullptr && node.id && znodes->controller == node.id ? Turn::active_broker
                                                                       : Turn::broker;
}

/// Going down, the brokers come first.
int rank_of(const Node& node, const Cluster& cluster) {
  const bool waits = node.version < node.installed && node.settings.controller;
  return static_cast<int>(turn_of(node, cluster)) + (waits ? 4 : 0);
}

std::string step_in_cluster(const Context& c) {
  constexpr auto groups = name_list("the controllers that do not lead", "the active controller",
                                    "the brokers", "the broker that is the controller");
  std::set<int> ranks;
  for (const auto& node : c.cluster.nodes()) {
    if (node.is_kafka() && !is_done(node)) ranks.insert(rank_of(node, c.cluster));
  }
  const auto place = std::distance(ranks.begin(), ranks.find(rank_of(c.node, c.cluster))) + 1;
  return fmt::format("step {} of {}: restart {} with Kafka {}, one node at a time", place,
                     ranks.size(), groups.at(static_cast<std::size_t>(turn_of(c.node, c.cluster))),
                     c.node.version.text());
}

std::string position_of(const Node& node) {
  if (node.facts.service.version_source == Source::assumed)
    return "the installed release is not known, so neither is the way back to it";
  const auto installed = fmt::format("Kafka {} is installed", node.installed.text());
  if (is_done(node)) return installed + " already";
  if (node.version < node.installed) return installed + ", and this is a downgrade";
  if (!hindrances_to_going_back(node).empty())
    return installed + ", and the way back to it does not stay fully open";
  if (node.installed.line() == node.version.line())
    return installed + ", and the way back to it stays open";
  return fmt::format("{}, and the way back to it stays open until {}", installed,
                     node.settings.zookeeper_mode ? "inter.broker.protocol.version is raised"
                                                  : "a feature level is raised");
}

}  // namespace

std::vector<Hindrance> hindrances_to_going_back(const Node& node) {
  std::vector<Hindrance> found;
  if (node.version.line() <= node.installed.line()) return found;
  const auto before = traits_of(node.installed);
  const auto old_release = node.installed.text();
  const auto new_release = node.version.text();
  constexpr RecordKind newer_offset{InternalLog::offsets, 1, 4};
  if (node.settings.broker && node.kafka.writes_offsets_in_version_4 &&
      !gets_past(node.installed, newer_offset)) {
    found.push_back(
        {fmt::format(
             "Kafka {} commits offsets in a format that Kafka {} cannot load. After a downgrade, consumer groups would have no committed offsets",
             new_release, old_release),
         "upgrade to Kafka 3.9 first, and stay there until you are sure of it; that is then the way back"});
  }
  if (node.settings.zookeeper_mode && node.kafka.has_zookeeper_mode &&
      !node.facts.config.values.contains(protocol_key)) {
    found.push_back(
        {fmt::format(
             "{} is not set, so this broker will speak the protocol of Kafka {} from its first start. Brokers on Kafka {} may not understand it, and Kafka promises no downgrade after that",
             protocol_key, new_release, old_release),
         fmt::format("set {}={} on every broker first", protocol_key,
                     node.installed.line().text())});
  }
  const bool compares_whole_files = node.settings.zookeeper_mode || !before.kraft_accepts_version_0;
  if (node.dirs.size() > 1 && node.kafka.has_directory_ids && !before.has_directory_ids &&
      compares_whole_files) {
    found.push_back(
        {fmt::format(
             "Kafka {} adds a directory.id to each meta.properties, and Kafka {} exits unless those files are alike",
             new_release, old_release),
         "nothing now; before a downgrade, remove the directory.id lines while the node is stopped"});
  }
  return found;
}

Procedure upgrade_procedure(const Context& c) {
  Procedure procedure{position_of(c.node)};
  if (is_done(c.node)) return procedure;
  procedure.ahead.push_back(
      {c.cluster.is_judged_whole()
           ? step_in_cluster(c)
           : fmt::format("on a go, ask the restart gate, and restart this node with Kafka {}",
                         c.node.version.text())});
  if (c.node.version.line() > c.node.installed.line() && !c.node.settings.zookeeper_mode) {
    procedure.ahead.push_back({fmt::format(
        "when every node runs it and you are sure of it, ask: kafka-preflight finalize --release-version {}",
        c.node.version.line().text())});
  }
  return procedure;
}

}  // namespace preflight
