#include "next_start.hpp"

#include <cerrno>
#include <set>

#include "preflight/base/paths.hpp"
#include "preflight/probes/file.hpp"
#include "preflight/releases/zookeeper_version.hpp"

namespace preflight {
namespace {

using Versions = std::set<ZooKeeperVersion>;

bool starts_the_server(const NodeQuery& query) {
  return query.launch && (query.launch->program == Launch::Program::kafka ||
                          query.launch->program == Launch::Program::zookeeper);
}

/// The one that says most about the next start comes first.
std::vector<Invocation> invocations_of(const NodeQuery& query, const Service& service) {
  if (starts_the_server(query)) return {{*query.launch, current_directory(), query.environment}};
  return service.invocations;
}

std::optional<std::string> read_script(const std::string& path) {
  auto file = read_file(path, longest_script);
  if (file.error != 0 && file.error != ENOENT && file.error != ENOTDIR) return std::nullopt;
  return std::move(file.text);
}

void add_jars_in(const std::string& folder, Versions& versions) {
  for (const auto& name : list_directory(folder).names) {
    if (const auto version = ZooKeeperVersion::of_jar(name)) versions.insert(*version);
  }
}

/// Of the installation that has this file in its bin, conf or config directory.
Versions versions_near(const std::string& file) {
  Versions versions;
  for (const auto& path : {file, real_path(file)}) {
    const auto home = parent_path(parent_path(path));
    // 3.4 keeps its jar at the top.
    for (const char* folder : {"libs", "lib", "share/java/kafka", "share/zookeeper", "."}) {
      add_jars_in(path_join(home, folder), versions);
      if (!versions.empty()) return versions;
    }
  }
  return versions;
}

Versions versions_of(const Invocation& invocation) {
  const auto& launch = invocation.launch;
  if (contains(launch.script, "/"))
    return versions_near(absolute_path(launch.script, invocation.working_dir));
  Versions versions;
  for (const auto& entry : launch.zookeeper_jars) {
    const auto path = absolute_path(entry, invocation.working_dir);
    if (entry.ends_with('*')) {
      add_jars_in(parent_path(path), versions);
    } else if (status_of(path).is_regular()) {
      // Debian's zookeeper.jar is a link.
      if (const auto version = ZooKeeperVersion::of_jar(file_name(real_path(path))))
        versions.insert(*version);
    }
  }
  return versions;
}

}  // namespace

std::optional<Settings> find_java_properties(const NodeQuery& query, const Service& service) {
  for (const auto& invocation : invocations_of(query, service)) {
    if (invocation.launch.program == Launch::Program::other) continue;
    if (auto properties = java_properties_of(invocation, read_script)) return properties;
  }
  return std::nullopt;
}

void list_needed_paths(const NodeQuery& query, const Service& service, const NodeConfig& config,
                       ServiceFacts& facts) {
  const auto invocations = invocations_of(query, service);
  const auto add = [&](std::vector<NeededPath> paths, const std::string& working_dir) {
    for (auto& needed : paths) {
      // Where the server will start is not always known.
      const bool is_known =
          needed.path.starts_with('/') || (!needed.path.empty() && !working_dir.empty());
      needed.path = is_known ? absolute_path(needed.path, working_dir) : "";
      facts.paths.push_back(std::move(needed));
    }
  };
  if (!starts_the_server(query)) {
    facts.unit = service.unit;
    facts.paths = service.paths;
  }
  // A file that the caller names may be a draft, or a pipe.
  if (!invocations.empty() && !invocations.front().launch.config.empty())
    add({{invocations.front().launch.config, "the server's command"}},
        invocations.front().working_dir);
  add(config.paths, invocations.empty() ? "" : invocations.front().working_dir);
  for (const auto& invocation : invocations) {
    const auto command = java_command_of(invocation, read_script);
    if (!command || invocation.launch.program == Launch::Program::other) continue;
    const auto read = [&](const std::string& path) {
      return read_script(absolute_path(path, invocation.working_dir));
    };
    add(paths_of_java(invocation.launch, *command, config.reads_login_file, read),
        invocation.working_dir);
    facts.paths_include_java = true;
    return;
  }
}

std::optional<std::string> find_zookeeper_version(const NodeQuery& query, const Service& service,
                                                  const ConfigFacts& config) {
  const auto invocations = invocations_of(query, service);
  Versions versions;
  for (const auto& invocation : invocations) {
    if (versions.empty()) versions = versions_of(invocation);
  }
  if (invocations.empty() && !config.path.empty()) versions = versions_near(config.path);
  return versions.size() == 1 ? std::optional(versions.begin()->text()) : std::nullopt;
}

}  // namespace preflight
