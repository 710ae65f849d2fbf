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

ImageConfig ask_image(const NodeQuery& query, bool has_file) {
  const auto exists = [&](const std::string& path) {
    return status_of(query.sysroot + path).error == 0;
  };
  const auto read = [&](const std::string& path) {
    auto file = read_file(query.sysroot + path);
    return file.error == 0 ? std::optional(std::move(file.text)) : std::nullopt;
  };
  const Container container{query.environment, query.entry_point, exists, read};
  try {
    return image_config(query.image, container, has_file);
  } catch (const NothingToJudge&) {
    const auto names_dirs = [](const std::string& pair) { return pair.starts_with("log.dir"); };
    if (std::ranges::none_of(query.overrides, names_dirs)) throw;
    return image_config(query.image, container, true);
  }
}

ImageConfig follow_image(const NodeQuery& query, ConfigInput& input) {
  auto image = ask_image(query, !input.path.empty());
  if (input.path.empty() && !image.file.empty()) input.path = query.sysroot + image.file;
  input.overrides.clear();
  const auto lines = parse_properties(image.lines);
  if (lines.malformed_line != 0) {
    throw UsageError(
        "a variable has a malformed \\uxxxx escape, so Java cannot load the config that the image "
        "writes; write a backslash as \\\\");
  }
  for (const auto& entry : lines.entries) {
    // A value that ends in a backslash swallows the next variable.
    const auto is_public =
        is_public_kafka_key(entry.key) ? is_public_kafka_key : is_public_zookeeper_key;
    input.overrides.push_back(
        entry.key + "=" +
        (is_public(entry.key) ? value_without_secrets(entry, is_public) : entry.value));
  }
  input.is_surely_a_config = !image.facts.name.empty();
  return image;
}

void adopt_image(const NodeQuery& query, ImageConfig image, NodeConfig& config) {
  auto& facts = config.facts;
  for (const auto& key : image.computed) {
    if (std::ranges::any_of(query.overrides,
                            [&](const auto& pair) { return cut(pair, '=').first == key; }))
      continue;
    facts.values.erase(key);
    std::erase(facts.overridden, key);
    facts.unresolved.push_back(key);
  }
  std::erase_if(config.paths, [&](const NeededPath& needed) {
    return !image.filled_folder.empty() && is_within(needed.path, image.filled_folder);
  });
  facts.source =
      image.facts.name.empty()
          ? "from the environment"
          : fmt::format("from the environment, as the {} image reads it", image.facts.name);
  facts.from_environment = true;
  facts.image = std::move(image.facts);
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

NodeConfig resolve(const NodeQuery& query, const Service& service, Facts& facts) {
  const auto working_dir = service.working_dir.empty() ? current_directory() : service.working_dir;
  const bool named = !query.config_path.empty();
  ConfigInput input{
      .path = named ? absolute_path(query.config_path, current_directory()) : service.launch.config,
      .overrides = service.launch.overrides,
      .environment = service.environment};
  input.environment.insert(query.environment.begin(), query.environment.end());
  auto image = query.from_environment ? std::optional(follow_image(query, input)) : std::nullopt;
  input.overrides.insert(input.overrides.end(), query.overrides.begin(), query.overrides.end());
  // Anyone can start a process that names any file. A second invocation is that of its unit.
  const bool by_a_process = service.source == Source::process && service.invocations.size() == 1;
  const auto chooser = !named && by_a_process ? service.user : std::nullopt;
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
  config.facts.source =
      named || service.origin.empty() ? std::string(given_config) : "from " + service.origin;
  config.facts.working_dir = working_dir;
  if (service.started_at_ms) {
    if (const auto file = status_of(input.path); file.is_regular())
      config.facts.written_at_ms = file.modified_at_ms();
  }
  if (image) adopt_image(query, std::move(*image), config);
  facts.kind = config.kind;
  facts.config = config.facts;
  return config;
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
  const bool needs_no_file = query.config_path.empty() && query.unit.empty() &&
                             (query.from_environment || !query.overrides.empty());
  auto service = needs_no_file ? Service{}
                               : discover_service({query.sysroot, query.config_path, query.unit,
                                                   query.of_next_start, query.environment});
  const auto usual_overrides = service.launch.overrides;
  if (query.launch) {
    service.launch = *query.launch;
    service.working_dir.clear();
    service.environment.clear();
  }
  auto resolved = resolve(query, service, facts);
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
  return {std::move(service), std::move(resolved)};
}

}  // namespace preflight
