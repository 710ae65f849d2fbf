#pragma once

#include <map>

#include "file_source.hpp"
#include "preflight/formats/recovery.hpp"

namespace preflight {

using PartitionOffsets = std::map<std::string, std::int64_t, std::less<>>;

/// The segments among a directory's files, in order, with no sizes yet.
[[nodiscard]] std::vector<Segment> list_segments(const std::string& directory,
                                                 const Strings& names);

/// Reads the partitions of one log dir: what the next start will read of them, or all.
class DataLogs {
 public:
  /// Learns from the log dir whether a broker holds it, and where recovery would begin.
  DataLogs(const std::string& log_dir, Reading& reading, ScanFacts& facts);

  /// Takes a partition while its directory is open. Most need only a glance at their tail; the
  /// others wait for `finish`. With `only_file`, the other segments get no more than that glance.
  void add(const std::string& path, const Listing& files, const std::string& only_file = {});
  /// Reads the waiting partitions, on several threads.
  void finish();

 private:
  struct Plan {
    std::string path;
    LogState log;
    /// The segments to read whole, by place.
    std::vector<std::size_t> wanted;
    std::string only_file;
    /// Nothing but the recovery range makes it wait.
    bool only_for_recovery = false;
  };

  [[nodiscard]] Plan plan_for(const std::string& path, const Listing& files,
                              const std::string& only_file) const;
  [[nodiscard]] bool tail_is_sound(const Listing& files, const LogState& log);
  void read(std::vector<Plan>& plans);
  [[nodiscard]] std::vector<Damage> lasting_damage(const Plan& plan);

  Reading& reading_;
  ScanFacts& facts_;
  bool live_;
  bool clean_shutdown_;
  PartitionOffsets recovery_points_;
  PartitionOffsets high_watermarks_;
  PartitionOffsets log_starts_;
  PartitionOffsets cleaned_up_to_;
  std::vector<Plan> waiting_;
};

}  // namespace preflight
