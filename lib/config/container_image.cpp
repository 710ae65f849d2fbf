#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/launch.hpp"

namespace preflight {
namespace {

constexpr std::string_view bitnami_prefix = "KAFKA_CFG_";

bool is_for_the_jvm(std::string_view name) {
  constexpr auto whole = name_list("KAFKA_VERSION", "KAFKA_LOG", "KAFKA_HOME");
  return has(whole, name) || name.ends_with("_OPTS") || name.starts_with("KAFKA_JMX_") ||
         contains(name, "_LOG4J_");
}

std::string property_name(std::string_view variable) {
  const auto marked = replace_all(replace_all(lower_case(variable), "___", "-"), "__", "\n");
  return replace_all(replace_all(marked, "_", "."), "\n", "_");
}

Strings kafka_variables(const Settings& environment) {
  constexpr std::string_view prefix = "KAFKA_";
  Strings settings;
  for (const auto& [name, value] : environment) {
    if (!name.starts_with(prefix) || is_for_the_jvm(name) || name.starts_with("KAFKA_PREFLIGHT"))
      continue;
    settings.push_back(property_name(name.substr(prefix.size())) + "=" + value);
  }
  return settings;
}

ImageConfig bitnami(const Settings& environment) {
  ImageConfig config{.image = "Bitnami",
                     .mounted_file = "/bitnami/kafka/config/server.properties",
                     .mounted_file_wins = true,
                     .settings = {"log.dirs=/bitnami/kafka/data"}};
  for (const auto& [name, value] : environment) {
    if (!name.starts_with(bitnami_prefix)) continue;
    config.settings.push_back(
        replace_all(lower_case(name.substr(bitnami_prefix.size())), "_", ".") + "=" + value);
  }
  return config;
}

ImageConfig confluent_zookeeper(const Settings& environment) {
  ImageConfig config{
      .image = "Confluent ZooKeeper",
      .settings = {"dataDir=/var/lib/zookeeper/data", "dataLogDir=/var/lib/zookeeper/log"}};
  for (const auto& [variable, key] : {std::pair("CLIENT_PORT", "clientPort"),
                                      {"TICK_TIME", "tickTime"},
                                      {"INIT_LIMIT", "initLimit"},
                                      {"SYNC_LIMIT", "syncLimit"},
                                      {"FORCE_SYNC", "forceSync"},
                                      {"AUTOPURGE_PURGE_INTERVAL", "autopurge.purgeInterval"}}) {
    const auto value = setting(environment, fmt::format("ZOOKEEPER_{}", variable));
    if (!value.empty()) config.settings.push_back(fmt::format("{}={}", key, value));
  }
  const auto servers = setting(environment, "ZOOKEEPER_SERVERS");
  int number = 0;
  for (const auto server : split(servers, ';')) {
    if (!server.empty()) config.settings.push_back(fmt::format("server.{}={}", ++number, server));
  }
  return config;
}

ImageConfig confluent(const Settings& environment) {
  auto settings = kafka_variables(environment);
  if (settings.empty() && environment.contains("ZOOKEEPER_CLIENT_PORT"))
    return confluent_zookeeper(environment);
  if (!environment.contains("KAFKA_LOG_DIRS"))
    settings.emplace_back("log.dirs=/var/lib/kafka/data");
  return {.image = "Confluent", .settings = std::move(settings)};
}

}  // namespace

ContainerImage image_of(const Settings& environment) {
  const auto first = environment.lower_bound(std::string(bitnami_prefix));
  if (environment.contains("BITNAMI_APP_NAME") ||
      (first != environment.end() && first->first.starts_with(bitnami_prefix))) {
    return ContainerImage::bitnami;
  }
  // Only Confluent's images set COMPONENT, or run in ZooKeeper mode from variables.
  const bool is_confluent = environment.contains("COMPONENT") ||
                            environment.contains("ZOOKEEPER_CLIENT_PORT") ||
                            environment.contains("KAFKA_ZOOKEEPER_CONNECT");
  return is_confluent ? ContainerImage::confluent : ContainerImage::apache;
}

ImageConfig image_config(ContainerImage image, const Settings& environment) {
  if (image == ContainerImage::bitnami) return bitnami(environment);
  if (image == ContainerImage::confluent) return confluent(environment);
  return {.image = "Apache",
          .mounted_file = "/mnt/shared/config/server.properties",
          .default_file = "/etc/kafka/docker/server.properties",
          .settings = kafka_variables(environment)};
}

}  // namespace preflight
