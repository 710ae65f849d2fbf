#include "preflight/probes/discovery.hpp"

#include <functional>

#include "preflight/base/error.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

constexpr auto known_configs = name_list(
    "/tmp/strimzi.properties", "/etc/kafka/kafka.properties", "/etc/kafka/server.properties",
    "/etc/controller/server.properties", "/opt/confluent/etc/kafka/server.properties",
    "/opt/confluent/etc/controller/server.properties", "/opt/kafka/config/server.properties",
    "/opt/bitnami/kafka/config/server.properties", "/etc/amq_streams_broker.properties",
    "/etc/amq_streams_zookeeper.properties", "/etc/zookeeper/conf/zoo.cfg",
    "/etc/zookeeper/zoo.cfg", "/usr/share/zookeeper/conf/zoo.cfg", "/opt/zookeeper/conf/zoo.cfg");

bool same_file(const std::string& left, const std::string& right) {
  if (left == right) return true;
  const auto status = status_of(left);
  return status.error == 0 && status.file_id() == status_of(right).file_id();
}

/// A unit that is not in use is read afresh when it is next started.
void forget_harmless_change(Service& service) {
  if (service.unit && !service.is_enabled) service.unit->changed_file.clear();
}

/// A later start does not prove it: through a restart the unit stays in use, and is not read again.
bool has_taken_the_change(const Service& process, const Service& unit) {
  const bool is_older = process.started_at_ms && process.started_at_ms < unit.changed_at_ms;
  const bool has_another_user = process.user && unit.user && process.user->uid != unit.user->uid;
  return !is_older && !has_another_user && process.limits.open_files == unit.limits.open_files;
}

bool is_started_by(const Service& process, const Service& unit) {
  return unit.launch.config.empty() ? process.unit_name == unit.unit_name
                                    : same_file(process.launch.config, unit.launch.config);
}

/// The process speaks for the present, and the unit for the next start.
void complete(Service& process, const Service& unit, bool of_next_start) {
  const bool runs_in_it = !process.unit_name || process.unit_name == unit.unit_name;
  process.unit_name = unit.unit_name;
  process.unit = unit.unit;
  process.is_enabled = unit.is_enabled;
  process.changed_at_ms = unit.changed_at_ms;
  process.paths = unit.paths;
  if (!runs_in_it || has_taken_the_change(process, unit)) forget_harmless_change(process);
  // Until a reload, a restart gives the process what it has now.
  if (!process.unit || !process.unit->changed_file.empty()) return;
  if (of_next_start && runs_in_it && unit.user) {
    process.user = unit.user;
    process.user_is_the_units = true;
  }
  // A wrapper may raise its own limits, and add any option.
  if (unit.launch.config.empty()) return;
  process.limits = unit.limits;
  process.invocations.insert(process.invocations.begin(), unit.invocations.begin(),
                             unit.invocations.end());
  process.launch.overrides = unit.launch.overrides;
  process.launch.java = unit.launch.java;
  for (const auto& [name, value] : unit.environment) process.environment[name] = value;
}

/// The first of each stays.
std::vector<Service> one_per_config(std::vector<Service> found) {
  std::vector<Service> nodes;
  for (auto& service : found) {
    if (std::ranges::none_of(nodes, [&](const Service& node) {
          return same_file(node.launch.config, service.launch.config);
        }))
      nodes.push_back(std::move(service));
  }
  return nodes;
}

std::vector<Service> processes_and_units(const ServiceQuery& query) {
  auto nodes = one_per_config(running_services(query.sysroot));
  Strings running;
  for (const auto& node : nodes) {
    if (node.unit_name && !node.unit_name->empty()) running.push_back(*node.unit_name);
  }
  auto units = unit_services(query, running);
  // Several units may name one config.
  std::ranges::stable_sort(units, std::greater(), [&](const Service& unit) {
    return std::pair(has(running, unit.unit_name), unit.is_enabled);
  });
  for (auto& unit : units) {
    const auto known =
        std::ranges::find_if(nodes, [&](const Service& node) { return is_started_by(node, unit); });
    if (known == nodes.end()) {
      forget_harmless_change(unit);
      if (!unit.launch.config.empty() || !query.unit.empty()) nodes.push_back(unit);
    } else if (known->source == Source::process && !known->unit) {
      complete(*known, unit, query.of_next_start);
    }
  }
  if (!query.unit.empty())
    std::erase_if(nodes,
                  [&](const Service& node) { return node.unit_name != units.front().unit_name; });
  return nodes;
}

std::vector<Service> known_layouts(const std::string& sysroot) {
  std::vector<Service> found;
  for (const auto config : known_configs) {
    const auto path = sysroot + std::string(config);
    if (status_of(path).is_regular())
      found.push_back(
          {.source = Source::files, .origin = "a known layout", .launch = {.config = path}});
  }
  return one_per_config(std::move(found));
}

Service the_only_node(std::vector<Service> nodes, const std::string& sysroot) {
  const auto keep_only = [&](auto wanted) {
    if (std::ranges::any_of(nodes, wanted)) std::erase_if(nodes, std::not_fn(wanted));
  };
  // A site's start script may stay, and give the server another file than it was given itself.
  if (std::ranges::any_of(nodes, [](const Service& node) { return node.pid.has_value(); }))
    std::erase_if(nodes, [](const Service& node) { return node.is_launching; });
  // Packages bring units for every role. One that is neither running nor enabled is not this host's
  // node.
  keep_only([](const Service& node) { return node.source == Source::process || node.is_enabled; });
  if (nodes.empty()) nodes = known_layouts(sysroot);
  if (nodes.empty()) {
    throw UsageError(
        "found no Kafka or ZooKeeper process, unit or config on this host; name the config with -c FILE");
  }
  if (nodes.size() == 1) return std::move(nodes.front());
  Strings choices;
  for (const auto& node : nodes)
    choices.push_back(fmt::format("-c {} ({})", shell_word(node.launch.config), node.origin));
  throw UsageError("this host has several nodes; choose one:", choices);
}

/// Where its process has another config than its command, the command is the last of the nodes.
Service the_units_node(std::vector<Service> nodes, const ServiceQuery& query) {
  auto& node = query.of_next_start ? nodes.back() : nodes.front();
  if (node.launch.config.empty() && query.config_path.empty()) {
    throw NothingToJudge(
        fmt::format("the ExecStart= of {} {}; name the config with -c FILE", query.unit,
                    node.unit ? "does not show a Kafka or ZooKeeper config"
                              : "is not known to this user, from its files or from systemctl"));
  }
  return std::move(node);
}

}  // namespace

Service discover_service(const ServiceQuery& query) {
  auto nodes = processes_and_units(query);
  if (!query.unit.empty()) return the_units_node(std::move(nodes), query);
  if (query.config_path.empty()) return the_only_node(std::move(nodes), query.sysroot);
  for (auto& node : nodes) {
    if (same_file(query.config_path, node.launch.config)) return std::move(node);
  }
  return {};
}

}  // namespace preflight
