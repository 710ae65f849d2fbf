#pragma once

#include "preflight/probes/directory.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {

/// Rights as in a file's mode: r=4, w=2, x=1.
enum class Right : std::uint8_t {
  nothing = 0,
  traverse = 1,
  create = 3,
  read = 4,
  list = 5,
  write = 6,
  manage = 7
};

/// What the server does with a file of this name, in a partition or in ZooKeeper's version-2.
[[nodiscard]] Right need_for_data_file(std::string_view name);

/// Collects what the service's user may not do, entry by entry.
class AccessAudit {
 public:
  AccessAudit(const DirProbeOptions& options, AccessFacts& facts);

  /// Looks at the way to `path`, which may not exist yet. Returns its nearest existing ancestor, or
  /// itself.
  std::string examine_way_to(const std::string& path);
  void examine(Folder folder, const std::string& name, const Status& status, Right need);
  void examine(const std::string& path, Right need);
  /// Everything under a directory, judged by its name.
  void examine_tree(const std::string& path, Heartbeat& heartbeat, int depth = 0);

 private:
  [[nodiscard]] bool allowed(Folder folder, const std::string& name, const Status& status,
                             Right need) const;
  [[nodiscard]] std::string describe_denial(const Status& status, Right need) const;

  const DirProbeOptions& options_;
  AccessFacts& facts_;
  std::vector<std::uint32_t> groups_;
};

}  // namespace preflight
