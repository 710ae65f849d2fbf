#include "preflight/config/listeners.hpp"

#include "preflight/config/kafka_settings.hpp"

namespace preflight {

std::string protocol_in(const Settings& values, std::string_view listener) {
  const auto map = list_items(setting(values, "listener.security.protocol.map"));
  for (const auto& entry : map) {
    const auto [name, protocol] = cut(entry, ':');
    if (lower_case(trim(name)) == lower_case(listener)) return std::string(trim(protocol));
  }
  if (!map.empty()) return {};
  for (const auto protocol : security_protocols) {
    if (lower_case(protocol) == lower_case(listener)) return std::string(protocol);
  }
  const bool is_for_the_quorum = has(
      list_items(lower_case(setting(values, "controller.listener.names"))), lower_case(listener));
  return is_for_the_quorum ? "PLAINTEXT" : "";
}

Strings listener_names(std::string_view list) {
  Strings names;
  for (const auto& item : list_items(lower_case(list)))
    names.emplace_back(trim(cut(item, ':').first));
  return names;
}

}  // namespace preflight
