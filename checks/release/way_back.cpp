// What a later release writes, whatever the feature levels, that an earlier one cannot read.
#include "preflight/rules/rule.hpp"
#include "preflight/view/release.hpp"
#include "preflight/view/upgrade.hpp"

namespace preflight {
namespace {

/// A release can load whatever it wrote itself.
bool may_have_run_a_later_release(const Context& c) {
  const auto& node = c.node;
  if (!node.settings.broker || runs_previews(node)) return false;
  if (c.operation().changes_release)
    return node.version.line() <= node.installed.line() ||
           node.facts.service.version_source == Source::assumed;
  const auto* metadata = node.metadata();
  const auto last = metadata != nullptr && metadata->demands && node.id
                        ? registered_release(*metadata->demands, *node.id)
                        : std::nullopt;
  return node.release_is_stated &&
         (last > node.version.line() || std::ranges::any_of(node.dirs, [](const Dir& dir) {
            return !dir.facts.kafka.coordinator_records.empty();
          }));
}

Outcome unloadable_records(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    std::map<InternalLog, std::pair<Tally, Strings>> found;
    for (const auto& [kind, partitions] : dir.facts.kafka.coordinator_records) {
      if (gets_past(c.node.version, kind)) continue;
      auto& [widest, kinds] = found[kind.log];
      if (partitions.count > widest.count) widest = partitions;
      kinds.push_back(describe_record(kind));
    }
    for (const auto& [log, each] : found) {
      out.add(
          Level::refuse, each.first,
          fmt::format(
              "This partition has records that Kafka {} cannot load ({}). The broker starts, but {}.",
              c.node.version.text(), join(each.second, "; "),
              log == InternalLog::offsets
                  ? "every group of such a partition loses its coordinator or its committed offsets"
                  : "the transactional ids of such a partition lose their state"));
    }
  }
  return out;
}

constexpr Rule unloadable_records_rule{
    .id = "release.unloadable-records",
    .when = before_a_start_on_present_storage,
    .applies = may_have_run_a_later_release,
    .needs = {Need::coordinator_records},
    .check = unloadable_records,
    .summary =
        "__consumer_offsets or __transaction_state has records that an older release cannot load.",
    .why =
        "Kafka 4.0 misreads the records of a share group. "
        "Releases before 3.4.1 cannot read the offsets that Kafka 4.1 commits. "
        "One such record stops the entire partition from loading. "
        "If you delete the group, the record stays until the log is compacted.",
    .example =
        "A share group has run on Kafka 4.4, and you downgrade to Kafka 4.0. "
        "The broker starts, but fails to load __consumer_offsets-7. "
        "Every consumer group of that partition has no coordinator.",
    .remedy =
        "Choose a release that can load these records. "
        "To check a release, run kafka-preflight upgrade --to X.Y with its version. "
        "Do not delete the partition or its segments, because they hold the committed offsets.",
    .source = "KIP-915; CoordinatorLoaderImpl; GroupMetadataManager.readOffsetMessageValue",
    .log_lines = {"Unknown offset message version"},
    .hints = {{"Failed to load metadata from __consumer_offsets"}},
};

Outcome way_back_closes(const Context& c) {
  Outcome out;
  for (auto& [message, remedy] : hindrances_to_going_back(c.node))
    out.warn(c.node.config_subject(), std::move(message)).remedy = std::move(remedy);
  return out;
}

constexpr Rule way_back_closes_rule{
    .id = "release.way-back-closes",
    .when = before_a_change_of_release,
    .needs = {Need::installed_release},
    .check = way_back_closes,
    .summary =
        "Running the new release can prevent a downgrade, even if no feature level is raised.",
    .why =
        "You can usually undo an upgrade until you raise a feature level. "
        "But a release also writes committed offsets and meta.properties in its own format, whatever the feature levels are.",
    .example =
        "You upgrade from Kafka 3.3 straight to 4.4, and consumers commit their offsets. "
        "You go back to 3.3 without having raised any level. "
        "The brokers start, but the consumer groups have no committed offsets.",
    .remedy = "Upgrade in smaller steps, or accept that you cannot downgrade.",
    .source = "KIP-858; GroupMetadataManager.readOffsetMessageValue",
};

}  // namespace

Rules release_way_back_rules() { return {unloadable_records_rule, way_back_closes_rule}; }

}  // namespace preflight
