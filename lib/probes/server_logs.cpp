#include "preflight/probes/server_logs.hpp"

#include <unistd.h>

#include <cerrno>
#include <set>

#include "preflight/base/names.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

constexpr std::string_view standard_input = "-";

UnreadLog explained(LogFault fault, const std::string& path) {
  const auto word = path == standard_input ? "FILE" : shell_word(path);
  const auto piped = [&](std::string reason, std::string_view command) {
    return UnreadLog{
        path, std::move(reason),
        fmt::format("Convert it to text: {} {} | kafka-preflight diagnose -", command, word)};
  };
  switch (fault) {
    case LogFault::empty:
      if (path == standard_input)
        return {
            path, "The standard input holds no log lines.",
            "Check the command before the pipe. journalctl needs the right unit name, and the right to read the journal."};
      return {
          path, "The file is empty.",
          "Name a log that has lines, or name its folder. In a folder, empty files are passed over."};
    case LogFault::xz:
      return piped("The data is compressed with xz.", "xz -dc");
    case LogFault::zstd:
      return piped("The data is compressed with zstd.", "zstd -dc");
    case LogFault::bzip2:
      return piped("The data is compressed with bzip2.", "bzip2 -dc");
    case LogFault::lz4:
      return piped("The data is compressed with lz4.", "lz4 -dc");
    case LogFault::zip:
      return {path, "The data is a zip archive.", "Unpack it with unzip, and name the folder."};
    case LogFault::tar:
      return {path, "The data is a tar archive.", "Unpack it with tar -xf, and name the folder."};
    case LogFault::utf16:
      return piped("The text is in UTF-16.", "iconv -f UTF-16 -t UTF-8");
    case LogFault::journal_file:
      return piped("The data is a binary journal of systemd.", "journalctl --all --file");
    case LogFault::cut_gzip:
      return {path,
              "The gzip data is damaged or cut short. Only the lines before that point were read.",
              "Copy the file again. If logrotate is still writing it, wait until it has finished."};
    case LogFault::broken_entries:
      return {
          path,
          "Some journal entries are cut short, damaged or too long. The other entries were read.",
          "Export the journal again: journalctl --all -u UNIT | kafka-preflight diagnose -"};
    case LogFault::withheld_messages:
      return {
          path,
          "journalctl left out some messages that are long or hold control characters. The other messages were read.",
          "Run journalctl again, and add --all."};
    default:
      return {
          path, "The data is binary, not text.",
          "Name a log that the server wrote as text, such as server.log. To check Kafka's segments, run kafka-preflight verify."};
  }
}

UnreadLog failed(const std::string& path, const std::string& cause) {
  return {path, fmt::format("The path cannot be read ({}).", cause),
          "Check the path and its permissions. After an I/O error, check the disk that holds it."};
}

/// kafkaServer-gc.log, zookeeper-gc.log.0.current and the like.
bool is_a_gc_log(std::string_view name) {
  return name.starts_with("gc.log") || contains(name, "-gc.log") || contains(name, "_gc.log");
}

/// Its .log files are segments, and there may be very many.
bool holds_data(const Listing& listing) {
  return std::ranges::any_of(name_list("meta.properties", "leader-epoch-checkpoint"),
                             [&](auto name) { return has(listing.names, name); });
}

class LogWalk {
 public:
  explicit LogWalk(const LogConsumer& consume) : consume_(&consume) {}

  LogsRead of(std::span<const std::string> paths) && {
    for (const auto& path : paths) {
      guarded(path, [&] {
        if (path != standard_input && status_of(path).is_directory()) return read_folder(path);
        note(path, read_file(path));
      });
    }
    return std::move(result_);
  }

 private:
  struct Found {
    std::int64_t modified_at_ms = 0;
    std::string path;
    std::string id;
  };

  template <class Step>
  void guarded(const std::string& path, Step step) {
    try {
      step();
    } catch (const IoError& error) {
      result_.unread.push_back(failed(path, error.cause()));
    }
  }

  void pass_over(const std::string& path, std::string reason) {
    result_.passed_over.push_back({path, std::move(reason)});
  }

  void note(const std::string& path, LogFault fault) {
    if (fault != LogFault::none) result_.unread.push_back(explained(fault, path));
    if (fault == LogFault::none || fault == LogFault::cut_gzip ||
        fault == LogFault::broken_entries || fault == LogFault::withheld_messages)
      result_.files.push_back(path);
  }

  /// Throws IoError, once the lines before the error have been consumed.
  LogFault read_file(const std::string& path) {
    const auto file =
        path == standard_input ? OpenFile{Descriptor(::dup(STDIN_FILENO))} : open_input(path);
    if (file.error != 0) throw IoError(path, error_text(file.error));
    int error = 0;
    const auto fault = (*consume_)(path, [&] {
      const auto got = ::read(file.descriptor.get(), buffer_.data(), buffer_.size());
      if (got < 0) error = errno;
      return std::string_view(buffer_).substr(0, got < 0 ? 0 : static_cast<std::size_t>(got));
    });
    if (error == 0) return fault;
    if (fault == LogFault::none) result_.files.push_back(path);
    throw IoError(path, error_text(error));
  }

  void read_folder(const std::string& path) {
    const auto outcomes = [&] { return result_.files.size() + result_.unread.size(); };
    const auto before = outcomes();
    found_.clear();
    names_ = 0;
    search(path, 0);
    std::ranges::stable_sort(found_, {}, &Found::modified_at_ms);
    std::set<std::string_view> ids;
    for (const auto& each : found_) {
      if (ids.insert(each.id).second) {
        guarded(each.path, [&] { read_found(each.path); });
      } else {
        pass_over(each.path, "The same file was read under another name.");
      }
    }
    if (outcomes() == before) {
      result_.unread.push_back(
          {path,
           names_ == 0 ? "The folder is empty." : "The folder holds no server log that has lines.",
           "Name the folder that holds server.log. If the server logs to the journal, run: journalctl --all -u UNIT | kafka-preflight diagnose -"});
    }
  }

  void read_found(const std::string& path) {
    const auto fault = read_file(path);
    const bool is_named_like_a_log =
        contains(file_name(path), "log") || contains(file_name(path), ".out");
    if (fault == LogFault::empty) return pass_over(path, "The file is empty.");
    if (fault == LogFault::binary && !is_named_like_a_log)
      return pass_over(path, "The file is binary.");
    note(path, fault);
  }

  void search(const std::string& path, int depth) {
    const auto listing = list_directory(path);
    if (listing.error != 0) throw IoError(path, error_text(listing.error));
    if (holds_data(listing)) {
      if (depth > 0) return pass_over(path, "The folder holds Kafka's data.");
      result_.unread.push_back(
          {path, "The folder holds Kafka's data, not the server's own logs.",
           "Name the folder that holds server.log. To check the data, run kafka-preflight verify."});
      return;
    }
    names_ += std::ssize(listing.names);
    if (depth > deepest_log_folder || names_ > most_names_in_a_log_folder) {
      result_.unread.push_back(
          {path,
           fmt::format("The folder is beyond the limit of {} levels or {} names.",
                       deepest_log_folder, most_names_in_a_log_folder),
           "Name a folder that holds fewer files, or name the logs themselves."});
      return;
    }
    for (const auto& name : listing.names) {
      const auto inner = path_join(path, name);
      guarded(inner, [&] { consider(inner, depth); });
    }
  }

  void consider(const std::string& path, int depth) {
    if (file_name(path).starts_with('.')) return pass_over(path, "Hidden files are not read.");
    if (is_a_gc_log(file_name(path)))
      return pass_over(path, "The logs of the garbage collector are not read.");
    if (file_name(path) == "lost+found")
      return pass_over(path, "The folder belongs to the filesystem.");
    const auto status = status_of(path);
    if (status.error != 0) throw IoError(path, error_text(status.error));
    if (status.is_regular()) {
      found_.push_back({status.modified_at_ms(), path, status.file_id()});
    } else if (!status.is_directory()) {
      pass_over(path, "Pipes, sockets and devices are not read.");
    } else if (!link_target(path).empty()) {
      pass_over(path, "Links to folders are not followed.");
    } else {
      search(path, depth + 1);
    }
  }

  const LogConsumer* consume_;
  LogsRead result_;
  std::string buffer_ = std::string(std::size_t{256} << 10U, '\0');
  /// Of the folder that is being read.
  std::vector<Found> found_;
  std::int64_t names_ = 0;
};

}  // namespace

LogsRead read_server_logs(std::span<const std::string> paths, const LogConsumer& consume) {
  return LogWalk(consume).of(paths);
}

}  // namespace preflight
