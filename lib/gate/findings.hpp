#pragma once

#include <span>

#include "preflight/checks/rule.hpp"

namespace preflight {

/// Drops each of one node's findings that another, at least as grave, explains.
void fold_consequences(std::vector<Finding>& findings, std::span<const DirFacts> dirs);

/// Merges findings that differ only in their subject, puts the worst first, and sets the verdict.
void order_and_decide(Report& report);

[[nodiscard]] NodeSummary summarise(const Context& context);

}  // namespace preflight
