#include <cerrno>
#include <map>

#include "data_logs.hpp"
#include "directory_parts.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/model/paths.hpp"
#include "preflight/model/unicode.hpp"

namespace preflight {
namespace {

constexpr std::string_view metadata_topic_id = "AAAAAAAAAAAAAAAAAAAAAQ";
constexpr std::string_view recovery_points = "recovery-point-offset-checkpoint";
constexpr std::string_view log_starts = "log-start-offset-checkpoint";
constexpr auto offset_checkpoints = name_list(
    recovery_points, log_starts, "replication-offset-checkpoint", "cleaner-offset-checkpoint");

/// Kafka reads an offset from the start of each name that has one of these endings.
bool must_start_with_offset(std::string_view name) {
  constexpr auto endings = name_list(".log", ".index", ".timeindex", ".txnindex", ".snapshot");
  return std::ranges::any_of(endings, [&](auto ending) { return name.ends_with(ending); });
}

/// Kafka ignores other files at the top of a log dir, such as application logs.
Need need_at_top(std::string_view name, const Status& status) {
  if (status.is_directory()) return parse_partition_name(name) ? Need::manage : Need::nothing;
  return name.ends_with(".log") ? Need::nothing : need_for_data_file(name);
}

class LogDirWalk {
 public:
  LogDirWalk(DirFacts& dir, const Listing& listing, AccessAudit& audit, Reading& reading)
      : dir_(dir),
        content_(dir.kafka),
        listing_(listing),
        audit_(audit),
        heartbeat_(reading.heartbeat()),
        logs_(dir.path, reading, dir.scan) {}

  void run() {
    const int root = listing_.descriptor.get();
    for (const auto& name : listing_.names) {
      const auto status = status_at(root, name);
      heartbeat_.beat();
      audit_.examine(root, dir_.path, name, status, need_at_top(name, status));
      if (name == ".kafka_cleanshutdown") {
        content_.clean_shutdown = true;
        if (!is_plausible(status)) note_impostor(path_of(name), status);
      }
      if (has(offset_checkpoints, name)) {
        check_checkpoint(open_regular(root, name), name, CheckpointKind::offsets);
      } else if (status.is_directory() && name != "meta.properties" && name != ".lock") {
        visit_subdirectory(name);
      }
    }
    logs_.finish();
    for (auto& [key, topic] : topics_) {
      std::ranges::sort(topic.partitions);
      content_.topics.push_back(std::move(topic));
    }
  }

 private:
  [[nodiscard]] std::string path_of(std::string_view name) const {
    return path_join(dir_.path, name);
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
    if (checkpoint.problem.empty()) return;
    const bool discarded =
        checkpoint.only_a_bad_number && (name == recovery_points || name == log_starts);
    (discarded ? content_.discarded_checkpoints : content_.bad_checkpoints)
        .add(path_of(name), std::move(checkpoint.problem));
  }

  void visit_subdirectory(const std::string& name) {
    using State = PartitionName::State;
    const auto partition = parse_partition_name(name);
    if (name == "remote-log-index-cache") {
      content_.has_remote_index_cache = true;
    } else if (!partition) {
      content_.foreign_dirs.add(path_of(name));
    } else if (is_metadata_log(name)) {
      visit_metadata_log(name);
    } else if (partition->state == State::stray) {
      content_.stray_dirs.add(path_of(name));
    } else if (partition->state == State::future) {
      content_.future_replicas.push_back(
          fmt::format("{}-{}", partition->topic, partition->partition));
    } else if (partition->state == State::current) {
      visit_partition(name, *partition);
    }
  }

  /// Looks at each file of a log, and returns the bytes in its segments.
  std::int64_t visit_files(const std::string& directory, const Listing& files) {
    const auto path = path_of(directory);
    std::int64_t bytes = 0;
    for (const auto& name : files.names) {
      const auto status = status_at(files.descriptor.get(), name);
      heartbeat_.beat();
      audit_.examine(files.descriptor.get(), path, name, status, need_for_data_file(name));
      if (!is_plausible(status)) {
        const bool of_a_segment =
            must_start_with_offset(name) && parse_java_long(cut(name, '.').first);
        if (of_a_segment || name == "leader-epoch-checkpoint")
          note_impostor(path_join(path, name), status);
        continue;
      }
      if (name.ends_with(".log") || name.ends_with(".txnindex")) ++content_.segments;
      if (must_start_with_offset(name) && !parse_java_long(cut(name, '.').first)) {
        content_.foreign_files.add(path_join(path, name),
                                   "it ends like part of a segment, and has no offset in its name");
      } else if (name.ends_with(".log")) {
        bytes += status.size();

      } else if (name == "leader-epoch-checkpoint") {
        check_checkpoint(open_listed(files.descriptor.get(), name), path_join(directory, name),
                         CheckpointKind::leader_epochs);
      }
    }
    return bytes;
  }

  void visit_metadata_log(const std::string& name) {
    content_.metadata_log = name;
    const auto files = list_at(listing_.descriptor.get(), name);
    content_.metadata_bytes = visit_files(name, files);
    const auto id =
        files.error == 0 && name == metadata_log_name ? read_topic_id(name, files, 0) : "";
    if (!id.empty() && id != metadata_topic_id)
      content_.bad_topic_id_files.add(path_of(name + "/partition.metadata"),
                                      "it names another topic than the metadata log");
  }

  std::string read_topic_id(const std::string& name, const Listing& files, std::int64_t bytes) {
    const auto file = read_all(open_regular(files.descriptor.get(), "partition.metadata"));
    if (const auto id = parse_partition_metadata(file.text)) return id->text();
    if (file.error == ENOENT) {
      if (bytes > 0) content_.records_without_topic_id.add(path_of(name));
    } else if (file.error != EACCES) {
      const std::string_view content = file.text.empty() ? "it is empty" : "it names no topic id";
      content_.bad_topic_id_files.add(
          path_of(name + "/partition.metadata"),
          file.error != 0 ? error_text(file.error) : std::string(content));
    }
    return {};
  }

  void visit_partition(const std::string& name, const PartitionName& partition) {
    const auto files = list_at(listing_.descriptor.get(), name);
    if (files.error == ENOENT) return;
    const auto bytes = visit_files(name, files);
    if (dir_.use.partitions) logs_.add(path_of(name), files);
    const auto id = files.error == 0 ? read_topic_id(name, files, bytes) : "";
    auto& topic =
        topics_.try_emplace({partition.topic, id}, TopicOnDisk{partition.topic, id}).first->second;
    topic.bytes += bytes;
    topic.partitions.push_back(partition.partition);
  }

  DirFacts& dir_;
  LogDirContent& content_;
  const Listing& listing_;
  AccessAudit& audit_;
  Heartbeat& heartbeat_;
  DataLogs logs_;
  std::map<std::pair<std::string, std::string>, TopicOnDisk> topics_;
};

}  // namespace

void walk_log_dir(DirFacts& dir, const Listing& listing, AccessAudit& audit, Reading& reading) {
  LogDirWalk(dir, listing, audit, reading).run();
}

}  // namespace preflight
