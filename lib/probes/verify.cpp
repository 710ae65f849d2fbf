#include "data_logs.hpp"
#include "directory_parts.hpp"
#include "node_parts.hpp"
#include "preflight/base/error.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/formats/zookeeper_files.hpp"
#include "preflight/model/json.hpp"
#include "preflight/probes/account.hpp"
#include "stores.hpp"

namespace preflight {
namespace {

bool is_of_zookeeper(std::string_view name) {
  return zxid_in_name(name, "log") || zxid_in_name(name, "snapshot");
}

class Verifier {
 public:
  Verifier(Reading& reading, DirFacts& dir) : reading_(reading), dir_(dir), facts_(dir.scan) {}

  /// Returns whether the path is anything that can be verified.
  bool verify(const std::string& path) {
    const auto listing = list_directory(path);
    if (listing.error == ENOTDIR) return verify_file(path);
    if (listing.error != 0) {
      note_unopened(path, listing.error, Store::data_log, facts_);
      dir_.use.partitions = true;
      return true;
    }
    const auto& names = listing.names;
    if (has(names, "version-2")) return verify(path_join(path, "version-2"));
    if (file_name(path) == "version-2" || std::ranges::any_of(names, is_of_zookeeper))
      return verify_zookeeper(path, names);
    if (!list_segments(path, names).empty() || is_metadata_log(file_name(path)))
      return verify_partitions(parent_path(path), {std::string(file_name(path))});
    Strings partitions;
    std::ranges::copy_if(names, std::back_inserter(partitions), [&](const std::string& name) {
      bool is_a_log = false;
      if (parse_partition_name(name))
        attempt(dir_.io_faults,
                [&] { is_a_log = status_at(listing.folder(), name).is_directory(); });
      return is_a_log;
    });
    return verify_partitions(path, partitions) || has(names, "meta.properties") ||
           dir_.io_faults.count > 0;
  }

 private:
  bool verify_partitions(const std::string& log_dir, const Strings& names,
                         const std::string& only_file = {}) {
    dir_.use.partitions = true;
    DataLogs logs(log_dir, {}, reading_, dir_);
    for (const auto& name : names) {
      const auto path = path_join(log_dir, name);
      attempt(dir_.io_faults, [&] {
        if (!is_metadata_log(name)) {
          logs.add(LogFiles({}, path), only_file);
          return;
        }
        dir_.use.metadata_log = true;
        const auto live = query_lock(log_dir).state == LockState::held;
        [[maybe_unused]] const auto not_replayed =
            read_metadata_log({path, live}, reading_, facts_);
      });
      reading_.heartbeat().beat();
    }
    logs.finish();
    // With no config, nothing says what the limit is.
    facts_.index_needs.clear();
    return !names.empty();
  }

  bool verify_zookeeper(const std::string& folder, const Strings& names) {
    dir_.use.snapshots = true;
    const auto holds = [&](std::string_view kind) {
      return std::ranges::any_of(
          names, [&](const std::string& name) { return zxid_in_name(name, kind).has_value(); });
    };
    if (file_name(folder) == "version-2" && holds("log") && holds("snapshot")) {
      [[maybe_unused]] const auto tree =
          read_zookeeper_database({parent_path(folder), parent_path(folder)}, reading_, facts_);
      return true;
    }
    for (const auto& name : names) {
      if (is_of_zookeeper(name)) check_zookeeper_file(path_join(folder, name), reading_, facts_);
    }
    return true;
  }

  bool verify_file(const std::string& path) {
    const auto name = file_name(path);
    const auto folder = parent_path(path);
    if (is_of_zookeeper(name)) {
      dir_.use.snapshots = true;
      check_zookeeper_file(path, reading_, facts_);
    } else if (name.ends_with(".checkpoint")) {
      dir_.use.metadata_log = true;
      check_metadata_snapshot(path, reading_, facts_);
    } else if (const auto log = fmt::format("{}.log", cut(name, '.').first);
               (name == log || name.ends_with("index")) && !list_segments(folder, {log}).empty()) {
      verify_partitions(parent_path(folder), {std::string(file_name(folder))},
                        path_join(folder, log));
    } else {
      return false;
    }
    return true;
  }

  Reading& reading_;
  DirFacts& dir_;
  ScanFacts& facts_;
};

void verify_path(DirFacts& dir, Reading& reading) {
  const auto given = dir.path;
  dir.path = real_path(given);
  const auto status = status_of(dir.path);
  if (status.error == ENOENT || status.error == ENOTDIR || status.error == ELOOP)
    throw UsageError(dir.configured + ": " + error_text(status.error));
  // Whoever owns the place may have planted links in it.
  auto owner = planter_of(given);
  if (!owner) owner = unprivileged_owner(status);
  if (owner) become(*owner);
  if (!Verifier(reading, dir).verify(dir.path))
    throw UsageError(
        dir.configured +
        ": not a Kafka log dir, partition, segment or snapshot, nor a ZooKeeper directory or file");
  dir.probed.insert({Probe::logs, Probe::indexes, Probe::all_segments});
}

/// Runs in a worker.
DirFacts verified(DirFacts dir, const ScanOptions& options, Heartbeat& heartbeat) {
  Reading reading(options, heartbeat);
  dir.presence = Presence::present;
  dir.probed.insert(Probe::presence);
  attempt(dir.io_faults, [&] { verify_path(dir, reading); });
  dir.mount.io_error = dir.io_faults.count > 0;
  dir.scan.bytes = reading.bytes();
  return dir;
}

/// The host's tables are read only to say where a fault lies.
void place_all_faults(Facts& facts) {
  if (std::ranges::none_of(facts.directories,
                           [](const DirFacts& dir) { return dir.io_faults.count > 0; }))
    return;
  HostTables host;
  attempt(facts.io_faults, [&] { read_host(host); });
  for (auto& dir : facts.directories) place_faults(dir.io_faults, host);
}

}  // namespace

Facts verify_paths(const Strings& paths, ScanOptions options, const Patience& patience) {
  // A shell pattern can name thousands of partitions.
  constexpr std::size_t most_at_once = 16;
  const auto at_once = std::min(paths.size(), most_at_once);
  options.deep = true;
  options.bytes_per_second /= static_cast<std::int64_t>(at_once);
  auto facts = blank_facts();
  facts.kind = NodeKind::directories;
  facts.probed.insert(Probe::config);
  for (const auto& path : paths)
    facts.directories.push_back(
        {.configured = path, .path = absolute_path(path, current_directory())});
  for (std::size_t first = 0; first < paths.size(); first += at_once) {
    const auto batch =
        std::span(facts.directories).subspan(first, std::min(at_once, paths.size() - first));
    std::vector<Job> jobs;
    for (const auto& dir : batch) {
      jobs.push_back({.work = [&](Heartbeat& heartbeat) {
        return to_json(verified(dir, options, heartbeat), JsonStyle::one_line);
      }});
    }
    const auto results = run_jobs(jobs, patience, options.progress);
    for (std::size_t index = 0; index < batch.size(); ++index) {
      auto& dir = batch[index];
      const auto adopt = [&](std::string_view text) { dir = from_json<DirFacts>(text, dir.path); };
      if (!take_result(results[index], dir.path, dir.io_faults, facts, adopt))
        mark_unexamined(dir, facts);
    }
  }
  place_all_faults(facts);
  return facts;
}

}  // namespace preflight
