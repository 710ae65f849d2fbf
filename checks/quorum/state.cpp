// What a node's disk records of its quorum.
#include "preflight/rules/rule.hpp"
#include "preflight/view/migration.hpp"
#include "preflight/view/release.hpp"
#include "preflight/view/voter_change.hpp"

namespace preflight {
namespace {

const QuorumState* stored_state(const Context& c) {
  const auto& metadata = c.node.facts.metadata;
  return metadata && metadata->quorum_state && !c.node.settings.zookeeper_mode
             ? &*metadata->quorum_state
             : nullptr;
}

Outcome damaged_state(const Context& c) {
  const auto* state = stored_state(c);
  if (state == nullptr) return not_applicable();
  Outcome out;
  if (const bool fatal = c.node.kafka.rejects_damaged_quorum_state; !state->problem.empty()) {
    out.add(refuse_if(fatal), c.node.metadata_path() + "/quorum-state",
            fmt::format(
                "This file is damaged ({}). {}", state->problem,
                fatal ? "Kafka exits as it starts." : "Kafka starts, but forgets its last vote."));
  }
  return out;
}

constexpr Rule damaged_state_rule{
    .id = "quorum.damaged-state",
    .applies = [](const Context& c) { return !c.node.settings.zookeeper_mode; },
    .needs = {Need::metadata_probe},
    .check = damaged_state,
    .summary = "The quorum-state file is damaged.",
    .why =
        "The quorum-state file records the node's last vote. "
        "Kafka accepts a missing file. "
        "From Kafka 3.8, it does not start with a damaged file.",
    .example =
        "An interrupted restore leaves __cluster_metadata-0/quorum-state empty on controller 101, which runs Kafka 3.9. "
        "The controller exits at every start, although its metadata log is undamaged.",
    .remedy =
        "If this node is a voter, take the next step only while the other voters have a leader. "
        "Move the quorum-state file out of its directory.",
    .source = "FileQuorumStateStore; QuorumState.initialize",
    .cause = Cause::corruption,
    .log_lines = {"Error while reading the Quorum status"},
};

Outcome voters_changed(const Context& c) {
  const auto* state = stored_state(c);
  const auto& configured = c.node.settings.static_voters;
  if (state == nullptr || state->voters.empty() || configured.empty()) return not_applicable();
  Outcome out;
  const auto& image = c.node.facts.config.image;
  const bool fatal = c.node.kafka.compares_stored_voters && !(image && image->forgets_voters);
  if (state->voters != configured) {
    out.add(
        refuse_if(fatal), c.node.config_subject(),
        fmt::format(
            "This node last ran with the voters {}, but controller.quorum.voters now lists {}. {}",
            join(state->voters), join(configured),
            fatal
                ? "Kafka exits as it starts, because the lists differ."
                : "Kafka accepts the change, but new voters with empty logs can outvote those with data."));
  }
  return out;
}

constexpr Rule voters_changed_rule{
    .id = "quorum.voters-changed",
    .applies = [](const Context& c) { return !c.node.settings.zookeeper_mode; },
    .needs = {Need::metadata_probe},
    .check = voters_changed,
    .summary = "controller.quorum.voters differs from the list that the node last ran with.",
    .why =
        "A static quorum cannot change its voters safely. "
        "Up to Kafka 3.7, a node exits if the list differs from the one in its quorum-state file. "
        "Deleting that file only hides the problem.",
    .example =
        "You add two empty controllers to the controller.quorum.voters of a single controller. "
        "On Kafka 3.6 the old controller exits. "
        "On Kafka 3.9 the two new controllers can elect a leader that has no metadata.",
    .remedy =
        "In controller.quorum.voters, restore the old list. "
        "Change the voters only in a dynamic quorum, which needs Kafka 3.9 or later.",
    .source = "KIP-853; QuorumState.initialize",
    .log_lines = {"is different from the voter set read from the state file"},
};

Outcome directory_id_mismatch(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  if (!quorum.is_dynamic()) return not_applicable();
  const auto* home = c.node.metadata_home();
  const auto* seat = quorum.seat_of(c.node);
  Outcome out;
  if (home == nullptr || !home->identity.parsed() || seat == nullptr || quorum.counts(c.node))
    return out;
  const auto& id = home->identity.directory_id;
  const bool is_needed = !quorum.can_do_without(c.node.id);
  auto& finding = out.add(
      refuse_if(is_needed), meta_path(home->facts),
      fmt::format(
          "directory.id is {}, but the quorum knows this voter by {}, so this controller cannot vote or lead.",
          id ? id->text() : "not set", seat->directory_id));
  if (is_needed) return out;
  finding.remedy =
      std::string(c.node.running ? ""
                                 : "Do not run the command yet. Start this controller first. ") +
      "Wait until this controller has caught up as an observer. "
      "Then, while all other voters are running, make it a voter again with this command. "
      "Set CONTROLLER to the host:port of another controller. "
      "Never copy the old directory.id to a new disk.";
  finding.command = take_seat_command(c.node, quorum);
  return out;
}

constexpr Rule directory_id_mismatch_rule{
    .id = "quorum.directory-id-mismatch",
    .applies = [](const Context& c) { return c.node.settings.controller; },
    .needs = {Need::metadata_probe, Need::identity},
    .check = directory_id_mismatch,
    .summary = "A voter's directory.id is not the one that the quorum has recorded.",
    .why =
        "A dynamic quorum knows a voter by its node.id and its directory.id together. "
        "With another directory.id, the controller runs but has no vote.",
    .example =
        "You replace the disk of controller 102 and format it, which gives it a new directory.id. "
        "The controller starts and fetches the metadata log, but only as an observer. "
        "The quorum now has two working voters of three.",
    .remedy =
        "If the metadata log is this voter's own, or is the newest copy in the cluster, put the recorded id back as directory.id in meta.properties. "
        "Never give the old directory.id to a disk with an empty or older log.",
    .source = "KIP-853; VoterSet; ReplicaKey",
    .cause = Cause::identity,
    .log_lines = {"doesn't match the local key"},
    .supersedes = {"replica.wrong-directory"},
};

/// Whether the one address in controller.quorum.bootstrap.servers is this node's own.
bool bootstraps_from_itself(const Context& c) {
  const auto servers = list_items(c.setting(bootstrap_servers_key));
  return servers.size() == 1 && is_address_of(c.node, servers.front(), c.node);
}

Outcome no_voters(const Context& c) {
  const auto& stored = c.node.facts.metadata;
  Outcome out;
  if (!c.node.voters().empty() || !c.node.settings.has_quorum_address || c.node.is_blank() ||
      (stored && !stored->problem.empty()) || quorum_of(c.node, c.cluster).is_dynamic())
    return out;
  if (c.node.metadata() != nullptr) {
    out.refuse(c.node.config_subject(),
               "controller.quorum.voters is not set, but the quorum is static. "
               "This controller would know no voters, and could never become the leader.");
  } else if (bootstraps_from_itself(c)) {
    out.refuse(
           c.node.config_subject(),
           "The storage was formatted with no voters, and controller.quorum.bootstrap.servers names only this node. "
           "This controller would wait for a leader that does not exist.")
        .remedy =
        "To join a quorum, list its controllers in controller.quorum.bootstrap.servers. "
        "To create a new quorum, format blank directories with --standalone.";
  }
  return out;
}

constexpr Rule no_voters_rule{
    .id = "quorum.no-voters",
    .when = before_a_start_on_present_storage,
    .applies =
        [](const Context& c) {
          return c.node.settings.controller && c.node.kafka.has_dynamic_quorum;
        },
    .needs = {Need::metadata_probe, Need::identity},
    .check = no_voters,
    .summary = "Neither the config nor the metadata log names a voter.",
    .why =
        "Only a dynamic quorum keeps its voters in the metadata log. "
        "A quorum is dynamic when it has kraft.version=1. "
        "A change of the config does not make it dynamic.",
    .example =
        "After an upgrade, you replace controller.quorum.voters with controller.quorum.bootstrap.servers on each controller of a static quorum. "
        "Once they have all restarted, none of them stands for election, and the quorum has no leader.",
    .remedy =
        "In this node's config, put controller.quorum.voters back. "
        "Remove it only after kraft.version has been raised to 1, which needs Kafka 4.1 or later.",
    .source = "KIP-853; KRaftControlRecordStateMachine",
    .cause = Cause::no_quorum,
    .log_lines = {"Unknown leader endpoints"},
};

Outcome ignored_voters(const Context& c) {
  const auto& stored = c.node.facts.metadata;
  const auto& listed = c.node.settings.static_voters;
  Outcome out;
  if (!stored || c.node.voters() == listed) return out;
  // Once it has run, the list is only a leftover.
  const bool splits = stored->end_offset == 0 && c.node.is_sole_voter();
  auto& finding = out.add(
      refuse_if(splits), c.node.config_subject(),
      fmt::format(
          "controller.quorum.voters lists {}, but the quorum is dynamic, and its voters are {}.{}",
          join(listed), join(c.node.voters()),
          splits ? " This controller will elect itself alone, and create a second cluster." : ""));
  if (splits)
    finding.remedy =
        "This node has not run yet. "
        "For a static quorum, format blank directories without --standalone. "
        "To create a dynamic quorum with this node alone, replace controller.quorum.voters with controller.quorum.bootstrap.servers.";
  return out;
}

constexpr Rule ignored_voters_rule{
    .id = "quorum.ignored-voters",
    .when = before_a_start_on_present_storage,
    .applies =
        [](const Context& c) {
          return c.node.settings.controller && !c.node.settings.static_voters.empty();
        },
    .needs = {Need::metadata_probe},
    .check = ignored_voters,
    .summary = "controller.quorum.voters differs from the voters of the dynamic quorum.",
    .why =
        "A dynamic quorum takes its voters from the metadata log, not from the config. "
        "Some Kafka releases accept a format with --standalone although controller.quorum.voters lists other voters.",
    .example =
        "Three controllers list each other in controller.quorum.voters, and each is formatted with --standalone. "
        "Each elects itself, so there are three separate quorums with the same cluster id.",
    .remedy = "Replace controller.quorum.voters with controller.quorum.bootstrap.servers.",
    .source = "KIP-853; KRaftControlRecordStateMachine",
};

int highest_level(const Node& node, const std::string& feature) {
  if (feature == metadata_version) return node.releases.front().newest_level;
  int level = 0;
  while (!is_newer_than_known(node.version) && runs_level(node.version, feature, level + 1))
    ++level;
  return level;
}

Outcome unsupported_version(const Context& c) {
  const auto& features = freshest_metadata(c)->features;
  Strings found;
  std::string lowerings;
  bool can_be_lowered = true;
  for (const auto& [feature, level] : features) {
    // A vendor's build has features of its own.
    if (runs_level(c.node.version, feature, level) ||
        !has_feature(known_releases().back().version, feature))
      continue;
    found.push_back(describe_level(feature, level));
    lowerings += fmt::format(" --feature {}={}", feature, highest_level(c.node, feature));
    can_be_lowered = can_be_lowered && feature != kraft_version &&
                     (feature != metadata_version ||
                      lowest_level_from(level) <= c.node.releases.front().newest_level);
  }
  Outcome out;
  if (found.empty()) return out;
  if (!c.node.release_is_stated) return resting_on(Need::release);
  auto& finding = out.refuse(c.node.metadata_path(),
                             fmt::format("The cluster uses {}, which Kafka {} cannot run.",
                                         join(found), c.node.version.text()));
  if (features.at(metadata_version) < c.node.releases.front().oldest_level) return out;
  finding.remedy =
      can_be_lowered
          ? "Install a release that supports these feature levels. "
            "Or, while every node runs such a release, lower the levels with this kafka-features downgrade command, and ask again on each node. "
            "Set BROKER to the host:port of a running broker."
          : "Install a release that supports these feature levels. "
            "The cluster's levels can never be lowered that far.";
  if (can_be_lowered)
    finding.command = R"(kafka-features.sh --bootstrap-server "$BROKER" downgrade)" + lowerings;
  return out;
}

constexpr Rule unsupported_version_rule{
    .id = "quorum.unsupported-version",
    .applies =
        [](const Context& c) {
          return c.node.keeps_metadata() && !runs_previews(c.node) &&
                 (!c.node.is_blank() || c.cluster.authority() != nullptr);
        },
    .needs = {Need::cluster_levels},
    .draws_on_peers = cluster_state,
    .check = unsupported_version,
    .summary = "This Kafka release does not support one of the cluster's feature levels.",
    .why =
        "A release does not know the features and levels that came after it. "
        "Kafka 4 also supports no metadata.version before 3.3-IV3.",
    .example =
        "A cluster has metadata.version 3.9-IV0, and you roll back one node to Kafka 3.8.1. "
        "That node cannot apply the metadata log, and does not start.",
    .remedy =
        "Install a release that supports the cluster's feature levels. "
        "To upgrade from an old metadata.version, first raise it with kafka-features.sh upgrade on Kafka 3.9. "
        "Then ask again on each node.",
    .source = "KIP-778; MetadataVersion.fromFeatureLevel",
    .log_lines = {"No MetadataVersion with feature level",
                  "No MetadataVersion with metadata version", "Unsupported metadata version",
                  "Unknown metadata id"},
    .supersedes = {"release.replayed-level", "release.bootstrap-level"},
};

}  // namespace

Rules quorum_state_rules() {
  return {damaged_state_rule, voters_changed_rule, directory_id_mismatch_rule,
          no_voters_rule,     ignored_voters_rule, unsupported_version_rule};
}

}  // namespace preflight
