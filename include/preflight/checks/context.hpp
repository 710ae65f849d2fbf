#pragma once

#include "preflight/checks/cluster.hpp"
#include "preflight/checks/node.hpp"
#include "preflight/model/request.hpp"

namespace preflight {

struct PhaseEvidence {
  std::optional<Phase> phase;
  /// What shows it; empty where only --phase says so.
  std::string evidence;
  /// The state that a metadata log records, where one does.
  std::optional<MigrationState> recorded;
};

/// All that a rule may look at.
struct Context {
  Context(const Request& asked, const Node& judged, const Cluster& known);

  const Request& request;
  const Node& node;
  const Cluster& cluster;
  PhaseEvidence phase;

  [[nodiscard]] Gate gate() const { return request.gate; }
  [[nodiscard]] const Thresholds& thresholds() const { return request.policy.thresholds; }
  /// The cluster that the node must belong to: as given, else as its storage or its peers say.
  [[nodiscard]] std::optional<std::string> cluster_id() const;
  /// `format -g` on a node whose every directory is formatted writes nothing.
  [[nodiscard]] bool format_does_nothing() const;
};

}  // namespace preflight
