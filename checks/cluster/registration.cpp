// Whether ZooKeeper still holds the registration of a broker that has died.
#include "preflight/rules/rule.hpp"
#include "preflight/view/majority.hpp"

namespace preflight {
namespace {

/// A clean stop ends the session, whatever facts from just before it say.
bool has_died_in_zookeeper_mode(const Context& c) {
  return c.node.settings.zookeeper_mode && !c.node.running && c.cluster.has_peers() &&
         std::ranges::any_of(c.node.dirs, [](const Dir& dir) {
           return dir.identity.parsed() && !dir.facts.kafka.clean_shutdown;
         });
}

Outcome still_registered(const Context& c) {
  const auto& server = *c.cluster.zookeeper();
  Outcome out;
  if (server.running && shows_the_present(c, server) &&
      has(c.cluster.znodes()->live_brokers, c.node.id)) {
    out.refuse(
           c.node.config_subject(),
           fmt::format(
               "the broker did not stop cleanly, and ZooKeeper still has its /brokers/ids/{}: a new process exits when it finds that",
               c.node.name()))
        .retryable = true;
  }
  return out;
}

constexpr Rule still_registered_rule{
    .id = "cluster.still-registered",
    .when = [](const Operation& it) { return it.happens_at_boot() || (it.stops && it.starts); },
    .applies = has_died_in_zookeeper_mode,
    .needs = {Need::znodes},
    .draws_on = {Probe::identity, Probe::contents},
    .draws_on_peers = {Probe::config},
    .check = still_registered,
    .summary = "ZooKeeper still holds the registration of a broker that died",
    .why = "The znode stays until the old session ends, after zookeeper.session.timeout.ms.",
    .remedy =
        "wait until the session ends, 18 seconds by default, and ask again with new facts; --host with --wait 600 does both. If the znode stays, another broker has this broker.id",
    .cause = Cause::identity,
    .log_lines = {"Error while creating ephemeral at /brokers/ids/"},
};

}  // namespace

Rules cluster_registration_rules() { return {still_registered_rule}; }

}  // namespace preflight
