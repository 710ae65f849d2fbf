// Finds and reads the logs that `diagnose` is given.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "preflight/formats/server_log.hpp"
#include "preflight/model/diagnosis.hpp"

namespace preflight {

/// Deeper sub-folders, and further names under one folder, are reported as not read.
inline constexpr int deepest_log_folder = 8;
inline constexpr std::int64_t most_names_in_a_log_folder = 100'000;

struct LogsRead {
  std::vector<std::string> files;
  std::vector<UnreadLog> unread;
  std::vector<UnreadLog> passed_over;
};

using LogConsumer = std::function<LogFault(const std::string& file, const Stream& bytes)>;

/// A path is a file, a folder, or "-" for stdin. A folder's files come oldest first. What cannot be
/// read is listed, and does not end the rest.
[[nodiscard]] LogsRead read_server_logs(std::span<const std::string> paths,
                                        const LogConsumer& consume);

}  // namespace preflight
