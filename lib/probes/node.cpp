#include "preflight/probes/node.hpp"

#include <unistd.h>

#include <array>
#include <climits>

#include "preflight/config/config_file.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/model/error.hpp"
#include "preflight/model/json.hpp"
#include "preflight/probes/account.hpp"
#include "preflight/probes/file.hpp"
#include "preflight/probes/installation.hpp"
#include "preflight/probes/log_dir.hpp"

namespace preflight {
namespace {

constexpr std::size_t most_directories = 256;

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string current_directory() {
  std::array<char, PATH_MAX> path{};
  return ::getcwd(path.data(), path.size()) != nullptr ? path.data() : "/";
}

void read_config(const NodeQuery& query, Facts& facts) {
  const auto working_dir = current_directory();
  ConfigInput input{.overrides = query.overrides, .environment = query.environment};
  if (!query.config_path.empty()) {
    input.text = read_input(query.config_path);
    input.path = absolute_path(query.config_path, working_dir);
  }
  input.read_file = [](const std::string& path) { return read_input(path); };
  auto config = resolve_config(input);
  facts.kind = config.kind;
  facts.config = std::move(config.facts);
  facts.config.working_dir = working_dir;
}

KafkaVersion find_version(const NodeQuery& query, Facts& facts) {
  auto& service = facts.service;
  auto version = query.version;
  service.version_source = Source::option;
  if (!version) {
    const auto home = setting(query.environment, "KAFKA_HOME");
    auto found = find_installation({facts.config.path, home.empty() ? "" : home + "/libs/*"});
    service.version_source = found.versions.empty() ? Source::assumed : Source::files;
    if (!found.versions.empty()) version = KafkaVersion::parse(found.versions.back());
    service.jar_dir = std::move(found.jar_dir);
    service.jar_versions = std::move(found.versions);
  }
  service.version = version.value_or(KafkaVersion{}).text();
  return version.value_or(KafkaVersion{});
}

void mark_failed(DirFacts& dir, const JobResult& result) {
  dir.presence = Presence::unresponsive;
  dir.error = result.failure;
}

/// Even one stat can hang on a dead disk, so the owner too is asked through workers.
std::optional<Account> owner_of_data(std::vector<DirFacts>& dirs,
                                     std::chrono::milliseconds timeout) {
  std::vector<Job> jobs;
  jobs.reserve(dirs.size());
  for (const auto& dir : dirs) {
    jobs.push_back({.work = [&](Heartbeat& /*heartbeat*/) {
      const auto file = status_of(path_join(dir.path, "meta.properties"), AT_SYMLINK_NOFOLLOW);
      return file.error != 0 ? "" : fmt::format("{}:{}", file.data.stx_uid, file.data.stx_gid);
    }});
  }
  std::optional<Account> owner;
  const auto results = run_jobs(jobs, timeout);
  for (std::size_t index = 0; index < dirs.size(); ++index) {
    if (!results[index].text) mark_failed(dirs[index], results[index]);
    const auto ids = results[index].text.value_or("");
    if (ids.empty() || (owner && owner->uid != 0)) continue;
    const auto id = [](std::string_view text) {
      return static_cast<std::uint32_t>(parse_integer(text).value_or(0));
    };
    owner = account_of(id(cut(ids, ':').first), id(cut(ids, ':').second));
  }
  return owner;
}

void choose_user(const NodeQuery& query, Facts& facts) {
  auto& service = facts.service;
  auto user = query.user;
  service.user_source = Source::option;
  if (!user) {
    user = owner_of_data(facts.directories, query.timeout);
    service.user_source = user ? Source::files : Source::caller;
  }
  service.user = user ? *user : calling_account();
  service.probed_as_user = ::geteuid() == 0 || ::geteuid() == service.user.uid;
}

DirProbeOptions probe_options(const Facts& facts) {
  DirProbeOptions options;
  for (const auto& dir : facts.directories) options.configured_paths.push_back(dir.path);
  for (const auto& oddity : facts.config.oddities) {
    if (!contains(oddity.key, "log.dir")) continue;
    for (const auto& path : list_items(oddity.meant)) {
      options.intended_paths.push_back(absolute_path(path, facts.config.working_dir));
    }
  }
  return options;
}

void probe_directories(const NodeQuery& query, Facts& facts) {
  const auto options = probe_options(facts);
  std::vector<Job> jobs;
  std::vector<std::reference_wrapper<DirFacts>> asked;
  for (auto& dir : facts.directories) {
    if (dir.presence == Presence::unresponsive) continue;
    asked.emplace_back(dir);
    jobs.push_back({facts.service.user, [&](Heartbeat& heartbeat) {
                      return to_json(probe_directory(dir, options, heartbeat), JsonStyle::one_line);
                    }});
  }
  const auto results = run_jobs(jobs, query.timeout);
  for (std::size_t index = 0; index < results.size(); ++index) {
    DirFacts& dir = asked[index];
    if (const auto& text = results[index].text) {
      dir = from_json<DirFacts>(*text, dir.path);
    } else {
      mark_failed(dir, results[index]);
    }
  }
}

}  // namespace

std::int64_t now_ms() {
  using std::chrono::milliseconds;
  return duration_cast<milliseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

Facts collect_facts(const NodeQuery& query) {
  Facts facts{.taken_at_ms = now_ms(), .host = host_name()};
  read_config(query, facts);
  const auto settings = kafka_settings(facts.config.values, traits_of(find_version(query, facts)));
  facts.directories = kafka_directories(settings, facts.config.working_dir);
  if (facts.directories.size() > most_directories) {
    throw UsageError(
        fmt::format("{}: more than {} directories", facts.config.path, most_directories));
  }
  choose_user(query, facts);
  probe_directories(query, facts);
  return facts;
}

}  // namespace preflight
