// Mirrors ZooKeeper's QuorumPeerConfig.parseProperties.
#include "preflight/base/unicode.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "zookeeper_parser.hpp"

namespace preflight {
namespace {

enum class Type : std::uint8_t { integer, port, long_integer, boolean };
using Trait = bool ZooKeeperTraits::*;

struct TypedKey {
  std::string_view name;
  Type type = Type::integer;
  /// Of the releases that check it; null for all.
  Trait checked_if = nullptr;
};

constexpr Trait from_3_5 = &ZooKeeperTraits::has_dynamic_config;
constexpr Trait from_3_6 = &ZooKeeperTraits::has_settings_of_3_6;
constexpr Trait if_strict = &ZooKeeperTraits::rejects_bad_booleans;
constexpr const char* enable_sasl = "quorum.auth.enableSasl";
constexpr const char* learner_sasl = "quorum.auth.learnerRequireSasl";
constexpr const char* server_sasl = "quorum.auth.serverRequireSasl";

constexpr auto typed_keys = std::to_array<TypedKey>({
    {"clientPort", Type::port},
    {"tickTime"},
    {"initLimit"},
    {"syncLimit"},
    {"maxClientCnxns"},
    {"minSessionTimeout"},
    {"maxSessionTimeout"},
    {"electionAlg"},
    {"autopurge.purgeInterval"},
    {"autopurge.snapRetainCount"},
    {"quorum.cnxn.threads.size", Type::integer, &ZooKeeperTraits::checks_sasl_settings},
    {"secureClientPort", Type::port, from_3_5},
    {"standaloneEnabled", Type::boolean, from_3_5},
    {"reconfigEnabled", Type::boolean, from_3_5},
    {"observerMasterPort", Type::integer, from_3_6},
    {"clientPortListenBacklog", Type::integer, from_3_6},
    {"connectToLearnerMasterLimit", Type::integer, from_3_6},
    {"multiAddress.reachabilityCheckTimeoutMs", Type::integer, from_3_6},
    {"jvm.pause.info-threshold.ms", Type::long_integer, from_3_6},
    {"jvm.pause.warn-threshold.ms", Type::long_integer, from_3_6},
    {"jvm.pause.sleep.time.ms", Type::long_integer, from_3_6},
    {"jvm.pause.monitor", Type::boolean, if_strict},
    {"localSessionsEnabled", Type::boolean, if_strict},
    {"localSessionsUpgradingEnabled", Type::boolean, if_strict},
    {"quorumListenOnAllIPs", Type::boolean, if_strict},
    {"syncEnabled", Type::boolean, if_strict},
    {"sslQuorum", Type::boolean, if_strict},
    {"sslQuorumReloadCertFiles", Type::boolean, if_strict},
    {"portUnification", Type::boolean, if_strict},
    {"multiAddress.enabled", Type::boolean, if_strict},
    {"multiAddress.reachabilityCheckEnabled", Type::boolean, if_strict},
    {enable_sasl, Type::boolean, if_strict},
    {learner_sasl, Type::boolean, if_strict},
    {server_sasl, Type::boolean, if_strict},
});

constexpr auto typed_names = [] {
  std::array<std::string_view, typed_keys.size()> names;
  std::ranges::transform(typed_keys, names.begin(), &TypedKey::name);
  return names;
}();

/// Empty where the value is of the type.
std::string_view unmet_demand(Type type, std::string_view value) {
  if (type == Type::boolean) return parse_flag(value) ? "" : "true or false";
  if (type == Type::long_integer) return parse_java_long(value) ? "" : "a whole number";
  const auto number = parse_java_int(value);
  if (!number) return "a whole number";
  return type == Type::port && (*number < 0 || *number > UINT16_MAX) ? "a port, up to 65535" : "";
}

class ValueChecker {
 public:
  ValueChecker(const Settings& values, ZooKeeperSettings& settings)
      : values_(values), settings_(settings) {}

  void check() {
    for (const auto& key : typed_keys) {
      const auto found = values_.find(std::string(key.name));
      if (found == values_.end()) continue;
      if (const auto demand = unmet_demand(key.type, found->second); !demand.empty())
        reject(fmt::format("{} is \"{}\", but must be {}", key.name, found->second, demand),
               key.checked_if);
    }
    if (settings_.data_dir.empty()) reject("dataDir is not set");
    if (number("electionAlg").value_or(3) != 3)
      reject("electionAlg must be 3, or not be set", &ZooKeeperTraits::has_one_election_algorithm);
    if (values_.contains("peerType") &&
        !has(name_list("observer", "participant"), lower_case(values_.at("peerType"))))
      reject(fmt::format("peerType is \"{}\", but must be observer or participant",
                         values_.at("peerType")));
    check_ports();
    check_timeouts();
    check_sasl();
  }

 private:
  [[nodiscard]] std::optional<std::int32_t> number(const std::string& key) const {
    return parse_java_int(setting(values_, key));
  }

  /// With no jar in sight, it is certain only if 3.5 rejects it too.
  void reject(std::string problem, Trait checked_if = nullptr) {
    if (checked_if != nullptr && !(settings_.release.*checked_if)) return;
    const bool is_certain =
        checked_if == nullptr || settings_.version || zookeeper_traits({3, 5, 5}).*checked_if;
    (is_certain ? settings_.invalid : settings_.doubtful).push_back(std::move(problem));
  }

  [[nodiscard]] bool lacks_port(const std::string& key) const {
    return !values_.contains(key) || (number(key) == 0 && !settings_.release.takes_port_zero);
  }

  void check_ports() {
    if (!settings_.release.has_dynamic_config && lacks_port("clientPort"))
      reject("clientPort is not set, and ZooKeeper 3.4 needs it");
    for (const std::string port : {"clientPort", "secureClientPort"}) {
      if (values_.contains(port + "Address") && lacks_port(port))
        reject(fmt::format("{0}Address is set, but {0} is not", port), from_3_5);
    }
  }

  void check_timeouts() {
    constexpr std::int32_t usual_tick_ms = 3000;
    const std::int64_t tick = number("tickTime").value_or(usual_tick_ms);
    if (tick == 0) reject("tickTime is 0");
    // 3.4 compares them before it gives them their defaults.
    const auto timeout = [&](const char* key, std::int64_t ticks) -> std::int64_t {
      const auto given = number(key).value_or(-1);
      return given == -1 && settings_.release.has_dynamic_config ? tick * ticks : given;
    };
    const auto least = timeout("minSessionTimeout", 2);
    const auto most = timeout("maxSessionTimeout", 20);
    if (least <= most) return;
    reject(
        most == -1
            ? "minSessionTimeout is set, and ZooKeeper 3.4 then needs maxSessionTimeout too"
            : fmt::format(
                  "minSessionTimeout is {} ms, which is more than maxSessionTimeout, {} ms; unless they are set, they are 2 and 20 times tickTime",
                  least, most));
  }

  void check_sasl() {
    const auto is_on = [&](const char* key) { return parse_flag(setting(values_, key)) == true; };
    for (const auto& [key, needed] :
         {std::pair(learner_sasl, enable_sasl), {server_sasl, learner_sasl}}) {
      if (is_on(key) && !is_on(needed))
        reject(fmt::format("{}=true needs {}=true", key, needed),
               &ZooKeeperTraits::checks_sasl_settings);
    }
  }

  const Settings& values_;
  ZooKeeperSettings& settings_;
};

}  // namespace

std::span<const std::string_view> typed_zookeeper_keys() { return typed_names; }

void check_zookeeper_values(const Settings& values, ZooKeeperSettings& settings) {
  ValueChecker(values, settings).check();
}

}  // namespace preflight
