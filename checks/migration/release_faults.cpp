// The faults that earlier releases have in the migration itself.
#include "preflight/rules/rule.hpp"
#include "preflight/view/dry_run.hpp"

namespace preflight {
namespace {

struct KnownFault {
  std::string_view ticket;
  /// The first release of each line that has the fix, the oldest first. Later lines have it too.
  std::array<KafkaVersion, 2> fixed;
  /// The content that sets it off, and what becomes of that. The others need bad timing.
  std::optional<Content> trigger;
  std::string_view harm;

  [[nodiscard]] bool is_in(KafkaVersion version) const {
    return version < fixed.back() &&
           (version.line() != fixed.front().line() || version < fixed.front());
  }
};

constexpr auto known_faults = std::to_array<KnownFault>({
    {"KAFKA-15552",
     {{{3, 6, 1}, {3, 6, 1}}},
     Content::used_producer_ids,
     "gives out producer ids that are already in use, so records can be dropped as duplicates"},
    {"KAFKA-15605",
     {{{3, 6, 1}, {3, 6, 1}}},
     Content::pending_deletion,
     "does not correctly migrate a topic that is being deleted"},
    {"KAFKA-16120",
     {{{3, 6, 2}, {3, 7, 0}}},
     Content::running_reassignment,
     "does not correctly migrate a reassignment that is in progress"},
    {"KAFKA-16007", {{{3, 6, 2}, {3, 7, 0}}}},
    {"KAFKA-16216", {{{3, 6, 2}, {3, 7, 0}}}},
    {"KAFKA-16222",
     {{{3, 6, 2}, {3, 7, 1}}},
     Content::escaped_quota_name,
     "copies this name with its % escapes, so its quotas and credentials no longer apply"},
    {"KAFKA-16411",
     {{{3, 6, 2}, {3, 7, 1}}},
     Content::default_quota,
     "copies a default quota as the quota of an empty name, so it no longer applies"},
    {"KAFKA-16428", {{{3, 6, 2}, {3, 7, 1}}}},
    {"KAFKA-16539", {{{3, 7, 1}, {3, 7, 1}}}},
    {"KAFKA-17506", {{{3, 7, 2}, {3, 8, 1}}}},
    {"KAFKA-16667", {{{3, 9, 0}, {3, 9, 0}}}},
});

/// The controllers make the copy. Before there are any, they are taken to get the brokers' release.
const Node* oldest_copier(const Context& c) {
  auto nodes = migrating_controllers(c);
  if (nodes.empty()) {
    for (const auto& node : c.cluster.nodes()) {
      if (node.is_kafka()) nodes.push_back(&node);
    }
  }
  std::erase_if(nodes, [](const Node* node) { return !node->kafka.has_migration; });
  return nodes.empty() ? nullptr : *std::ranges::min_element(nodes, {}, &Node::version);
}

Outcome faulty_release(const Context& c) {
  const auto* node = oldest_copier(c);
  if (node == nullptr) return not_applicable();
  const auto release = node->version.text();
  Outcome out;
  Strings tickets;
  for (const auto& fault : known_faults) {
    if (!fault.is_in(node->version)) continue;
    tickets.emplace_back(fault.ticket);
    if (!fault.trigger) continue;
    out.also_needs = Need::dry_run;
    if (const auto* znodes = znodes_with(c.cluster, *fault.trigger)) {
      out.refuse(
          c.cluster.znodes()->chroot + znodes->first().path,
          fmt::format("A controller on Kafka {} {} ({}).", release, fault.harm, fault.ticket));
    }
  }
  if (out.findings.empty() && !tickets.empty()) {
    out.warn(node->config_subject(),
             fmt::format("Kafka {} has known bugs in the migration: {}.", release, join(tickets)))
        .node = node->name();
  }
  return out;
}

constexpr Rule faulty_release_rule{
    .id = "migration.faulty-release",
    .nodes = every_node,
    .applies = copy_is_ahead,
    .needs = {Need::config},
    .draws_on_peers = {Probe::config},
    .check = faulty_release,
    .summary = "This Kafka release has known bugs in the migration.",
    .why =
        "Bugs in the migration were fixed up to Kafka 3.9. "
        "The gate refuses if ZooKeeper holds data that triggers one of them, and warns otherwise.",
    .example =
        "You migrate on Kafka 3.7.0, and the user CN=billing has a quota. "
        "KRaft stores the name as CN%3Dbilling, so the quota no longer applies to that user.",
    .remedy = "Upgrade to Kafka 3.9.2 or a later 3.9 release before you migrate.",
    .source =
        "KAFKA-15552, KAFKA-15605, KAFKA-16007, KAFKA-16120, KAFKA-16216, KAFKA-16222, KAFKA-16411, KAFKA-16428, KAFKA-16539, KAFKA-16667, KAFKA-17506",
    .across_nodes = true,
};

}  // namespace

Rules migration_release_faults_rules() { return {faulty_release_rule}; }

}  // namespace preflight
