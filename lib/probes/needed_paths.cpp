// Whether the service's user can use the paths that the server needs besides its data.
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>

#include "node_parts.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

struct Trial {
  PathState state = PathState::usable;
  std::string obstacle;
};

/// The last directory on the way that can be looked at.
std::string nearest_seen(std::string path) {
  while (path != "/" && status_of(path).error != 0) path = parent_path(path);
  return path;
}

Trial try_access(const std::string& path, bool as_directory, int rights) {
  const auto status = status_of(path);
  if (status.error == EACCES) return {PathState::denied, nearest_seen(path)};
  if (status.error != 0) return {PathState::missing, path};
  if (status.is_directory() != as_directory) return {PathState::wrong_type, path};
  if (::access(path.c_str(), rights) == 0) return {};
  const int error = errno;
  if (error == EROFS) return {PathState::read_only, path};
  expected_error(error, path);
  return {PathState::denied, path};
}

bool forbids_programs(const std::string& path) {
  struct statvfs volume{};
  return ::statvfs(path.c_str(), &volume) == 0 && (volume.f_flag & ST_NOEXEC) != 0;
}

bool is_missing(const std::string& path) { return status_of(path).error == ENOENT; }

Trial try_folder(const std::string& path, const NeededPath& needed) {
  const auto folder = needed.makes_folder && is_missing(path) ? nearest_seen(path) : path;
  if (needed.use == PathUse::unpack_into && forbids_programs(folder))
    return {PathState::no_exec, folder};
  auto trial = try_access(folder, true, W_OK | X_OK);
  // The user need not have the right to create it.
  if (folder != path && trial.state == PathState::denied) return {PathState::missing, path};
  return trial;
}

Trial try_writing(const NeededPath& needed) {
  const auto& path = needed.path;
  if (is_missing(path)) return try_folder(parent_path(path), needed);
  auto trial = try_access(path, false, W_OK);
  const bool is_moved_away = needed.use == PathUse::rotate_file &&
                             trial.state == PathState::denied &&
                             try_folder(parent_path(path), needed).state == PathState::usable;
  return is_moved_away ? Trial() : trial;
}

Trial try_use(const NeededPath& needed) {
  constexpr unsigned for_others = S_IRGRP | S_IWGRP | S_IROTH | S_IWOTH;
  const auto& path = needed.path;
  switch (needed.use) {
    case PathUse::exist:
      return is_missing(path) ? Trial{PathState::missing, path} : Trial();
    case PathUse::read_private_file:
      if (const auto file = status_of(path);
          file.is_regular() && (file.data.stx_mode & for_others) != 0)
        return {PathState::too_open, path};
      [[fallthrough]];
    case PathUse::read_file:
      return try_access(path, false, R_OK);
    case PathUse::run_file:
      return forbids_programs(path) ? Trial{PathState::no_exec, path}
                                    : try_access(path, false, X_OK);
    case PathUse::enter:
      return try_access(path, true, X_OK);
    case PathUse::write_file:
    case PathUse::rotate_file:
      return try_writing(needed);
    default:
      return try_folder(path, needed);
  }
}

}  // namespace

ServiceFacts try_paths(ServiceFacts service, Heartbeat& heartbeat) {
  for (auto& needed : service.paths) {
    if (needed.path.empty()) continue;
    Trial trial{PathState::io_error, needed.path};
    IoFaults shown_as_its_state;
    attempt(shown_as_its_state, [&] { trial = try_use(needed); });
    // Another user's rights say nothing of the service's.
    const bool is_of_rights = trial.state == PathState::denied ||
                              (trial.state == PathState::usable && needed.use != PathUse::exist);
    if (is_of_rights && !service.probed_as_user) trial = {PathState::not_seen};
    needed.real_path = follow_readable_links(needed.path);
    needed.state = trial.state;
    needed.obstacle = std::move(trial.obstacle);
    heartbeat.beat();
  }
  if (service.unit) {
    for (auto& entry : service.unit->sandbox) entry.path = follow_readable_links(entry.path);
  }
  return service;
}

}  // namespace preflight
