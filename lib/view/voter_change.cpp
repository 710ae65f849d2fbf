#include "preflight/view/voter_change.hpp"

#include "preflight/base/unicode.hpp"
#include "preflight/view/command.hpp"
#include "preflight/view/release.hpp"

namespace preflight {
namespace {

// Through a broker these requests can go on reaching a former leader.
constexpr std::string_view quorum_tool =
    R"(kafka-metadata-quorum.sh --bootstrap-controller "$CONTROLLER")";

struct Address {
  std::string_view host;
  std::string_view port;
};

Address address_in(std::string_view text) {
  const auto colon = std::min(text.rfind(':'), text.size());
  return {text.substr(0, colon), text.substr(std::min(colon + 1, text.size()))};
}

/// Each is host:port, and its host may be empty.
Strings own_addresses(const Node& node) {
  const auto& values = node.facts.config.values;
  Strings found;
  if (node.is_zookeeper()) {
    const auto line = setting(values, fmt::format("server.{}", node.id.value_or(0)));
    const auto client = cut(line, ';').second;
    for (const auto& port : {setting(values, "clientPort"), setting(values, "secureClientPort"),
                             std::string(client.substr(client.rfind(':') + 1))})
      found.push_back(fmt::format("{}:{}", cut(line, ':').first, port));
    return found;
  }
  for (const auto& listener :
       list_items(setting(values, "listeners") + "," + setting(values, "advertised.listeners")))
    found.push_back(listener.substr(listener.rfind('/') + 1));
  return found;
}

}  // namespace

bool joins_by_itself(const Node& controller) {
  return controller.kafka.has_auto_join &&
         parse_flag(setting(judged_values(controller), auto_join_key)).value_or(false);
}

bool is_address_of(const Node& node, std::string_view address, const Node& asker) {
  const auto wanted = address_in(address);
  const bool is_its_host = wanted.host == node.facts.host ||
                           (wanted.host == "localhost" && asker.facts.host == node.facts.host);
  return std::ranges::any_of(own_addresses(node), [&](const std::string& text) {
    const auto own = address_in(text);
    return !own.port.empty() && own.port == wanted.port && (is_its_host || own.host == wanted.host);
  });
}

Strings first_addresses(const Node& asker, NodeKind kind) {
  const auto& settings = asker.settings;
  if (!asker.is_kafka()) return {};
  if (kind == NodeKind::zookeeper) {
    return settings.zookeeper_mode || settings.migration_enabled
               ? list_items(cut(settings.zookeeper_connect, '/').first)
               : Strings();
  }
  auto addresses = list_items(setting(asker.facts.config.values, bootstrap_servers_key));
  if (!addresses.empty()) return addresses;
  for (const auto& voter : list_items(setting(asker.facts.config.values, voters_key)))
    addresses.emplace_back(cut(voter, '@').second);
  return addresses;
}

std::string remove_voter_command(const Voter& seat) {
  // A directory id can begin with a dash.
  return fmt::format("{} remove-controller --controller-id {} --controller-directory-id={}",
                     quorum_tool, seat.id, shell_word(seat.directory_id));
}

std::string take_seat_command(const Node& controller, const Quorum& quorum) {
  const auto* seat = quorum.seat_of(controller);
  // The tool reads the new directory id from the config's metadata directory.
  return fmt::format("{}{} --command-config {} add-controller",
                     seat == nullptr ? "" : remove_voter_command(*seat) + " && ", quorum_tool,
                     config_word(controller));
}

std::string unregister_controller_command(const Cluster& cluster, std::int32_t id) {
  const auto* authority = cluster.authority();
  if (authority == nullptr ||
      authority->metadata()->metadata_level() < metadata_level_of("4.4-IV2"))
    return {};
  return fmt::format(
      R"(kafka-cluster.sh unregister-controller --bootstrap-controller "$CONTROLLER" --id {})", id);
}

std::string make_dynamic_command(const Context& c) {
  const auto raise = fmt::format(
      R"(kafka-features.sh --bootstrap-server "$BROKER" upgrade --feature {}=1)", kraft_version);
  return c.node.facts.config.path.empty()
             ? raise
             : fmt::format("{} -- {}", command_on_node(c, operations::finalize, {}), raise);
}

}  // namespace preflight
