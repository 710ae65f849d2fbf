#include "preflight/probes/node.hpp"

#include <unistd.h>

#include <array>
#include <climits>

#include "node_parts.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/zookeeper_settings.hpp"
#include "preflight/model/json.hpp"
#include "preflight/probes/directory.hpp"
#include "stores.hpp"

namespace preflight {
namespace {

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

DirProbeOptions probe_options(const NodeQuery& query, const Facts& facts) {
  const auto kafka = traits_of(query.target.value_or(version_of(facts.service)));
  const auto settings = kafka_settings(facts.config.values, kafka);
  DirProbeOptions options{.kind = facts.kind,
                          .user = facts.service.user,
                          .as_user = facts.service.probed_as_user,
                          .time_fsync = query.time_fsync,
                          .scan = query.scan,
                          .patience = query.patience,
                          .kafka = kafka,
                          .settings = settings,
                          .process_runs = facts.service.pid.has_value()};
  options.scan.bytes_per_second /= std::max<std::int64_t>(std::ssize(facts.directories), 1);
  // Only a release that is older than the one that wrote them stumbles on coordinators' records.
  const bool may_go_down =
      query.target && (facts.service.version_source == Source::assumed ||
                       query.target->line() <= version_of(facts.service).line());
  if (may_go_down || query.scan.deep) options.scan.coordinator_limit_bytes = INT64_MAX;
  for (const auto& dir : facts.directories) {
    options.configured_paths.push_back(dir.path);
    if (dir.use.metadata_log) options.metadata_dir = dir.path;
  }
  for (const auto& oddity : facts.config.oddities) {
    if (!contains(oddity.key, "log.dir")) continue;
    for (const auto& path : list_items(oddity.meant))
      options.intended_paths.push_back(absolute_path(path, facts.config.working_dir));
  }
  return options;
}

/// With --sysroot, a unit whose program is not here belongs to another filesystem.
void excuse_foreign_paths(std::vector<NeededPath>& paths) {
  const bool is_foreign = std::ranges::any_of(paths, [](const NeededPath& each) {
    return each.use == PathUse::run_file && each.harm == Harm::unit_fails &&
           each.state == PathState::missing;
  });
  for (auto& each : paths) {
    if (is_foreign) each.state = PathState::not_seen;
  }
}

void take_paths(const JobResult& result, Facts& facts) {
  const std::string subject = "the server's other files";
  take_result(result, subject, facts.io_faults, facts, [&](std::string_view text) {
    facts.service = from_json<Facts>(text, subject).service;
    facts.probed.insert(Probe::paths);
  });
}

void probe_directories(const NodeQuery& query, const DirProbeOptions& options, Facts& facts,
                       Reapers& finished, const std::function<void()>& meanwhile) {
  std::vector<Job> jobs;
  std::vector<std::reference_wrapper<DirFacts>> asked;
  for (auto& dir : facts.directories) {
    if (dir.presence == Presence::unresponsive) continue;
    asked.emplace_back(dir);
    jobs.push_back({facts.service.user, [&](Heartbeat& heartbeat) {
                      return to_json(probe_directory(dir, options, heartbeat), JsonStyle::one_line);
                    }});
  }
  if (!facts.probed.contains(Probe::paths)) {
    jobs.push_back({facts.service.user, [&](Heartbeat& heartbeat) {
                      return to_json(Facts{.service = try_paths(facts.service, heartbeat)},
                                     JsonStyle::one_line);
                    }});
  }
  const auto results = run_jobs(jobs, query.patience, query.scan.progress, meanwhile);
  for (const auto& result : results) finished.push_back(result.reaper());
  for (std::size_t index = 0; index < asked.size(); ++index) {
    DirFacts& dir = asked[index];
    const bool answered =
        take_result(results[index], dir.path, dir.io_faults, facts, [&](std::string_view text) {
          auto found = from_json<Facts>(text, dir.path);
          dir = std::move(found.directories.at(0));
          facts.probed.insert(found.probed);
          if (found.metadata) facts.metadata = std::move(found.metadata);
        });
    if (!answered) mark_unexamined(dir, facts);
  }
  if (results.size() > asked.size()) take_paths(results.back(), facts);
  if (!query.sysroot.empty()) excuse_foreign_paths(facts.service.paths);
  // Only now are the topics' own limits known.
  for (auto& dir : facts.directories) {
    std::erase_if(dir.scan.index_needs, [&](const IndexNeed& need) {
      return need.bytes <= index_limit(options.settings, facts.metadata, need.topic);
    });
  }
}

bool has_bad_transaction_index(const DirFacts& dir) {
  return std::ranges::find(dir.scan.damage, Fault::transaction_index, &Damage::fault) !=
         dir.scan.damage.end();
}

/// Logs are read as the release would read them, but with no jars only those logs show the release.
/// So they are read as strictly as any release does, and again only where that made a difference.
void probe_and_infer_release(const NodeQuery& query, Facts& facts, Reapers& finished,
                             const std::function<void()>& meanwhile) {
  auto options = probe_options(query, facts);
  if (facts.kind != NodeKind::kafka || facts.service.version_source != Source::assumed)
    return probe_directories(query, options, facts, finished, meanwhile);
  const auto unprobed = facts.directories;
  options.kafka.checks_whole_transaction_version = true;
  probe_directories(query, options, facts, finished, meanwhile);
  const std::optional<MetadataFacts> none;
  infer_release(facts.service, options.settings.id,
                options.settings.zookeeper_mode ? none : facts.metadata, query.peers_version);
  const auto exact = probe_options(query, facts);
  const bool was_too_strict = !exact.kafka.checks_whole_transaction_version &&
                              std::ranges::any_of(facts.directories, has_bad_transaction_index);
  const bool differs =
      was_too_strict || exact.kafka.trusts_swap_files != options.kafka.trusts_swap_files;
  if (!differs || !facts.failures.empty()) return;
  facts.directories = unprobed;
  probe_directories(query, exact, facts, finished, {});
}

/// Runs in a worker.
Facts read_database(const NodeQuery& query, const Facts& known, Heartbeat& heartbeat) {
  Facts found{.directories = known.directories};
  auto& data = found.directories.front();
  auto& logs = found.directories.back();
  Reading reading(query.scan, heartbeat);
  try {
    found.zookeeper = read_zookeeper_database(
        {data.path, logs.path, is_running(known), zookeeper_settings(known)}, reading, data.scan);
    found.probed.insert(Probe::database);
    data.probed.insert(Probe::logs);
  } catch (const IoError& error) {
    auto& failing = is_within(error.path(), path_join(logs.path, "version-2")) ? logs : data;
    note_fault(error, failing.io_faults);
    failing.mount.io_error = true;
  }
  data.scan.bytes += reading.bytes();
  return found;
}

/// It spans two directories, so it has a worker of its own once both have answered.
void probe_zookeeper_database(const NodeQuery& query, Facts& facts) {
  auto& dirs = facts.directories;
  if (dirs.empty() || std::ranges::count(dirs, Presence::unresponsive, &DirFacts::presence) > 0)
    return;
  const Job job{facts.service.user, [&](Heartbeat& heartbeat) {
                  return to_json(read_database(query, facts, heartbeat), JsonStyle::one_line);
                }};
  const auto path = dirs.front().path;
  take_result(run_jobs({&job, 1}, query.patience).front(), path, facts.io_faults, facts,
              [&](std::string_view text) {
                auto found = from_json<Facts>(text, path);
                dirs = std::move(found.directories);
                facts.zookeeper = std::move(found.zookeeper);
                facts.probed.insert(found.probed);
              });
}

/// The server finds the storage as the image's entry point leaves it.
void foresee_the_image(const ImageFacts& image, Facts& facts) {
  if (!facts.zookeeper || !image.server_id) return;
  auto& [present, id] = facts.zookeeper->myid;
  const bool is_written = image.writes_identity == Writing::always ||
                          (!present && (image.writes_identity == Writing::where_missing ||
                                        facts.directories.front().file_count == 0));
  if (is_written) std::tie(present, id) = std::pair(true, image.server_id);
}

/// ZooKeeper has no other native library.
void drop_unpacking_without_snappy(Facts& facts) {
  const bool loads_one = facts.zookeeper && facts.zookeeper->start &&
                         facts.zookeeper->start->snapshot_with_digest.ends_with(".snappy");
  if (loads_one ||
      lower_case(setting(facts.config.values, "snapshot.compression.method")) == "snappy")
    return;
  std::erase_if(facts.service.paths,
                [](const NeededPath& each) { return each.use == PathUse::unpack_into; });
}

}  // namespace

std::int64_t now_ms() {
  using std::chrono::milliseconds;
  return duration_cast<milliseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

Facts blank_facts() {
  return {.taken_at_ms = now_ms(), .host = host_name(), .written_by = PREFLIGHT_VERSION};
}

bool take_result(const JobResult& result, const std::string& subject, IoFaults& faults,
                 Facts& facts, const std::function<void(std::string_view)>& take) {
  try {
    return attempt(faults, [&] { take(result.text()); });
  } catch (const NoResult& error) {
    facts.failures.push_back({subject, error.kind(), error.what()});
    return false;
  }
}

void mark_unexamined(DirFacts& dir, const Facts& facts) {
  dir.presence = Presence::unresponsive;
  const auto failure = std::ranges::find(facts.failures, dir.path, &ProbeFailure::subject);
  if (failure != facts.failures.end()) dir.error = failure->detail;
}

Facts collect_facts(const NodeQuery& query) {
  auto facts = blank_facts();
  HostTables host{.sysroot = query.sysroot};
  const auto probe_host = [&] {
    if (attempt(facts.io_faults, [&] { read_host(host); })) facts.probed.insert(Probe::host);
    facts.machine = host.facts;
  };
  Reapers finished;
  probe_service(query, facts, finished);
  if (facts.probed.contains(Probe::service)) {
    probe_and_infer_release(query, facts, finished, probe_host);
    if (facts.kind == NodeKind::zookeeper) {
      probe_zookeeper_database(query, facts);
      drop_unpacking_without_snappy(facts);
    }
  } else {
    probe_host();
  }
  if (facts.config.image) foresee_the_image(*facts.config.image, facts);
  probe_mounts_and_devices(host, query.patience, facts);
  place_faults(facts.io_faults, host);
  return facts;
}

}  // namespace preflight
