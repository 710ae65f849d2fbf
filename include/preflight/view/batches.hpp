// Which nodes can stop at the same time.
#pragma once

#include "preflight/model/report.hpp"
#include "preflight/view/context.hpp"

namespace preflight {

inline constexpr const char* smaller_batch =
    "Stop fewer nodes at a time. Without --nodes and --rack, this command lists the safe batches.";

/// Puts each of the nodes in one batch, and the batches in the order to stop them. Each is safe
/// while all other nodes are as they are now. REQUIRES: each node is safe to stop alone.
[[nodiscard]] std::vector<NodeNames> plan_batches(std::span<const Context> nodes);

}  // namespace preflight
