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
    out.refuse(
           subject,
           fmt::format(
               "brokers {} and {} encrypt their passwords with different values of {}. A controller has only one, so the copy fails",
               owners.begin()->second->name(), owners.rbegin()->second->name(), encoder_secret))
        .remedy = fmt::format(
        "give all brokers the same {}: on each that changes, set password.encoder.old.secret to its present value, and restart it",
        encoder_secret);
    return out;
  }
  for (const auto* controller : migrating_controllers(c)) {
    const auto mark = mark_of(*controller, encoder_secret);
    if (!mark) {
      out.refuse(
             subject,
             fmt::format(
                 "{} is stored encrypted, and controller {} has no {}: {}", key, controller->name(),
                 encoder_secret,
                 c.phase.copy_is_done()
                     ? "once it leads, it writes the password to ZooKeeper in the clear, where brokers cannot use it"
                     : "the copy stores the ciphertext as the password, with no error"))
          .node = controller->name();
    } else if (mark->empty() || owners.empty()) {
      out.warn(
             subject,
             fmt::format(
                 "{} is stored encrypted, and the facts do not show whether the {} of controller {} is the one that it was encrypted with",
                 key, encoder_secret, controller->name()))
          .node = controller->name();
    } else if (!owners.contains(*mark)) {
      out.refuse(
             subject,
             fmt::format(
                 "{} is stored encrypted, and controller {} has another {} than broker {}: it fails on the password",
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
    .summary = "a migration's controller cannot decrypt the brokers' dynamic passwords",
    .why =
        "ZooKeeper holds dynamic passwords encrypted with the broker's password.encoder.secret, and the metadata log holds them in the clear. "
        "With no secret the controller copies the ciphertext; with another one it exits.",
    .remedy =
        "set password.encoder.secret on every controller to the brokers' value, and restart any controller that runs",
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
           fmt::format(
               "there are delegation tokens, and controller {} has {} {}. They are copied, but cannot be renewed in KRaft mode",
               controller->name(), mark ? "another" : "no", token_secret))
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
    .summary = "a migration's controller lacks the key of the delegation tokens",
    .why =
        "A token's HMAC is computed from delegation.token.secret.key, and in KRaft mode the controller renews and expires tokens.",
    .remedy = "set delegation.token.secret.key on every controller to the brokers' value",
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
               "broker {} has an authorizer, and this controller has none. From the copy on, no ACL can be changed, and any client may create, change and delete topics",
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
    .summary = "the brokers have an authorizer, and a migration's controller has none",
    .why =
        "After the copy, brokers forward changes to topics, settings and ACLs to the controller, and only its authorizer judges them.",
    .remedy =
        "set authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer on the controllers, or the KRaft form of your own authorizer. Give them the brokers' super.users and allow.everyone.if.no.acl.found too, add the controllers' own principals to super.users, and restart any controller that runs",
    .across_nodes = true,
};

}  // namespace

Rules migration_security_rules() {
  return {undecodable_password_rule, token_key_differs_rule, missing_authorizer_rule};
}

}  // namespace preflight
