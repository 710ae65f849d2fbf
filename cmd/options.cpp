#include "options.hpp"

#include <charconv>

#include "preflight/probes/account.hpp"

namespace preflight {
namespace {

std::chrono::milliseconds parse_timeout(std::string_view text) {
  constexpr double longest = 86400;
  double seconds = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds);
  if (error != std::errc() || end != text.end() || !(seconds >= 0.1 && seconds <= longest)) {
    throw UsageError(
        fmt::format("--timeout is \"{}\", but must be from 0.1 to {} seconds", text, longest));
  }
  return std::chrono::milliseconds(static_cast<std::int64_t>(seconds * 1000));
}

}  // namespace

NodeQuery node_query(const Arguments& arguments) {
  NodeQuery query{.config_path = arguments.value("config").value_or(""),
                  .overrides = arguments.values("override"),
                  .environment = arguments.environment};
  if (arguments.value("config") == "") throw UsageError("--config is empty");
  if (const auto user = arguments.value("user")) query.user = parse_account(*user);
  if (const auto timeout = arguments.value("timeout")) query.timeout = parse_timeout(*timeout);
  if (const auto version = arguments.value("kafka-version")) {
    query.version = KafkaVersion::parse(*version);
    if (!query.version)
      throw UsageError("--kafka-version is \"" + *version + "\", but must be X.Y or X.Y.Z");
  }
  return query;
}

Request gate_request(const Arguments& arguments, Gate gate) {
  Request request{.gate = gate,
                  .cluster_id = arguments.value("cluster-id"),
                  .new_cluster = arguments.flag("new-cluster"),
                  .ignore_formatted = arguments.flag("ignore-formatted"),
                  .now_ms = now_ms()};
  if (const auto phase = arguments.value("phase")) request.phase = choice<Phase>("--phase", *phase);
  return request;
}

}  // namespace preflight
