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
     "hands out producer ids that are already in use, so records can be dropped as duplicates"},
    {"KAFKA-15605",
     {{{3, 6, 1}, {3, 6, 1}}},
     Content::pending_deletion,
     "mishandles a topic that is being deleted"},
    {"KAFKA-16120",
     {{{3, 6, 2}, {3, 7, 0}}},
     Content::running_reassignment,
     "mishandles a reassignment that is under way"},
    {"KAFKA-16007", {{{3, 6, 2}, {3, 7, 0}}}},
    {"KAFKA-16216", {{{3, 6, 2}, {3, 7, 0}}}},
    {"KAFKA-16222",
     {{{3, 6, 2}, {3, 7, 1}}},
     Content::escaped_quota_name,
     "copies this name with its % escapes, so its quotas and credentials no longer apply"},
    {"KAFKA-16411",
     {{{3, 6, 2}, {3, 7, 1}}},
     Content::default_quota,
     "copies a default quota as that of an empty name, so it no longer applies"},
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
          fmt::format("a controller on Kafka {} {} ({})", release, fault.harm, fault.ticket));
    }
  }
  if (out.findings.empty() && !tickets.empty()) {
    out.warn(node->config_subject(),
             fmt::format("Kafka {} has known faults in the migration: {}", release, join(tickets)))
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
    .summary = "the release has known faults in the migration",
    .why =
        "Kafka mended the migration up to release 3.9. The gate refuses where ZooKeeper holds what sets a fault off, and warns otherwise.",
    .remedy = "upgrade to Kafka 3.9.2 or a later 3.9 release before you migrate",
    .across_nodes = true,
};

}  // namespace

Rules migration_release_faults_rules() { return {faulty_release_rule}; }

}  // namespace preflight
