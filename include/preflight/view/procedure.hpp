#pragma once

#include "preflight/model/report.hpp"
#include "preflight/view/context.hpp"

namespace preflight {

/// Where the node is in a migration, an upgrade, a retirement or its joining of a cluster, and the
/// steps ahead with the config changes that each needs. Nothing where it is in none of them.
[[nodiscard]] std::optional<Procedure> procedure_of(const Context& c);
/// The one position and next step of a whole cluster in a migration, by the phase of this context.
[[nodiscard]] std::optional<Procedure> procedure_of_cluster(const Context& c);

}  // namespace preflight
