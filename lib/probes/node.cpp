#include "preflight/probes/node.hpp"

#include <unistd.h>

#include <array>
#include <climits>

#include "node_config.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/zookeeper_settings.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/model/json.hpp"
#include "preflight/model/paths.hpp"
#include "preflight/probes/account.hpp"
#include "preflight/probes/directory.hpp"
#include "preflight/probes/file.hpp"
#include "preflight/probes/host.hpp"
#include "stores.hpp"

namespace preflight {
namespace {

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

void mark_failed(DirFacts& dir, const JobResult& result) {
  dir.presence = Presence::unresponsive;
  dir.error = result.failure;
}

/// Even one stat can hang on a dead disk, so the owner too is asked through workers.
std::optional<Account> owner_of_data(Facts& facts, std::chrono::milliseconds timeout) {
  constexpr auto owned_files = name_list("meta.properties", "version-2", "meta.properties");
  const auto owned_file = owned_files.at(static_cast<std::size_t>(facts.kind));
  auto& dirs = facts.directories;
  std::vector<Job> jobs;
  jobs.reserve(dirs.size());
  for (const auto& dir : dirs) {
    jobs.push_back({.work = [&](Heartbeat& /*heartbeat*/) {
      const auto file = status_of(path_join(dir.path, owned_file), AT_SYMLINK_NOFOLLOW);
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

/// Even the service's own user sees otherwise than the service if their groups differ.
bool can_act_as(const Account& user) {
  const auto caller = calling_account();
  const auto within = [](const Account& some, const Account& all) {
    const auto in_all = [&](std::uint32_t group) {
      return group == all.gid || has(all.groups, group);
    };
    return in_all(some.gid) && std::ranges::all_of(some.groups, in_all);
  };
  return caller.uid == 0 ||
         (caller.uid == user.uid && within(caller, user) && within(user, caller));
}

void describe_service(const NodeQuery& query, const Service& found, Facts& facts) {
  auto& service = facts.service;
  auto user = query.user ? query.user : found.user;
  service.user_source = query.user ? Source::option : found.source;
  if (!user) {
    user = owner_of_data(facts, query.timeout);
    service.user_source = user ? Source::files : Source::caller;
  }
  if (!user && query.fallback_user) {
    user = query.fallback_user;
    service.user_source = Source::option;
  }
  service.user = user ? *user : calling_account();
  service.probed_as_user = can_act_as(service.user);
  service.can_become_user = ::geteuid() == 0 || ::geteuid() == service.user.uid;
  service.pid = found.pid;
  service.limits = found.limits;
  if (query.shares_callers_limits)
    service.limits = {open_files_limit("/proc/self"), "this process", found.limits.stop_timeout_s};
}

DirProbeOptions probe_options(const NodeQuery& query, const Facts& facts) {
  DirProbeOptions options{.kind = facts.kind,
                          .user = facts.service.user,
                          .as_user = facts.service.probed_as_user,
                          .time_fsync = query.time_fsync,
                          .scan = query.scan};
  options.scan.bytes_per_second /= std::max<std::int64_t>(std::ssize(facts.directories), 1);
  for (const auto& dir : facts.directories) options.configured_paths.push_back(dir.path);
  for (const auto& oddity : facts.config.oddities) {
    if (!contains(oddity.key, "log.dir")) continue;
    for (const auto& path : list_items(oddity.meant)) {
      options.intended_paths.push_back(absolute_path(path, facts.config.working_dir));
    }
  }
  return options;
}

void probe_directories(const NodeQuery& query, Facts& facts,
                       const std::function<void()>& meanwhile) {
  const auto options = probe_options(query, facts);
  std::vector<Job> jobs;
  std::vector<std::reference_wrapper<DirFacts>> asked;
  for (auto& dir : facts.directories) {
    if (dir.presence == Presence::unresponsive) continue;
    asked.emplace_back(dir);
    jobs.push_back({facts.service.user, [&](Heartbeat& heartbeat) {
                      return to_json(probe_directory(dir, options, heartbeat), JsonStyle::one_line);
                    }});
  }
  const auto results = run_jobs(jobs, query.timeout, query.scan.progress, meanwhile);
  for (std::size_t index = 0; index < results.size(); ++index) {
    DirFacts& dir = asked[index];
    if (const auto& text = results[index].text) {
      dir = from_json<DirFacts>(*text, dir.path);
    } else {
      mark_failed(dir, results[index]);
    }
  }
}

/// Reads the metadata log or the ZooKeeper database into a copy of the facts. Runs in a worker.
Facts read_store(Facts facts, std::size_t place, const ScanOptions& options, Heartbeat& heartbeat) {
  Reading reading(options, heartbeat);
  auto& dir = facts.directories[place];
  if (facts.kind == NodeKind::zookeeper) {
    const bool trusts_empty = zookeeper_settings(facts.config.values).trusts_empty_snapshot;
    facts.zookeeper = read_zookeeper_database(
        {dir.path, facts.directories.back().path, is_running(facts), trusts_empty}, reading,
        dir.scan);
  } else {
    const auto kafka = traits_of(version_of(facts.service));
    const auto id = kafka_settings(facts.config.values, kafka).id;
    const auto name = dir.kafka.metadata_log.empty() ? metadata_log_name : dir.kafka.metadata_log;
    facts.metadata = read_metadata_log(
        {path_join(dir.path, name), is_running(facts), id.value_or(-1)}, reading, dir.scan);
  }
  dir.scan.bytes += reading.bytes();
  // The parent has the rest.
  return {.directories = {{.scan = std::move(dir.scan)}},
          .metadata = std::move(facts.metadata),
          .zookeeper = std::move(facts.zookeeper)};
}

/// It comes second, since it must know whether the server runs, and ZooKeeper's spans two
/// directories.
void probe_cluster_state(const NodeQuery& query, Facts& facts) {
  auto& dirs = facts.directories;
  const auto home = std::ranges::find_if(
      dirs, [](const DirFacts& dir) { return dir.use.metadata_log || dir.use.snapshots; });
  if (home == dirs.end()) return;
  const bool of_zookeeper = facts.kind == NodeKind::zookeeper;
  if (of_zookeeper ? std::ranges::count(dirs, Presence::unresponsive, &DirFacts::presence) > 0
                   : home->presence != Presence::present)
    return;
  const auto place = static_cast<std::size_t>(home - dirs.begin());
  const std::array job{Job{facts.service.user, [&](Heartbeat& heartbeat) {
                             return to_json(
                                 read_store(std::move(facts), place, query.scan, heartbeat),
                                 JsonStyle::one_line);
                           }}};
  const auto result = run_jobs(job, query.timeout).front();
  if (!result.text) return mark_failed(*home, result);
  auto found = from_json<Facts>(*result.text, home->path);
  home->scan = std::move(found.directories.at(0).scan);
  facts.metadata = std::move(found.metadata);
  facts.zookeeper = std::move(found.zookeeper);
}

}  // namespace

std::int64_t now_ms() {
  using std::chrono::milliseconds;
  return duration_cast<milliseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

Facts collect_facts(const NodeQuery& query) {
  Facts facts{.taken_at_ms = now_ms(), .host = host_name()};
  describe_service(query, read_node_config(query, facts), facts);
  HostTables host;
  probe_directories(query, facts, [&] { host = read_host(query.sysroot); });
  facts.machine = host.facts;
  probe_cluster_state(query, facts);
  for (auto& dir : facts.directories) place_directory(dir, host);
  return facts;
}

}  // namespace preflight
