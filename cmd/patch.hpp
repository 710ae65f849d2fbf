#pragma once

#include "output.hpp"
#include "preflight/model/operation.hpp"

namespace preflight {

/// Whether a step of the operation can be a change to the config, which -o patch prints.
[[nodiscard]] bool edits_the_config(const Operation& operation);
/// Throws UsageError for a gate that changes no config.
void check_offers_patch(const Arguments& arguments, const Operation& operation);

/// Writes the node's config change of the next step, and says all else on stderr. Returns the exit
/// status: the gate's, or that of `unknown` where there is a change but no patch for it.
[[nodiscard]] int deliver_patch(const Output& output, const Report& report,
                                const Operation& operation, const ConfigFacts& config);

}  // namespace preflight
