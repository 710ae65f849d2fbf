#include <cerrno>

#include "log_dir_parts.hpp"
#include "preflight/formats/log_dir_files.hpp"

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

DirFacts probe_directory(DirFacts dir, const DirProbeOptions& options, Heartbeat& heartbeat) {
  const auto listing = list_directory(dir.path);
  dir.presence = presence_after(listing.error);
  if (listing.error != 0) dir.error = error_text(listing.error);
  dir.real_path = real_path(dir.path);
  if (dir.presence == Presence::present) {
    dir.file_id = status_of(dir.path).file_id();
    dir.kafka.meta = read_meta_file(dir.path);
    const auto lock = query_lock(dir.path);
    dir.kafka.lock = lock.state;
    dir.kafka.lock_holder = lock.holder;
    walk_log_dir(dir, listing, heartbeat);
  }
  const bool seen = dir.presence == Presence::present || dir.presence == Presence::missing;
  if (seen && dir.kafka.topics.empty() && dir.kafka.metadata_bytes == 0) {
    dir.kafka.neighbours = find_neighbours(dir, options, heartbeat);
  }
  return dir;
}

}  // namespace preflight
