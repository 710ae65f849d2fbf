#include "wrapped_command.hpp"

#include <unistd.h>

#include <cerrno>

#include "preflight/base/error.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/config/launch.hpp"
#include "preflight/probes/account.hpp"

namespace preflight {
namespace {

void adopt_kafka_command(const Launch& launch, NodeQuery& query, Request& request) {
  const bool formats = launch.program == Launch::Program::storage_format;
  if (formats && !request.operation.runs_kafka_storage())
    throw UsageError("kafka-storage format goes behind the format gate");
  if (launch.config.empty()) throw UsageError("the command after -- names no config");
  const Job compare{.work = [&](Heartbeat& /*heartbeat*/) {
    return std::string(status_of(query.config_path).file_id() == status_of(launch.config).file_id()
                           ? ""
                           : "differ");
  }};
  if (!query.config_path.empty() && !run_job(launch.config, compare, query.patience).empty())
    throw UsageError(
        fmt::format("-c is {}, but the command uses {}", query.config_path, launch.config));
  if (request.cluster_id && launch.cluster_id && request.cluster_id != launch.cluster_id) {
    throw UsageError(fmt::format("the cluster id is {}, but the command formats with {}",
                                 *request.cluster_id, *launch.cluster_id));
  }
  if (query.from_environment || !query.directories.empty() ||
      (!query.overrides.empty() && query.overrides != launch.overrides)) {
    throw UsageError(
        "the command after -- gives the config; leave out --override, --from-env and --dir");
  }
  query.config_path = launch.config;
  query.overrides.clear();
  query.launch = launch;
  if (!formats) return;
  if (launch.cluster_id) request.cluster_id = launch.cluster_id;
  request.ignore_formatted = launch.format_flags.contains("ignore-formatted");
  request.format_flags = launch.format_flags;
}

/// The tool may be of another release than the node.
bool lacks_release_version(const Launch& launch, const Patience& patience) {
  const Job job{.work = [&](Heartbeat& /*heartbeat*/) {
    Strings hints;
    for (const auto& hint : launch.jar_hints)
      hints.push_back(absolute_path(hint, current_directory()));
    return join(find_installation(hints).versions);
  }};
  const auto version = KafkaVersion::parse(run_job("kafka-features", job, patience));
  return version && !traits_of(*version).finalizes_by_release;
}

void adopt_feature_change(const Launch& launch, const NodeQuery& query, Request& request) {
  auto change = launch.feature_change;
  if (change.release_version && lacks_release_version(launch, query.patience))
    change.fault = "it has no --release-version before Kafka 4.0; use --metadata";
  const auto& asked = request.feature_change.release_version;
  const auto& given = change.release_version ? change.release_version : change.metadata;
  if (asked && asked != given) {
    throw UsageError(fmt::format("--release-version is {}, but the command after -- has {}", *asked,
                                 given.value_or("none")));
  }
  request.operation = operations::finalize_features;
  request.feature_change = change;
}

}  // namespace

void adopt_command(const Arguments& arguments, NodeQuery& query, Request& request) {
  const auto launch = parse_launch(arguments.wrapped);
  if (launch.program == Launch::Program::features && !launch.through_shell &&
      request.operation.name == operations::finalize.name)
    return adopt_feature_change(launch, query, request);
  // A shell may expand the words into anything.
  if (launch.program == Launch::Program::other || launch.program == Launch::Program::features ||
      launch.through_shell) {
    query.entry_point = arguments.wrapped;
    if (query.config_path.empty() && query.unit.empty() && !query.from_environment &&
        query.directories.empty()) {
      throw UsageError("the command after -- is not one of Kafka's, so name the config with -c");
    }
    return;
  }
  adopt_kafka_command(launch, query, request);
  request.command_user =
      launch.user ? parse_account(launch.user->substr(launch.user->starts_with('#') ? 1 : 0))
                  : calling_account();
  if (launch.user) query.fallback_user = request.command_user;
  query.shares_callers_limits = !launch.user && launch.program != Launch::Program::storage_format;
}

void execute(Strings command) {
  std::vector<char*> words;
  for (auto& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  ::execvp(words.front(), words.data());
  throw UsageError(fmt::format("cannot run {}: {}", command.front(), error_text(errno)));
}

}  // namespace preflight
