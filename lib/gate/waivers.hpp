#pragma once

#include <set>

#include "preflight/rules/rule.hpp"

namespace preflight {

/// Applies the policy's waivers, and remembers which of them were of no use.
class Waivers {
 public:
  explicit Waivers(const Request& request) : request_(request) {}

  void apply(const Rule& rule, const Node& node, std::vector<Finding>& findings);
  /// Those whose rule was examined for their node, and that matched no finding.
  [[nodiscard]] std::vector<Waiver> unused() const;
  /// The rule could not look at everything, so its waivers may well be needed.
  void excuse(const Rule& rule);

 private:
  const Request& request_;
  /// By index in the policy.
  std::set<std::size_t> relevant_;
  std::set<std::size_t> used_;
};

}  // namespace preflight
