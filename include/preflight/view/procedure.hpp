#pragma once

#include "preflight/model/report.hpp"
#include "preflight/view/context.hpp"

namespace preflight {

/// Where the node is in a migration, and the steps ahead with the config changes that each needs.
/// Nothing for the gates that are not about a migration.
[[nodiscard]] std::optional<Procedure> procedure_of(const Context& c);

}  // namespace preflight
