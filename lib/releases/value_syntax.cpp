#include "value_syntax.hpp"

#include <cmath>
#include <cstdlib>
#include <map>

#include "preflight/base/java_double.hpp"
#include "preflight/base/names.hpp"
#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"

namespace preflight {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view host_letters = "abcdefghijklmnopqrstuvwxyz0123456789-%._:";

std::string describe_range(std::string_view range) {
  const auto [low, high] = cut(range, ':');
  if (low == high) return std::string(low);
  if (low.empty() || high.empty())
    return fmt::format("at {} {}{}", low.empty() ? "most" : "least", low, high);
  return fmt::format("from {} to {}", low, high);
}

template <class Parse>
std::string demand_on_range(const Setting& setting, std::string_view value, Parse parse) {
  Strings ranges;
  for (const auto range : words(setting.allowed)) {
    const auto [low, high] = cut(range, ':');
    // In this form, since NaN passes Kafka's check too.
    const bool is_outside = (!low.empty() && parse(value) < parse(low)) ||
                            (!high.empty() && parse(value) > parse(high));
    if (!is_outside) return "";
    ranges.push_back(describe_range(range));
  }
  return join(ranges, " or ");
}

struct Address {
  std::string host;
  std::int32_t port = 0;
};

/// The end of SocketServerConfigs.URI_PARSE_REGEXP: [host]:port, with or without each bracket.
std::optional<Address> parse_address(std::string_view text) {
  const auto colon = text.rfind(':');
  if (colon == npos || text.find_first_not_of("-0123456789", colon + 1) != npos)
    return std::nullopt;
  auto host = lower_case(text.substr(0, colon));
  if (host.starts_with('[')) host.erase(0, 1);
  if (host.ends_with(']')) host.pop_back();
  const auto port = parse_java_int(text.substr(colon + 1));
  if (!port || host.find_first_not_of(host_letters) != npos) return std::nullopt;
  return Address{host, *port};
}

/// CoreUtils.listenerListToEndPoints. An IPv4 and an IPv6 address may share a port.
std::string demand_on_listeners(const Setting& setting, std::string_view value) {
  Strings seen;
  Strings names;
  std::map<std::pair<std::int32_t, bool>, int> users;
  for (const auto& item : list_items(value)) {
    if (setting.type == ValueType::list && has(seen, item)) continue;
    const auto slashes = item.rfind("://");
    const auto address = slashes == npos ? std::nullopt : parse_address(item.substr(slashes + 3));
    if (!address) return "a list of NAME://host:port";
    if (setting.name == "advertised.listeners" && address->host == "0.0.0.0")
      return "a list of addresses that clients can reach, which 0.0.0.0 is not";
    if (has(names, lower_case(item.substr(0, slashes)))) return "a list with no name in it twice";
    if (setting.name == "listeners" && address->port != 0 &&
        ++users[{address->port, contains(address->host, ":")}] > 1)
      return "a list with no port in it twice";
    seen.push_back(item);
    names.push_back(lower_case(item.substr(0, slashes)));
  }
  return "";
}

/// Csv.parseCsvMap: each item is cut at its last colon, and empty items may only trail.
template <class Fits>
bool is_a_map(std::string_view value, Fits fits) {
  auto items = trimmed_items(value);
  while (!items.empty() && items.back().empty()) items.pop_back();
  return std::ranges::all_of(items, [&](std::string_view item) {
    const auto colon = item.rfind(':');
    return colon != npos &&
           fits(lower_case(trim(item.substr(0, colon))), lower_case(trim(item.substr(colon + 1))));
  });
}

bool maps_to_a_protocol(const std::string& /*listener*/, const std::string& protocol) {
  return has(name_list("plaintext", "ssl", "sasl_plaintext", "sasl_ssl"), protocol);
}

bool maps_to_a_count(const std::string& host, const std::string& count) {
  return host.find_first_not_of(host_letters) == npos && parse_java_int(count);
}

/// Utils.getHost and Utils.getPort, which in Kafka 3.9 skip whatever precedes the host.
bool is_a_server(std::string_view item, bool is_strict) {
  const auto slashes = item.find("://");
  const auto after_scheme = slashes == npos ? 0 : slashes + 3;
  const auto start = is_strict ? after_scheme : std::min(item.rfind(':'), item.size());
  const auto address = parse_address(item.substr(start));
  constexpr int highest_port = 65535;
  return address && address->port >= 0 && address->port <= highest_port;
}

}  // namespace

std::vector<std::string_view> trimmed_items(std::string_view value) {
  if (value.empty()) return {};
  auto items = split(value, ',');
  std::ranges::transform(items, items.begin(), trim);
  return items;
}

std::string demand_on_number(const Setting& setting, std::string_view value) {
  if (setting.type == ValueType::fraction)
    return parse_java_double(value) ? demand_on_range(setting, value, parse_java_double)
                                    : "a number";
  const auto number = parse_java_long(value);
  if (!number) return "a whole number";
  const std::int64_t most = setting.type == ValueType::int16 ? INT16_MAX : INT32_MAX;
  if (setting.type != ValueType::int64 && (*number > most || *number < -most - 1))
    return fmt::format("a whole number from {} to {}", -most - 1, most);
  return demand_on_range(setting, value, parse_java_long);
}

std::string demand_on_syntax(const Setting& setting, KafkaVersion version, std::string_view value) {
  const auto name = setting.name;
  if (name == "listeners" || name == "advertised.listeners")
    return demand_on_listeners(setting, value);
  if (name == "listener.security.protocol.map" &&
      (list_items(value).empty() || !is_a_map(value, maps_to_a_protocol)))
    return "a list of NAME:PROTOCOL, with PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL as the protocol";
  if (name == "max.connections.per.ip.overrides" && !is_a_map(value, maps_to_a_count))
    return "a list of host:count";
  const bool lists_voters = name == "controller.quorum.voters";
  const auto is_valid = [&](std::string_view item) {
    return is_a_server(lists_voters ? cut(item, '@').second : item,
                       !lists_voters && version.line() != KafkaVersion{3, 9});
  };
  if ((lists_voters || name == "controller.quorum.bootstrap.servers") &&
      !std::ranges::all_of(trimmed_items(value), is_valid))
    return lists_voters ? "a list of id@host:port" : "a list of host:port";
  return "";
}

std::string harmless_number(std::string_view value) {
  constexpr std::size_t longest = 24;
  if (const auto number = parse_java_long(value))
    return value.size() <= longest ? std::string(value) : std::to_string(*number);
  constexpr std::size_t longest_unit = 3;
  const auto unit =
      value.substr(std::min(value.find_first_not_of("+-.,_ 0123456789"), value.size()));
  const bool is_plain = value.size() <= longest && unit.size() <= longest_unit && unit != value;
  if (is_plain) return std::string(value);
  const auto fraction = parse_java_double(value);
  if (!fraction) return std::string(hidden_mark);
  if (std::isinf(*fraction)) return *fraction < 0 ? "-Infinity" : "Infinity";
  return std::isnan(*fraction) ? "NaN" : fmt::format("{:e}", *fraction);
}

}  // namespace preflight
