// Which image a container is of.
#include "image_parts.hpp"
#include "preflight/base/error.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/config/kafka_settings.hpp"

namespace preflight {
namespace {

using enum ContainerImage;

std::optional<ContainerImage> image_entered(const Container& container) {
  const auto program = container.command.empty() ? "" : container.command.front();
  if (program.ends_with("/etc/kafka/docker/run")) return apache;
  if (program.ends_with("/etc/confluent/docker/run")) return confluent;
  if (contains(program, "/opt/bitnami/scripts/")) return bitnami;
  // Many other images have a script with one of these names.
  if (program.ends_with("/docker-entrypoint.sh") && container.has_variable_like("ZOO_CONF_DIR"))
    return apache;
  if (program == "/entrypoint.sh" && container.has_variable_like("BITNAMI_APP_NAME"))
    return bitnami;
  return std::nullopt;
}

/// By what the image itself brings. A variable or a volume may be left over from another image.
std::optional<ContainerImage> image_by_its_marks(const Container& container) {
  if (has(name_list("kafka", "zookeeper"), container.variable("BITNAMI_APP_NAME"))) return bitnami;
  if (has(name_list("kafka", "zookeeper"), container.variable("COMPONENT"))) return confluent;
  if (container.exists("/opt/bitnami/scripts")) return bitnami;
  if (container.exists("/etc/confluent/docker")) return confluent;
  if (container.exists("/etc/kafka/docker")) return apache;
  return std::nullopt;
}

std::optional<ContainerImage> image_by_variables(const Container& container) {
  const auto has_any = [&](auto... start) { return (container.has_variable_like(start) || ...); };
  if (has_any("KAFKA_CFG_", "KAFKA_KRAFT_CLUSTER_ID", "KAFKA_SKIP_KRAFT_STORAGE_INIT",
              "KAFKA_NODE_ID_COMMAND", "KAFKA_BROKER_ID_COMMAND", "ZOO_SERVER_ID",
              "ZOO_PORT_NUMBER", "ZOO_ENABLE_AUTH", "ALLOW_ANONYMOUS_LOGIN"))
    return bitnami;
  if (has_any("ZOO_MY_ID", "ZOO_CONF_DIR", "ZOO_STANDALONE_ENABLED", "ZOO_CFG_EXTRA") ||
      contains(container.variable("ZOO_SERVERS"), "server."))
    return apache;
  if (has_any("ZOOKEEPER_CLIENT_PORT", "ZOOKEEPER_SECURE_CLIENT_PORT", "KAFKA_CONFLUENT_"))
    return confluent;
  return std::nullopt;
}

std::optional<ContainerImage> image_by_mounts(const Container& container) {
  if (container.exists("/opt/bitnami") || container.exists("/bitnami/kafka")) return bitnami;
  if (container.exists("/mnt/shared/config/server.properties")) return apache;
  return std::nullopt;
}

/// A ZooKeeper server often has some KAFKA_ variable, and a broker may be told of ZooKeeper's port.
bool runs_zookeeper(ContainerImage image, const Container& container) {
  const auto named = container.variable(image == bitnami ? "BITNAMI_APP_NAME" : "COMPONENT");
  if (named == "kafka" || named == "zookeeper") return named == "zookeeper";
  const auto has_any = [&](auto... start) { return (container.has_variable_like(start) || ...); };
  if (has_any("KAFKA_CFG_", "KAFKA_ZOOKEEPER_CONNECT", "KAFKA_PROCESS_ROLES", "KAFKA_BROKER_ID",
              "KAFKA_NODE_ID"))
    return false;
  return image == confluent ? has_any("ZOOKEEPER_")
                            : has_any("ZOO_", "ALLOW_ANONYMOUS_LOGIN") ||
                                  container.exists("/opt/bitnami/zookeeper");
}

ImageConfig config_of(ContainerImage image, const Container& container, bool has_config) {
  const bool is_zookeeper = runs_zookeeper(image, container);
  if (image == bitnami)
    return is_zookeeper ? bitnami_zookeeper(container) : bitnami_kafka(container, has_config);
  if (image == confluent)
    return is_zookeeper ? confluent_zookeeper(container) : confluent_kafka(container);
  return is_zookeeper ? official_zookeeper(container) : apache_kafka(container);
}

}  // namespace

std::string Container::variable(const std::string& name, std::string_view otherwise) const {
  auto value = setting(environment, name);
  return value.empty() ? std::string(otherwise) : value;
}

bool Container::has_variable_like(std::string_view start) const {
  const auto first = environment.lower_bound(std::string(start));
  return first != environment.end() && first->first.starts_with(start);
}

std::string variable_or_file(const Container& container, const std::string& name,
                             std::string_view otherwise) {
  const auto path = container.variable(name + "_FILE");
  const auto text = path.empty() ? std::nullopt : container.read(path);
  return text ? std::string(trim(*text)) : container.variable(name, otherwise);
}

bool is_yes(std::string_view value) {
  return has(name_list("yes", "true", "1"), lower_case(value));
}

ImageConfig image_config(std::optional<ContainerImage> image, Container container,
                         bool has_config) {
  const auto entered = image_entered(container);
  // These two entry points export their arguments.
  const bool exports = entered && entered != bitnami;
  for (const auto& word : container.command) {
    if (exports && contains(word, "="))
      container.environment[std::string(cut(word, '=').first)] = cut(word, '=').second;
  }
  if (!image) image = entered;
  if (!image) image = image_by_its_marks(container);
  if (!image) image = image_by_variables(container);
  if (!image) image = image_by_mounts(container);
  if (!image && !has_config && container.variable("KAFKA_LOG_DIRS").empty()) {
    throw NothingToJudge(
        "nothing shows which image this container is of, and KAFKA_LOG_DIRS is not set. Each image "
        "has another default for log.dirs, so name it with --image apache, confluent or bitnami");
  }
  auto config = image ? config_of(*image, container, has_config) : plain_variables(container);
  config.facts.is_entered = entered.has_value();
  // Otherwise the container's command may change the variables first, as many do with KAFKA_PORT.
  if (exports && !runs_zookeeper(*entered, container)) check_as_configure_does(*entered, container);
  return config;
}

}  // namespace preflight
