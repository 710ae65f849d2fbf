// Whether ZooKeeper still holds the registration of a broker that has died.
#include "preflight/rules/rule.hpp"
#include "preflight/view/majority.hpp"

namespace preflight {
namespace {

/// A facts file may be from just before a clean stop, which ends the session. Facts that were taken
/// now count even then, since a start that fails on the old znode stops cleanly too.
bool may_have_died_in_zookeeper_mode(const Context& c) {
  const auto was_left_open = [](const Dir& dir) {
    return dir.identity.parsed() && !dir.facts.kafka.clean_shutdown;
  };
  return c.node.settings.zookeeper_mode && !c.node.running && c.cluster.has_peers() &&
         !c.node.is_blank() &&
         (!c.cluster.asked_hosts().empty() || std::ranges::any_of(c.node.dirs, was_left_open));
}

Outcome still_registered(const Context& c) {
  const auto& server = *c.cluster.zookeeper();
  Outcome out;
  if (server.running && shows_the_present(c, server) &&
      has(c.cluster.znodes()->live_brokers, c.node.id)) {
    out.refuse(c.node.config_subject(),
               fmt::format(
                   "This broker is not running, but ZooKeeper still has its /brokers/ids/{} znode. "
                   "If the broker starts now, it will find that znode and exit.",
                   c.node.name()))
        .retryable = true;
  }
  return out;
}

constexpr Rule still_registered_rule{
    .id = "cluster.still-registered",
    .when = [](const Operation& it) { return it.happens_at_boot() || (it.stops && it.starts); },
    .applies = may_have_died_in_zookeeper_mode,
    .needs = {Need::znodes},
    .draws_on = {Probe::identity, Probe::contents},
    .draws_on_peers = {Probe::config},
    .check = still_registered,
    .summary = "ZooKeeper still has the registration of a broker that did not shut down cleanly.",
    .why =
        "The broker's znode stays until its old session expires, after zookeeper.session.timeout.ms. "
        "Until then, the broker cannot register again.",
    .example =
        "Broker 3 is killed, and systemd starts it again two seconds later. "
        "The new process finds /brokers/ids/3 and exits with NodeExistsException.",
    .remedy =
        "Wait until the old session expires, which takes 18 seconds by default. "
        "Then run the gate again with new facts. "
        "With --host and --wait 600, the gate does both for you. "
        "If the znode stays, another broker is using this broker.id.",
    .source = "KafkaZkClient.registerBroker",
    .cause = Cause::identity,
    .log_lines = {"Error while creating ephemeral at /brokers/ids/"},
};

}  // namespace

Rules cluster_registration_rules() { return {still_registered_rule}; }

}  // namespace preflight
