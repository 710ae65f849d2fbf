#pragma once

#include <set>

#include "preflight/checks/rule.hpp"

namespace preflight {

/// Gathers the outcomes of one gate, over one node or many, into a report.
class Judgement {
 public:
  explicit Judgement(const Request& request);

  /// Runs the rules on a node, and applies the policy to what they find.
  void judge(const Context& context, bool across_nodes_too = true);
  [[nodiscard]] Report conclude() &&;

 private:
  [[nodiscard]] bool selects(const Rule& rule, const Context& context) const;
  [[nodiscard]] std::vector<Finding> run(const Rule& rule, const Context& context);
  void apply_waivers(const Rule& rule, const Node& node, std::vector<Finding>& findings);
  void report_unused_waivers();

  const Request& request_;
  const Policy& policy_;
  Report report_;
  std::set<std::string_view> passed_;
  std::set<std::string_view> not_passed_;
  /// By index: the waivers whose rule ran for their node, and those that matched a finding.
  std::set<std::size_t> relevant_waivers_;
  std::set<std::size_t> used_waivers_;
};

}  // namespace preflight
