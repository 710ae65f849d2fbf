#include "node_config.hpp"

#include <unistd.h>

#include "preflight/base/error.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/config/config_file.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/secrets.hpp"
#include "preflight/config/zookeeper_settings.hpp"
#include "preflight/probes/account.hpp"
#include "preflight/probes/file.hpp"
#include "preflight/probes/installation.hpp"
#include "preflight/probes/worker.hpp"

namespace preflight {
namespace {

/// Root reads a file that another user chose, by a link or in a config, with that user's rights.
std::string read_chosen_file(const std::string& path, std::optional<Account> chooser,
                             const NodeQuery& query) {
  if (::geteuid() != 0) return read_text_input(path);
  if (auto planter = planter_of(path)) chooser = std::move(planter);
  if (!chooser || chooser->uid == 0) return read_text_input(path);
  try {
    return run_job(path,
                   {chooser, [&](Heartbeat& /*heartbeat*/) { return read_text_input(path); }, true},
                   query.patience);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{} (read as {})", error.what(), chooser->name));
  }
}

/// Returns the name of the image whose rules were followed.
std::string_view follow_image(const NodeQuery& query, ConfigInput& input) {
  auto image = image_of(query.environment);
  if (image == ContainerImage::apache &&
      status_of(query.sysroot + "/etc/confluent/docker").error == 0) {
    image = ContainerImage::confluent;
  }
  auto config = image_config(image, query.environment);
  const auto exists = [&](const std::string& path) {
    return !path.empty() && status_of(query.sysroot + path).is_regular();
  };
  if (input.path.empty() && exists(config.mounted_file))
    input.path = query.sysroot + config.mounted_file;
  if (input.path.empty() && config.settings.empty() && exists(config.default_file))
    input.path = query.sysroot + config.default_file;
  if (!config.mounted_file_wins || input.path.empty()) input.overrides = std::move(config.settings);
  return config.image;
}

KafkaVersion find_version(const NodeQuery& query, const Service& service, Facts& facts) {
  auto version = query.version;
  facts.service.version_source = Source::option;
  if (!version || query.ask_kafka) {
    Strings hints;
    for (const auto& hint : service.launch.jar_hints)
      hints.push_back(absolute_path(hint, facts.config.working_dir));
    hints.push_back(facts.config.path);
    if (const auto home = setting(query.environment, "KAFKA_HOME"); !home.empty())
      hints.push_back(home + "/libs/*");
    for (const char* usual :
         {"/opt/kafka/libs/*", "/usr/share/java/kafka/*", "/opt/bitnami/kafka/libs/*"}) {
      hints.push_back(query.sysroot + usual);
    }
    auto found = find_installation(hints);
    if (!version) {
      facts.service.version_source = found.versions.empty() ? Source::assumed : Source::files;
      if (!found.versions.empty()) version = KafkaVersion::parse(found.versions.back());
    }
    facts.service.jar_dir = std::move(found.jar_dir);
    facts.service.jar_versions = std::move(found.versions);
  }
  facts.service.version = version.value_or(KafkaVersion{}).text();
  return query.target.value_or(version_of(facts.service));
}

/// Returns the effective settings.
Settings resolve(const NodeQuery& query, const Service& service, Facts& facts) {
  const auto working_dir = service.working_dir.empty() ? current_directory() : service.working_dir;
  const bool named = !query.config_path.empty();
  ConfigInput input{
      .path = named ? absolute_path(query.config_path, current_directory()) : service.launch.config,
      .overrides = service.launch.overrides,
      .environment = service.environment};
  input.environment.insert(query.environment.begin(), query.environment.end());
  auto source =
      named || service.origin.empty() ? std::string(given_config) : "from " + service.origin;
  if (query.from_environment)
    source =
        fmt::format("from the environment, as the {} image reads it", follow_image(query, input));
  input.overrides.insert(input.overrides.end(), query.overrides.begin(), query.overrides.end());
  // Anyone can start a process that names any file.
  const auto chooser = !named && service.source == Source::process ? service.user : std::nullopt;
  if (!input.path.empty()) input.text = read_chosen_file(input.path, chooser, query);
  input.read_file = [&](const std::string& path) {
    auto reader = query.user ? query.user : service.user;
    if (!reader) reader = unprivileged_owner(status_of(input.path));
    return read_chosen_file(absolute_path(path, working_dir), reader, query);
  };
  auto config = resolve_config(input);
  if (config.kind == NodeKind::zookeeper) {
    const std::string members(trim(setting(config.effective, "dynamicConfigFile")));
    note_member_lines(config.effective, members.empty() ? "" : input.read_file(members),
                      config.facts);
  }
  facts.kind = config.kind;
  facts.config = std::move(config.facts);
  facts.config.source = std::move(source);
  facts.config.working_dir = working_dir;
  facts.config.from_environment = query.from_environment;
  return std::move(config.effective);
}

}  // namespace

FoundNode read_node_config(const NodeQuery& query, Facts& facts) {
  if (!query.directories.empty()) {
    facts.kind = NodeKind::directories;
    for (const auto& path : query.directories) {
      facts.directories.push_back(
          {.configured = path, .path = absolute_path(path, current_directory())});
    }
    return {};
  }
  const bool needs_no_file =
      query.config_path.empty() && (query.from_environment || !query.overrides.empty());
  auto service = needs_no_file ? Service{} : discover_service(query.sysroot, query.config_path);
  const auto usual_overrides = service.launch.overrides;
  if (query.launch) {
    service.launch = *query.launch;
    service.working_dir.clear();
    service.environment.clear();
  }
  auto effective = resolve(query, service, facts);
  for (const auto& pair : usual_overrides) {
    const std::string key(cut(pair, '=').first);
    if (!contains(key, "log.dir") || !is_public_kafka_key(key) ||
        has(service.launch.overrides, pair))
      continue;
    const auto value =
        value_without_secrets({key, std::string(cut(pair, '=').second)}, is_public_kafka_key);
    facts.config.oddities.push_back(
        {.key = key,
         .ignored = true,
         .detail = fmt::format("{} runs with --override {}={}, which this command does not see",
                               service.origin, key, value),
         .meant = value});
  }
  const auto& config = facts.config;
  facts.directories =
      facts.kind == NodeKind::zookeeper
          ? zookeeper_directories(zookeeper_settings(config.values), config.working_dir)
          : kafka_directories(
                kafka_settings(config.values, traits_of(find_version(query, service, facts))),
                config.working_dir);
  if (facts.directories.size() > most_directories) {
    throw UsageError(fmt::format("{}: more than {} directories", config.path, most_directories));
  }
  return {std::move(service), std::move(effective)};
}

}  // namespace preflight
