#include <cerrno>
#include <map>

#include "data_logs.hpp"
#include "directory_parts.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/formats/metadata_replay.hpp"
#include "preflight/probes/node.hpp"
#include "read_ahead.hpp"

namespace preflight {
namespace {

constexpr std::string_view metadata_topic_id = "AAAAAAAAAAAAAAAAAAAAAQ";
constexpr std::string_view topic_id_file = "partition.metadata";
constexpr std::int64_t time_to_create_ms = 60'000;
constexpr std::string_view recovery_points = "recovery-point-offset-checkpoint";
constexpr std::string_view log_starts = "log-start-offset-checkpoint";
constexpr auto offset_checkpoints = name_list(
    recovery_points, log_starts, "replication-offset-checkpoint", "cleaner-offset-checkpoint");

bool is_part_of_a_segment(std::string_view name) {
  constexpr auto endings = name_list(".log", ".index", ".timeindex", ".txnindex");
  return std::ranges::any_of(endings, [&](auto ending) { return name.ends_with(ending); });
}

/// Kafka reads an offset from the start of each such name.
bool must_start_with_offset(std::string_view name, const KafkaTraits& kafka) {
  constexpr std::string_view swap = ".swap";
  if (name.ends_with(swap))
    return kafka.trusts_swap_files ||
           is_part_of_a_segment(name.substr(0, name.size() - swap.size()));
  return is_part_of_a_segment(name) || name.ends_with(".snapshot") || name.ends_with(".cleaned");
}

/// Kafka ignores other files at the top of a log dir, such as application logs.
Right need_at_top(std::string_view name, const Status& status) {
  if (status.is_directory()) return parse_partition_name(name) ? Right::manage : Right::nothing;
  return name.ends_with(".log") ? Right::nothing : need_for_data_file(name);
}

class LogDirWalk {
 public:
  LogDirWalk(DirFacts& dir, const Listing& listing, AccessAudit& audit, DataLogs& logs)
      : dir_(dir), content_(dir.kafka), listing_(listing), audit_(audit), logs_(logs) {}

  void run() {
    visit_entries();
    for (auto& [key, found] : topics_) {
      auto& topic = content_.topics.emplace_back(TopicOnDisk{key.first, key.second, found.bytes});
      std::ranges::sort(found.replicas, {}, &Replicas::value_type::first);
      for (const auto& [index, position] : found.replicas) {
        topic.partitions.push_back(index);
        topic.positions.push_back(position);
      }
    }
  }

 private:
  using Replicas = std::vector<std::pair<std::int32_t, LogPosition>>;
  struct Topic {
    std::int64_t bytes = 0;
    Replicas replicas;
  };
  struct Seen {
    std::optional<std::int64_t> local_start;
    std::optional<std::int64_t> epochs_start;
    CheckpointEntry last_epoch;
    bool epochs_are_unread = false;
    bool has_an_old_segment = false;
  };

  [[nodiscard]] std::string path_of(std::string_view name) const {
    return path_join(dir_.path, name);
  }

  void visit_entries() {
    const auto& names = listing_.names;
    ReadAhead ahead(names.size(), [&](std::size_t place) { rehearse(names[place]); });
    for (std::size_t place = 0; place < names.size(); ++place) {
      ahead.reach(place);
      logs_.heartbeat().beat();
      attempt(dir_.io_faults, [&] { visit_entry(names[place]); });
    }
  }

  /// Reads what `visit_partition` will. It changes nothing, and so may run on any thread.
  void rehearse(const std::string& name) const {
    if (!parse_partition_name(name) || is_metadata_log(name)) return;
    const LogFiles files(listing_.folder(), name);
    for (const auto small_file : {epochs_file, topic_id_file})
      std::ignore = read_all(files.open(std::string(small_file)));
    if (dir_.use.partitions) logs_.rehearse(files);
  }

  void visit_entry(const std::string& name) {
    const auto status = status_at(listing_.folder(), name);
    audit_.examine(listing_.folder(), name, status, need_at_top(name, status));
    if (name == ".kafka_cleanshutdown") {
      content_.clean_shutdown = true;
      is_plausible(status) ? read_shutdown_marker(name) : note_impostor(path_of(name), status);
    }
    if (name == remote_index_cache)
      content_.bad_cached_indexes =
          examine_remote_index_cache(listing_.folder(), logs_.heartbeat());
    if (has(offset_checkpoints, name)) {
      check_checkpoint(open_regular(listing_.folder(), name), name, CheckpointKind::offsets);
    } else if (status.is_directory() && name != "meta.properties" && name != ".lock") {
      visit_subdirectory(name);
    }
  }

  void read_shutdown_marker(const std::string& name) {
    constexpr std::int64_t limit = 4096;
    content_.shutdown_epoch =
        parse_shutdown_marker(read_all(open_regular(listing_.folder(), name), limit).text);
  }

  /// A file that is gone or barred is not malformed: the first is fine, the second is for `access`.
  static bool is_content_error(int error) {
    return error != 0 && error != ENOENT && error != EACCES;
  }

  static bool is_plausible(const Status& file) {
    return file.is_regular() && file.size() <= largest_segment;
  }

  void note_impostor(std::string path, const Status& status) {
    const int error = status.is_regular() ? over_size_limit : not_a_regular_file;
    if (status.error != ENOENT && status.error != EACCES)
      content_.foreign_files.add(std::move(path),
                                 error_text(status.error != 0 ? status.error : error));
  }

  void check_checkpoint(const OpenFile& file, std::string_view name, CheckpointKind kind) {
    const auto text = read_all(file, checkpoint_limit);
    auto checkpoint = parse_checkpoint(text.text, kind);
    if (is_content_error(text.error)) checkpoint.problem = error_text(text.error);
    if (kind == CheckpointKind::leader_epochs) {
      seen_.epochs_are_unread = text.error != 0 || !checkpoint.problem.empty();
      if (!checkpoint.entries.empty()) {
        seen_.epochs_start = checkpoint.entries.front().offset;
        seen_.last_epoch = checkpoint.entries.back();
      }
    }
    if (checkpoint.problem.empty()) return;
    const bool discarded =
        checkpoint.only_a_bad_number && (name == recovery_points || name == log_starts);
    (discarded ? content_.discarded_checkpoints : content_.bad_checkpoints)
        .add(path_of(name), std::move(checkpoint.problem));
  }

  void visit_subdirectory(const std::string& name) {
    const auto partition = parse_partition_name(name);
    if (name == remote_index_cache) {
      content_.has_remote_index_cache = true;
    } else if (!partition) {
      content_.foreign_dirs.add(path_of(name));
    } else if (is_metadata_log(name)) {
      visit_metadata_log(name);
    } else {
      visit_partition(name, *partition);
    }
  }

  /// Returns the bytes of a segment, or 0.
  std::int64_t visit_file(Folder folder, const std::string& name, const Status& status) {
    logs_.heartbeat().beat();
    audit_.examine(folder, name, status, need_for_data_file(name));
    const bool needs_offset = must_start_with_offset(name, logs_.kafka());
    const auto offset = needs_offset ? parse_java_long(cut(name, '.').first) : std::nullopt;
    const bool has_offset = offset.has_value();
    if (has_offset && (name.ends_with(".log") || name.ends_with(".log.swap")))
      seen_.local_start = std::min(*offset, seen_.local_start.value_or(*offset));
    if (!is_plausible(status)) {
      if (has_offset || name == epochs_file) note_impostor(folder.path_of(name), status);
      return 0;
    }
    if (name.ends_with(".log") || name.ends_with(".txnindex")) ++content_.segments;
    if (needs_offset && !has_offset)
      content_.foreign_files.add(folder.path_of(name),
                                 "it ends like part of a segment, and has no offset in its name");
    if (name == epochs_file)
      check_checkpoint(open_seen(folder, name, status.size()),
                       path_join(file_name(folder.path), name), CheckpointKind::leader_epochs);
    if (!has_offset || !name.ends_with(".log")) return 0;
    seen_.has_an_old_segment |= status.modified_at_ms() < new_since_ms_;
    return status.size();
  }

  /// Looks at each file of a log, and adds up the bytes in its segments.
  LogFiles visit_files(const std::string& directory, std::int64_t& bytes) {
    return {listing_.folder(), directory,
            [&](Folder folder, const std::string& name, const Status& status) {
              bytes += visit_file(folder, name, status);
            }};
  }

  void visit_metadata_log(const std::string& name) {
    content_.metadata_log = name;
    const auto files = visit_files(name, content_.metadata_bytes);
    const auto id = name == metadata_log_name ? read_topic_id(files) : "";
    if (!id.empty() && id != metadata_topic_id)
      content_.bad_topic_id_files.add(path_of(name + "/partition.metadata"),
                                      "it names another topic than the metadata log");
  }

  std::string read_topic_id(const LogFiles& files, Tally* if_missing = nullptr) {
    const auto& listing = files.listing();
    if (listing.error != 0) return {};
    const auto file = read_all(files.open(std::string(topic_id_file)));
    if (const auto id = parse_partition_metadata(file.text)) return id->text();
    if (file.error == ENOENT) {
      if (if_missing != nullptr) if_missing->add(listing.path);
    } else if (file.error != EACCES) {
      const std::string_view content = file.text.empty() ? "it is empty" : "it names no topic id";
      content_.bad_topic_id_files.add(
          path_join(listing.path, topic_id_file),
          file.error != 0 ? error_text(file.error) : std::string(content));
    }
    return {};
  }

  void note_epoch_gap(const std::string& partition, std::int64_t bytes) {
    const EpochGap gap{partition, logs_.log_start_of(partition), seen_.local_start,
                       seen_.epochs_start};
    // Without an entry, a log is known to reach back only as far as its segments.
    const auto start = gap.log_start.value_or(gap.local_start.value_or(0));
    const bool has_no_records = bytes == 0 && gap.local_start <= gap.log_start.value_or(0);
    const bool reach_back = gap.epochs_start ? *gap.epochs_start <= start : has_no_records;
    if (!seen_.epochs_are_unread && (!reach_back || !gap.local_start))
      content_.epoch_gaps.push_back(gap);
  }

  /// Kafka loads a -future, -delete or -stray directory as it does any other.
  void visit_partition(const std::string& name, const PartitionName& partition) {
    using State = PartitionName::State;
    if (partition.state == State::stray) content_.stray_dirs.add(path_of(name));
    if (partition.state == State::future)
      content_.future_replicas.push_back(
          fmt::format("{}-{}", partition.topic, partition.partition));
    const bool current = partition.state == State::current;
    std::int64_t bytes = 0;
    seen_ = {};
    const auto files = visit_files(name, bytes);
    if (files.listing().error == ENOENT) return;
    if (current && files.listing().error == 0) note_epoch_gap(name, bytes);
    auto& without_id =
        bytes > 0 ? content_.records_without_topic_id : content_.empty_without_topic_id;
    // A broker creates the first segment before it writes the id.
    const bool is_being_created = logs_.is_live() && bytes == 0 && !seen_.has_an_old_segment;
    const auto id = read_topic_id(files, current && !is_being_created ? &without_id : nullptr);
    LogPosition unused;
    auto* position = &unused;
    if (current) {
      auto& topic = topics_[{partition.topic, id}];
      topic.bytes += bytes;
      position = &topic.replicas.emplace_back(partition.partition, LogPosition()).second;
    }
    if (dir_.use.partitions) *position = logs_.add(files);
    position->epoch = seen_.last_epoch.epoch;
    position->epoch_start = seen_.last_epoch.offset;
  }

  DirFacts& dir_;
  LogDirContent& content_;
  const Listing& listing_;
  AccessAudit& audit_;
  DataLogs& logs_;
  std::map<std::pair<std::string, std::string>, Topic> topics_;
  std::int64_t new_since_ms_ = now_ms() - time_to_create_ms;
  /// Of the partition that is being visited.
  Seen seen_;
};

}  // namespace

void walk_log_dir(DirFacts& dir, const Listing& listing, AccessAudit& audit, DataLogs& logs) {
  LogDirWalk(dir, listing, audit, logs).run();
}

}  // namespace preflight
