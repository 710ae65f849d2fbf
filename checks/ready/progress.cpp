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
            "Process {} has ended, and another has been started in its place. The server fails as it starts.",
            earlier->second));
  } else if (!c.node.running && service.is_launching) {
    auto& finding =
        out.refuse(subject, "The start script is running, but has not yet started the server.");
    finding.retryable = true;
    finding.remedy = "Run the same command again with --wait 600.";
  } else if (!c.node.running) {
    out.refuse(
        subject,
        was_seen
            ? fmt::format("Process {} has ended. The server failed as it started.", earlier->second)
            : "The server is not running. It failed as it started, or it was not started.");
  }
  return out;
}

constexpr Rule not_running_rule{
    .id = "ready.not-running",
    .when = after_a_start,
    .nodes = server_nodes,
    .needs = {Need::contents},
    .check = not_running,
    .summary = "The server's process is not running.",
    .why =
        "A service manager reports success as soon as it has launched the process. "
        "If the process then exits, a rolling restart must not continue to the next node.",
    .example =
        "systemctl restart kafka succeeds on broker 1, but the broker exits five seconds later because of a wrong setting. "
        "A script that does not check goes on to broker 2, and then two brokers are down.",
    .remedy =
        "Do not stop any other node. "
        "Read the end of the server's log. "
        "If the cause is in the storage, kafka-preflight diagnose LOG names it. "
        "Fix the cause, start the server, and ask again.",
    .source = "systemd.service(5)",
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
    auto& finding = out.unknown(
        c.node.config_subject(),
        fmt::format("The facts do not show whether this node is back in the cluster. Reason: {}.",
                    gap->reason));
    // A server that starts may be rewriting the files.
    finding.retryable = gap->kind == GapKind::unreadable;
    const auto* server = c.node.settings.zookeeper_mode ? c.cluster.zookeeper() : nullptr;
    if (server != nullptr && server->running) {
      finding.message = fmt::format("ZooKeeper server {} does not have this cluster's znodes yet.",
                                    server->name());
      finding.remedy =
          "Run the same command again with --wait 600. "
          "If nothing changes, check that zookeeper.connect names the ensemble of that server.";
      finding.retryable = true;
    } else if (gap->kind != GapKind::not_asked) {
      finding.remedy =
          "Check the node with Kafka's or ZooKeeper's own tools. Then waive this rule.";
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
    .summary = "No facts show whether a running node is back in the cluster.",
    .why =
        "A KRaft node has its state in its own copy of the metadata log. "
        "The state of a broker in ZooKeeper mode is only in ZooKeeper.",
    .example =
        "You restart broker 2 in ZooKeeper mode, and run kafka-preflight ready with no other facts. "
        "The process is running, but its disk does not show whether it has registered or is in the ISR.",
    .remedy = "Pass a ZooKeeper server's facts with --host or --peer.",
    .source = "kafka-preflight-ready(1)",
};

Outcome still_lacking(const Context& c, std::string_view goal, const std::string& lack) {
  Outcome out = resting_on(Need::start_time);
  if (lack.empty()) return out;
  const auto majority = majority_without(c);
  auto& finding = out.refuse(c.node.config_subject(), fmt::format("{} {}", goal, lack));
  // The other voters may be starting just now, as they are when a whole cluster starts.
  finding.retryable = true;
  if (majority.is_down) {
    finding.message += fmt::format(" The quorum has no majority ({}).", majority.account);
    finding.remedy = "Start the other voters. Then run the same command again with --wait 600.";
  }
  return out;
}

Outcome not_admitted(const Context& c) {
  if (gap_in_evidence(c)) return resting_on(evidence_of(c.node));
  return still_lacking(c, "This broker is not yet admitted to the cluster.", lack_of_admission(c));
}

constexpr Rule not_admitted_rule{
    .id = "ready.not-admitted",
    .when = after_a_start,
    .applies = is_a_running_broker,
    .needs = {Need::contents},
    .draws_on_peers = {Probe::database},
    .check = not_admitted,
    .summary = "A running broker is not registered, or is fenced.",
    .why =
        "A broker serves clients only after it has loaded its logs and the controller has admitted it. "
        "After a kill, the cluster shows the old process as alive until its session ends.",
    .example =
        "Broker 3 is killed and started again. "
        "Its process is running, but it recovers its logs for ten minutes. "
        "It stays fenced and serves no client during that time.",
    .remedy =
        "Run the same command again with --wait 600. "
        "Log recovery after a crash can take longer than that. "
        "The server's log shows its progress.",
    .source = "BrokerLifecycleManager; ClusterControlManager.registerBroker",
    .supersedes = {"ready.out-of-sync", "ready.voter-behind"},
};

/// A broker locks all its directories before it registers, and lets go of one that fails.
Outcome directory_offline(const Context& c) {
  if (gap_in_evidence(c)) return resting_on(evidence_of(c.node));
  if (!lack_of_admission(c).empty()) return not_applicable();
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (!dir.facts.use.partitions || dir.facts.kafka.lock != LockState::free) continue;
    out.refuse(dir.facts.path,
               "The running broker does not hold the .lock file of this log directory. "
               "The broker has taken the directory offline, or was started without it.")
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
    .summary = "A running broker does not use one of its log directories.",
    .why =
        "When a log directory fails, the broker continues with its other directories. "
        "It does not use the failed directory again until it restarts. "
        "The replicas in that directory stay out of the ISR.",
    .example =
        "The disk of /data/b/kafka on broker 3 has an I/O error. "
        "You repair and mount it again while the broker is running. "
        "Its replicas stay offline until you restart the broker.",
    .remedy =
        "Run kafka-preflight restart, which names what is wrong with the log directory. "
        "Fix that, and restart the broker.",
    .source = "LogManager.handleLogDirFailure",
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
      out.refuse(c.node.config_subject(), "Some of this broker's replicas are not in the ISR.")
          .retryable = true;
    return out;
  }
  Tally behind;
  Tally leaderless;
  bool may_be_led = true;
  for (const auto& replica : c.assigned->replicas) {
    if (is_in_sync(c, replica)) continue;
    const bool has_hope = may_get_a_leader(c, replica.state);
    (replica.state.leader >= 0 && has_hope ? behind : leaderless).add(replica.name());
    may_be_led = may_be_led && has_hope;
  }
  if (behind.count > 0)
    out.add(Level::refuse, behind, "This broker's replica is not yet in the ISR.").retryable = true;
  if (leaderless.count > 0) {
    auto& finding = out.add(Level::refuse, leaderless, "This partition has no leader.");
    finding.retryable = may_be_led;
    finding.remedy =
        "Start the brokers that were last in the partition's ISR. "
        "If they are already running, run kafka-preflight start on each of them, to see whether a log directory has failed. "
        "If that was this broker, and its log directory was replaced, restart this broker once more.";
  }
  return out;
}

constexpr Rule out_of_sync_rule{
    .id = "ready.out-of-sync",
    .when = after_a_start,
    .applies = is_a_running_broker,
    .needs = {Need::in_sync_replicas},
    .check = out_of_sync,
    .summary = "A running broker has replicas that are not in the ISR.",
    .why =
        "Until those replicas are in the ISR, the stop of another broker may take their partitions below min.insync.replicas.",
    .example =
        "orders-0 has three replicas and min.insync.replicas=2. "
        "Broker 1 has restarted and is still catching up when you stop broker 2. "
        "One in-sync replica is left, and acks=all writes fail.",
    .remedy =
        "Run the same command again with --wait 600. "
        "If the number of replicas in sync does not rise, look for errors of the replica fetchers in the server's log. "
        "Also check whether a replication throttle is set.",
    .source = "Partition.maybeExpandIsr",
};

bool is_a_running_voter(const Context& c) {
  return c.node.running && (c.node.is_zookeeper() || c.node.settings.controller);
}

Outcome voter_behind(const Context& c) {
  if (gap_in_evidence(c)) return resting_on(evidence_of(c.node));
  auto lag = c.node.is_zookeeper() ? lag_in_ensemble(c) : lag_of_controller(c);
  if (lag.empty() && majority_without(c).is_down) lag = "It has no leader to follow.";
  return still_lacking(c, "This node has not caught up with its quorum.", lag);
}

constexpr Rule voter_behind_rule{
    .id = "ready.voter-behind",
    .when = after_a_start,
    .nodes = server_nodes,
    .applies = is_a_running_voter,
    .needs = {Need::contents},
    .draws_on_peers = {Probe::config, Probe::database},
    .check = voter_behind,
    .summary = "A running controller or ZooKeeper server has not caught up with its quorum.",
    .why = "Until this node has caught up, it is not safe to stop another voter.",
    .example =
        "You restart ZooKeeper server 1, and stop server 2 while server 1 is still loading its database. "
        "Server 3 alone is no majority, so the ensemble serves no client.",
    .remedy =
        "Run the same command again with --wait 600. "
        "If nothing changes, check that a majority of the voters are running and can reach each other, and that their clocks agree.",
    .source = "ControllerServer.startup; Learner.syncWithLeader",
};

Outcome not_voting(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  Outcome out;
  if (const auto* seat = quorum.seat_of(c.node); seat != nullptr && !quorum.counts(c.node)) {
    out.refuse(
           c.node.config_subject(),
           fmt::format(
               "The quorum has recorded this node.id with the directory.id {}, which is not this node's. "
               "This controller is therefore only an observer.",
               seat->directory_id))
        .retryable = !lag_of_controller(c).empty() || joins_by_itself(c.node);
    if (auto& finding = out.findings.back(); !finding.retryable) {
      finding.remedy =
          "This controller has caught up. "
          "While all other voters are running, remove the old voter and add this controller with this command. "
          "Set CONTROLLER to the host:port of another controller.";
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
    .summary = "A controller whose disk was replaced runs only as an observer.",
    .why =
        "An observer follows the metadata log, but a dynamic quorum counts a vote only from the directory.id that it has recorded.",
    .example =
        "Controller 102 starts with a new disk and catches up. kafka-metadata-quorum.sh describe --replication lists it as an observer, and its old directory.id as a voter that no longer fetches.",
    .remedy =
        "Run the same command again with --wait 600. "
        "When the controller has caught up, this gate prints the command that makes it a voter again, unless the controller joins the voters by itself.",
    .source = "KIP-853; VoterSet",
};

}  // namespace

Rules ready_progress_rules() {
  return {not_running_rule, unknown_state_rule, not_admitted_rule, directory_offline_rule,
          out_of_sync_rule, voter_behind_rule,  not_voting_rule};
}

}  // namespace preflight
