// The files that a server opens because of its config. A stale path that it never opens is none.
#include "config_parts.hpp"
#include "preflight/base/error.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/listeners.hpp"

namespace preflight {
namespace {

constexpr std::size_t most_paths = 200;

/// The value of one option of a JAAS login module, or "".
std::string_view login_option(std::string_view module, std::string_view name) {
  for (auto at = module.find(name); at != std::string_view::npos; at = module.find(name, at + 1)) {
    const auto rest = trim(module.substr(at + name.size()));
    if (at == 0 || module[at - 1] > ' ' || !rest.starts_with('=')) continue;
    const auto value = trim(rest.substr(1));
    return value.starts_with('"') ? cut(value.substr(1), '"').first
                                  : value.substr(0, value.find_first_of(" \t;"));
  }
  return {};
}

std::string_view without_scheme(std::string_view url) {
  return url.substr(lower_case(url).starts_with("file:") ? 5 : 0);
}

class PathFinder {
 public:
  PathFinder(const ConfigInput& input, NodeConfig& config)
      : input_(input), config_(config), all_(config.effective) {}

  void of_kafka() {
    const bool is_kraft = !value("process.roles").empty();
    const bool migrates = is_on(migration_flag);
    const auto served =
        all_.contains("listeners") ? listener_names(value("listeners")) : Strings{"plaintext"};
    for (const auto& listener : served) {
      const auto mechanisms = list_items(value(key_for(listener, "sasl.enabled.mechanisms")));
      of_listener(listener, mechanisms);
    }
    const auto of_quorum = listener_names(value("controller.listener.names"));
    if ((is_kraft || migrates) && !of_quorum.empty() && !has(served, of_quorum.front()))
      of_listener(of_quorum.front(), list_items(value("sasl.mechanism.controller.protocol")));
    if (!is_kraft || (migrates && contains(value("process.roles"), "controller")))
      of_zookeeper_client();
    of_providers();
  }

  void of_zookeeper() {
    config_.reads_login_file = true;
    const auto members = std::ranges::count_if(
        all_, [](const auto& entry) { return entry.first.starts_with("server."); });
    const bool has_peers = members > 1 || all_.contains("dynamicConfigFile");
    for (const std::string store : {"keyStore.location", "trustStore.location"}) {
      if (!value("secureClientPort").empty() || is_on("client.portUnification"))
        add("ssl." + store, Harm::connections_fail);
      if (has_peers && is_on("sslQuorum")) add("ssl.quorum." + store, Harm::cannot_join);
    }
  }

 private:
  /// Nothing where only the server can resolve it.
  [[nodiscard]] std::optional<std::string> resolved(const std::string& key) const {
    const auto written = setting(all_, key);
    if (std::ranges::count(written, '$') > most_variables) return std::nullopt;
    try {
      return apply_providers(trim(written), all_, input_);
    } catch (const UsageError&) {
      return std::nullopt;  // The provider's own file is among the paths.
    }
  }

  [[nodiscard]] std::string value(const std::string& key) const {
    return resolved(key).value_or("");
  }
  [[nodiscard]] bool is_on(const std::string& key) const { return parse_flag(value(key)) == true; }

  [[nodiscard]] std::string key_for(std::string_view scope, const std::string& key) const {
    auto own = fmt::format("listener.name.{}.{}", scope, key);
    return all_.contains(own) ? own : key;
  }

  void add(std::string_view path, std::string named_by, Harm harm) {
    auto& paths = config_.paths;
    auto harmless = harmless_path(path);
    const bool is_known = std::ranges::any_of(paths, [&](const NeededPath& each) {
      return each.named_by == named_by && each.path == harmless;
    });
    if (!is_known && paths.size() < most_paths)
      paths.push_back({std::move(harmless), std::move(named_by), PathUse::read_file, harm});
  }

  void add(const std::string& key, Harm harm) {
    if (const auto path = resolved(key); path != "") add(path.value_or(""), key, harm);
  }

  /// DefaultSslEngineFactory loads both stores, whatever ssl.client.auth says.
  void of_tls(const std::string& listener) {
    const auto factory = value(key_for(listener, "ssl.engine.factory.class"));
    const bool is_kafkas = factory.empty() || factory.starts_with("org.apache.kafka.");
    for (const char* key : {"ssl.keystore.location", "ssl.truststore.location"})
      add(key_for(listener, key), is_kafkas ? Harm::server_exits : Harm::connections_fail);
  }

  /// JaasContext.loadServerContext ignores a sasl.jaas.config with no prefix.
  void of_mechanism(const std::string& listener, const std::string& mechanism) {
    const auto prefix = fmt::format("listener.name.{}.{}.", listener, mechanism);
    config_.reads_login_file |= !all_.contains(prefix + "sasl.jaas.config");
    const auto module = value(prefix + "sasl.jaas.config");
    const auto says = [&](const char* option) { return parse_flag(login_option(module, option)); };
    if (const auto keytab = login_option(module, "keyTab");
        !keytab.empty() && says("useKeyTab") == true) {
      const bool can_log_in = says("useTicketCache") == true || says("isInitiator") == false;
      add(without_scheme(keytab), fmt::format("keyTab in {}sasl.jaas.config", prefix),
          can_log_in ? Harm::connections_fail : Harm::server_exits);
    }
    for (const auto& [side, url] : {std::pair("server", "sasl.oauthbearer.jwks.endpoint.url"),
                                    {"login", "sasl.oauthbearer.token.endpoint.url"}}) {
      const auto handler = value(fmt::format("{}sasl.{}.callback.handler.class", prefix, side));
      const auto key = all_.contains(prefix + url) ? prefix + url : key_for(listener, url);
      if (handler.starts_with("org.apache.kafka.") && !contains(handler, "Unsecured") &&
          mechanism == "oauthbearer" && value(key).starts_with("file:"))
        add(without_scheme(value(key)), key, Harm::server_exits);
    }
  }

  void of_listener(const std::string& listener, Strings mechanisms) {
    const auto protocol = lower_case(protocol_in(all_, listener));
    if (protocol.ends_with("ssl")) of_tls(listener);
    if (!protocol.starts_with("sasl_")) return;
    if (mechanisms.empty()) mechanisms = {"gssapi"};
    for (const auto& mechanism : mechanisms) of_mechanism(listener, lower_case(mechanism));
  }

  void of_zookeeper_client() {
    // JaasUtils.isZkSaslEnabled loads it, even where nothing uses SASL.
    config_.reads_login_file = true;
    if (!is_on("zookeeper.ssl.client.enable") ||
        !contains(value("zookeeper.clientCnxnSocket"), "Netty"))
      return;
    add("zookeeper.ssl.keystore.location", Harm::server_exits);
    add("zookeeper.ssl.truststore.location", Harm::server_exits);
  }

  /// Kafka resolves every value, also of a key that it does not know.
  void of_providers() {
    const auto aliases = setting(all_, "config.providers");
    for (const auto alias : split(aliases, ',')) {
      const auto provider = setting(all_, fmt::format("config.providers.{}.class", alias));
      if (!trim(provider).ends_with(".FileConfigProvider")) continue;
      const auto opening = fmt::format("${{{}:", alias);
      for (const auto& entry : all_) of_variables(entry.second, opening);
    }
  }

  void of_variables(std::string_view written, std::string_view opening) {
    if (std::ranges::count(written, '$') > most_variables) return;
    for (auto at = written.find(opening); at != std::string_view::npos;
         at = written.find(opening, at + 1)) {
      const auto variable = cut(written.substr(at + opening.size()), '}').first;
      if (contains(variable, ":") && !variable.starts_with(':'))
        add(cut(variable, ':').first, "a FileConfigProvider in config.providers",
            Harm::server_exits);
    }
  }

  const ConfigInput& input_;
  NodeConfig& config_;
  const Settings& all_;
};

}  // namespace

std::string harmless_path(std::string_view path) {
  constexpr std::size_t longest = 4096;
  const Property entry{.value = std::string(path)};
  // A swallowed line has one of these after its key. Before a space, a key has a dot.
  const auto first_word = path.substr(0, path.find_first_of(" \t"));
  const bool may_hold_a_setting = path.find_first_of("=:") != std::string_view::npos ||
                                  (first_word != path && contains(file_name(first_word), "."));
  const bool is_plain = path.size() < longest && !may_hold_a_setting &&
                        value_without_secrets(entry, is_public_kafka_key) == path;
  return is_plain ? entry.value : "";
}

void find_needed_paths(const ConfigInput& input, NodeConfig& config) {
  PathFinder finder(input, config);
  config.kind == NodeKind::zookeeper ? finder.of_zookeeper() : finder.of_kafka();
}

}  // namespace preflight
