#pragma once

#include <span>
#include <vector>

#include "preflight/rules/rule.hpp"

namespace preflight {

/// Counts for each node, by family, the rules that passed and those that could not look.
class FamilyTally {
 public:
  /// A rule that looks at all nodes at once counts for each of them.
  void count(const Rule& rule, const Examination& examination);
  /// Ends a node. `shown` are its findings without the consequences of others: a rule that has lost
  /// all its findings that way cannot be judged yet, and counts as not examined.
  [[nodiscard]] std::vector<FamilyCount> take_node(std::span<const Finding> shown);
  void add_shared_rules_to(std::span<NodeSummary> nodes) const;

 private:
  [[nodiscard]] FamilyCount& count_for(const Rule& rule);

  std::vector<FamilyCount> own_;
  std::vector<FamilyCount> shared_;
  std::vector<const Rule*> with_findings_;
};

}  // namespace preflight
