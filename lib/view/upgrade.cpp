#include "preflight/view/upgrade.hpp"

#include <set>

#include "preflight/view/migration.hpp"
#include "preflight/view/release.hpp"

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
  constexpr auto groups = name_list("the standby controllers", "the active controller",
                                    "the brokers", "the broker that is the controller");
  std::set<int> ranks;
  for (const auto& node : c.cluster.nodes()) {
    if (node.is_kafka() && !is_done(node)) ranks.insert(rank_of(node, c.cluster));
  }
  const auto place = std::distance(ranks.begin(), ranks.find(rank_of(c.node, c.cluster))) + 1;
  const auto turn = turn_of(c.node, c.cluster);
  const bool is_one = turn == Turn::active || turn == Turn::active_broker;
  return fmt::format("Step {} of {}: restart {} with Kafka {}{}.", place, ranks.size(),
                     groups.at(static_cast<std::size_t>(turn)), c.node.version.text(),
                     is_one ? "" : ", one node at a time");
}

std::string position_of(const Node& node) {
  if (node.facts.service.version_source == Source::assumed)
    return "The installed release is not known, so nothing shows whether you can go back to it.";
  const auto installed = fmt::format("Kafka {} is installed", node.installed.text());
  if (is_done(node)) return installed + " already.";
  if (node.version < node.installed) return installed + ", so this is a downgrade.";
  if (!hindrances_to_going_back(node).empty())
    return installed + ". After this upgrade, you may not be able to go back to it.";
  if (node.installed.line() == node.version.line())
    return installed + ". You can go back to it after this upgrade.";
  return fmt::format("{}. You can go back to it until {}.", installed,
                     node.settings.zookeeper_mode ? "inter.broker.protocol.version is raised"
                                                  : "a feature level is raised");
}

bool touches_storage(const Setting& setting) {
  constexpr auto families =
      name_list("log.", "metadata.log.", "metadata.max.retention.", "num.recovery.",
                "offsets.retention.", "min.insync.", "unclean.");
  return setting.scope == Scope::broker && setting.type != ValueType::protocol &&
         std::ranges::any_of(families,
                             [&](auto family) { return setting.name.starts_with(family); });
}

/// A setting that is new has at first a default that changes nothing.
const Setting* nearest_definition(const KnownRelease& from, std::string_view name) {
  for (const auto& release : known_releases()) {
    const auto* setting = find_setting(release, Scope::broker, name);
    if (setting != nullptr && release.version >= from.version) return setting;
  }
  return nullptr;
}

/// Up to Kafka 3.9 one setting stood for both limits on a timestamp.
std::string present_value(const Setting& before, const Settings& values) {
  const auto both = setting(values, "log.message.timestamp.difference.max.ms");
  const bool is_covered =
      before.name == "log.message.timestamp.after.max.ms" && parse_integer(both);
  return is_covered ? both : std::string(before.default_value);
}

bool would_change_its_protocol(const Node& node) {
  return node.version.line() > node.installed.line() && node.settings.zookeeper_mode &&
         node.kafka.has_zookeeper_mode && !node.facts.config.values.contains(protocol_key);
}

}  // namespace

std::vector<ChangedDefault> changed_defaults(const Node& node) {
  const auto values = judged_values(node);
  std::vector<ChangedDefault> found;
  for (const auto& setting : all_settings()) {
    if (!touches_storage(setting) || values.contains(std::string(setting.name))) continue;
    if (!setting.lines.contains(node.releases.back())) continue;
    if (!node.settings.broker && !setting.name.starts_with("metadata.")) continue;
    if (node.settings.zookeeper_mode && setting.name.starts_with("metadata.")) continue;
    const auto* before = nearest_definition(releases_like(node.installed).front(), setting.name);
    if (before == nullptr || before->default_value == setting.default_value) continue;
    found.push_back({std::string(setting.name), present_value(*before, values),
                     std::string(setting.default_value)});
  }
  return found;
}

std::vector<ConfigEdit> edits_before_upgrade(const Node& node) {
  if (node.facts.service.version_source == Source::assumed) return {};
  std::vector<ConfigEdit> edits;
  if (would_change_its_protocol(node))
    edits.push_back({protocol_key, node.installed.line().text()});
  for (auto& [key, present, coming] : changed_defaults(node)) {
    const bool is_set = has(node.facts.config.other_unresolved, key);
    if (!is_set && !present.empty() &&
        objection_to(node, Scope::broker, key, present).demand.empty())
      edits.push_back({std::move(key), std::move(present)});
  }
  return edits;
}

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
        {fmt::format("Kafka {} commits offsets in a format that Kafka {} cannot load. "
                     "After a downgrade, consumer groups would have no committed offsets.",
                     new_release, old_release),
         "Upgrade to Kafka 3.9 first, and stay there until you are sure that it works. "
         "After the next upgrade, Kafka 3.9 is the release that you can go back to."});
  }
  if (would_change_its_protocol(node)) {
    found.push_back(
        {fmt::format(
             "{} is not set, so this broker will use the protocol of Kafka {} from its first start. "
             "Brokers on Kafka {} may not understand that protocol. "
             "Kafka does not promise that a downgrade works after that.",
             protocol_key, new_release, old_release),
         fmt::format("Set {}={} on every broker first.", protocol_key,
                     node.installed.line().text())});
  }
  const bool compares_whole_files = node.settings.zookeeper_mode || !before.kraft_accepts_version_0;
  if (node.dirs.size() > 1 && node.kafka.has_directory_ids && !before.has_directory_ids &&
      compares_whole_files) {
    found.push_back(
        {fmt::format("Kafka {} adds a different directory.id to each meta.properties. "
                     "After a downgrade, Kafka {} exits unless those files are identical.",
                     new_release, old_release),
         "You need to do nothing now. "
         "Before a downgrade, stop the node, and remove the directory.id line from each meta.properties."});
  }
  return found;
}

Procedure upgrade_procedure(const Context& c) {
  Procedure procedure{position_of(c.node)};
  if (is_done(c.node)) return procedure;
  procedure.ahead.push_back(
      {c.cluster.is_judged_whole()
           ? step_in_cluster(c)
           : fmt::format("Once this check says go, run kafka-preflight restart. "
                         "If that says go too, restart this node with Kafka {}.",
                         c.node.version.text())});
  if (c.node.version.line() > c.node.installed.line() && !c.node.settings.zookeeper_mode) {
    procedure.ahead.push_back({fmt::format(
        "When every node runs the new release and you are sure that it works, run: kafka-preflight finalize --release-version {}",
        c.node.version.line().text())});
  }
  return procedure;
}

}  // namespace preflight
