#include <cerrno>

#include "directory_parts.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/model/paths.hpp"
#include "preflight/probes/account.hpp"

namespace preflight {

MetaFile read_meta_file(const std::string& directory) {
  const auto file = read_file(path_join(directory, "meta.properties"));
  if (file.error == 0) return parse_meta_properties(file.text);
  if (file.error == ENOENT) return {};
  return {.presence = presence_after(file.error), .error = error_text(file.error)};
}

Lock query_lock(const std::string& directory) {
  const auto file = open_regular(AT_FDCWD, path_join(directory, ".lock"));
  if (file.error != 0) return {file.error == ENOENT ? LockState::free : LockState::unreadable};
  struct flock whole_file{};
  whole_file.l_type = F_WRLCK;
  if (::fcntl(file.descriptor.get(), F_GETLK, &whole_file) != 0) return {LockState::unsupported};
  if (whole_file.l_type == F_UNLCK) return {};
  return {LockState::held, std::max(whole_file.l_pid, 0)};
}

namespace {

void probe_log_dir(DirFacts& dir, const Listing& listing, AccessAudit& audit, Reading& reading) {
  audit.examine(dir.path, Need::manage);
  dir.kafka.meta = read_meta_file(dir.path);
  const auto lock = query_lock(dir.path);
  dir.kafka.lock = lock.state;
  dir.kafka.lock_holder = lock.holder;
  walk_log_dir(dir, listing, audit, reading);
}

void probe_zookeeper_dir(DirFacts& dir, AccessAudit& audit, Heartbeat& heartbeat) {
  const auto data = path_join(dir.path, "version-2");
  const auto files = list_directory(data);
  audit.examine(dir.path, files.error == ENOENT ? Need::manage : Need::list);
  audit.examine(data, Need::manage);
  audit.examine_tree(data, heartbeat);
  if (dir.use.snapshots) audit.examine(path_join(dir.path, "myid"), Need::read);
  dir.file_count = std::ssize(files.names);
}

void probe_content(DirFacts& dir, const Listing& listing, const DirProbeOptions& options,
                   AccessAudit& audit, Heartbeat& heartbeat) {
  if (options.kind == NodeKind::kafka) {
    Reading reading(options.scan, heartbeat);
    probe_log_dir(dir, listing, audit, reading);
  } else if (options.kind == NodeKind::zookeeper) {
    probe_zookeeper_dir(dir, audit, heartbeat);
  } else {
    audit.examine(dir.path, Need::manage);
    audit.examine_tree(dir.path, heartbeat);
    dir.file_count = std::ssize(listing.names);
  }
}

}  // namespace

DirFacts probe_directory(DirFacts dir, const DirProbeOptions& options, Heartbeat& heartbeat) {
  const auto listing = list_directory(dir.path);
  dir.presence = presence_after(listing.error);
  if (listing.error != 0) dir.error = error_text(listing.error);
  dir.mount.io_error = listing.error == EIO || listing.error == ENOTCONN || listing.error == ESTALE;
  dir.real_path = real_path(dir.path);

  AccessAudit audit(options, dir.access);
  const auto existing = audit.examine_way_to(dir.real_path);
  if (dir.access.denied.count == 0 && dir.path != dir.real_path)
    audit.examine_way_to(parent_path(dir.path));
  probe_volume(dir, existing, options.user);
  if (const auto status = status_of(dir.path); status.is_directory()) {
    dir.file_id = status.file_id();
    dir.access.owner = user_name(status.data.stx_uid);
    dir.access.mode = status.data.stx_mode & 07777U;
    probe_content(dir, listing, options, audit, heartbeat);
  }
  if (options.time_fsync) {
    const auto data = path_join(existing, "version-2");
    dir.fsync = options.as_user
                    ? time_fsync(status_of(data).is_directory() ? data : existing, heartbeat)
                    : FsyncProbe{"only root and the service's user can", false};
  }
  const bool seen = dir.presence == Presence::present || dir.presence == Presence::missing;
  if (options.kind == NodeKind::kafka && seen && dir.kafka.topics.empty() &&
      dir.kafka.metadata_bytes == 0) {
    dir.kafka.neighbours = find_neighbours(dir, options, heartbeat);
  }
  return dir;
}

}  // namespace preflight
