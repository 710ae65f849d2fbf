// What a change of feature levels does besides, and for good.
#include "preflight/rules/rule.hpp"
#include "preflight/view/feature_change.hpp"
#include "preflight/view/migration.hpp"

namespace preflight {
namespace {

FeaturePlan plan_of(const Context& c) { return plan_features(c, *freshest_metadata(c)); }

Outcome irreversible(const Context& c) {
  Outcome out;
  for (const auto& [feature, from, to] : plan_of(c).steps) {
    const auto floor = lowest_level_from(to);
    if (feature != metadata_version || floor <= from) continue;
    out.warn(
           c.cluster.authority()->metadata_path(),
           fmt::format(
               "metadata.version goes from {} to {}, and can then never be lowered below {}: no release before Kafka {} will run this cluster again",
               metadata_level_name(from), metadata_level_name(to), metadata_level_name(floor),
               first_release_with_level(floor).text()))
        .irreversible = true;
  }
  return out;
}

constexpr Rule irreversible_rule{
    .id = "feature.irreversible",
    .when = before_a_change_of_features,
    .needs = {Need::cluster_levels},
    .draws_on_peers = cluster_state,
    .check = irreversible,
    .summary = "the new metadata.version can never be lowered to the present one",
    .why =
        "A level that changes the format of the metadata closes the way to every level before it.",
    .remedy =
        "go on only when you are sure of the new release; the cluster runs well at its present levels until then",
    .across_nodes = true,
};

Outcome quorum_turns_dynamic(const Context& c) {
  Outcome out;
  if (plan_of(c).enables(kraft_version)) {
    out.warn(
           c.cluster.authority()->metadata_path(),
           "kraft.version goes to 1, which makes the static quorum dynamic for good. controller.quorum.voters then no longer decides who votes, "
           "a controller with a new disk must be removed and added again, and no release before Kafka 3.9 will run this cluster")
        .irreversible = true;
  }
  return out;
}

constexpr Rule quorum_turns_dynamic_rule{
    .id = "feature.quorum-turns-dynamic",
    .when = before_a_change_of_features,
    .needs = {Need::cluster_levels},
    .draws_on_peers = cluster_state,
    .check = quorum_turns_dynamic,
    .summary = "the change makes a static quorum dynamic",
    .why =
        "From Kafka 4.1, --release-version raises kraft.version with the other features, and that is never lowered.",
    .remedy =
        "to keep the quorum static, give kafka-features a --feature NAME=LEVEL for each other feature, in place of --release-version",
    .across_nodes = true,
};

Stated dynamic_min_insync(const MetadataFacts& metadata, std::optional<std::int32_t> node) {
  const auto found = std::ranges::find(metadata.settings, node, &DynamicSettings::node);
  return found == metadata.settings.end() ? Stated() : found->min_insync;
}

/// Any controller may lead when the change is made.
std::optional<std::int64_t> least_in_controllers_files(const Context& c) {
  std::optional<std::int64_t> least;
  for (const auto* node : c.cluster.controllers())
    least = std::min(least.value_or(INT64_MAX), node->settings.min_insync_replicas);
  return least;
}

/// ConfigurationControlManager.maybeGenerateElrSafetyRecords.
Outcome min_isr_lowered(const Context& c) {
  const auto& metadata = *freshest_metadata(c);
  const auto steps = plan_of(c).steps;
  const auto elr = std::ranges::find(steps, elr_version, &FeatureStep::feature);
  Outcome out;
  if (elr == steps.end() || elr->to == 0) return out;
  const auto shared = dynamic_min_insync(metadata, std::nullopt);
  const auto after = shared ? *shared : least_in_controllers_files(c);
  std::int64_t highest = 0;
  for (const auto id : metadata.brokers) {
    const auto own = dynamic_min_insync(metadata, id);
    const auto* broker = c.cluster.kafka_node(id);
    if (!own && !shared && broker == nullptr) out.also_needs = Need::brokers_files;
    const auto in_file = broker == nullptr ? 1 : broker->settings.min_insync_replicas;
    const std::int64_t before = own ? *own : shared.value_or(in_file);
    if (before <= after.value_or(1)) continue;
    highest = std::max(highest, before);
    out.warn(
        fmt::format("broker {}", id),
        fmt::format(
            "its min.insync.replicas is {}. With ELR only one value counts for all brokers: {}",
            before,
            shared ? fmt::format("the cluster's dynamic default, {}", *shared)
                   : fmt::format(
                         "the one in the active controller's file, {}",
                         after ? std::to_string(*after) : "which is 1 unless it is set there")));
  }
  for (auto& finding : out.findings) {
    finding.command = fmt::format(
        R"(kafka-configs.sh --bootstrap-server "$BROKER" --alter --entity-type brokers --entity-default --add-config min.insync.replicas={})",
        highest);
  }
  return out;
}

constexpr Rule min_isr_lowered_rule{
    .id = "feature.min-isr-lowered",
    .when = before_a_change_of_features,
    .needs = {Need::cluster_levels},
    .draws_on_peers = cluster_state,
    .check = min_isr_lowered,
    .summary = "turning ELR on lowers a broker's min.insync.replicas",
    .why =
        "The controller deletes each broker's own dynamic value. Where the cluster has no dynamic default, it makes one from its own file, and that beats the brokers' files. "
        "Writes with acks=all are then acknowledged with fewer copies.",
    .remedy =
        "first set the value that you want as the cluster's dynamic default; set BROKER to the host:port of a running broker",
    .across_nodes = true,
};

}  // namespace

Rules feature_effects_rules() {
  return {irreversible_rule, quorum_turns_dynamic_rule, min_isr_lowered_rule};
}

}  // namespace preflight
