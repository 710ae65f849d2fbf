// The procedures behind procedure_of, and what they share.
#pragma once

#include "preflight/model/report.hpp"
#include "preflight/view/context.hpp"

namespace preflight {

[[nodiscard]] std::string describe(const ConfigEdit& edit);
/// Adds those edits that change something in this node's config, and the command that makes them.
void add_edits(const Context& c, const Operation& operation, std::vector<ConfigEdit> edits,
               Step& step);

[[nodiscard]] Procedure migration_procedure(const Context& c);
[[nodiscard]] Procedure migration_procedure_of_cluster(const Context& c);
[[nodiscard]] Procedure retirement_procedure(const Context& c);
/// For a new disk or a new node in a KRaft cluster, and for a quorum that is changing. Nothing
/// where the node is as it should be.
[[nodiscard]] std::optional<Procedure> joining_procedure(const Context& c);

}  // namespace preflight
