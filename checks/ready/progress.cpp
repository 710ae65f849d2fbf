// Whether a node that was started is back in service.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/command.hpp"
#include "preflight/view/majority.hpp"
#include "preflight/view/readiness.hpp"
#include "preflight/view/replicas.hpp"
#include "preflight/view/voter_change.hpp"

namespace preflight {
namespace {

Outcome not_running(const Context& c) {
  const auto& service = c.node.facts.service;
  const auto earlier = c.request.earlier_processes.find(c.node.name());
  const bool was_seen = earlier != c.request.earlier_processes.end();
  Outcome out;
  const auto subject = c.node.config_subject();
  if (was_seen && service.pid != earlier->second && (service.pid || service.is_launching)) {
    out.refuse(
        subject,
        fmt::format(
            "process {} has ended, and another has been started in its place: the server fails as it starts",
            earlier->second));
  } else if (!c.node.running && service.is_launching) {
    auto& finding =
        out.refuse(subject, "its start script runs, but has not yet started the server");
    finding.retryable = true;
    finding.remedy = "ask again with --wait 600";
  } else if (!c.node.running) {
    out.refuse(subject,
               was_seen ? fmt::format("process {} has ended: the server failed as it started",
                                      earlier->second)
                        : "the server is not running: it failed as it started, or was not started");
  }
  return out;
}

constexpr Rule not_running_rule{
    .id = "ready.not-running",
    .when = after_a_start,
    .nodes = server_nodes,
    .needs = {Need::contents},
    .check = not_running,
    .summary = "the server's process is gone",
    .why =
        "A service manager reports success once the process is launched. A rolling restart must stop at a node that then dies.",
    .remedy =
        "stop no other node. Read the end of the server's log, where `kafka-preflight diagnose LOG` names any storage cause. Mend the cause, start the server, and ask again",
    .supersedes = {"ready."},
    .in_every_family = true,
};

bool is_a_running_broker(const Context& c) { return c.node.running && c.node.settings.broker; }

/// Nothing where there is evidence, though it may show that the node has no metadata yet.
std::optional<Gap> gap_in_evidence(const Context& c) {
  if (c.node.is_zookeeper()) return gap_in(c, Need::database);
  if (c.node.settings.zookeeper_mode) return gap_in(c, Need::znodes);
  auto gap = gap_in(c, Need::metadata);
  return gap && gap->kind == GapKind::not_offered && c.node.keeps_metadata() ? std::nullopt : gap;
}

Need evidence_of(const Node& node) {
  if (node.is_zookeeper()) return Need::database;
  return node.settings.zookeeper_mode ? Need::znodes : Need::metadata;
}

Outcome unknown_state(const Context& c) {
  Outcome out = resting_on(evidence_of(c.node));
  if (const auto gap = gap_in_evidence(c)) {
    auto& finding = out.unknown(c.node.config_subject(),
                                "nothing shows whether it is back in the cluster: " + gap->reason);
    // A server that starts may be rewriting the files.
    finding.retryable = gap->kind == GapKind::unreadable;
    const auto* server = c.node.settings.zookeeper_mode ? c.cluster.zookeeper() : nullptr;
    if (server != nullptr && server->running) {
      finding.message = fmt::format("ZooKeeper server {} does not have this cluster's znodes yet",
                                    server->name());
      finding.remedy =
          "ask again with --wait 600. If it stays so, check that zookeeper.connect names that server's ensemble";
      finding.retryable = true;
    } else if (gap->kind != GapKind::not_asked) {
      finding.remedy = "check the node with Kafka's or ZooKeeper's own tools, and waive this rule";
    }
  }
  return out;
}

constexpr Rule unknown_state_rule{
    .id = "ready.unknown-state",
    .when = after_a_start,
    .nodes = server_nodes,
    .applies = [](const Context& c) { return c.node.running; },
    .check = unknown_state,
    .summary = "nothing shows whether a running node is back in the cluster",
    .why =
        "A KRaft node has that in its own copy of the metadata log. Of a ZooKeeper-mode broker, only ZooKeeper knows it.",
    .remedy = "pass a ZooKeeper server's facts with --host or --peer",
};

Outcome still_lacking(const Context& c, std::string_view goal, const std::string& lack) {
  Outcome out = resting_on(Need::start_time);
  if (lack.empty()) return out;
  const auto majority = majority_without(c);
  auto& finding = out.refuse(c.node.config_subject(), fmt::format("{}: {}", goal, lack));
  // The other voters may be starting just now, as they are when a whole cluster starts.
  finding.retryable = true;
  if (majority.is_down) {
    finding.message += fmt::format("; the quorum has no majority ({})", majority.account);
    finding.remedy = "start the other voters, and ask again with --wait 600";
  }
  return out;
}

Outcome not_admitted(const Context& c) {
  if (gap_in_evidence(c)) return resting_on(evidence_of(c.node));
  return still_lacking(c, "this broker is not yet admitted to the cluster", lack_of_admission(c));
}

constexpr Rule not_admitted_rule{
    .id = "ready.not-admitted",
    .when = after_a_start,
    .applies = is_a_running_broker,
    .needs = {Need::contents},
    .draws_on_peers = {Probe::database},
    .check = not_admitted,
    .summary = "a running broker is not registered, or is fenced",
    .why =
        "A broker serves only once it has loaded its logs and the controller has admitted it. After a kill, the cluster shows the old process as alive until its session ends.",
    .remedy =
        "ask again with --wait 600. A recovery after a crash can take longer; the server's log shows how far it is",
    .supersedes = {"ready.out-of-sync", "ready.voter-behind"},
};

/// A broker locks all its directories before it registers, and lets go of one that fails.
Outcome directory_offline(const Context& c) {
  if (gap_in_evidence(c)) return resting_on(evidence_of(c.node));
  if (!lack_of_admission(c).empty()) return not_applicable();
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (!dir.facts.use.partitions || dir.facts.kafka.lock != LockState::free) continue;
    out.refuse(
           dir.facts.path,
           "the running broker does not hold its .lock: it has taken the directory offline, or was started without it")
        .command = command_for(c, operations::restart);
  }
  return out;
}

constexpr Rule directory_offline_rule{
    .id = "ready.directory-offline",
    .when = after_a_start,
    .applies = is_a_running_broker,
    .needs = {Need::contents},
    .draws_on_peers = {Probe::database},
    .check = directory_offline,
    .summary = "a running broker does not use one of its log directories",
    .why =
        "A broker goes on with its other directories, and never takes up a failed one again until it restarts. The replicas in it stay out of the ISR.",
    .remedy =
        "ask the restart gate, which names what is wrong with the directory. Mend that, and restart the broker",
    .supersedes = {"ready.out-of-sync"},
};

/// Only these can become its leader, and a follower needs one to catch up from.
bool may_get_a_leader(const Context& c, const AssignedPartition& state) {
  const auto may_lead = [&](std::int32_t id) { return id >= 0 && !is_down(c, id); };
  return std::ranges::any_of(state.isr, may_lead) ||
         std::ranges::any_of(state.eligible, may_lead) || may_lead(state.last_leader);
}

Outcome out_of_sync(const Context& c) {
  Outcome out;
  if (!c.assigned->complete) {
    if (has(c.cluster.znodes()->lagging_brokers, c.node.id))
      out.refuse(c.node.config_subject(), "some of its replicas are not in the ISR").retryable =
          true;
    return out;
  }
  Tally behind;
  Tally leaderless;
  bool may_be_led = true;
  for (const auto& replica : c.assigned->replicas) {
    if (is_in_sync(c, replica)) continue;
    const bool has_hope = may_get_a_leader(c, *replica.state);
    (replica.state->leader >= 0 && has_hope ? behind : leaderless).add(replica.name());
    may_be_led = may_be_led && has_hope;
  }
  if (behind.count > 0)
    out.add(Level::refuse, behind, "this broker's replica is not yet in the ISR").retryable = true;
  if (leaderless.count > 0) {
    auto& finding = out.add(Level::refuse, leaderless, "the partition has no leader");
    finding.retryable = may_be_led;
    finding.remedy =
        "start the brokers that were last in its ISR. If that was this one, and its directory was replaced, restart it once more";
  }
  return out;
}

constexpr Rule out_of_sync_rule{
    .id = "ready.out-of-sync",
    .when = after_a_start,
    .applies = is_a_running_broker,
    .needs = {Need::in_sync_replicas},
    .check = out_of_sync,
    .summary = "a running broker has replicas that are not in the ISR",
    .why = "Until they are, the next stop may take their partitions below min.insync.replicas.",
    .remedy =
        "ask again with --wait 600. If the count does not rise, look for errors of the replica fetchers in the server's log, and for a replication throttle",
};

bool is_a_running_voter(const Context& c) {
  return c.node.running && (c.node.is_zookeeper() || c.node.settings.controller);
}

Outcome voter_behind(const Context& c) {
  if (gap_in_evidence(c)) return resting_on(evidence_of(c.node));
  auto lag = c.node.is_zookeeper() ? lag_in_ensemble(c) : lag_of_controller(c);
  if (lag.empty() && majority_without(c).is_down) lag = "it has no leader";
  return still_lacking(c, "this node has not caught up with its quorum", lag);
}

constexpr Rule voter_behind_rule{
    .id = "ready.voter-behind",
    .when = after_a_start,
    .nodes = server_nodes,
    .applies = is_a_running_voter,
    .needs = {Need::contents},
    .draws_on_peers = {Probe::config, Probe::database},
    .check = voter_behind,
    .summary = "a running controller or ZooKeeper server has not caught up",
    .why = "Until it has, the quorum cannot spare another voter.",
    .remedy =
        "ask again with --wait 600. If it stays so, check that a majority of the voters run and can reach each other, and that their clocks agree",
};

Outcome not_voting(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  Outcome out;
  if (const auto* seat = quorum.seat_of(c.node); seat != nullptr && !quorum.counts(c.node)) {
    out.refuse(
           c.node.config_subject(),
           fmt::format(
               "the quorum has this node id with the directory id {}, which is not this node's, so it is only an observer",
               seat->directory_id))
        .retryable = !lag_of_controller(c).empty() || joins_by_itself(c.node);
    if (auto& finding = out.findings.back(); !finding.retryable) {
      finding.remedy =
          "it has caught up. While all other voters run, remove the old voter and add this one with this command; set CONTROLLER to the host:port of another controller";
      finding.command = take_seat_command(c.node, quorum);
    }
  }
  return out;
}

constexpr Rule not_voting_rule{
    .id = "ready.not-voting",
    .when = after_a_start,
    .applies = is_a_running_voter,
    .needs = {Need::metadata, Need::identity},
    .check = not_voting,
    .summary = "a controller whose disk was replaced runs as an observer",
    .why =
        "It follows the metadata log, but a dynamic quorum counts a vote only from the directory id that it has recorded.",
    .remedy =
        "ask again with --wait 600. Once it has caught up, this gate prints the command that gives it its seat, unless it takes that by itself",
};

}  // namespace

Rules ready_progress_rules() {
  return {not_running_rule, unknown_state_rule, not_admitted_rule, directory_offline_rule,
          out_of_sync_rule, voter_behind_rule,  not_voting_rule};
}

}  // namespace preflight
