#include "families.hpp"
#include "majority.hpp"
#include "preflight/model/wording.hpp"

namespace preflight {
namespace {

bool formats_a_voter(const Context& c) {
  if (c.gate() != Gate::format || c.node.is_sole_voter()) return false;
  if (c.node.is_zookeeper())
    return c.node.facts.zookeeper && c.node.facts.zookeeper->empty && !c.node.zookeeper.standalone;
  const auto* home = c.node.metadata_home();
  return c.node.settings.controller && home != nullptr && home->unformatted();
}

bool stops_a_voter(const Context& c) {
  return c.node.is_voter() &&
         (c.gate() == Gate::stop || (c.gate() == Gate::restart && c.node.running)) &&
         c.node.voters().size() != 1 && c.node.voters().size() != 2;
}

/// Another voter of this node's kind that holds data, or null.
const Node* voter_with_data(const Context& c) {
  const auto* best = c.node.is_zookeeper() ? c.cluster.zookeeper() : c.cluster.authority();
  return best == nullptr || best == &c.node ||
                 (best->is_zookeeper() && best->facts.zookeeper->empty)
             ? nullptr
             : best;
}

Outcome unproven_format(const Context& c) {
  if (!formats_a_voter(c)) return not_applicable();
  Outcome out;
  if (!c.request.new_cluster &&
      (voter_with_data(c) == nullptr || majority_without(c).state == Majority::State::unknown)) {
    out.unknown(c.node.config_subject(),
                "this blank voter may replace one whose log the quorum still needs, and nothing "
                "here shows a majority of the others");
  }
  return out;
}

Outcome no_majority(const Context& c) {
  const bool replaces =
      formats_a_voter(c) && voter_with_data(c) != nullptr && !c.request.new_cluster;
  if (!replaces && !stops_a_voter(c)) return not_applicable();
  const auto majority = majority_without(c);
  if (majority.state == Majority::State::unknown) return not_applicable();
  // A controller that joins a dynamic quorum takes nothing away from it.
  const bool joins =
      replaces && c.node.is_kafka() && !has(c.cluster.authority()->voters(), c.node.id);
  Outcome out;
  if (majority.state == Majority::State::lacking && !joins) {
    out.refuse(c.node.config_subject(),
               fmt::format("without this node, the {} have no caught-up majority: {}",
                           counted(static_cast<std::int64_t>(majority.voters), "voter"),
                           majority.account))
        .retryable = true;
  }
  return out;
}

Outcome not_new(const Context& c) {
  const bool standalone = c.request.format_flags && c.request.format_flags->contains("standalone");
  if (c.gate() != Gate::format || !c.cluster.has_peers() || (!standalone && !c.request.new_cluster))
    return not_applicable();
  Outcome out;
  if (const auto* other = voter_with_data(c);
      other != nullptr && (c.node.is_zookeeper() || c.node.is_blank())) {
    out.refuse(c.node.config_subject(),
               fmt::format("{} founds a new quorum, but node {} holds the data of one",
                           standalone ? "--standalone" : "--new-cluster", other->name()));
  }
  return out;
}

Outcome even_voters(const Context& c) {
  const auto count = c.node.voters().size();
  if (count == 0 || (c.node.is_kafka() && c.node.settings.zookeeper_mode)) return not_applicable();
  Outcome out;
  if (count % 2 == 0) {
    out.warn(c.node.config_subject(),
             fmt::format("{} voters survive no more failures than {} would", count, count - 1));
  }
  return out;
}

Outcome sole_voter(const Context& c) {
  if (!c.node.is_voter() || (!c.node.running && c.gate() != Gate::stop)) return not_applicable();
  Outcome out;
  if (const auto count = c.node.voters().size(); count == 1 || count == 2) {
    out.warn(
        c.node.config_subject(),
        fmt::format("with {}, any stop leaves the cluster without a quorum until this node is back",
                    counted(std::ssize(c.node.voters()), "voter")));
  }
  return out;
}

Outcome unknown_state(const Context& c) {
  if (!stops_a_voter(c)) return not_applicable();
  if (majority_without(c).state != Majority::State::unknown) return {};
  if (c.gate() != Gate::stop) return not_examined("needs the other voters' facts (--peer)");
  Outcome out;
  out.unknown(c.node.config_subject(), "nothing shows whether the other voters form a majority");
  return out;
}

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

Outcome unsupported_version(const Context& c) {
  const auto* metadata = c.node.metadata();
  if (metadata == nullptr) return not_applicable();
  const auto level = metadata->metadata_level();
  const auto& kafka = c.node.kafka;
  Outcome out;
  if (level >= kafka.oldest_metadata_level &&
      (level <= kafka.newest_metadata_level || kafka.newest_metadata_level == 0))
    return out;
  if (c.node.facts.service.version_source == Source::assumed)
    return not_examined("needs the Kafka version (--kafka-version)");
  out.refuse(c.node.metadata_path(),
             fmt::format("the cluster runs metadata.version {}, which Kafka {} cannot",
                         metadata_level_name(level), c.node.version.text()));
  return out;
}

}  // namespace

Rules quorum_rules() {
  return {
      {.id = "quorum.unproven-format",
       .check = unproven_format,
       .gates = {Gate::format},
       .nodes = server_nodes,
       .summary = "a voter is to be formatted with no evidence of the quorum",
       .why =
           "A formatted voter has forgotten what it acknowledged. It may then help elect a leader "
           "that lacks committed metadata.",
       .remedy = "pass the other voters' facts with --peer, or --new-cluster if this quorum is "
                 "being founded"},
      {.id = "quorum.no-majority",
       .check = no_majority,
       .gates = {Gate::format, Gate::stop, Gate::restart},
       .nodes = server_nodes,
       .summary = "the other voters do not form a caught-up, undamaged majority",
       .why = "A stop would end the quorum, and a format could lose metadata that was committed.",
       .remedy = "bring the other voters back, and wait until they have caught up; leave this "
                 "node's disk as it is"},
      {.id = "quorum.not-new",
       .check = not_new,
       .gates = {Gate::format},
       .nodes = server_nodes,
       .summary = "a node is to found a quorum that already exists",
       .why = "A replacement that is formatted with --standalone starts a second quorum under the "
              "same cluster id.",
       .remedy = "leave out --new-cluster; in a dynamic quorum, format with "
                 "--no-initial-controllers and then add the voter",
       .supersedes = {"quorum.no-majority", "quorum.unproven-format"}},
      {.id = "quorum.unknown-state",
       .check = unknown_state,
       .gates = {Gate::stop, Gate::restart},
       .nodes = server_nodes,
       .summary = "nothing shows the other voters",
       .why = "A voter can be spared only while the others form a majority, and its own disk does "
              "not say.",
       .remedy = "pass the other voters' facts with --peer"},
      {.id = "quorum.not-redundant",
       .check = sole_voter,
       .gates = {Gate::stop, Gate::restart},
       .nodes = server_nodes,
       .summary = "the quorum can never survive a stop",
       .why = "With one or two voters, waiting does not help. So it only warns.",
       .remedy = "expect an interruption; three voters survive one stop"},
      {.id = "quorum.even-voters",
       .check = even_voters,
       .nodes = server_nodes,
       .summary = "the number of voters is even",
       .why = "A majority of four is three, so the fourth adds only one more thing that can fail.",
       .remedy = "run three or five voters"},
      {.id = "quorum.damaged-state",
       .check = damaged_state,
       .summary = "quorum-state is damaged",
       .why = "It records the node's last vote. A missing file is accepted, and from 3.8 a damaged "
              "one is not.",
       .remedy = "move the file aside; on a voter, do so only while the others have a leader",
       .log_lines = {"Error while reading the Quorum status"}},
      {.id = "quorum.voters-changed",
       .check = voters_changed,
       .summary = "controller.quorum.voters differs from the list that the node last ran with",
       .why = "A static quorum cannot change its members safely. Up to 3.7 Kafka checks this; "
              "wiping the state file only hides it.",
       .remedy = "restore the old list; change members only in a dynamic quorum, from Kafka 3.9",
       .log_lines = {"is different from the voter set read from the state file"}},
      {.id = "quorum.directory-id-mismatch",
       .check = directory_id_mismatch,
       .summary = "a voter's directory.id is not the recorded one",
       .why = "A dynamic quorum knows a voter by its node id and its directory id together. With "
              "another, the node runs but does not count.",
       .remedy = "if the log is this voter's own, put the recorded id back in meta.properties. For "
                 "a new disk, start with this rule waived, then "
                 "use kafka-metadata-quorum remove-controller and add-controller; never copy the "
                 "old id to it",
       .log_lines = {"doesn't match the local key"},
       .supersedes = {"replica.wrong-directory"}},
      {.id = "quorum.unsupported-version",
       .check = unsupported_version,
       .summary = "the installed Kafka cannot run the cluster's metadata.version",
       .why = "A release knows no later level, and Kafka 4 none before 3.3-IV3.",
       .remedy = "install a release that supports it; to upgrade from an old level, raise it with "
                 "kafka-features on 3.9 first",
       .log_lines = {"No MetadataVersion with feature level", "Unsupported metadata version",
                     "Unknown metadata id"}},
  };
}

}  // namespace preflight
