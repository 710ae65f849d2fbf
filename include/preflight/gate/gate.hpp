#pragma once

#include <span>

#include "preflight/checks/cluster.hpp"
#include "preflight/model/edit_report.hpp"
#include "preflight/model/facts.hpp"
#include "preflight/model/report.hpp"
#include "preflight/model/request.hpp"

namespace preflight {

/// Throws UsageError for a rule or family that does not exist.
void validate(const Policy& policy);

/// Runs the gate's rules on one node, folds consequences into their cause, and gives the verdict.
[[nodiscard]] Report judge_node(const Request& request, const Facts& facts,
                                const Evidence& evidence);
/// The same for each of the peers, and the rules across them. REQUIRES: there is one.
[[nodiscard]] Report judge_cluster(const Request& request, const Evidence& evidence);

/// Judges the request's edit, and on `go` lists the changes that it would make.
[[nodiscard]] EditReport plan_edit(const Request& request, const Facts& facts,
                                   const Evidence& evidence);

/// The report of `verify`: any damage but a harmless tail refuses.
[[nodiscard]] Report judge_damage(std::span<const DirFacts> dirs, std::int64_t now_ms);

}  // namespace preflight
