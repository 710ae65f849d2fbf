#include "migration_edits.hpp"

#include "preflight/releases/settings.hpp"
#include "preflight/view/dry_run.hpp"
#include "preflight/view/migration.hpp"
#include "preflight/view/voter_change.hpp"

namespace preflight {
namespace {

constexpr const char* protocol_map = "listener.security.protocol.map";
constexpr const char* controller_listeners = "controller.listener.names";
constexpr const char* kraft_authorizer = "org.apache.kafka.metadata.authorizer.StandardAuthorizer";

std::string value_of(const Node& node, const std::string& key) {
  const auto value = setting(node.facts.config.values, key);
  return contains(value, hidden_mark) ? "" : value;
}

ConfigEdit set_to(std::string key, std::string value, std::string otherwise) {
  if (value.empty()) return {.key = std::move(key), .unknown = std::move(otherwise)};
  return {std::move(key), std::move(value)};
}

/// "" unless there are controllers, and all have the same.
std::string controllers_value(const Cluster& cluster, const std::string& key) {
  const auto controllers = cluster.controllers();
  if (controllers.empty()) return {};
  const auto value = value_of(*controllers.front(), key);
  const auto sorted_items = [](const std::string& list) {
    auto items = list_items(list);
    std::ranges::sort(items);
    return items;
  };
  const bool agree = std::ranges::all_of(controllers, [&](const Node* node) {
    return sorted_items(value_of(*node, key)) == sorted_items(value);
  });
  return agree ? value : "";
}

/// Gives `node` the security protocols that `owner` has for these listeners.
void map_listeners(const Node& node, const Node& owner, const Strings& listeners, Edits& edits) {
  auto entries = list_items(value_of(node, protocol_map));
  if (entries.empty()) {
    // A map that is set replaces all of Kafka's default.
    for (const auto protocol : security_protocols)
      entries.push_back(fmt::format("{0}:{0}", protocol));
    for (const auto& name : list_items(value_of(node, controller_listeners))) {
      if (!has(listener_names(join(entries)), lower_case(name)))
        entries.push_back(name + ":PLAINTEXT");
    }
  }
  bool changed = false;
  for (const auto& name : listeners) {
    const auto protocol = protocol_of(owner, name);
    const auto own = protocol_of(node, name);
    if (!protocol.empty() && lower_case(own) == lower_case(protocol)) continue;
    if (protocol.empty() || !own.empty()) {
      edits.push_back(
          {.key = protocol_map,
           .unknown = fmt::format(
               "a map that gives the listener {} the security protocol that it has on node {}",
               name, owner.name())});
      return;
    }
    entries.push_back(fmt::format("{}:{}", name, protocol));
    changed = true;
  }
  if (changed) edits.push_back({protocol_map, join(entries, ",")});
}

ConfigEdit set_id(const Context& c, std::string key, std::string replaces = {}) {
  auto edit = set_to(std::move(key), c.node.id ? std::to_string(*c.node.id) : "",
                     "the id in its meta.properties");
  if (c.node.facts.config.values.contains(replaces)) edit.replaces = std::move(replaces);
  return edit;
}

ConfigEdit set_zookeeper(const Context& c) {
  return set_to("zookeeper.connect", zookeeper_connect(c.cluster),
                "the value that the cluster has used so far, including its chroot");
}

void swap_authorizer(const Node& node, std::string_view from, std::string to, Edits& edits) {
  if (value_of(node, authorizer_key).ends_with(from))
    edits.push_back({authorizer_key, std::move(to)});
}

}  // namespace

Edits edits_to_begin(const Context& c) {
  const auto* broker = zookeeper_mode_broker(c.cluster);
  const auto listener = broker == nullptr ? "" : broker->settings.inter_broker_listener;
  Edits edits{
      {migration_flag, "true"},
      set_to("zookeeper.connect", broker == nullptr ? "" : value_of(*broker, "zookeeper.connect"),
             "the brokers' value, including its chroot"),
      set_to("inter.broker.listener.name", listener,
             "the listener that the brokers use among themselves")};
  if (broker != nullptr && !has(security_protocols, listener)) {
    edits.push_back({.key = protocol_map,
                     .unknown = fmt::format("a map that also has {}:{} as an entry", listener,
                                            protocol_of(*broker, listener))});
  }
  if (const auto* guarded = broker_with_authorizer(c.cluster)) {
    const bool is_kafkas = value_of(*guarded, authorizer_key).ends_with(".AclAuthorizer");
    edits.push_back(set_to(authorizer_key, is_kafkas ? kraft_authorizer : "",
                           "the KRaft version of the brokers' authorizer"));
  }
  return edits;
}

Edits edits_into_migration_mode(const Context& c) {
  constexpr const char* theirs = "the controllers' value, which must be the same on all of them";
  const auto servers = controllers_value(c.cluster, bootstrap_servers_key);
  const auto static_voters = controllers_value(c.cluster, voters_key);
  const auto listeners = controllers_value(c.cluster, controller_listeners);
  Edits edits{{migration_flag, "true"},
              static_voters.empty() && !servers.empty() ? ConfigEdit{bootstrap_servers_key, servers}
                                                        : set_to(voters_key, static_voters, theirs),
              set_to(controller_listeners, listeners, theirs)};
  if (listeners.empty()) {
    edits.push_back(
        {.key = protocol_map, .unknown = "a map that also has the controllers' listener"});
  } else {
    map_listeners(c.node, *c.cluster.controllers().front(), list_items(listeners), edits);
  }
  if (!c.node.settings.id) {
    edits.push_back(set_id(c, "broker.id"));
    edits.push_back({"broker.id.generation.enable", "false"});
  }
  return edits;
}

Edits edits_into_kraft_mode(const Context& c) {
  // The other zookeeper.* settings do no harm, and a rollback needs them.
  Edits edits{{"process.roles", "broker"},
              set_id(c, "node.id", "broker.id"),
              {migration_flag},
              {"zookeeper.connect"},
              {protocol_key},
              {"control.plane.listener.name"}};
  swap_authorizer(c.node, ".AclAuthorizer", kraft_authorizer, edits);
  return edits;
}

Edits edits_to_finalize() { return {{migration_flag}, {"zookeeper.connect"}}; }

Edits edits_back_to_migration_mode(const Context& c) {
  const auto level = quorum_level(c);
  Edits edits{{"process.roles"},
              set_id(c, "broker.id", "node.id"),
              {migration_flag, "true"},
              set_zookeeper(c),
              set_to(protocol_key, level ? metadata_level_name(*level) : "",
                     "the quorum's metadata.version")};
  swap_authorizer(c.node, ".StandardAuthorizer", "kafka.security.authorizer.AclAuthorizer", edits);
  return edits;
}

Edits edits_back_to_zookeeper_mode() {
  return {{migration_flag}, {controller_listeners}, {voters_key}, {bootstrap_servers_key}};
}

}  // namespace preflight
