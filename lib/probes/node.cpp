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

/// Runs in a worker. Of the facts that it returns, only the directory and the metadata are set.
Facts probe_with_metadata(const DirFacts& named_dir, const Facts& known,
                          const DirProbeOptions& options, Heartbeat& heartbeat) {
  Facts found{.service = {.pid = known.service.pid},
              .directories = {probe_directory(named_dir, options, heartbeat)}};
  auto& dir = found.directories.front();
  if (!dir.use.metadata_log || dir.presence != Presence::present) return found;
  Reading reading(options.scan, heartbeat);
  const auto id = kafka_settings(known.config.values, traits_of(version_of(known.service))).id;
  const auto name = dir.kafka.metadata_log.empty() ? metadata_log_name : dir.kafka.metadata_log;
  found.metadata = read_metadata_log(
      {path_join(dir.path, name), is_running(found), id.value_or(-1)}, reading, dir.scan);
  dir.scan.bytes += reading.bytes();
  return found;
}

/// Takes over what a worker found out about a directory, and about the store in it.
void adopt(const JobResult& result, DirFacts& dir, Facts& facts) {
  if (!result.text) return mark_failed(dir, result);
  auto found = from_json<Facts>(*result.text, dir.path);
  dir = std::move(found.directories.at(0));
  if (found.metadata) facts.metadata = std::move(found.metadata);
  if (found.zookeeper) facts.zookeeper = std::move(found.zookeeper);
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
                      return to_json(probe_with_metadata(dir, facts, options, heartbeat),
                                     JsonStyle::one_line);
                    }});
  }
  const auto results = run_jobs(jobs, query.timeout, query.scan.progress, meanwhile);
  for (std::size_t index = 0; index < results.size(); ++index)
    adopt(results[index], asked[index], facts);
}

/// It spans two directories, so it has a worker of its own once both have answered.
void probe_zookeeper_database(const NodeQuery& query, Facts& facts) {
  auto& dirs = facts.directories;
  if (dirs.empty() || std::ranges::count(dirs, Presence::unresponsive, &DirFacts::presence) > 0)
    return;
  const auto read = [&](Heartbeat& heartbeat) {
    Reading reading(query.scan, heartbeat);
    Facts found{.directories = {dirs.front()}};
    auto& scan = found.directories.front().scan;
    const bool trusts_empty = zookeeper_settings(facts.config.values).trusts_empty_snapshot;
    found.zookeeper = read_zookeeper_database(
        {dirs.front().path, dirs.back().path, is_running(facts), trusts_empty}, reading, scan);
    scan.bytes += reading.bytes();
    return to_json(found, JsonStyle::one_line);
  };
  adopt(run_jobs(std::array{Job{facts.service.user, read}}, query.timeout).front(), dirs.front(),
        facts);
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
  if (facts.kind == NodeKind::zookeeper) probe_zookeeper_database(query, facts);
  for (auto& dir : facts.directories) place_directory(dir, host);
  return facts;
}

}  // namespace preflight
