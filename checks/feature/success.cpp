// Whether a change of feature levels will go through.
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
                "no metadata log shows the cluster's feature levels and registrations");
  } else if (std::ranges::none_of(c.cluster.nodes(), [](const Node& node) {
               return node.running && node.metadata() != nullptr;
             })) {
    out.unknown(
        c.cluster.authority()->metadata_path(),
        "this node is not running, so its copy of the feature levels and registrations may be old");
  }
  return out;
}

constexpr Rule unknown_state_rule{
    .id = "feature.unknown-state",
    .when = before_a_change_of_features,
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = unknown_state,
    .summary = "the cluster's present feature levels are not known",
    .why = "Only a running KRaft node has a current copy of the metadata log.",
    .remedy =
        "ask on a running broker or controller of Kafka 3.3 or later, or pass its facts with --peer",
    .always = true,
    .across_nodes = true,
};

Outcome invalid_change(const Context& c) {
  const auto* metadata = freshest_metadata(c);
  Outcome out;
  if (metadata == nullptr && c.node.settings.zookeeper_mode) {
    out.refuse(c.node.config_subject(), "a cluster in ZooKeeper mode has no metadata.version")
        .remedy =
        "once every broker runs the new release, raise inter.broker.protocol.version, with a rolling restart";
    return out;
  }
  if (metadata == nullptr) return resting_on(Need::cluster_levels);
  if (auto fault = plan_features(c, *metadata).fault; !fault.empty()) {
    const bool is_beyond_tables = is_newer_than_known(c.node.version);
    out.add(is_beyond_tables ? Level::unknown : Level::refuse,
            c.cluster.authority()->metadata_path(),
            fault + (is_beyond_tables ? ", as far as the known releases show" : ""));
  }
  return out;
}

constexpr Rule invalid_change_rule{
    .id = "feature.invalid-change",
    .when = before_a_change_of_features,
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = invalid_change,
    .summary = "kafka-features or the controller rejects this change",
    .why =
        "metadata.version can be lowered only as far as the last level that changed the metadata's format, kraft.version never, and neither during a migration.",
    .remedy = "correct the command, or stay at the present levels",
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
      "it last registered with Kafka {}, {}: the controller rejects the change", release.text(),
      is_left_out ? "but without naming " + level : "which cannot run " + level);
  for (const auto id : group.brokers) {
    auto& finding = out.refuse(fmt::format("broker {}", id), message);
    if (is_left_out) {
      finding.remedy =
          "it registered while the active controller ran an older release. Once every controller runs the new one, restart this broker again";
      continue;
    }
    if (!has(freshest_metadata(c)->fenced_brokers, id) && !is_down(c, id)) continue;
    finding.remedy =
        "start it with a release that can. Only if it is gone for good, and has no replicas left, unregister it; set BROKER to the host:port of a running broker";
    if (is_known_to_have_replicas(*freshest_metadata(c), id)) {
      finding.remedy =
          "start it with a release that can. If it is gone for good, first move its replicas to other brokers, with the commands of `kafka-preflight cluster retire`, and ask again";
      continue;
    }
    finding.command = unregister_broker_command(id);
  }
  for (const auto id : group.controllers) {
    if (has(group.brokers, id)) continue;
    auto& finding = out.refuse(fmt::format("controller {}", id), message);
    if (has(quorum_of(c.node, c.cluster).ids(), id)) continue;
    finding.remedy =
        "it is no voter any more, but its registration stays. Start a controller with this node.id and the new release once, as an observer, so that it registers again";
    finding.command = unregister_controller_command(c.cluster, id);
    if (!finding.command.empty())
      finding.remedy =
          "it is no voter any more. If it is gone for good, unregister it; set CONTROLLER to the host:port of a voter";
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
               "this voter is not running, and the leader makes the quorum dynamic only once it has heard from every voter")
            .remedy = "bring the other voters back, and ask again";
      }
      continue;
    }
    const auto* node = c.cluster.kafka_node(id);
    if (do_register) {
      out.refuse(subject,
                 "this voter has never registered: the active controller rejects the change");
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
              "it has Kafka {}, which cannot run {}: it rejects the change if it leads, and exits if it does not",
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
    .summary = "a broker or a controller cannot run the new level",
    .why =
        "The controller asks every registration, also those of nodes that are stopped or long gone. "
        "A node registers again when it starts.",
    .remedy = "restart it with a release that can run that level, and ask again",
    .log_lines = {"does not support this feature"},
    .across_nodes = true,
};

}  // namespace

Rules feature_success_rules() {
  return {unknown_state_rule, invalid_change_rule, blocked_by_registration_rule};
}

}  // namespace preflight
