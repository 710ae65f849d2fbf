#include <unistd.h>

#include "node_config.hpp"
#include "node_parts.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/model/json.hpp"
#include "preflight/probes/account.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

/// Even one stat can hang on a dead disk, so the owner too is asked through workers.
std::optional<Account> owner_of_data(Facts& facts, const Patience& patience) {
  const char* owned_file = facts.kind == NodeKind::zookeeper ? "version-2" : "meta.properties";
  auto& dirs = facts.directories;
  std::vector<Job> jobs;
  jobs.reserve(dirs.size());
  for (const auto& dir : dirs) {
    jobs.push_back({.work = [&](Heartbeat& /*heartbeat*/) {
      const auto file = status_of(path_join(dir.path, owned_file), AT_SYMLINK_NOFOLLOW);
      return file.error != 0 ? "" : fmt::format("{}:{}", file.data.stx_uid, file.data.stx_gid);
    }});
  }
  std::string ids;
  const auto results = run_jobs(jobs, patience);
  for (std::size_t index = 0; index < dirs.size(); ++index) {
    auto& dir = dirs[index];
    const bool answered =
        take_result(results[index], dir.path, dir.io_faults, facts, [&](std::string_view text) {
          if (!text.empty() && (ids.empty() || ids.starts_with("0:"))) ids = text;
        });
    if (!answered && dir.io_faults.count == 0) mark_unexamined(dir, facts);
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

/// The user's source stays `assumed` where neither the call nor the host names one.
Facts read_config_and_service(const NodeQuery& query, Facts facts) {
  const auto found = read_node_config(query, facts);
  auto& service = facts.service;
  service.user_source = Source::assumed;
  if (const auto& user = query.user ? query.user : found.user) {
    service.user = *user;
    service.user_source = query.user ? Source::option : found.source;
  }
  service.pid = found.pid;
  service.limits = found.limits;
  if (query.shares_callers_limits)
    service.limits = {open_files_limit("/proc/self"), "this process", found.limits.stop_timeout_s};
  facts.probed.insert(Probe::config);
  return facts;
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

}  // namespace

void probe_service(const NodeQuery& query, Facts& facts, const std::function<void()>& meanwhile) {
  const Job job{.work =
                    [&](Heartbeat& /*heartbeat*/) {
                      return to_json(read_config_and_service(query, facts), JsonStyle::one_line);
                    },
                .keeps_inputs = true};
  const auto result = run_jobs({&job, 1}, query.patience, {}, meanwhile).front();
  if (!query.config_path.empty())
    facts.config.path = absolute_path(query.config_path, current_directory());
  const auto subject = query.config_path.empty() ? "the config" : facts.config.path;
  const bool found =
      take_result(result, subject, facts.io_faults, facts, [&](std::string_view text) {
        auto faults = std::move(facts.io_faults);
        facts = from_json<Facts>(text, subject);
        facts.io_faults = std::move(faults);
      });
  if (found) attempt(facts.io_faults, [&] { settle_user(query, facts); });
}

}  // namespace preflight
