#include "data_logs.hpp"
#include "directory_parts.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/formats/zookeeper_files.hpp"
#include "preflight/model/error.hpp"
#include "preflight/model/json.hpp"
#include "preflight/model/paths.hpp"
#include "preflight/probes/account.hpp"
#include "stores.hpp"

namespace preflight {
namespace {

bool is_of_zookeeper(std::string_view name) {
  return zxid_in_name(name, "log") || zxid_in_name(name, "snapshot");
}

class Verifier {
 public:
  Verifier(Reading& reading, ScanFacts& facts) : reading_(reading), facts_(facts) {}

  /// Returns whether the path is anything that can be verified.
  bool verify(const std::string& path) {
    const auto listing = list_directory(path);
    if (listing.error == ENOTDIR) return verify_file(path);
    if (listing.error != 0) {
      note_unopened(path, listing.error, Store::data_log, facts_);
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
      return is_current_log(name) && status_at(listing.descriptor.get(), name).is_directory();
    });
    return verify_partitions(path, partitions) || has(names, "meta.properties");
  }

 private:
  static bool is_current_log(std::string_view name) {
    const auto partition = parse_partition_name(name);
    return partition && partition->state != PartitionName::State::deleted;
  }

  bool verify_partitions(const std::string& log_dir, const Strings& names,
                         const std::string& only_file = {}) {
    DataLogs logs(log_dir, reading_, facts_);
    for (const auto& name : names) {
      const auto path = path_join(log_dir, name);
      if (is_metadata_log(name)) {
        const auto live = query_lock(log_dir).state == LockState::held;
        [[maybe_unused]] const auto not_replayed =
            read_metadata_log({path, live}, reading_, facts_);
      } else {
        logs.add(path, list_directory(path), only_file);
      }
      reading_.heartbeat().beat();
    }
    logs.finish();
    return !names.empty();
  }

  bool verify_zookeeper(const std::string& folder, const Strings& names) {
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
      check_zookeeper_file(path, reading_, facts_);
    } else if (name.ends_with(".checkpoint")) {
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
  ScanFacts& facts_;
};

DirFacts verify_path(const std::string& given, const ScanOptions& options, Heartbeat& heartbeat) {
  DirFacts dir{.configured = given, .path = real_path(absolute_path(given, current_directory()))};
  const auto status = status_of(dir.path);
  if (status.error == ENOENT || status.error == ENOTDIR || status.error == ELOOP) {
    dir.error = error_text(status.error);
    return dir;
  }
  // Whoever owns the place may have planted links in it.
  auto owner = planter_of(absolute_path(given, current_directory()));
  if (!owner) owner = unprivileged_owner(status);
  if (owner) become(*owner);
  Reading reading(options, heartbeat);
  if (Verifier(reading, dir.scan).verify(dir.path)) {
    dir.presence = Presence::present;
  } else {
    dir.error =
        "not a Kafka log dir, partition, segment or snapshot, nor a ZooKeeper directory or file";
  }
  dir.scan.bytes = reading.bytes();
  return dir;
}

}  // namespace

std::vector<DirFacts> verify_paths(const Strings& paths, ScanOptions options,
                                   std::chrono::milliseconds timeout) {
  // A shell pattern can name thousands of partitions.
  constexpr std::size_t most_at_once = 16;
  const auto at_once = std::min(paths.size(), most_at_once);
  options.deep = true;
  options.bytes_per_second /= static_cast<std::int64_t>(at_once);
  std::vector<DirFacts> dirs;
  while (dirs.size() < paths.size()) {
    const auto batch =
        std::span(paths).subspan(dirs.size(), std::min(at_once, paths.size() - dirs.size()));
    std::vector<Job> jobs;
    for (const auto& path : batch) {
      jobs.push_back({.work = [&](Heartbeat& heartbeat) {
        return to_json(verify_path(path, options, heartbeat), JsonStyle::one_line);
      }});
    }
    for (const auto& result : run_jobs(jobs, timeout, options.progress)) {
      const auto& path = paths[dirs.size()];
      dirs.push_back(result.text ? from_json<DirFacts>(*result.text, path)
                                 : DirFacts{.path = path,
                                            .presence = Presence::unresponsive,
                                            .error = result.failure});
      if (dirs.back().presence == Presence::missing)
        throw UsageError(path + ": " + dirs.back().error);
    }
  }
  return dirs;
}

}  // namespace preflight
