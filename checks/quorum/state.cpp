// What a node's disk records of its quorum.
#include "preflight/rules/rule.hpp"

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
  const auto& metadata = c.node.facts.metadata;
  if (!metadata || !c.node.settings.controller || metadata->voters.empty()) return not_applicable();
  const auto* home = c.node.metadata_home();
  const auto recorded = std::ranges::find(metadata->voters, c.node.id, &Voter::id);
  Outcome out;
  if (home == nullptr || !home->identity.parsed() || recorded == metadata->voters.end()) return out;
  if (const auto& id = home->identity.directory_id; id != Uuid::parse(recorded->directory_id)) {
    out.refuse(
        meta_path(home->facts),
        fmt::format(
            "directory.id is {}, but the quorum knows this voter by {}: it cannot vote or lead",
            id ? id->text() : "not set", recorded->directory_id));
  }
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
        "if the log is this voter's own, put the recorded id back in meta.properties. "
        "For a new disk, start with this rule waived, then use kafka-metadata-quorum remove-controller and add-controller; never copy the old id to it",
    .cause = Cause::identity,
    .log_lines = {"doesn't match the local key"},
    .supersedes = {"replica.wrong-directory"},
};

Outcome unsupported_version(const Context& c) {
  const auto* metadata = c.node.metadata();
  const auto level = *metadata->metadata_level();
  const auto& kafka = c.node.kafka;
  Outcome out;
  if (level >= kafka.oldest_metadata_level && level <= kafka.newest_metadata_level.value_or(level))
    return out;
  if (c.node.facts.service.version_source == Source::assumed) return resting_on(Need::release);
  out.refuse(c.node.metadata_path(),
             fmt::format("the cluster runs metadata.version {}, which Kafka {} cannot",
                         metadata_level_name(level), c.node.version.text()));
  return out;
}

constexpr Rule unsupported_version_rule{
    .id = "quorum.unsupported-version",
    .applies = [](const Context& c) { return c.node.keeps_metadata() && !c.node.is_blank(); },
    .needs = {Need::metadata},
    .check = unsupported_version,
    .summary = "the installed Kafka cannot run the cluster's metadata.version",
    .why = "A release knows no later level, and Kafka 4 none before 3.3-IV3.",
    .remedy =
        "install a release that supports it; to upgrade from an old level, raise it with kafka-features on 3.9 first",
    .log_lines = {"No MetadataVersion with feature level", "Unsupported metadata version",
                  "Unknown metadata id"},
};

}  // namespace

Rules quorum_state_rules() {
  return {damaged_state_rule, voters_changed_rule, directory_id_mismatch_rule,
          unsupported_version_rule};
}

}  // namespace preflight
