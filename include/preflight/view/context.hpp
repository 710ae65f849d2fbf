#pragma once

#include <memory>
#include <stdexcept>

#include "preflight/model/request.hpp"
#include "preflight/view/assignment.hpp"
#include "preflight/view/cluster.hpp"
#include "preflight/view/node.hpp"

namespace preflight {

struct PhaseEvidence {
  std::optional<Phase> phase;
  /// What shows it; empty where only --phase says so.
  std::string evidence;
  /// The state that a metadata log records, where one does.
  std::optional<MigrationState> recorded;

  /// Known to be past the copy of ZooKeeper's metadata to KRaft.
  [[nodiscard]] bool copy_is_done() const {
    return phase == Phase::dual_write || phase == Phase::kraft;
  }
};

/// A rule asked for a setting that the facts say nothing about. The rule is then not examined.
class SettingNotKnown : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

/// All that a rule may look at.
struct Context {
  Context(const Request& asked, const Node& judged, const Cluster& known);

  const Request& request;
  const Node& node;
  const Cluster& cluster;
  PhaseEvidence phase;
  /// Never null. It is shared because each rule gets a copy of the context.
  std::shared_ptr<const Assignment> assigned;
  /// The node's directories in which all that the rule needs was probed.
  std::span<const Dir> dirs;
  /// For the rule that runs last: the waivers whose rule ran, and found nothing for them.
  std::span<const Waiver> unused_waivers;

  [[nodiscard]] const Operation& operation() const { return request.operation; }
  /// Whether the node of that name is another one, and stops at the same time as this.
  [[nodiscard]] bool stops_with(const std::string& name) const {
    return has(request.together, name) && name != node.name();
  }
  /// A restart may be asked of a node alone, and then only lists what it cannot see of the others.
  [[nodiscard]] bool must_see_the_others() const {
    return operation().leaves_stopped() || request.together.size() > 1 ||
           !cluster.asked_hosts().empty();
  }
  /// The value of a config key, or "" where it is not set. Throws SettingNotKnown.
  [[nodiscard]] std::string setting(const std::string& key) const;
  [[nodiscard]] const Thresholds& thresholds() const { return request.policy.thresholds; }
  /// The cluster that the node must belong to: as given, else as its storage or its peers say.
  [[nodiscard]] std::optional<std::string> cluster_id() const;
  /// The directories whose meta.properties an edit would write.
  [[nodiscard]] std::vector<const Dir*> edit_targets() const;
  /// An edit or `format -g` finds every directory as it should be.
  [[nodiscard]] bool has_nothing_to_write() const;
};

}  // namespace preflight
