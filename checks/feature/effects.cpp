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
    out.warn(c.cluster.authority()->metadata_path(),
             fmt::format(
                 "metadata.version goes from {} to {}, and can then never be lowered below {}. "
                 "No release before Kafka {} will be able to run this cluster again.",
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
    .summary = "After this change, metadata.version can never be lowered to its present level.",
    .why =
        "Some levels of metadata.version change the format of the metadata. "
        "Once the cluster has reached such a level, Kafka refuses to go below it.",
    .example =
        "You upgrade from Kafka 3.9 to 4.0, and finalize on the same day. "
        "A week later you find a problem and want to go back. "
        "The controller refuses to lower metadata.version to 3.9, even with --unsafe.",
    .remedy =
        "Go on only when you are sure that the new release works. "
        "Until then, the cluster runs well at its present levels.",
    .source = "KIP-778; MetadataVersion.checkIfMetadataChanged",
    .across_nodes = true,
};

Outcome quorum_turns_dynamic(const Context& c) {
  Outcome out;
  if (plan_of(c).enables(kraft_version)) {
    out.warn(c.cluster.authority()->metadata_path(),
             "kraft.version goes to 1, which makes the static quorum dynamic permanently. "
             "controller.quorum.voters then no longer decides which controllers are voters. "
             "A controller with a new disk must be removed from the voters and added again. "
             "No release before Kafka 3.9 will be able to run this cluster.")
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
    .summary = "This change makes a static quorum dynamic.",
    .why =
        "From Kafka 4.1, --release-version raises kraft.version together with the other features. "
        "kraft.version can never be lowered.",
    .example =
        "Your controllers are listed in controller.quorum.voters, and you run kafka-features.sh upgrade --release-version 4.1. "
        "Months later you replace the disk of controller 101. "
        "It comes back only as an observer, until you remove the old voter and add the new one.",
    .remedy =
        "To keep the quorum static, do not give kafka-features.sh the option --release-version. "
        "Give it --feature NAME=LEVEL for each feature except kraft.version.",
    .source = "KIP-853; FeatureCommand; LeaderState.maybeAppendUpgradedKRaftVersion",
    .across_nodes = true,
};

Stated dynamic_min_insync(const MetadataFacts& metadata, std::optional<std::int32_t> node) {
  const auto found = std::ranges::find(metadata.settings, node, &DynamicSettings::node);
  return found == metadata.settings.end() ? Stated() : found->min_insync;
}

/// Any controller may lead when the change is made.
/// Nothing where the files do not show what the controllers run with.
std::optional<std::int64_t> least_in_controllers_files(const Context& c) {
  std::optional<std::int64_t> least;
  for (const auto* node : c.cluster.controllers()) {
    if (node->runs_with_an_older_config()) return std::nullopt;
    least = std::min(least.value_or(INT64_MAX), node->settings.min_insync_replicas);
  }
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
        fmt::format("This broker's min.insync.replicas is {}, and this change will lower it. "
                    "With eligible leader replicas (ELR), one value applies to all brokers. "
                    "That will be {}.",
                    before,
                    shared ? fmt::format("the cluster's dynamic default, {}", *shared)
                           : fmt::format("the active controller's own value{}. The default is 1",
                                         after ? fmt::format(", {}", *after)
                                               : ", as it was at that controller's start")));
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
    .draws_on_peers = {Probe::config, Probe::service, Probe::metadata, Probe::database},
    .check = min_isr_lowered,
    .summary = "Turning on eligible leader replicas (ELR) lowers a broker's min.insync.replicas.",
    .why =
        "When ELR is turned on, the active controller deletes each broker's own dynamic min.insync.replicas. "
        "If the cluster has no dynamic default, the controller creates one from its own config file. "
        "That default overrides the config files of the brokers. "
        "Writes with acks=all are then acknowledged with fewer replicas.",
    .example =
        "The brokers have min.insync.replicas=2 in server.properties, and the controllers do not set it. "
        "You finalize Kafka 4.1, which turns ELR on. "
        "Topics without a value of their own now have min.insync.replicas=1.",
    .remedy =
        "First set the min.insync.replicas that you want as the cluster's dynamic default. "
        "Set BROKER to the host:port of a running broker. "
        "A change of a controller's config file has no effect until its restart.",
    .source = "ConfigurationControlManager.maybeGenerateElrSafetyRecords",
    .across_nodes = true,
};

}  // namespace

Rules feature_effects_rules() {
  return {irreversible_rule, quorum_turns_dynamic_rule, min_isr_lowered_rule};
}

}  // namespace preflight
