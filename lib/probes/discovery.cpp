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

/// The process speaks for the present, and the unit for the next start.
void complete(Service& known, const Service& other) {
  if (known.source != Source::process || other.source != Source::unit) return;
  known.limits = other.limits;
  known.invocations.insert(known.invocations.begin(), other.invocations.begin(),
                           other.invocations.end());
  known.launch.overrides = other.launch.overrides;
  known.launch.java = other.launch.java;
  for (const auto& [name, value] : other.environment) known.environment[name] = value;
}

std::vector<Service> one_per_config(std::vector<Service> found) {
  std::vector<Service> nodes;
  for (auto& service : found) {
    const auto known = std::ranges::find_if(nodes, [&](const Service& node) {
      return same_file(node.launch.config, service.launch.config);
    });
    if (known == nodes.end()) {
      nodes.push_back(std::move(service));
    } else {
      complete(*known, service);
    }
  }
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
  keep_only([&](const Service& node) {
    const auto link =
        fmt::format("{}/etc/systemd/system/multi-user.target.wants/{}", sysroot, node.unit);
    return node.source == Source::process || status_of(link, AT_SYMLINK_NOFOLLOW).error == 0;
  });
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

}  // namespace

Service discover_service(const std::string& sysroot, const std::string& config_path) {
  auto found = running_services(sysroot);
  std::ranges::move(unit_services(sysroot), std::back_inserter(found));
  auto nodes = one_per_config(std::move(found));
  if (config_path.empty()) return the_only_node(std::move(nodes), sysroot);
  for (auto& node : nodes) {
    if (same_file(config_path, node.launch.config)) return std::move(node);
  }
  return {};
}

}  // namespace preflight
