// The other nodes' facts: from files, and from their hosts.
#pragma once

#include "commands.hpp"
#include "preflight/config/host_list.hpp"
#include "preflight/probes/worker.hpp"
#include "preflight/view/cluster.hpp"

namespace preflight {

/// Each once. Throws UsageError.
[[nodiscard]] std::vector<Host> hosts_of(const Arguments& arguments);
[[nodiscard]] std::string via_of(const Arguments& arguments);

/// The options are read once, and the facts anew for each call of `gather`.
class Witnesses {
 public:
  Witnesses(const Arguments& arguments, Strings facts_files, const Patience& patience);

  [[nodiscard]] Evidence& gather();
  /// A gate has its own node's facts, so it does not matter if their host cannot reach itself.
  void excuse_host_of(const Facts& own);

 private:
  void add(Facts facts);

  Strings files_;
  std::vector<Host> hosts_;
  std::string via_;
  Patience patience_;
  Evidence evidence_;
};

}  // namespace preflight
