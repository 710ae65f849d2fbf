// Whether a change of feature levels will go through.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/brokers.hpp"
#include "preflight/view/feature_change.hpp"
#include "preflight/view/migration.hpp"
#include "preflight/view/replicas.hpp"
#include "preflight/view/voter_change.hpp"

namespace preflight {
namespace {

Outcome unknown_state(const Context& c) {
  const auto* metadata = freshest_metadata(c);
  Outcome out;
  if (c.node.settings.zookeeper_mode && metadata == nullptr) return out;
  if (metadata == nullptr || !metadata->demands) {
    out.unknown(c.node.config_subject(),
                "No metadata log shows the cluster's feature levels and registrations.");
  } else if (std::ranges::none_of(c.cluster.nodes(), [](const Node& node) {
               return node.running && node.metadata() != nullptr;
             })) {
    out.unknown(
        c.cluster.authority()->metadata_path(),
        "This node is not running, so the feature levels and registrations in its metadata log may be out of date.");
  }
  return out;
}

constexpr Rule unknown_state_rule{
    .id = "feature.unknown-state",
    .when = before_a_change_of_features,
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = unknown_state,
    .summary = "The cluster's present feature levels are not known.",
    .why = "Only a running KRaft node has an up-to-date metadata log.",
    .example =
        "You run kafka-preflight finalize on a broker that was stopped last week. "
        "Since then, a new broker has registered with an older release. "
        "The stopped broker does not know that, so it cannot show that the change will be rejected.",
    .remedy =
        "Ask on a running broker or controller of Kafka 3.3 or later, or pass such a node's facts with --peer.",
    .source = "kafka-preflight-finalize(1)",
    .always = true,
    .across_nodes = true,
};

Outcome invalid_change(const Context& c) {
  const auto* metadata = freshest_metadata(c);
  Outcome out;
  if (metadata == nullptr && c.node.settings.zookeeper_mode) {
    out.refuse(c.node.config_subject(), "A cluster in ZooKeeper mode has no metadata.version.")
        .remedy =
        "Once every broker runs the new release, raise inter.broker.protocol.version with a rolling restart.";
    return out;
  }
  if (metadata == nullptr) return resting_on(Need::cluster_levels);
  if (auto fault = plan_features(c, *metadata).fault; !fault.empty()) {
    const bool is_beyond_tables = is_newer_than_known(c.node.version);
    out.add(is_beyond_tables ? Level::unknown : Level::refuse,
            c.cluster.authority()->metadata_path(),
            as_sentence(fault) +
                (is_beyond_tables
                     ? " That holds as far as the known releases show, but this release is newer."
                     : ""));
  }
  return out;
}

constexpr Rule invalid_change_rule{
    .id = "feature.invalid-change",
    .when = before_a_change_of_features,
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = invalid_change,
    .summary = "kafka-features.sh or the active controller will reject this change.",
    .why =
        "metadata.version can be lowered only as far as the last level that changed the format of the metadata. "
        "kraft.version can never be lowered. "
        "metadata.version cannot change at all during a migration from ZooKeeper.",
    .example =
        "A cluster has metadata.version 3.9-IV0, and you run kafka-features.sh downgrade --metadata 3.6. "
        "The controller refuses, because 3.7-IV2 changed the format of the metadata. "
        "It refuses with --unsafe too.",
    .remedy = "Correct the command, or stay at the present feature levels.",
    .source = "FeatureCommand; FeatureControlManager.updateFeature",
    .log_lines = {"might delete metadata information",
                  "Can't downgrade the version of this feature"},
    .supersedes = {"feature."},
    .across_nodes = true,
};

/// A feature that a node did not name is one that it runs only at level 0.
const FeatureStep* step_beyond(const Registrations& group, const FeaturePlan& plan) {
  const auto is_beyond = [&](const FeatureStep& step) {
    const auto found = group.features.find(step.feature);
    const auto range = found == group.features.end() ? LevelRange() : found->second;
    return step.to > range.newest || (step.feature == metadata_version && step.to < range.oldest);
  };
  const auto main = std::ranges::find(plan.steps, metadata_version, &FeatureStep::feature);
  if (main != plan.steps.end() && is_beyond(*main)) return &*main;
  const auto other = std::ranges::find_if(plan.steps, is_beyond);
  return other == plan.steps.end() ? nullptr : &*other;
}

bool is_known_to_have_replicas(const MetadataFacts& metadata, std::int32_t broker) {
  const auto is_there = [&](const AssignedTopic& topic) {
    return std::ranges::any_of(topic.partitions,
                               [&](const auto& each) { return has(each.replicas, broker); });
  };
  return std::ranges::any_of(metadata.topics, is_there) ||
         (metadata.other_topics && std::ranges::any_of(*metadata.other_topics, is_there));
}

void add_registrations(const Context& c, const Registrations& group, const FeatureStep& step,
                       Outcome& out) {
  const auto range = group.features.find(metadata_version);
  const auto release =
      first_release_with_level(range == group.features.end() ? 0 : range->second.newest);
  const auto level = describe_level(step.feature, step.to);
  // A broker leaves out the features that an older controller could not take from it.
  const bool is_left_out = runs_level(release, step.feature, step.to);
  const auto message = fmt::format(
      "That node last registered with Kafka {}, {}. "
      "The active controller will reject the change.",
      release.text(), is_left_out ? "but without naming " + level : "which cannot run " + level);
  for (const auto id : group.brokers) {
    auto& finding = out.refuse(fmt::format("broker {}", id), message);
    if (is_left_out) {
      finding.remedy =
          "This broker registered while the active controller ran an older release. "
          "Once every controller runs the new release, restart this broker again.";
      continue;
    }
    if (!has(freshest_metadata(c)->fenced_brokers, id) && !is_down(c, id)) continue;
    finding.remedy =
        "Start this broker with a release that can run the new level. "
        "Unregister it only if it will never come back and has no replicas left. "
        "For that command, set BROKER to the host:port of a running broker.";
    if (is_known_to_have_replicas(*freshest_metadata(c), id)) {
      finding.remedy =
          "Start this broker with a release that can run the new level. "
          "If it will never come back, first move its replicas to other brokers, with the commands that kafka-preflight cluster retire prints. "
          "Then ask again.";
      continue;
    }
    finding.command = unregister_broker_command(id);
  }
  for (const auto id : group.controllers) {
    if (has(group.brokers, id)) continue;
    auto& finding = out.refuse(fmt::format("controller {}", id), message);
    if (has(quorum_of(c.node, c.cluster).ids(), id)) continue;
    finding.remedy =
        "This controller is no longer a voter, but it is still registered. "
        "Start a controller with this node.id and the new release once, as an observer, so that it registers again.";
    finding.command = unregister_controller_command(c.cluster, id);
    if (!finding.command.empty())
      finding.remedy =
          "This controller is no longer a voter. If it will never come back, unregister it. "
          "Set CONTROLLER to the host:port of a voter.";
  }
}

/// Before controllers register, nothing but their own facts shows what they run.
void add_unregistered_voters(const Context& c, const MetadataFacts& metadata,
                             const FeaturePlan& plan, Outcome& out) {
  const bool do_register = metadata.metadata_level() >= metadata_level_of("3.7-IV0");
  for (const auto id : quorum_of(c.node, c.cluster).ids()) {
    const auto subject = fmt::format("controller {}", id);
    if (has(metadata.controllers, id)) {
      // LeaderState.maybeAppendUpgradedKRaftVersion.
      if (plan.enables(kraft_version) && is_stopped(c, id)) {
        out.refuse(
               subject,
               "This voter is not running. "
               "The active controller makes the quorum dynamic only after it has heard from every voter.")
            .remedy = "First bring the other voters back. Then ask again.";
      }
      continue;
    }
    const auto* node = c.cluster.kafka_node(id);
    if (do_register) {
      out.refuse(subject,
                 "This voter has never registered. The active controller will reject the change.");
    } else if (node == nullptr || !node->release_is_stated) {
      // A combined node has registered as a broker.
      if (!has(metadata.brokers, id)) out.also_needs = Need::controllers_releases;
    } else if (const auto step = std::ranges::find_if(plan.steps,
                                                      [&](const FeatureStep& each) {
                                                        return !runs_level(node->version,
                                                                           each.feature, each.to);
                                                      });
               step != plan.steps.end()) {
      out.refuse(
          subject,
          fmt::format(
              "This controller has Kafka {}, which cannot run {}. "
              "If it is the active controller, it will reject the change. Otherwise it will exit.",
              node->version.text(), describe_level(step->feature, step->to)));
    }
  }
}

Outcome blocked_by_registration(const Context& c) {
  const auto& metadata = *freshest_metadata(c);
  if (!metadata.demands) return resting_on(Need::cluster_settings);
  const auto plan = plan_features(c, metadata);
  Outcome out;
  for (const auto& group : metadata.demands->registrations) {
    if (const auto* step = step_beyond(group, plan)) add_registrations(c, group, *step, out);
  }
  add_unregistered_voters(c, metadata, plan, out);
  return out;
}

constexpr Rule blocked_by_registration_rule{
    .id = "feature.blocked-by-registration",
    .when = before_a_change_of_features,
    .needs = {Need::cluster_levels},
    .draws_on_peers = cluster_state,
    .check = blocked_by_registration,
    .summary = "A registered broker or controller cannot run the new feature level.",
    .why =
        "The active controller checks the registration of every node, even of a node that is stopped or was removed long ago. "
        "A node registers again each time that it starts.",
    .example =
        "Broker 4 was switched off while the cluster ran Kafka 3.9, and was never unregistered. "
        "You upgrade all other nodes to Kafka 4.4 and finalize. "
        "The controller rejects the change, and names broker 4.",
    .remedy = "Restart that node with a release that can run the new level. Then ask again.",
    .source = "FeatureControlManager.reasonNotSupported",
    .log_lines = {"does not support this feature"},
    .across_nodes = true,
};

}  // namespace

Rules feature_success_rules() {
  return {unknown_state_rule, invalid_change_rule, blocked_by_registration_rule};
}

}  // namespace preflight
