// The Kafka images of Apache (docker/ and KafkaDockerWrapper), Confluent (kafka-images) and Bitnami
// (libkafka.sh).
#include "image_parts.hpp"
#include "preflight/base/error.hpp"
#include "preflight/base/paths.hpp"

namespace preflight {
namespace {

constexpr auto not_settings = name_list(
    "VERSION", "HEAP_OPTS", "LOG4J_OPTS", "OPTS", "JMX_OPTS", "JVM_PERFORMANCE_OPTS", "GC_LOG_OPTS",
    "LOG4J_ROOT_LOGLEVEL", "LOG4J_LOGGERS", "TOOLS_LOG4J_LOGLEVEL", "JMX_HOSTNAME");

// Bitnami takes these with no CFG_ too. The others of its list bear on no rule.
constexpr auto bitnami_aliases = name_list(
    "ADVERTISED_LISTENERS", "BROKER_ID", "NODE_ID", "CONTROLLER_QUORUM_VOTERS", "PROCESS_ROLES",
    "INTER_BROKER_LISTENER_NAME", "LISTENERS", "LISTENER_SECURITY_PROTOCOL_MAP", "LOG_DIRS",
    "LOG_MESSAGE_FORMAT_VERSION", "LOG_RETENTION_BYTES", "LOG_SEGMENT_BYTES", "ZOOKEEPER_CONNECT",
    "DEFAULT_REPLICATION_FACTOR", "OFFSETS_TOPIC_REPLICATION_FACTOR");

std::string property_name(std::string_view variable) {
  if (lower_case(variable) == "zookeeper_client_cnxn_socket") return "zookeeper.clientCnxnSocket";
  const auto marked = replace_all(replace_all(lower_case(variable), "___", "-"), "__", "\n");
  return replace_all(replace_all(marked, "_", "."), "\n", "_");
}

std::string bitnami_property_name(std::string_view variable) {
  auto name = replace_all(lower_case(variable), "_", ".");
  name = replace_all(replace_all(name, "sasl.ssl", "sasl_ssl"), "sasl.plaintext", "sasl_plaintext");
  return replace_all(name, "clientcnxnsocket", "clientCnxnSocket");
}

std::optional<std::string> unless_empty(std::string value) {
  return value.empty() ? std::nullopt : std::optional(std::move(value));
}

std::string on_every_address(std::string_view advertised) {
  Strings listeners;
  for (const auto listener : split(advertised, ',')) {
    const auto [name, address] = cut(listener, ':');
    listeners.push_back(fmt::format("{}://0.0.0.0:{}", name, cut(address, ':').second));
  }
  return join(listeners, ",");
}

/// The script `configure` goes by the listener's name.
void add_stores(const Container& container, ImageConfig& config) {
  if (!contains(container.variable("KAFKA_ADVERTISED_LISTENERS"), "SSL://")) return;
  const auto add = [&](const char* key, const char* variable) {
    if (const auto name = container.variable(variable); !name.empty())
      config.set(key, path_join("/etc/kafka/secrets", name));
  };
  add("ssl.keystore.location", "KAFKA_SSL_KEYSTORE_FILENAME");
  if (container.variable("KAFKA_SSL_CLIENT_AUTH").starts_with("requ"))
    add("ssl.truststore.location", "KAFKA_SSL_TRUSTSTORE_FILENAME");
}

void add_bitnami_variables(const Container& container, ImageConfig& config) {
  constexpr std::string_view prefix = "KAFKA_CFG_";
  config.set("log.dirs", "/bitnami/kafka/data");
  for (const auto& [name, value] : container.environment) {
    if (name.starts_with(prefix))
      config.set(bitnami_property_name(name.substr(prefix.size())), value);
  }
  const auto alias = [&](const std::string& name, std::string_view meant) {
    if (container.environment.contains(name))
      config.set(bitnami_property_name(meant), container.variable(name));
  };
  alias("KAFKA_LOGS_DIRS", "LOG_DIRS");
  alias("KAFKA_SEGMENT_BYTES", "LOG_SEGMENT_BYTES");
  for (const auto name : bitnami_aliases) alias(fmt::format("KAFKA_{}", name), name);
  if (contains(config.lines, "\nprocess.roles=") &&
      !contains(config.lines, "controller.quorum.voters=") &&
      !contains(config.lines, "controller.quorum.bootstrap.servers="))
    config.set("controller.quorum.bootstrap.servers", "localhost:9093");
  for (const auto& [name, key] :
       {std::pair("KAFKA_NODE_ID_COMMAND", "node.id"),
        {"KAFKA_CONTROLLER_QUORUM_VOTERS_COMMAND", "controller.quorum.voters"},
        {"KAFKA_CONTROLLER_QUORUM_BOOTSTRAP_SERVERS_COMMAND",
         "controller.quorum.bootstrap.servers"},
        {"KAFKA_BROKER_ID_COMMAND", "broker.id"},
        {"BROKER_ID_COMMAND", "broker.id"}}) {
    if (!container.variable(name).empty() && !has(config.computed, key))
      config.computed.emplace_back(key);
  }
}

Settings bitnami_controller_flags(const Container& container) {
  const auto roles =
      container.variable("KAFKA_PROCESS_ROLES", container.variable("KAFKA_CFG_PROCESS_ROLES"));
  if (!contains(roles, "controller") ||
      variable_or_file(container, "KAFKA_KRAFT_VERSION", "1") != "1")
    return {};
  if (!container.variable("KAFKA_INITIAL_CONTROLLERS_COMMAND").empty())
    return {{"initial-controllers", ""}};
  const auto voters = variable_or_file(container, "KAFKA_INITIAL_CONTROLLERS");
  return {{"feature", "kraft.version=1"},
          {voters.empty() ? "standalone" : "initial-controllers", voters}};
}

ImageFacts bitnami_facts(const Container& container) {
  const bool skips = is_yes(variable_or_file(container, "KAFKA_SKIP_KRAFT_STORAGE_INIT"));
  ImageFacts facts{
      .name = "Bitnami",
      .writes_identity = skips ? Writing::never : Writing::where_missing,
      .controller_flags = bitnami_controller_flags(container),
      .forgets_voters = container.exists("/bitnami/kafka/data/__cluster_metadata-0/quorum-state")};
  // The id of a formatted volume wins over the variables.
  if (!container.exists("/bitnami/kafka/data/meta.properties")) {
    facts.cluster_id = unless_empty(variable_or_file(
        container, "KAFKA_CLUSTER_ID", variable_or_file(container, "KAFKA_KRAFT_CLUSTER_ID")));
  }
  return facts;
}

}  // namespace

void check_as_configure_does(ContainerImage image, const Container& container) {
  const auto reject = [](std::string_view name, std::string_view fault) {
    throw UsageError(fmt::format("the image's entry point exits, because {} is {}", name, fault));
  };
  const std::string advertised = "KAFKA_ADVERTISED_LISTENERS";
  const bool is_controller = container.variable("KAFKA_PROCESS_ROLES") == "controller";
  const bool advertises = !container.variable(advertised).empty();
  if (is_controller && advertises) reject(advertised, "set on a controller; unset it");
  if (image != ContainerImage::confluent) return;
  if (!is_controller && !advertises) reject(advertised, "not set");
  for (const char* name :
       {"KAFKA_ADVERTISED_PORT", "KAFKA_ADVERTISED_HOST", "KAFKA_HOST", "KAFKA_PORT"}) {
    if (!container.variable(name).empty()) reject(name, "set; unset it");
  }
}

ImageConfig plain_variables(const Container& container) {
  constexpr std::string_view prefix = "KAFKA_";
  ImageConfig config{.facts = {.cluster_id = unless_empty(container.variable("CLUSTER_ID"))}};
  const auto advertised = container.variable("KAFKA_ADVERTISED_LISTENERS");
  for (const auto& [name, value] : container.environment) {
    if (!name.starts_with(prefix) || has(not_settings, name.substr(prefix.size()))) continue;
    // Only an entry point behind the gate gets the gate's own variables.
    if (name.starts_with("KAFKA_PREFLIGHT") && container.command.empty()) continue;
    // Confluent's image itself has these two, with no value.
    if (value.empty() &&
        (name == "KAFKA_ADVERTISED_LISTENERS" || name == "KAFKA_ZOOKEEPER_CONNECT"))
      continue;
    config.set(property_name(name.substr(prefix.size())), value);
  }
  if (container.variable("KAFKA_LISTENERS").empty() && !advertised.empty() &&
      container.variable("KAFKA_PROCESS_ROLES") != "controller")
    config.set("listeners", on_every_address(advertised));
  add_stores(container, config);
  return config;
}

ImageConfig apache_kafka(const Container& container) {
  auto config = plain_variables(container);
  config.facts = {.name = "Apache",
                  .writes_identity = Writing::where_all_is_blank,
                  .has_zookeeper_mode = false,
                  .cluster_id = container.variable("CLUSTER_ID", "5L6g3nShT-eMCtK--X86sw")};
  const std::string mounted = "/mnt/shared/config/server.properties";
  const std::string stock = "/etc/kafka/docker/server.properties";
  if (!trim(container.read(mounted).value_or("")).empty()) {
    config.file = mounted;
  } else if (config.lines.empty() && container.exists(stock)) {
    config.file = stock;
  }
  return config;
}

ImageConfig confluent_kafka(const Container& container) {
  auto config = plain_variables(container);
  config.facts.name = "Confluent";
  config.facts.writes_identity = Writing::where_all_is_blank;
  config.set("log.dirs", container.variable("KAFKA_LOG_DIRS", "/var/lib/kafka/data"));
  return config;
}

ImageConfig bitnami_kafka(const Container& container, bool has_config) {
  const std::string home = "/opt/bitnami/kafka/config";
  ImageConfig config{.facts = bitnami_facts(container), .filled_folder = home};
  for (const auto& folder :
       {home, variable_or_file(container, "KAFKA_MOUNTED_CONF_DIR", "/bitnami/kafka/config")}) {
    config.file = path_join(folder, "server.properties");
    if (container.exists(config.file)) return config;
  }
  config.file.clear();
  if (has_config) return config;
  add_bitnami_variables(container, config);
  const auto names_the_node = [&](auto key) { return contains(config.lines, key); };
  if (config.computed.empty() &&
      std::ranges::none_of(name_list("node.id=", "broker.id=", "zookeeper.connect="),
                           names_the_node)) {
    throw NothingToJudge(fmt::format(
        "the variables name neither a node id nor ZooKeeper, and {}/server.properties is not there. "
        "Bitnami's chart writes that file into the volume kafka-config: mount it here too",
        home));
  }
  return config;
}

}  // namespace preflight
