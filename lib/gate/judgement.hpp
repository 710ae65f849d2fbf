#pragma once

#include "preflight/model/report.hpp"
#include "preflight/view/context.hpp"

namespace preflight {

/// The one judgement: the operation's rules on the gate's own node, or on all, under the policy.
/// Throws UsageError where no rule would run.
[[nodiscard]] Report judge(const Request& request, const Cluster& cluster);

}  // namespace preflight
