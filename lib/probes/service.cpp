#include <unistd.h>

#include "java.hpp"
#include "next_start.hpp"
#include "node_config.hpp"
#include "node_parts.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/model/json.hpp"
#include "preflight/probes/account.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

std::string owner_in(const Status& file) {
  return file.error != 0 ? "" : fmt::format("{}:{}", file.data.stx_uid, file.data.stx_gid);
}

/// Even one stat can hang on a dead disk, so an owner that is not cached is asked through a worker.
std::optional<Account> owner_of_data(Facts& facts, const Patience& patience) {
  const char* owned_file = facts.kind == NodeKind::zookeeper ? "version-2" : "meta.properties";
  auto& dirs = facts.directories;
  Strings owners(dirs.size());
  std::vector<std::size_t> asked;
  std::vector<Job> jobs;
  for (std::size_t index = 0; index < dirs.size(); ++index) {
    const auto path = path_join(dirs[index].path, owned_file);
    std::optional<Status> cached;
    if (!attempt(dirs[index].io_faults, [&] { cached = cached_status_of(path); })) continue;
    if (cached) {
      owners[index] = owner_in(*cached);
      continue;
    }
    asked.push_back(index);
    jobs.push_back({.work = [path](Heartbeat& /*heartbeat*/) {
      return owner_in(status_of(path, AT_SYMLINK_NOFOLLOW));
    }});
  }
  const auto results = run_jobs(jobs, patience);
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    auto& dir = dirs[asked[job]];
    const bool answered = take_result(results[job], dir.path, dir.io_faults, facts,
                                      [&](std::string_view text) { owners[asked[job]] = text; });
    if (!answered && dir.io_faults.count == 0) mark_unexamined(dir, facts);
  }
  std::string ids;
  for (const auto& owner : owners) {
    if (!owner.empty() && (ids.empty() || ids.starts_with("0:"))) ids = owner;
  }
  const auto id = [](std::string_view text) {
    return static_cast<std::uint32_t>(parse_integer(text).value_or(0));
  };
  return ids.empty() ? std::nullopt
                     : std::optional(account_of(id(cut(ids, ':').first), id(cut(ids, ':').second)));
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

void settle_user(const NodeQuery& query, Facts& facts) {
  auto& service = facts.service;
  if (service.user_source == Source::assumed) {
    if (auto owner = owner_of_data(facts, query.patience)) {
      std::tie(service.user, service.user_source) = std::pair(std::move(*owner), Source::files);
    } else {
      service.user = query.fallback_user ? *query.fallback_user : calling_account();
      service.user_source = query.fallback_user ? Source::option : Source::caller;
    }
  }
  service.probed_as_user = can_act_as(service.user);
  service.can_become_user = ::geteuid() == 0 || ::geteuid() == service.user.uid;
  facts.probed.insert(Probe::service);
}

/// The user's source stays `assumed` where neither the call nor the host names one.
Facts read_config_and_service(const NodeQuery& query, Facts facts, Heartbeat& heartbeat) {
  const auto [found, config] = read_node_config(query, facts);
  auto& service = facts.service;
  service.user_source = Source::assumed;
  if (const auto& user = query.user ? query.user : found.user) {
    service.user = *user;
    service.user_source = found.user_is_the_units ? Source::unit : found.source;
    if (query.user) service.user_source = Source::option;
  }
  service.pid = found.pid;
  service.started_at_ms = found.started_at_ms;
  service.is_launching = found.is_launching;
  service.limits = found.limits;
  if (query.shares_callers_limits)
    service.limits = {open_files_limit("/proc/self"), "this process", found.limits.stop_timeout_s};
  facts.probed.insert(Probe::config);
  service.java_properties = find_java_properties(query, found);
  list_needed_paths(query, found, config, service);
  // Most have none, and then need no worker for them.
  if (service.paths.empty() && !service.unit) facts.probed.insert(Probe::paths);
  if (facts.kind == NodeKind::zookeeper)
    service.zookeeper_version = find_zookeeper_version(query, found, facts.config);
  if (facts.kind != NodeKind::kafka) return facts;
  service.java = find_java(query, found);
  if (query.ask_kafka) {
    // It is asked from here, so that the secrets stay in this worker.
    auto settled = facts;
    settle_user(query, settled);
    facts.config.kafka_answer = ask_kafka(query, found, config.effective, settled, heartbeat);
  }
  return facts;
}

}  // namespace

void probe_service(const NodeQuery& query, Facts& facts, Reapers& finished) {
  const Job job{.work =
                    [&](Heartbeat& heartbeat) {
                      return to_json(read_config_and_service(query, facts, heartbeat),
                                     JsonStyle::one_line);
                    },
                .keeps_inputs = true};
  const auto result = run_jobs({&job, 1}, query.patience).front();
  finished.push_back(result.reaper());
  if (!query.config_path.empty())
    facts.config.path = absolute_path(query.config_path, current_directory());
  const auto subject = query.config_path.empty() ? "the config" : facts.config.path;
  const bool found =
      take_result(result, subject, facts.io_faults, facts,
                  [&](std::string_view text) { facts = from_json<Facts>(text, subject); });
  if (found) attempt(facts.io_faults, [&] { settle_user(query, facts); });
}

}  // namespace preflight
