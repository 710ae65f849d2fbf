// The ZooKeeper images of Docker (docker-entrypoint.sh), Confluent (zookeeper.properties.template)
// and Bitnami (libzookeeper.sh).
#include "image_parts.hpp"
#include "preflight/base/paths.hpp"

namespace preflight {
namespace {

struct Variable {
  const char* name = "";
  const char* key = "";
  const char* otherwise = "";
};

constexpr auto official_variables = std::to_array<Variable>({
    {"DATA_DIR", "dataDir", "/data"},
    {"DATA_LOG_DIR", "dataLogDir", "/datalog"},
    {"TICK_TIME", "tickTime", "2000"},
    {"INIT_LIMIT", "initLimit", "5"},
    {"SYNC_LIMIT", "syncLimit", "2"},
    {"AUTOPURGE_SNAPRETAINCOUNT", "autopurge.snapRetainCount", "3"},
    {"AUTOPURGE_PURGEINTERVAL", "autopurge.purgeInterval", "0"},
    {"MAX_CLIENT_CNXNS", "maxClientCnxns", "60"},
    {"STANDALONE_ENABLED", "standaloneEnabled", "true"},
    {"4LW_COMMANDS_WHITELIST", "4lw.commands.whitelist"},
});

constexpr auto confluent_variables = std::to_array<Variable>({
    {"CLIENT_PORT", "clientPort"},
    {"SECURE_CLIENT_PORT", "secureClientPort"},
    {"CLIENT_PORT_ADDRESS", "clientPortAddress"},
    {"TICK_TIME", "tickTime"},
    {"INIT_LIMIT", "initLimit"},
    {"SYNC_LIMIT", "syncLimit"},
    {"PRE_ALLOC_SIZE", "preAllocSize"},
    {"SNAP_COUNT", "snapCount"},
    {"MIN_SESSION_TIMEOUT", "minSessionTimeout"},
    {"MAX_SESSION_TIMEOUT", "maxSessionTimeout"},
    {"MAX_CLIENT_CNXNS", "maxClientCnxns"},
    {"AUTOPURGE_SNAP_RETAIN_COUNT", "autopurge.snapRetainCount"},
    {"AUTOPURGE_PURGE_INTERVAL", "autopurge.purgeInterval"},
    {"ELECTION_ALG", "electionAlg"},
    {"FORCE_SYNC", "forceSync"},
    {"FSYNC_WARNING_THRESHOLDMS", "fsync.warningthresholdms"},
    {"JUTE_MAX_BUFFER", "jute.maxbuffer"},
    {"CLIENT_PORT_UNIFICATION", "client.portUnification"},
    {"SSL_QUORUM", "sslQuorum"},
    {"SSL_KEYSTORE_LOCATION", "ssl.keyStore.location"},
    {"SSL_TRUSTSTORE_LOCATION", "ssl.trustStore.location"},
    {"SSL_QUORUM_KEYSTORE_LOCATION", "ssl.quorum.keyStore.location"},
    {"SSL_QUORUM_TRUSTSTORE_LOCATION", "ssl.quorum.trustStore.location"},
});

constexpr auto bitnami_variables = std::to_array<Variable>({
    {"DATA_LOG_DIR", "dataLogDir"},
    {"PORT_NUMBER", "clientPort", "2181"},
    {"TICK_TIME", "tickTime", "2000"},
    {"INIT_LIMIT", "initLimit", "10"},
    {"SYNC_LIMIT", "syncLimit", "5"},
    {"PRE_ALLOC_SIZE", "preAllocSize", "65536"},
    {"SNAPCOUNT", "snapCount", "100000"},
    {"AUTOPURGE_INTERVAL", "autopurge.purgeInterval", "0"},
    {"AUTOPURGE_RETAIN_COUNT", "autopurge.snapRetainCount", "3"},
    {"MAX_SESSION_TIMEOUT", "maxSessionTimeout", "40000"},
    {"PEER_TYPE", "peerType"},
});

void add_all(const Container& container, std::string_view prefix, std::span<const Variable> table,
             ImageConfig& config) {
  for (const auto& [name, key, otherwise] : table) {
    if (const auto value = container.variable(fmt::format("{}{}", prefix, name), otherwise);
        !value.empty())
      config.set(key, value);
  }
}

/// A mounted file is taken as it is.
bool takes_file(const Container& container, const std::string& folder, ImageConfig& config) {
  if (auto path = path_join(folder, "zoo.cfg"); container.exists(path))
    config.file = std::move(path);
  return !config.file.empty();
}

void add_bitnami_servers(const Container& container, ImageConfig& config) {
  const auto listed =
      replace_all(replace_all(variable_or_file(container, "ZOO_SERVERS"), ";", " "), ",", " ");
  const auto servers = words(listed);
  for (std::size_t index = 0; servers.size() > 1 && index < servers.size(); ++index) {
    const auto server = servers[index];
    const auto mark = server.rfind("::");
    const auto id = mark == std::string_view::npos ? std::to_string(index + 1)
                                                   : std::string(server.substr(mark + 2));
    config.set("server." + id, fmt::format("{};{}", server.substr(0, mark),
                                           container.variable("ZOO_PORT_NUMBER", "2181")));
  }
}

}  // namespace

ImageConfig official_zookeeper(const Container& container) {
  ImageConfig config{.facts = {.name = "official ZooKeeper",
                               .writes_identity = Writing::where_missing,
                               .server_id = parse_integer(container.variable("ZOO_MY_ID", "1"))}};
  if (takes_file(container, container.variable("ZOO_CONF_DIR", "/conf"), config)) return config;
  add_all(container, "ZOO_", official_variables, config);
  const auto more = container.variable("ZOO_SERVERS", "server.1=localhost:2888:3888;2181") + " " +
                    container.variable("ZOO_CFG_EXTRA");
  config.lines += join(words(more), "\n") + "\n";
  return config;
}

ImageConfig confluent_zookeeper(const Container& container) {
  ImageConfig config{
      .facts = {.name = "Confluent ZooKeeper",
                .writes_identity = Writing::always,
                .server_id = parse_integer(container.variable("ZOOKEEPER_SERVER_ID"))}};
  config.set("dataDir", "/var/lib/zookeeper/data");
  config.set("dataLogDir", "/var/lib/zookeeper/log");
  if (!container.variable("ZOOKEEPER_SERVERS").empty()) {
    config.set("initLimit", "10");
    config.set("syncLimit", "5");
  }
  add_all(container, "ZOOKEEPER_", confluent_variables, config);
  for (const auto& [name, key] : {std::pair("ZOOKEEPER_SERVERS", "server"),
                                  {"ZOOKEEPER_GROUPS", "group"},
                                  {"ZOOKEEPER_WEIGHTS", "weight"}}) {
    const auto listed = container.variable(name);
    int number = 0;
    for (const auto item : split(listed, ';')) {
      if (!item.empty()) config.set(fmt::format("{}.{}", key, ++number), item);
    }
  }
  return config;
}

ImageConfig bitnami_zookeeper(const Container& container) {
  constexpr std::string_view prefix = "ZOO_CFG_";
  // The chart counts the id from the pod's name. Any id shows that an empty volume gets one.
  ImageConfig config{
      .facts = {.name = "Bitnami ZooKeeper",
                .writes_identity = Writing::where_all_is_blank,
                .server_id = parse_integer(variable_or_file(container, "ZOO_SERVER_ID", "1"))}};
  if (takes_file(container, "/opt/bitnami/zookeeper/conf", config)) return config;
  config.set("dataDir", "/bitnami/zookeeper/data");
  add_all(container, "ZOO_", bitnami_variables, config);
  add_bitnami_servers(container, config);
  for (const auto& [name, value] : container.environment) {
    if (name.starts_with(prefix))
      config.set(replace_all(name.substr(prefix.size()), "_", "."), value);
  }
  return config;
}

}  // namespace preflight
