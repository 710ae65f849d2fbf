// What each step of a migration changes in one node's config. Values come from the other nodes.
#pragma once

#include "preflight/model/report.hpp"
#include "preflight/view/context.hpp"

namespace preflight {

using Edits = std::vector<ConfigEdit>;

/// Of any controller that is yet to start, and not of the context's node.
[[nodiscard]] Edits edits_to_begin(const Context& c);
[[nodiscard]] Edits edits_into_migration_mode(const Context& c);
[[nodiscard]] Edits edits_into_kraft_mode(const Context& c);
[[nodiscard]] Edits edits_to_finalize();
[[nodiscard]] Edits edits_back_to_migration_mode(const Context& c);
[[nodiscard]] Edits edits_back_to_zookeeper_mode();

}  // namespace preflight
