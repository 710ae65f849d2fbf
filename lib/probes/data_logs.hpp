#pragma once

#include "partition_plan.hpp"
#include "second_look.hpp"

namespace preflight {

using PartitionNames = std::set<std::string, std::less<>>;

/// Reads the partitions of one log dir: what the next start will read of them, or all.
class DataLogs {
 public:
  struct Broker {
    KafkaTraits kafka = traits_of({});
    std::int64_t index_interval_bytes = IndexSettings().interval_bytes;
    /// The partitions that have no other complete copy. It is asked only if the order of reading
    /// matters.
    std::function<PartitionNames()> last_copies;
  };

  /// Learns from the log dir whether a broker holds it, and where recovery would begin. What is
  /// found goes into `facts`.
  DataLogs(const std::string& log_dir, Broker broker, Reading& reading, DirFacts& facts);

  [[nodiscard]] const KafkaTraits& kafka() const { return dir_.kafka; }
  [[nodiscard]] bool is_live() const { return dir_.live; }
  [[nodiscard]] Heartbeat& heartbeat() const { return reading_.heartbeat(); }
  /// By log-start-offset-checkpoint.
  [[nodiscard]] std::optional<std::int64_t> log_start_of(std::string_view partition) const;

  /// Takes a partition while its directory is open. Most need only a glance at their tail; the
  /// others wait for `finish`. With `only_file`, the other segments get no more than that glance.
  /// Returns where the log ends, if the glance showed that; `finish` fills in the others.
  LogPosition add(const LogFiles& files, const std::string& only_file = {});
  /// Reads what `add` will, and keeps nothing. Any thread may call it.
  void rehearse(const LogFiles& files) const;
  /// Reads the waiting partitions, on several threads and within the budget. Returns whether no
  /// segment was left out by choice.
  bool finish();

 private:
  struct Task {
    PartitionPlan* plan = nullptr;
    Segment* segment = nullptr;
    bool last_copy = false;
    /// It was read, or found to be unreadable.
    bool done = false;
  };

  [[nodiscard]] static std::vector<Task> tasks_of(std::span<PartitionPlan> plans);
  /// Puts the most urgent first, and returns how many of them the budget covers.
  [[nodiscard]] std::size_t rank(std::vector<Task>& tasks) const;
  void read(std::span<Task> tasks);
  void note_unread(std::span<const Task> tasks);
  void conclude(PartitionPlan& plan);
  void note_end(const PartitionPlan& plan);
  void report(const PartitionPlan& plan, std::vector<Damage> found);

  Reading& reading_;
  ScanFacts& facts_;
  IoFaults& faults_;
  std::vector<TopicOnDisk>& topics_;
  std::function<PartitionNames()> last_copies_;
  LogDirState dir_;
  std::vector<PartitionPlan> waiting_;
  std::vector<Suspect> suspects_;
  std::chrono::system_clock::time_point began_ = std::chrono::system_clock::now();
  std::map<std::string, IndexNeed> index_needs_;
  bool left_a_segment_out_ = false;
};

}  // namespace preflight
