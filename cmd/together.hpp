#pragma once

#include "commands.hpp"
#include "preflight/model/operation.hpp"
#include "preflight/view/cluster.hpp"

namespace preflight {

/// The names that --nodes and --rack stand for; none without them. Throws UsageError.
[[nodiscard]] Strings nodes_that_stop_together(const Arguments& arguments,
                                               const Operation& operation,
                                               const Evidence& evidence);

}  // namespace preflight
