#pragma once

#include "preflight/model/facts.hpp"
#include "preflight/model/report.hpp"
#include "preflight/model/request.hpp"

namespace preflight {

/// Throws UsageError for a rule or family that does not exist.
void validate(const Policy& policy);

/// Runs the gate's rules on one node, folds consequences into their cause, and gives the verdict.
[[nodiscard]] Report judge_node(const Request& request, const Facts& facts);

}  // namespace preflight
