#include "options.hpp"

#include "option_values.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/policy.hpp"
#include "preflight/gate/gate.hpp"
#include "preflight/probes/account.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

/// The others name the node, or say what to do with the answer.
std::vector<GivenOption> options_shaping_the_question(const Arguments& arguments) {
  constexpr auto shaping = name_list(
      "dir", "sysroot", "phase", "new-cluster", "policy", "waive", "only", "strict", "probe",
      "deep", "boot", "peer", "host", "via", "nodes", "rack", "baseline", "absent", "state", "unit",
      "image", "timeout", "ask-kafka", "to", "release-version", "log-dir");
  std::vector<GivenOption> options;
  for (const auto& name : arguments.given) {
    if (!has(shaping, name)) continue;
    GivenOption option{name};
    for (const auto& command : all_commands()) {
      if (has(command.options, name)) option.taken_by.push_back(command.name);
    }
    for (const auto& value : arguments.values(name)) {
      if (!option_named(name).value.empty()) option.value = value;
      options.push_back(option);
    }
  }
  return options;
}

/// systemd gives a unit 90 seconds to start, its ExecStartPre included.
void keep_to_boot_time(const Thresholds& thresholds, NodeQuery& query) {
  const std::chrono::seconds reading(thresholds.boot_seconds);
  const auto now = std::chrono::steady_clock::now();
  query.scan.deadline = now + reading;
  query.patience.deadline = now + std::max(2 * reading, std::chrono::seconds(2));
}

void read_unit_and_image(const Arguments& arguments, NodeQuery& query) {
  if (const auto unit = arguments.value("unit")) {
    if (unit->empty() || contains(*unit, "/"))
      throw UsageError("--unit must be the name of a systemd service, such as kafka or kafka@b1");
    if (query.from_environment || !query.directories.empty())
      throw UsageError("--unit gives the config; leave out --from-env and --dir");
    query.unit = unit->ends_with(".service") ? *unit : *unit + ".service";
  }
  if (const auto image = arguments.value("image")) {
    query.image = choice<ContainerImage>("--image", *image);
    if (!query.from_environment && has(arguments.given, "image"))
      throw UsageError("--image needs --from-env");
  }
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
  if (has(name_list("policy", "apply", "waive", "release-version", "nodes", "rack", "log-dir"),
          given.name))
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
  const Job job{.work = [&](Heartbeat& /*heartbeat*/) { return read_text_input(*path); },
                .keeps_inputs = true};
  auto file = parse_policy(run_job(*path, job, patience_of(arguments)), *path);
  for (const auto& given : file.options) apply_default(given, command, arguments);
  arguments.policy = std::move(file.policy);
  validate(arguments.policy);
}

NodeQuery node_query(const Arguments& arguments) {
  NodeQuery query{.config_path = arguments.value("config").value_or(""),
                  .overrides = arguments.values("override"),
                  .from_environment = arguments.flag("from-env"),
                  .directories = arguments.values("dir"),
                  .environment = arguments.environment,
                  .shares_callers_limits = arguments.flag("boot") && !arguments.flag("unit"),
                  .ask_kafka = arguments.flag("ask-kafka"),
                  .sysroot = arguments.value("sysroot").value_or(""),
                  .time_fsync = arguments.flag("probe"),
                  .scan = {.deep = arguments.flag("deep"),
                           .recovery_limit_bytes = arguments.policy.thresholds.recovery_limit_bytes,
                           .threads = threads_of(arguments),
                           .bytes_per_second = rate_limit_of(arguments)},
                  .patience = patience_of(arguments)};
  if (arguments.flag("boot")) keep_to_boot_time(arguments.policy.thresholds, query);
  if (!query.directories.empty() &&
      (arguments.flag("config") || arguments.flag("override") || query.from_environment)) {
    throw UsageError(
        "--dir is for a node with no config yet; leave out -c, --override and --from-env");
  }
  if (has(query.directories, "")) throw UsageError("--dir is empty");
  if (arguments.value("config") == "") throw UsageError("--config is empty");
  read_unit_and_image(arguments, query);
  if (const auto user = arguments.value("user")) query.user = parse_account(*user);

  if (const auto version = arguments.value("kafka-version")) {
    query.version = KafkaVersion::parse(*version);
    if (!query.version)
      throw UsageError("--kafka-version is \"" + *version + "\", but must be X.Y or X.Y.Z");
  }
  return query;
}

const Operation& gate_named(const std::string& name) {
  Strings names;
  for (const auto& operation : operations::all) {
    if (!operation.is_gate() || !operation.is_chosen_by_name()) continue;
    if (operation.name == name) return operation;
    names.emplace_back(operation.name);
  }
  throw UsageError(fmt::format("the gate is \"{}\", but must be one of {}", name, join(names)));
}

Request request_for(const Arguments& arguments, const Operation& operation) {
  Request request{.operation = operation,
                  .cluster_id = arguments.value("cluster-id"),
                  .new_cluster = arguments.flag("new-cluster"),
                  .ignore_formatted = arguments.flag("ignore-formatted"),
                  .boot = arguments.flag("boot"),
                  .now_ms = now_ms(),
                  .policy = policy_with_options(arguments),
                  .options = options_shaping_the_question(arguments)};
  for (const char* variable : {"CLUSTER_ID", "KAFKA_KRAFT_CLUSTER_ID"}) {
    const auto id = setting(arguments.environment, variable);
    if (arguments.flag("from-env") && !request.cluster_id && !id.empty()) request.cluster_id = id;
  }
  if (const auto path = arguments.value("log-dir")) {
    if (!operation.retires()) throw UsageError("only the retire gate takes --log-dir");
    if (path->empty()) throw UsageError("--log-dir is empty");
    request.operation = operations::retire_directory;
    request.log_dir = absolute_path(*path, current_directory());
  }
  if (const auto phase = arguments.value("phase")) request.phase = choice<Phase>("--phase", *phase);
  return request;
}

}  // namespace preflight
