// The secrets and the authorizer that a migration's controllers must share with the brokers.
#include "preflight/rules/rule.hpp"
#include "preflight/view/dry_run.hpp"

namespace preflight {
namespace {

/// "" where the node has the secret and its mark is not known, or its facts do not say.
std::optional<std::string> mark_of(const Node& node, const char* secret) {
  const auto& marks = node.facts.config.secret_marks;
  if (!marks) return "";
  return marks->contains(secret) ? std::optional(marks->at(secret)) : std::nullopt;
}

/// One broker for each value of the secret, among those that `counts` accepts.
template <class Counts>
std::map<std::string, const Node*> brokers_by_mark(const Cluster& cluster, const char* secret,
                                                   Counts counts) {
  std::map<std::string, const Node*> found;
  for (const auto& node : cluster.nodes()) {
    const auto mark = node.is_broker() && counts(node) ? mark_of(node, secret) : std::nullopt;
    if (mark && !mark->empty()) found.emplace(*mark, &node);
  }
  return found;
}

bool leads_into_dual_write(const Context& c) {
  return copy_is_ahead(c) || (c.phase.phase == Phase::dual_write && !c.operation().rolls_back &&
                              !c.operation().finalizes && !migrating_controllers(c).empty());
}

Outcome undecodable_password(const Context& c) {
  const auto* encrypted = znodes_with(c.cluster, Content::encrypted_setting);
  Outcome out;
  if (encrypted == nullptr) return out;
  const auto owners = brokers_by_mark(c.cluster, encoder_secret, [&](const Node& broker) {
    return encrypted->count > std::ssize(encrypted->examples) ||
           std::ranges::any_of(encrypted->examples, [&](const Example& znode) {
             return znode.path == "/config/brokers/" + broker.name();
           });
  });
  const auto [path, key] = encrypted->first();
  const auto subject = c.cluster.znodes()->chroot + path;
  if (owners.size() > 1) {
    out.refuse(subject,
               fmt::format("Brokers {} and {} encrypt their passwords with different values of {}. "
                           "A controller has only one value, so the copy to KRaft will fail.",
                           owners.begin()->second->name(), owners.rbegin()->second->name(),
                           encoder_secret))
        .remedy = fmt::format(
        "Give all brokers the same {}. "
        "On each broker where it changes, set password.encoder.old.secret to the current value, and restart that broker.",
        encoder_secret);
    return out;
  }
  for (const auto* controller : migrating_controllers(c)) {
    const auto mark = mark_of(*controller, encoder_secret);
    if (!mark) {
      out.refuse(
             subject,
             fmt::format(
                 "{} is stored encrypted, and controller {} has no {}. {}", key, controller->name(),
                 encoder_secret,
                 c.phase.copy_is_done()
                     ? "When it becomes the active controller, it will write the password to ZooKeeper in plain text. "
                       "Brokers cannot use it in that form."
                     : "The copy to KRaft will store the encrypted text as the password, without any error."))
          .node = controller->name();
    } else if (mark->empty() || owners.empty()) {
      out.warn(subject,
               fmt::format(
                   "{} is stored encrypted. "
                   "The facts do not show whether it was encrypted with the {} of controller {}.",
                   key, encoder_secret, controller->name()))
          .node = controller->name();
    } else if (!owners.contains(*mark)) {
      out.refuse(subject,
                 fmt::format(
                     "{} is stored encrypted, and controller {} has a different {} than broker {}. "
                     "The controller will fail on this password.",
                     key, controller->name(), encoder_secret, owners.begin()->second->name()))
          .node = controller->name();
    }
  }
  return out;
}

constexpr Rule undecodable_password_rule{
    .id = "migration.undecodable-password",
    .nodes = every_node,
    .applies = leads_into_dual_write,
    .needs = {Need::dry_run},
    .draws_on_peers = {Probe::config},
    .check = undecodable_password,
    .summary = "A controller for the migration cannot decrypt the brokers' dynamic passwords.",
    .why =
        "ZooKeeper stores dynamic passwords encrypted with the broker's password.encoder.secret. "
        "The metadata log stores them in plain text. "
        "A controller without a secret copies the encrypted text. "
        "A controller with a different secret exits.",
    .example =
        "You once set the ssl.key.password of a listener on broker 1 with kafka-configs.sh. "
        "The new controllers have no password.encoder.secret. "
        "The migration reports success, but the metadata log has the encrypted text in place of the password.",
    .remedy =
        "Set password.encoder.secret on every controller to the brokers' value. "
        "Then restart each controller that is running.",
    .source = "PasswordEncoder; ZkConfigMigrationClient",
    .log_lines = {"Password could not be decoded"},
    .across_nodes = true,
};

Outcome token_key_differs(const Context& c) {
  const auto* tokens = znodes_with(c.cluster, Content::delegation_token);
  Outcome out;
  if (tokens == nullptr) return out;
  const auto brokers =
      brokers_by_mark(c.cluster, token_secret, [](const Node& /*any*/) { return true; });
  for (const auto* controller : migrating_controllers(c)) {
    const auto mark = mark_of(*controller, token_secret);
    if (mark && (mark->empty() || brokers.empty() || brokers.contains(*mark))) continue;
    out.warn(
           c.cluster.znodes()->chroot + "/delegation_token/tokens",
           fmt::format("The cluster has delegation tokens, and controller {} has {} {}. "
                       "The tokens are copied to KRaft, but they cannot be renewed in KRaft mode.",
                       controller->name(), mark ? "a different" : "no", token_secret))
        .node = controller->name();
  }
  return out;
}

constexpr Rule token_key_differs_rule{
    .id = "migration.token-key-differs",
    .nodes = every_node,
    .applies = leads_into_dual_write,
    .needs = {Need::dry_run},
    .draws_on_peers = {Probe::config},
    .check = token_key_differs,
    .summary =
        "A controller for the migration does not have the brokers' key for delegation tokens.",
    .why =
        "The HMAC of a token is computed from delegation.token.secret.key. "
        "In KRaft mode, the controller renews and expires tokens.",
    .example =
        "A batch job logs in with a delegation token, and only the brokers have delegation.token.secret.key. "
        "The migration succeeds, but the controller logs \"Invalid key to HMAC computation\". "
        "In KRaft mode the job cannot renew its token.",
    .remedy = "Set delegation.token.secret.key on every controller to the brokers' value.",
    .source = "DelegationTokenManager; DelegationTokenControlManager",
    .log_lines = {"Invalid key to HMAC computation"},
    .across_nodes = true,
};

Outcome missing_authorizer(const Context& c) {
  const auto controllers = migrating_controllers(c);
  if (controllers.empty()) return not_applicable();
  const auto* broker = broker_with_authorizer(c.cluster);
  auto out = resting_on(Need::other_nodes);
  for (const auto* controller : controllers) {
    if (broker == nullptr || !setting(controller->facts.config.values, authorizer_key).empty())
      continue;
    out.add(
           refuse_if(!c.phase.copy_is_done()), controller->config_subject(),
           fmt::format(
               "Broker {} has an authorizer, and this controller has none. "
               "After the copy to KRaft, no ACL can be changed, and any client can create, change and delete topics.",
               broker->name()))
        .node = controller->name();
  }
  return out;
}

constexpr Rule missing_authorizer_rule{
    .id = "migration.missing-authorizer",
    .nodes = every_node,
    .applies = leads_into_dual_write,
    .needs = {Need::config},
    .draws_on_peers = {Probe::config},
    .check = missing_authorizer,
    .summary = "The brokers have an authorizer, but a controller for the migration has none.",
    .why =
        "After the copy to KRaft, brokers forward changes to topics, settings and ACLs to the controller. "
        "Only the controller's authorizer checks those requests.",
    .example =
        "The brokers use AclAuthorizer, and the controllers' config has no authorizer.class.name. "
        "After the copy, a client that may only read the topic orders can delete it.",
    .remedy =
        "Set authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer on the controllers, or use the KRaft version of your own authorizer. "
        "Also give them the brokers' super.users and allow.everyone.if.no.acl.found. "
        "Add the controllers' own principals to super.users. "
        "Then restart each controller that is running.",
    .source = "ControllerApis; AuthHelper",
    .across_nodes = true,
};

}  // namespace

Rules migration_security_rules() {
  return {undecodable_password_rule, token_key_differs_rule, missing_authorizer_rule};
}

}  // namespace preflight
