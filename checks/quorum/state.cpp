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
            state->problem + (fatal ? ": Kafka exits" : ": Kafka forgets its last vote"));
  }
  return out;
}

constexpr Rule damaged_state_rule{
    .id = "quorum.damaged-state",
    .applies = [](const Context& c) { return !c.node.settings.zookeeper_mode; },
    .needs = {Need::metadata_probe},
    .check = damaged_state,
    .summary = "quorum-state is damaged",
    .why =
        "It records the node's last vote. A missing file is accepted, and from 3.8 a damaged one is not.",
    .remedy = "move the file aside; on a voter, do so only while the others have a leader",
    .cause = Cause::corruption,
    .log_lines = {"Error while reading the Quorum status"},
};

Outcome voters_changed(const Context& c) {
  const auto* state = stored_state(c);
  const auto& configured = c.node.settings.static_voters;
  if (state == nullptr || state->voters.empty() || configured.empty()) return not_applicable();
  Outcome out;
  if (const bool fatal = c.node.kafka.compares_stored_voters; state->voters != configured) {
    out.add(refuse_if(fatal), c.node.config_subject(),
            fmt::format(
                "the voters were {} and are now {}: {}", join(state->voters), join(configured),
                fatal ? "Kafka exits"
                      : "Kafka accepts that, but empty new voters can outvote those with data"));
  }
  return out;
}

constexpr Rule voters_changed_rule{
    .id = "quorum.voters-changed",
    .applies = [](const Context& c) { return !c.node.settings.zookeeper_mode; },
    .needs = {Need::metadata_probe},
    .check = voters_changed,
    .summary = "controller.quorum.voters differs from the list that the node last ran with",
    .why =
        "A static quorum cannot change its members safely. "
        "Up to 3.7 Kafka checks this; wiping the state file only hides it.",
    .remedy = "restore the old list; change members only in a dynamic quorum, from Kafka 3.9",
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
          "directory.id is {}, but the quorum knows this voter by {}: it cannot vote or lead",
          id ? id->text() : "not set", seat->directory_id));
  if (is_needed) return out;
  finding.remedy =
      std::string(c.node.running ? "" : "do not run the command yet: start it, and ") +
      "wait until it has caught up as an observer. Then, while all other voters run, give it its seat back with this command; "
      "set CONTROLLER to the host:port of another controller. Never copy the old id to a new disk";
  finding.command = take_seat_command(c.node, quorum);
  return out;
}

constexpr Rule directory_id_mismatch_rule{
    .id = "quorum.directory-id-mismatch",
    .applies = [](const Context& c) { return c.node.settings.controller; },
    .needs = {Need::metadata_probe, Need::identity},
    .check = directory_id_mismatch,
    .summary = "a voter's directory.id is not the recorded one",
    .why =
        "A dynamic quorum knows a voter by its node id and its directory id together. "
        "With another, the node runs but does not count.",
    .remedy =
        "if the metadata log is this voter's own, or the newest copy in the cluster, put the recorded id back in meta.properties. "
        "Never give the old id to a disk with an empty or older log",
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
    out.refuse(
        c.node.config_subject(),
        "the quorum is static, but controller.quorum.voters is not set: this controller would know no voters, and could never lead");
  } else if (bootstraps_from_itself(c)) {
    out.refuse(
           c.node.config_subject(),
           "the storage was formatted with no voters, and controller.quorum.bootstrap.servers names only this node: it would wait for a leader that does not exist")
        .remedy =
        "to join a quorum, list its controllers in controller.quorum.bootstrap.servers. To found one, format blank directories with --standalone";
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
    .summary = "neither the config nor the metadata log names a voter",
    .why =
        "Only a dynamic quorum keeps its voters in the log. The config does not make a quorum dynamic; kraft.version=1 does.",
    .remedy =
        "put controller.quorum.voters back. Remove it only after kraft.version has been raised to 1, which needs Kafka 4.1",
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
          "controller.quorum.voters lists {}, but the quorum is dynamic, and its voters are {}{}",
          join(listed), join(c.node.voters()),
          splits ? ": this controller will elect itself alone, and found a second cluster" : ""));
  if (splits)
    finding.remedy =
        "this node has not run yet. For a static quorum, format blank directories without --standalone. To found a dynamic one with this node alone, replace controller.quorum.voters with controller.quorum.bootstrap.servers";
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
    .summary = "controller.quorum.voters is not the dynamic quorum's list",
    .why =
        "A dynamic quorum takes its voters from the log. "
        "Some releases format with --standalone although the config lists other voters.",
    .remedy = "replace controller.quorum.voters with controller.quorum.bootstrap.servers",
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
  auto& finding =
      out.refuse(c.node.metadata_path(), fmt::format("the cluster runs {}, which Kafka {} cannot",
                                                     join(found), c.node.version.text()));
  if (features.at(metadata_version) < c.node.releases.front().oldest_level) return out;
  finding.remedy =
      can_be_lowered
          ? "install a release that supports it. Or, while every node runs such a release, lower the levels with this kafka-features downgrade command, and ask again on each node; set BROKER to the host:port of a running broker"
          : "install a release that supports it; the cluster can never be lowered that far";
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
    .summary = "the release cannot run one of the cluster's feature levels",
    .why =
        "A release knows no later level or feature, and Kafka 4 no metadata.version before 3.3-IV3.",
    .remedy =
        "install a release that supports it. To upgrade from an old level, first raise it with kafka-features on Kafka 3.9, and then ask again on each node",
    .log_lines = {"No MetadataVersion with feature level", "Unsupported metadata version",
                  "Unknown metadata id"},
    .supersedes = {"release.replayed-level", "release.bootstrap-level"},
};

}  // namespace

Rules quorum_state_rules() {
  return {damaged_state_rule, voters_changed_rule, directory_id_mismatch_rule,
          no_voters_rule,     ignored_voters_rule, unsupported_version_rule};
}

}  // namespace preflight
