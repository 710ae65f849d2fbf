#pragma once

#include <span>

#include "preflight/rules/rule.hpp"

namespace preflight {

/// Drops each of one node's findings that another, at least as grave, explains. At boot, where
/// only irreversible harm blocks, such harm is never folded into a cause that would not.
void fold_consequences(std::vector<Finding>& findings, std::span<const DirFacts> dirs, bool boot);

/// Merges findings that differ only in their subject, puts the worst first, and sets the verdict.
void order_and_decide(Report& report);

[[nodiscard]] NodeSummary summarise(const Context& context);
/// The KRaft quorum and the ZooKeeper ensemble, as far as the facts show either.
[[nodiscard]] std::vector<QuorumSummary> summarise_quorums(const Cluster& cluster);
/// An audit is about files, so its report counts those and names no node.
void report_on_files(Report& report, const Facts& facts);

}  // namespace preflight
