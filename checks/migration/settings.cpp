// The listeners, authorizers and roles that do not fit a step of the migration.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/migration.hpp"

namespace preflight {
namespace {

Outcome listener_conflict(const Context& c) {
  const auto& settings = c.node.settings;
  const auto names = list_items(lower_case(c.setting("controller.listener.names")));
  if (names.empty() || (settings.zookeeper_mode && !settings.migration_enabled))
    return not_applicable();
  const auto mapped = listener_names(c.setting("listener.security.protocol.map"));
  const auto own = listener_names(c.setting("listeners"));
  Outcome out;
  const auto to_brokers = c.setting("inter.broker.listener.name");
  if (settings.controller && settings.migration_enabled && !to_brokers.empty() &&
      protocol_of(c.node, to_brokers).empty()) {
    out.refuse(
           c.node.config_subject(),
           fmt::format(
               "listener.security.protocol.map has no entry for {}, the listener on which this controller reaches the brokers during the migration. "
               "This controller will exit at startup.",
               to_brokers))
        .remedy = fmt::format(
        "Add {} to listener.security.protocol.map, with the security protocol that it has on the brokers.",
        to_brokers);
  }
  for (const auto& name : names) {
    if (!mapped.empty() && !has(mapped, name)) {
      out.refuse(
          c.node.config_subject(),
          fmt::format("listener.security.protocol.map has no entry for the controller listener {}. "
                      "This node will exit at startup.",
                      name));
    } else if (settings.broker_only() && has(own, name) &&
               (!settings.zookeeper_mode || c.operation().migrates)) {
      out.refuse(c.node.config_subject(),
                 fmt::format("The setting listeners includes the controller listener {}. "
                             "In KRaft mode, this broker will exit at startup.",
                             name));
    }
  }
  return out;
}

constexpr Rule listener_conflict_rule{
    .id = "migration.listener-conflict",
    .needs = {Need::config},
    .check = listener_conflict,
    .summary = "The controller listener is not configured as KRaft requires.",
    .why =
        "Every node must know the security protocol of the controller listener. "
        "Only a controller may listen on it.",
    .example =
        "You add controller.listener.names=CONTROLLER to a broker that has listener.security.protocol.map=INTERNAL:SSL in its config. "
        "The map has no entry for CONTROLLER, so the broker exits at startup.",
    .remedy =
        "Add the controller listener to listener.security.protocol.map. "
        "On a broker, do not include it in the setting listeners.",
    .source = "KafkaConfig.validateValues",
    .log_lines = {"No security protocol defined for listener",
                  "defined in controller.listener.names not found",
                  "must not contain a value appearing in the 'listeners'"},
};

Outcome wrong_authorizer(const Context& c) {
  const auto& node = c.node;
  const auto name = c.setting("authorizer.class.name");
  if (name.empty()) return not_applicable();
  const bool of_zookeeper = name.ends_with(".AclAuthorizer");
  const bool of_kraft = name.ends_with(".StandardAuthorizer");
  Outcome out;
  if (will_run_flagged(c) && !node.kafka.migrates_with_authorizer) {
    out.refuse(node.config_subject(),
               "Kafka " + node.version.text() + " cannot migrate a broker that has an authorizer.")
        .remedy = "Upgrade to Kafka 3.9 first, and keep the authorizer.";
  } else if (node.settings.zookeeper_mode
                 ? of_kraft
                 : of_zookeeper && node.settings.zookeeper_connect.empty()) {
    out.refuse(
        node.config_subject(),
        fmt::format("{} belongs to the other mode. A {} does not start with this authorizer.", name,
                    node.role()));
  } else if ((node.settings.zookeeper_mode ? c.operation().migrates : c.operation().rolls_back) &&
             node.settings.broker) {
    out.warn(node.config_subject(),
             of_zookeeper || of_kraft
                 ? name +
                       " must be replaced in the same restart that changes the mode. "
                       "The patch that -o patch prints does that."
                 : name +
                       " must work in the other mode too. "
                       "If it does not, replace it in the same restart that changes the mode.");
  }
  return out;
}

constexpr Rule wrong_authorizer_rule{
    .id = "migration.wrong-authorizer",
    .needs = {Need::config},
    .check = wrong_authorizer,
    .summary = "The authorizer does not match the mode of the node.",
    .why =
        "AclAuthorizer needs ZooKeeper, and StandardAuthorizer needs the KRaft metadata. "
        "Kafka's own rollback steps do not mention this.",
    .example =
        "You move broker 1 to KRaft mode and remove zookeeper.connect, but leave AclAuthorizer in its config. "
        "The authorizer has no ZooKeeper to connect to, and the broker does not start.",
    .remedy =
        "For authorizer.class.name, use kafka.security.authorizer.AclAuthorizer in ZooKeeper mode, and org.apache.kafka.metadata.authorizer.StandardAuthorizer in KRaft mode.",
    .source = "AclAuthorizer.configure; StandardAuthorizer; KafkaConfig.validateValues",
    .log_lines = {"does not yet support authorizers", "AclAuthorizer.configure"},
};

Outcome combined_mode(const Context& c) {
  const auto& settings = c.node.settings;
  Outcome out;
  if (settings.broker && settings.controller && settings.migration_enabled &&
      c.phase.phase == Phase::pre_migration) {
    out.refuse(
        c.node.config_subject(),
        "This node is both controller and broker. "
        "Its broker cannot register until the copy to KRaft is done, so the node will exit.");
  }
  return out;
}

constexpr Rule combined_mode_rule{
    .id = "migration.combined-mode",
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = combined_mode,
    .summary = "A controller for the migration is also a broker.",
    .why =
        "Kafka accepts this config, but no KRaft broker may register before the copy from ZooKeeper is done.",
    .example =
        "To save machines, you start the new controller with process.roles=broker,controller. "
        "Its own broker is rejected with \"Controller is in pre-migration mode\", and the node exits.",
    .remedy = "Run the controllers for the migration with process.roles=controller alone.",
    .source = "ClusterControlManager.registerBroker",
    .log_lines = {"Controller is in pre-migration mode"},
    .supersedes = {"migration.unproven-zookeeper"},
};

}  // namespace

Rules migration_settings_rules() {
  return {listener_conflict_rule, wrong_authorizer_rule, combined_mode_rule};
}

}  // namespace preflight
