// What keeps a new quorum from electing its first leader.
#include "preflight/rules/rule.hpp"
#include "preflight/view/dry_run.hpp"
#include "preflight/view/migration.hpp"

namespace preflight {
namespace {

bool voters_are_anonymous(const Context& c) {
  const auto listeners = list_items(c.setting("controller.listener.names"));
  const auto& others = c.node.facts.config.other_values;
  const bool has_own_principals = !others || std::ranges::any_of(*others, [](const auto& each) {
    return each.first.ends_with("principal.builder.class");
  });
  return !listeners.empty() && !has_own_principals &&
         lower_case(protocol_of(c.node, listeners.front())) == "plaintext";
}

Outcome unauthorized_voters(const Context& c) {
  const auto users = c.node.facts.config.super_users;
  // Before a migration's copy there is no ACL that could let anyone else in.
  const bool bars_brokers =
      begins_migration(c, c.node) && !parse_flag(c.setting(authorizer_flag)).value_or(false);
  const bool bars_voters = c.node.voters().size() > 1;
  if (!users || (!bars_voters && !bars_brokers) ||
      !c.setting(authorizer_key).ends_with(".StandardAuthorizer"))
    return not_applicable();
  const bool anonymous = voters_are_anonymous(c);
  Outcome out;
  if (users == SuperUsers::anonymous || (users == SuperUsers::others && !anonymous)) return out;
  // A leader that is already there has loaded the ACLs, and lets the others in by them.
  const bool founds =
      (c.request.new_cluster || begins_migration(c, c.node)) && c.cluster.authority() == nullptr;
  std::string_view harm =
      "The authorizer will reject the controllers' votes once all controllers have been stopped. "
      "The quorum then gets no leader again.";
  if (bars_brokers)
    harm =
        "The authorizer will let no broker register, so the migration of the metadata from ZooKeeper never begins.";
  if (bars_voters && founds)
    harm = "The authorizer will reject the controllers' votes, so the quorum never gets a leader.";
  auto& finding = out.add(
      refuse_if(founds || bars_brokers), c.node.config_subject(),
      fmt::format("super.users {}. {}",
                  users == SuperUsers::nobody ? "is not set" : "lacks User:ANONYMOUS", harm));
  if (anonymous)
    finding.remedy =
        "On every controller, add User:ANONYMOUS to super.users, because that is the principal of every connection to a PLAINTEXT listener. "
        "Or use SSL or SASL on the controller listener, and add the controllers' and the brokers' principals to super.users instead.";
  return out;
}

constexpr Rule unauthorized_voters_rule{
    .id = "quorum.unauthorized-voters",
    .applies = [](const Context& c) { return c.node.settings.controller; },
    .needs = {Need::config},
    .draws_on = {Probe::metadata},
    .check = unauthorized_voters,
    .summary = "The controllers' authorizer rejects the cluster's own nodes.",
    .why =
        "Until StandardAuthorizer has loaded the metadata log, it accepts only the principals in super.users, even with allow.everyone.if.no.acl.found=true. "
        "It loads the log only after the quorum has a leader.",
    .example =
        "Three new controllers have StandardAuthorizer, a PLAINTEXT controller listener and no super.users. "
        "They reject each other's requests with AuthorizerNotReadyException, and never elect a leader.",
    .remedy =
        "On every controller, add the controllers' and the brokers' principals to super.users, with semicolons between them.",
    .source = "StandardAuthorizerData.authorize",
    .hints = {{"AuthorizerNotReadyException", Cause::config}},
};

Outcome never_led(const Context& c) {
  const auto controllers = migrating_controllers(c);
  if (controllers.empty() || !std::ranges::all_of(controllers, &Node::running))
    return not_applicable();
  Outcome out;
  const auto has_no_log = [](const Node* node) {
    return node->facts.probed.contains(Probe::metadata) && node->metadata() == nullptr;
  };
  if (std::ranges::all_of(controllers, has_no_log)) {
    out.refuse(controllers.front()->metadata_path(),
               "The controllers are running, but have not elected a leader yet. "
               "A broker in migration mode waits for a leader, and exits if none is elected.")
        .retryable = true;
  }
  return out;
}

constexpr Rule never_led_rule{
    .id = "quorum.never-led",
    .when = before_a_migration,
    .applies = copy_is_ahead,
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = never_led,
    .summary = "The controllers of a migration have not elected their first leader.",
    .why =
        "A broker that is restarted with zookeeper.metadata.migration.enable=true serves no client until it has registered with the active controller.",
    .example =
        "A firewall blocks port 9093 between three new controllers, so they run but elect no leader. "
        "You restart broker 1 for the migration. "
        "It cannot register, and exits.",
    .remedy =
        "Wait until the controllers have elected a leader. "
        "If that does not happen, read the controllers' logs. "
        "Check that a majority of the nodes in controller.quorum.voters are running and can reach each other.",
    .source = "KIP-866; BrokerLifecycleManager",
    .across_nodes = true,
};

}  // namespace

Rules quorum_founding_rules() { return {unauthorized_voters_rule, never_led_rule}; }

}  // namespace preflight
