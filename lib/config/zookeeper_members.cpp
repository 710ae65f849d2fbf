// Mirrors ZooKeeper's QuorumPeerConfig.parseDynamicConfig, QuorumPeer.QuorumServer, QuorumMaj and
// QuorumHierarchical.
#include "preflight/base/unicode.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/secrets.hpp"
#include "preflight/formats/properties.hpp"
#include "zookeeper_parser.hpp"

namespace preflight {
namespace {

using Parts = std::vector<std::string_view>;

constexpr std::size_t most_member_lines = 300;
constexpr std::size_t longest_key = 64;
constexpr std::size_t longest_value = 4096;

bool is_member_key(std::string_view key) {
  return key.starts_with("server.") || key.starts_with("group") || key.starts_with("weight");
}

/// Java's String.split drops the empty pieces at the end.
Parts java_split(std::string_view text, char separator) {
  auto parts = split(text, separator);
  while (parts.size() > 1 && parts.back().empty()) parts.pop_back();
  return parts;
}

/// An IPv6 address stands in brackets.
Parts host_and_rest(std::string_view address) {
  if (!address.starts_with('[')) return java_split(address, ':');
  const auto [host, rest] = cut(address, ']');
  if (rest.size() < 2) return {host};
  auto parts = java_split(rest.substr(1), ':');
  parts.insert(parts.begin(), host);
  return parts;
}

std::optional<std::int32_t> port_in(std::string_view text) {
  const auto port = parse_java_int(text);
  return port >= 0 && port <= UINT16_MAX ? port : std::nullopt;
}

/// What follows `server.N=`.
struct ServerLine {
  std::string problem;
  bool is_observer = false;
  bool has_election_port = true;
  std::size_t addresses = 1;
  std::optional<std::int32_t> client_port;
  std::string_view client_host = "0.0.0.0";
};

/// Returns its problem, if any.
std::string_view read_address(std::string_view address, const ZooKeeperTraits& release,
                              std::string& role) {
  const auto parts = host_and_rest(address);
  const bool is_strict = release.has_dynamic_config;
  if (parts.size() == 2 && is_strict) return "has no election port; write host:port:port";
  if (parts.size() < 2 || (parts.size() > 4 && is_strict))
    return "is not of the form host:port:port, with an IPv6 address in brackets";
  if (!port_in(parts[1]) || (parts.size() > 2 && !port_in(parts[2])))
    return "has a port that is not a bare number up to 65535";
  if (is_strict && port_in(parts[1]) == port_in(parts[2]))
    return "has the same port for the quorum and for elections";
  if (parts.size() < 4) return {};
  const auto named = lower_case(release.has_multi_address ? trim(parts[3]) : parts[3]);
  if (named != "observer" && named != "participant")
    return "has a role that is neither observer nor participant";
  if (!role.empty() && role != named) return "gives its addresses different roles";
  role = named;
  return {};
}

ServerLine read_server_line(std::string_view text, const ZooKeeperTraits& release) {
  const auto halves = release.has_dynamic_config ? java_split(text, ';') : Parts{text};
  const auto addresses = release.has_multi_address ? java_split(halves[0], '|') : Parts{halves[0]};
  ServerLine line{.has_election_port = host_and_rest(halves[0]).size() > 2,
                  .addresses = addresses.size()};
  std::string role;
  for (const auto address : addresses) {
    if (line.problem.empty()) line.problem = read_address(address, release, role);
  }
  line.is_observer = role == "observer";
  if (halves.size() == 1 || !line.problem.empty()) return line;
  const auto client = host_and_rest(halves[1]);
  line.client_port = port_in(client.back());
  if (client.size() == 2) line.client_host = client.front();
  if (halves.size() > 2 || client.size() > 2 || !line.client_port)
    line.problem = "must have one port, or one host:port, after its semicolon";
  return line;
}

/// Only where that needs no name to be resolved. A wildcard in the main file fits any host.
bool are_different_hosts(std::string_view in_main_file, std::string_view in_line) {
  const auto is_ipv4 = [](std::string_view host) {
    return host.find_first_not_of("0123456789.") == std::string_view::npos;
  };
  if (in_main_file.find_first_not_of("0.:[]") == std::string_view::npos) return false;
  return in_line == "0.0.0.0" ||
         (is_ipv4(in_main_file) && is_ipv4(in_line) && in_main_file != in_line);
}

class MemberReader {
 public:
  MemberReader(const Facts& facts, ZooKeeperSettings& settings)
      : facts_(facts),
        values_(facts.config.values),
        lines_(facts.config.member_lines.value_or(MemberLines())),
        release_(settings.release),
        settings_(settings),
        is_dynamic_(release_.has_dynamic_config && values_.contains("dynamicConfigFile")) {}

  void read() {
    const auto faults_before = settings_.invalid.size();
    if (is_dynamic_) check_dynamic_file();
    for (const auto& key : is_dynamic_ ? lines_.in_dynamic_file : lines_.in_main_file) {
      if (!parse_java_long(key.substr(key.find('.') + 1)) &&
          !(has_oracle() && !key.starts_with("server.")))
        reject(fmt::format("the key {} must end in a dot and a number", key));
    }
    for (const auto& [key, value] : values_) read_line(key, value);
    std::ranges::sort(settings_.servers);
    std::ranges::sort(settings_.voters);
    const bool may_stand_alone =
        !release_.has_dynamic_config || parse_flag(setting(values_, "standaloneEnabled")) != false;
    settings_.standalone = may_stand_alone && settings_.voters.size() <= 1;
    // What follows from a line that cannot be read would only mislead.
    if (settings_.invalid.size() == faults_before) check_ensemble();
    for (const char* key : {"initLimit", "syncLimit"}) {
      if (!settings_.standalone && (!values_.contains(key) || parse_java_int(values_.at(key)) == 0))
        reject(fmt::format("{} is not set, and an ensemble needs it", key));
    }
  }

 private:
  void reject(std::string problem) { settings_.invalid.push_back(std::move(problem)); }

  [[nodiscard]] bool has_oracle() const {
    return release_.has_oracle && values_.contains("oraclePath");
  }

  void check_dynamic_file() {
    const auto& path = values_.at("dynamicConfigFile");
    if (!lines_.in_main_file.empty()) {
      reject(fmt::format("dynamicConfigFile is set, so these belong in {} and not in this file: {}",
                         path, join(lines_.in_main_file)));
    }
    if (lines_.foreign_line == 0) return;
    reject(
        fmt::format("line {} of {} {}, but that file may hold only server, group and weight lines",
                    lines_.foreign_line, path,
                    lines_.foreign_line_is_version ? "sets version" : "is another setting"));
  }

  void read_line(const std::string& key, const std::string& trimmed) {
    const auto number = parse_java_long(cut(key, '.').second);
    // 3.4 does not know the dynamic file.
    const bool is_unread =
        !is_dynamic_ && has(lines_.in_dynamic_file, key) && !has(lines_.in_main_file, key);
    if (!is_member_key(key) || !number || is_unread) return;
    // These are the only values that the parser does not trim.
    const bool is_padded = release_.has_dynamic_config && has(lines_.with_trailing_space, key);
    const auto value = is_padded ? trimmed + " " : trimmed;
    std::string problem;
    if (key.starts_with("server.")) {
      problem = read_server(*number, value);
    } else if (!has_oracle()) {
      problem = key.starts_with("group") ? read_group(*number, value) : read_weight(*number, value);
    }
    if (problem.empty()) return;
    reject(fmt::format(
        "{}={} {}{}", key, trimmed, problem,
        is_padded ? "; the white space at the end of the line counts as part of it" : ""));
  }

  std::string read_server(std::int64_t id, std::string_view value) {
    auto line = read_server_line(value, release_);
    settings_.servers.push_back(id);
    if (!line.is_observer) settings_.voters.push_back(id);
    if (!line.is_observer && !line.has_election_port) without_election_port_.push_back(id);
    if (line.problem.empty() && line.addresses > 1) check_multi_address(id);
    const auto own_port = parse_java_int(setting(values_, "clientPort")).value_or(0);
    const bool is_own = facts_.zookeeper && facts_.zookeeper->myid.value == id;
    if (is_own && own_port != 0 && line.client_port) {
      if (line.client_port != own_port)
        return fmt::format("gives this server another client port than clientPort={}", own_port);
      if (const auto host = setting(values_, "clientPortAddress");
          are_different_hosts(host, line.client_host))
        return fmt::format("makes this server listen on {}, but clientPortAddress is {}",
                           line.client_host, host);
    }
    return std::move(line.problem);
  }

  void check_multi_address(std::int64_t id) {
    const auto options = facts_.service.java_properties.value_or(Settings());
    if (parse_flag(setting(options, "zookeeper.multiAddress.enabled")) == true) return;
    (settings_.command_is_known ? settings_.invalid : settings_.doubtful)
        .push_back(fmt::format(
            "server.{} has several addresses, which needs the JVM option -Dzookeeper.multiAddress.enabled=true; multiAddress.enabled in this file is not enough",
            id));
  }

  std::string read_group(std::int64_t group, std::string_view value) {
    for (const auto member : java_split(value, ':')) {
      const auto id = parse_java_long(member);
      if (!id) return "is not a list of server ids between colons";
      if (!settings_.group_of.emplace(*id, group).second)
        return fmt::format("has server {}, which is already in a group", *id);
    }
    return {};
  }

  std::string read_weight(std::int64_t id, std::string_view value) {
    const auto weight = parse_java_long(value);
    settings_.weight_of[id] = std::clamp<std::int64_t>(weight.value_or(1), INT32_MIN, INT32_MAX);
    return weight ? "" : "is not a whole number";
  }

  void check_ensemble() {
    const auto& voters = settings_.voters;
    if (voters.empty() && !settings_.standalone) {
      reject(fmt::format("standaloneEnabled=false, but {} has no server.N line for a voter",
                         is_dynamic_ ? values_.at("dynamicConfigFile") : "this file"));
    } else if (settings_.standalone && settings_.servers.size() > voters.size()) {
      reject(voters.empty() || !release_.has_dynamic_config
                 ? "there are observers, but too few voters for an ensemble"
                 : "there is an observer but only one voter, which needs standaloneEnabled=false");
    } else {
      check_groups();
    }
    if (!settings_.standalone && !without_election_port_.empty() &&
        parse_java_int(setting(values_, "electionAlg")) != 0)
      reject(fmt::format("server.{} has no election port; write host:port:port",
                         without_election_port_.front()));
  }

  void check_groups() {
    const auto& groups = settings_.group_of;
    const bool is_hierarchical = release_.has_dynamic_config
                                     ? !groups.empty() || !settings_.weight_of.empty()
                                     : !groups.empty() && !settings_.standalone;
    if (!is_hierarchical) return;
    for (const auto id : settings_.voters) {
      if (!groups.contains(id))
        reject(fmt::format(
            "with group or weight lines every voter must be in a group, and server {} is in none",
            id));
    }
    for (const auto& [id, group] : groups) {
      const bool has_weight = release_.has_dynamic_config && settings_.weight_of.contains(id);
      if (!has(settings_.voters, id) && !has_weight)
        reject(fmt::format("group.{} has server {}, which is not a voter", group, id));
    }
  }

  const Facts& facts_;
  const Settings& values_;
  MemberLines lines_;
  ZooKeeperTraits release_;
  ZooKeeperSettings& settings_;
  bool is_dynamic_;
  std::vector<std::int64_t> without_election_port_;
};

}  // namespace

void read_zookeeper_members(const Facts& facts, ZooKeeperSettings& settings) {
  MemberReader(facts, settings).read();
}

void note_member_lines(const Settings& main_file, std::string_view dynamic_file,
                       ConfigFacts& facts) {
  auto& lines = facts.member_lines.emplace();
  const auto note = [&](const std::string& key, std::string_view value, Strings& keys) {
    const auto shown = key.substr(0, longest_key);
    if (keys.size() == most_member_lines) return false;
    if (!has(keys, shown)) keys.push_back(shown);
    // The last line with a key counts.
    std::erase(lines.with_trailing_space, shown);
    if (!value.empty() && !value.ends_with(trim(value))) lines.with_trailing_space.push_back(shown);
    return true;
  };
  for (const auto& [key, value] : main_file) {
    if (is_member_key(key)) note(key, value, lines.in_main_file);
  }
  for (const auto& entry : parse_properties(dynamic_file).entries) {
    if (!is_member_key(entry.key) && lines.foreign_line == 0) {
      lines.foreign_line = entry.line;
      lines.foreign_line_is_version = entry.key == "version";
    }
    if (!is_member_key(entry.key) || !note(entry.key, entry.value, lines.in_dynamic_file)) continue;
    if (is_public_zookeeper_key(entry.key) && !entry.key.starts_with("server.") &&
        entry.value.size() <= longest_value)
      facts.values[entry.key] = trim(value_without_secrets(entry, is_public_zookeeper_key));
  }
}

}  // namespace preflight
