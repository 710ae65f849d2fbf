#include "preflight/view/readiness.hpp"

#include "preflight/base/wording.hpp"
#include "preflight/view/majority.hpp"

namespace preflight {
namespace {

/// `time_ms` is by this host's clock. An unknown time shows nothing.
bool is_before_the_start(const Node& node, std::optional<std::int64_t> time_ms) {
  const auto& started = node.facts.service.started_at_ms;
  return time_ms && started && *time_ms < *started;
}

/// After a kill, the cluster shows the old process as admitted and in sync until its session ends.
/// Times are compared only while that can be, so a clock that jumps cannot refuse for ever: a
/// broker that cannot register exits within initial.broker.registration.timeout.ms, a minute.
bool has_just_started(const Node& node) {
  constexpr std::int64_t longest_registration_ms = 90'000;
  const auto& started = node.facts.service.started_at_ms;
  return started && node.facts.taken_at_ms - *started < longest_registration_ms;
}

bool is_of_an_earlier_process(const Node& node, std::optional<std::int64_t> time_ms) {
  return has_just_started(node) && is_before_the_start(node, time_ms);
}

constexpr const char* earlier_process =
    "The registration still belongs to the process before this one, whose session must end first.";

std::optional<std::int64_t> time_of_registration(const Node& node, const KafkaZnodes& znodes) {
  const auto& times = znodes.registration_times;
  const auto own = std::ranges::find(times, node.id, &RegistrationTime::broker);
  return own == times.end() ? std::nullopt : std::optional(own->at_ms);
}

std::string lack_of_admission_in_zookeeper(const Node& node, const KafkaZnodes& znodes) {
  if (!has(znodes.live_brokers, node.id)) return "It has not yet registered in ZooKeeper.";
  return is_of_an_earlier_process(node, time_of_registration(node, znodes)) ? earlier_process : "";
}

/// The records have the controller's clock, and the last of them shows how that differs from ours.
std::optional<std::int64_t> by_our_clock(const MetadataFacts& log,
                                         std::optional<std::int64_t> record_ms) {
  if (!record_ms || !log.written_at_ms) return std::nullopt;
  return *log.written_at_ms - (log.last_record_at_ms - *record_ms);
}

std::string lag_in_metadata(const Context& c) {
  const auto* log = c.node.metadata();
  if (log == nullptr || is_before_the_start(c.node, log->written_at_ms))
    return "It has received no metadata since it started.";
  if (!is_behind(c, c.node)) return {};
  return fmt::format("Its last metadata record is {} old.",
                     duration_text(c.node.metadata_age_ms()));
}

}  // namespace

std::string lack_of_admission(const Context& c) {
  const auto& node = c.node;
  if (node.settings.zookeeper_mode)
    return lack_of_admission_in_zookeeper(node, *c.cluster.znodes());
  if (auto lag = lag_in_metadata(c); !lag.empty()) return lag;
  const auto& log = *node.metadata();
  if (!has(log.brokers, node.id)) return "It has not yet registered with the active controller.";
  if (has(log.fenced_brokers, node.id)) return "It is still fenced.";
  return is_of_an_earlier_process(node, by_our_clock(log, log.registered_at_ms)) ? earlier_process
                                                                                 : "";
}

/// ControllerServer.startup: it fetches before it answers a request, and registers after that.
std::string lag_of_controller(const Context& c) {
  if (auto lag = lag_in_metadata(c); !lag.empty()) return lag;
  const auto& log = *c.node.metadata();
  return is_of_an_earlier_process(c.node, by_our_clock(log, log.controller_registered_at_ms))
             ? "It has not registered as a controller since it started."
             : "";
}

std::string lag_in_ensemble(const Context& c) {
  const auto& database = *c.node.database();
  if (c.node.zookeeper.standalone) {
    return database.empty || is_before_the_start(c.node, database.snapshot_written_at_ms)
               ? "It has not yet loaded its database."
               : "";
  }
  if (is_before_the_start(c.node, database.epoch_written_at_ms))
    return "It has not synchronised with a leader since it started.";
  return is_behind(c, c.node)
             ? "Another server has an epoch or transactions that this server lacks."
             : "";
}

bool has_not_rejoined_its_quorum(const Node& voter) {
  if (const auto* database = voter.database())
    return !voter.zookeeper.standalone &&
           is_of_an_earlier_process(voter, database->epoch_written_at_ms);
  const auto* log = voter.metadata();
  return log != nullptr && is_of_an_earlier_process(voter, log->written_at_ms);
}

bool is_mistaken_for_its_predecessor(const Cluster& cluster, const Node& broker) {
  if (!has_just_started(broker)) return false;
  if (broker.settings.zookeeper_mode) {
    return cluster.znodes() != nullptr &&
           is_of_an_earlier_process(broker, time_of_registration(broker, *cluster.znodes()));
  }
  const auto* log = broker.metadata();
  return log != nullptr &&
         (is_of_an_earlier_process(broker, log->written_at_ms) ||
          is_of_an_earlier_process(broker, by_our_clock(*log, log->registered_at_ms)));
}

bool is_in_sync(const Context& c, const Replica& replica) {
  return replica.state.leader >= 0 && has(replica.state.isr, c.node.id);
}

std::optional<ReplicaCount> count_replicas(const Context& c) {
  if (!c.node.running || !c.assigned->complete) return std::nullopt;
  const auto& replicas = c.assigned->replicas;
  const bool is_admitted = (!c.node.settings.zookeeper_mode || c.cluster.znodes() != nullptr) &&
                           lack_of_admission(c).empty();
  return ReplicaCount{std::ssize(replicas),
                      std::ranges::count_if(replicas, [&](const Replica& each) {
                        return is_admitted && is_in_sync(c, each);
                      })};
}

}  // namespace preflight
