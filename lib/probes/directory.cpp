#include <cerrno>

#include "directory_parts.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/model/json.hpp"
#include "preflight/probes/account.hpp"
#include "stores.hpp"

namespace preflight {

MetaFile read_meta_file(const std::string& directory) {
  const auto file = read_file(path_join(directory, "meta.properties"));
  if (file.error == 0) return parse_meta_properties(file.text);
  if (file.error == ENOENT) return {};
  return {.presence = presence_after(file.error), .error = error_text(file.error)};
}

Lock query_lock(const std::string& directory) {
  const auto file = open_regular(path_join(directory, ".lock"));
  if (file.error != 0) return {file.error == ENOENT ? LockState::free : LockState::unreadable};
  struct flock whole_file{};
  whole_file.l_type = F_WRLCK;
  if (::fcntl(file.descriptor.get(), F_GETLK, &whole_file) != 0) {
    if (!has(std::array{ENOLCK, ENOSYS, EINVAL, EOPNOTSUPP}, errno))
      expected_error(errno, file.path);
    return {LockState::unsupported};
  }
  if (whole_file.l_type == F_UNLCK) return {};
  return {LockState::held, Stated::if_positive(whole_file.l_pid)};
}

namespace {

class DirectoryProbe {
 public:
  DirectoryProbe(DirFacts dir, const DirProbeOptions& options, Heartbeat& heartbeat)
      : found_{.directories = {std::move(dir)}},
        dir_(found_.directories.front()),
        options_(options),
        heartbeat_(heartbeat),
        reading_(options.scan, heartbeat),
        audit_(options, dir_.access) {}

  Facts run() && {
    if (open()) {
      step({Probe::access}, [&] { examine_surroundings(); });
      if (exists_) examine_content();
      if (!exists_ && dir_.io_faults.count == 0) note_nothing_there();
    }
    dir_.scan.bytes = reading_.bytes();
    const bool was_sound = dir_.io_faults.count == 0;
    const bool seen = dir_.presence == Presence::present || dir_.presence == Presence::missing;
    if (options_.kind == NodeKind::kafka && was_sound && seen && dir_.kafka.topics.empty() &&
        dir_.kafka.metadata_bytes == 0)
      step({}, [&] { dir_.kafka.neighbours = find_neighbours(dir_, options_, heartbeat_); });
    dir_.mount.io_error = !std::ranges::all_of(dir_.io_faults.listed, &IoFault::beside);
    return std::move(found_);
  }

 private:
  template <class Step>
  void step(Probes completed, Step work) {
    if (attempt(dir_.io_faults, work)) dir_.probed.insert(completed);
  }

  bool open() {
    dir_.probed.insert(Probe::presence);
    const bool answers = attempt(dir_.io_faults, [&] {
      dir_.real_path = real_path(dir_.path);
      listing_ = list_directory(dir_.path);
    });
    dir_.presence = answers ? presence_after(listing_.error) : Presence::unreadable;
    if (listing_.error != 0) dir_.error = error_text(listing_.error);
    if (answers) return true;
    dir_.real_path = follow_readable_links(dir_.path);
    dir_.error = dir_.io_faults.listed.back().error;
    return false;
  }

  void examine_surroundings() {
    const auto existing = audit_.examine_way_to(dir_.real_path);
    if (dir_.access.denied.count == 0 && dir_.path != dir_.real_path)
      audit_.examine_way_to(parent_path(dir_.path));
    probe_volume(dir_, existing, options_.user);
    if (const auto status = status_of(dir_.path); status.is_directory()) {
      exists_ = true;
      dir_.file_id = status.file_id();
      dir_.access.owner = user_name(status.data.stx_uid);
      dir_.access.mode = status.data.stx_mode & 07777U;
    }
    if (!options_.time_fsync) return;
    const auto data = path_join(existing, "version-2");
    dir_.fsync = options_.as_user
                     ? time_fsync(status_of(data).is_directory() ? data : existing, heartbeat_)
                     : FsyncProbe{"only root and the service's user can", false};
    dir_.probed.insert(Probe::fsync);
  }

  /// Where the directory is barred or is a file, the view takes these probes for incomplete.
  void note_nothing_there() {
    dir_.probed.insert({Probe::identity, Probe::contents});
    if (options_.kind != NodeKind::kafka) return;
    dir_.probed.insert({Probe::logs, Probe::indexes, Probe::all_segments, Probe::positions,
                        Probe::coordinator_records, Probe::tiering});
    if (dir_.use.metadata_log && dir_.presence == Presence::missing)
      found_.probed.insert(Probe::metadata);
  }

  void examine_content() {
    if (options_.kind == NodeKind::kafka) return examine_log_dir();
    step({Probe::identity, Probe::contents}, [&] {
      if (options_.kind == NodeKind::zookeeper) return examine_zookeeper_dir();
      audit_.examine(dir_.path, Right::manage);
      audit_.examine_tree(dir_.path, heartbeat_);
      dir_.file_count = std::ssize(listing_.names);
    });
  }

  void examine_zookeeper_dir() {
    const auto data = path_join(dir_.path, "version-2");
    const auto files = list_directory(data);
    audit_.examine(dir_.path, files.error == ENOENT ? Right::manage : Right::list);
    audit_.examine(data, Right::manage);
    audit_.examine_tree(data, heartbeat_);
    if (dir_.use.snapshots) audit_.examine(path_join(dir_.path, "myid"), Right::read);
    dir_.file_count = std::ssize(files.names);
    // The first is an epoch file or the oldest log, which nobody is writing to.
    if (!files.names.empty()) read_past_the_cache(path_join(data, files.names.front()));
  }

  void examine_log_dir() {
    step({Probe::identity}, [&] { dir_.kafka.meta = read_meta_file(dir_.path); });
    step({}, [&] { read_past_the_cache(path_join(dir_.path, "meta.properties")); });
    step({}, [&] {
      audit_.examine(dir_.path, Right::manage);
      const auto lock = query_lock(dir_.path);
      dir_.kafka.lock = lock.state;
      dir_.kafka.lock_holder = lock.holder;
    });
    // It comes first, so that a long recovery cannot use up the time for it.
    if (dir_.use.metadata_log && dir_.presence == Presence::present)
      step({}, [&] { replay_metadata(); });
    step({Probe::contents, Probe::logs, Probe::indexes, Probe::positions, Probe::tiering}, [&] {
      DataLogs logs(
          dir_.path,
          {options_.kafka, options_.settings.indexes.interval_bytes, [&] { return last_copies(); }},
          reading_, dir_);
      walk_log_dir(dir_, listing_, audit_, logs);
      if (logs.finish()) dir_.probed.insert(Probe::all_segments);
    });
    step({}, [&] {
      if (read_coordinator_logs(dir_, listing_, reading_))
        dir_.probed.insert(Probe::coordinator_records);
    });
  }

  [[nodiscard]] MetadataQuery metadata_query(const Listing& home) const {
    const auto found = std::ranges::find_if(home.names, is_metadata_log);
    return {path_join(home.path, found == home.names.end() ? metadata_log_name : *found),
            options_.process_runs || dir_.kafka.lock == LockState::held,
            options_.settings.id.value_or(-1),
            options_.scan.for_peers && options_.settings.controller};
  }

  void replay_metadata() {
    found_.metadata = read_metadata_log(metadata_query(listing_), reading_, dir_.scan);
    found_.probed.insert(Probe::metadata);
  }

  /// In a worker of its own, since that disk may hang. It only sets the order of reading, and that
  /// directory's own worker reports whatever is wrong there.
  std::optional<MetadataFacts> metadata_of_another_dir() {
    const Job job{.work = [&](Heartbeat& heartbeat) {
      Reading reading(options_.scan, heartbeat);
      ScanFacts unused;
      return to_json(
          Facts{.metadata = read_metadata_log(metadata_query(list_directory(options_.metadata_dir)),
                                              reading, unused),
                .probed = {Probe::metadata}},
          JsonStyle::one_line);
    }};
    const auto result = run_jobs({&job, 1}, options_.patience, [&](auto... /*bytes*/) {
                          heartbeat_.beat();
                        }).front();
    try {
      return from_json<Facts>(result.text(), options_.metadata_dir).metadata;
    } catch (const std::runtime_error&) {
      return std::nullopt;
    }
  }

  PartitionNames last_copies() {
    PartitionNames names;
    if (options_.settings.zookeeper_mode) return names;
    const auto metadata = dir_.use.metadata_log ? found_.metadata : metadata_of_another_dir();
    if (!metadata) return names;
    for (const auto& topic : metadata->topics) {
      for (const auto& partition : topic.partitions) {
        if (partition.complete_copies_besides(options_.settings.id).empty())
          names.insert(fmt::format("{}-{}", topic.name, partition.index));
      }
    }
    return names;
  }

  Facts found_;
  DirFacts& dir_;
  const DirProbeOptions& options_;
  Heartbeat& heartbeat_;
  Reading reading_;
  AccessAudit audit_;
  Listing listing_;
  bool exists_ = false;
};

}  // namespace

Facts probe_directory(DirFacts dir, const DirProbeOptions& options, Heartbeat& heartbeat) {
  return DirectoryProbe(std::move(dir), options, heartbeat).run();
}

}  // namespace preflight
