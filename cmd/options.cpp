#include "options.hpp"

#include <charconv>

#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/policy.hpp"
#include "preflight/gate/gate.hpp"
#include "preflight/model/unicode.hpp"
#include "preflight/model/wording.hpp"
#include "preflight/probes/account.hpp"
#include "preflight/probes/file.hpp"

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

std::int64_t parse_rate(const std::string& text) {
  constexpr std::int64_t slowest = 64 << 10;
  const auto digits = text.substr(0, text.find_first_not_of("0123456789"));
  const auto unit = lower_case(text.substr(digits.size()));
  const auto power = unit.empty() ? 0 : std::string_view(" kmg").find(unit.front());
  const auto number = parse_java_int(digits);
  const bool known_unit =
      power <= 3 && (unit.empty() || has(name_list("", "b", "ib"), unit.substr(1)));
  if (!number || !known_unit || std::int64_t{*number} << (10 * power) < slowest) {
    throw UsageError(fmt::format(
        "--rate-limit is \"{}\", but must be bytes a second, from 64K, such as 50M", text));
  }
  return std::int64_t{*number} << (10 * power);
}

ScanOptions scan_options(const Arguments& arguments) {
  constexpr int most_threads = 256;
  ScanOptions options{.deep = arguments.flag("deep"),
                      .recovery_limit_bytes = arguments.policy.thresholds.recovery_limit_bytes};
  if (const auto rate = arguments.value("rate-limit")) options.bytes_per_second = parse_rate(*rate);
  if (const auto text = arguments.value("threads")) {
    const auto threads = parse_java_int(*text).value_or(0);
    if (threads < 1 || threads > most_threads)
      throw UsageError(fmt::format("--threads must be from 1 to {}", most_threads));
    options.threads = static_cast<unsigned>(threads);
  }
  return options;
}

void apply_default(const OptionDefault& given, const Command& command, Arguments& arguments) {
  std::vector<std::string_view> names;
  std::ranges::transform(all_options(), std::back_inserter(names), &Option::name);
  if (!has(names, given.name)) {
    throw UsageError(fmt::format("{}: unknown option {}{}", given.origin, given.name,
                                 suggestion(given.name, names)));
  }
  const auto& option = option_named(given.name);
  const auto reject = [&](std::string_view cause) {
    throw UsageError(fmt::format("{}: {} {}", given.origin, given.name, cause));
  };
  if (has(name_list("policy", "apply", "waive"), given.name))
    reject("cannot be set under [options]");
  if (given.values.size() != 1 && !option.repeatable) reject("takes one value");
  if (option.value.empty() && given.values.front() != "true" && given.values.front() != "false")
    reject("must be true or false");
  if (has(command.options, given.name) &&
      (!option.value.empty() || given.values.front() == "true")) {
    arguments.options.emplace(given.name, given.values);
  }
}

Policy policy_with_options(const Arguments& arguments) {
  auto policy = arguments.policy;
  policy.strict = arguments.flag("strict");
  policy.families = list_items(join(arguments.values("only"), ","));
  for (const auto& text : arguments.values("waive"))
    policy.waivers.push_back(parse_waiver(text, "--waive"));
  constexpr const char* variable = "KAFKA_PREFLIGHT_WAIVE";
  const auto listed = replace_all(setting(arguments.environment, variable), ",", " ");
  for (const auto text : words(listed)) policy.waivers.push_back(parse_waiver(text, variable));
  validate(policy);
  return policy;
}

}  // namespace

void load_policy(const Command& command, Arguments& arguments) {
  const auto path = arguments.value("policy");
  if (!path) return;
  auto file = parse_policy(read_text_input(*path), *path);
  for (const auto& given : file.options) apply_default(given, command, arguments);
  arguments.policy = std::move(file.policy);
  validate(arguments.policy);
}

Evidence read_evidence(const Arguments& arguments) {
  return {read_facts(arguments.values("peer")), read_facts(arguments.values("baseline")),
          list_items(join(arguments.values("absent"), ","))};
}

NodeQuery node_query(const Arguments& arguments) {
  NodeQuery query{.config_path = arguments.value("config").value_or(""),
                  .overrides = arguments.values("override"),
                  .from_environment = arguments.flag("from-env"),
                  .directories = arguments.values("dir"),
                  .environment = arguments.environment,
                  .shares_callers_limits = arguments.flag("boot"),
                  .sysroot = arguments.value("sysroot").value_or(""),
                  .time_fsync = arguments.flag("probe"),
                  .scan = scan_options(arguments)};
  if (!query.directories.empty() &&
      (arguments.flag("config") || arguments.flag("override") || query.from_environment)) {
    throw UsageError(
        "--dir is for a node with no config yet; leave out -c, --override and --from-env");
  }
  if (has(query.directories, "")) throw UsageError("--dir is empty");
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
                  .boot = arguments.flag("boot"),
                  .now_ms = now_ms(),
                  .policy = policy_with_options(arguments)};
  for (const char* variable : {"CLUSTER_ID", "KAFKA_KRAFT_CLUSTER_ID"}) {
    const auto id = setting(arguments.environment, variable);
    if (arguments.flag("from-env") && !request.cluster_id && !id.empty()) request.cluster_id = id;
  }
  if (const auto phase = arguments.value("phase")) request.phase = choice<Phase>("--phase", *phase);
  return request;
}

}  // namespace preflight
