#include "directory_parts.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/secrets.hpp"
#include "preflight/formats/log_dir_files.hpp"

namespace preflight {
namespace {

constexpr std::size_t most_candidates = 2000;

/// The directories in `parent` on its own filesystem. Another mount might be hung, and is not ours.
Strings subdirectories(const std::string& parent, IoFaults& faults, Heartbeat& heartbeat) {
  Strings found;
  const auto listing = list_directory(parent);
  const auto here = status_of(parent);
  if (listing.names.size() > most_candidates) return found;
  for (const auto& name : listing.names) {
    Status status;
    try {
      status = status_at(listing.folder(), name,
                         AT_SYMLINK_NOFOLLOW | AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT);
    } catch (const IoError& error) {
      note_fault(error, faults, true);
    }
    heartbeat.beat();
    if (status.is_directory() && status.data.stx_dev_major == here.data.stx_dev_major &&
        status.data.stx_dev_minor == here.data.stx_dev_minor) {
      found.push_back(path_join(parent, name));
    }
  }
  return found;
}

bool holds_partitions(const std::string& path) {
  return std::ranges::any_of(list_directory(path).names, [](const auto& name) {
    return parse_partition_name(name).has_value();
  });
}

/// A server that ran with a malformed config has made a directory with a secret in its name.
std::string shown_path(const std::string& path, const Strings& configured_paths) {
  for (const auto& configured : configured_paths) {
    if (configured.ends_with(hidden_mark) &&
        path.starts_with(configured.substr(0, configured.size() - hidden_mark.size() - 1)))
      return configured;
  }
  return value_without_secrets({.value = path}, is_public_kafka_key);
}

}  // namespace

std::vector<Neighbour> find_neighbours(DirFacts& dir, const DirProbeOptions& options,
                                       Heartbeat& heartbeat) {
  auto candidates = options.intended_paths;
  candidates.push_back(parent_path(dir.path));
  for (const auto& place : {parent_path(dir.path), dir.path}) {
    std::ranges::move(subdirectories(place, dir.io_faults, heartbeat),
                      std::back_inserter(candidates));
  }
  std::vector<Neighbour> neighbours;
  for (const auto& path : candidates) {
    const auto shown = shown_path(path, options.configured_paths);
    const bool seen = std::ranges::find(neighbours, shown, &Neighbour::path) != neighbours.end();
    if (seen || has(options.configured_paths, shown)) continue;
    auto meta = read_meta_file(path);
    heartbeat.beat();
    if (meta.presence != Presence::present || !holds_partitions(path)) continue;
    neighbours.push_back({shown, std::move(meta), query_lock(path).state == LockState::held,
                          status_of(path).file_id()});
    constexpr std::size_t most_neighbours = 64;
    if (neighbours.size() == most_neighbours) break;
  }
  return neighbours;
}

}  // namespace preflight
