#pragma once

#include "preflight/model/edit_report.hpp"
#include "preflight/model/facts.hpp"
#include "preflight/model/report.hpp"
#include "preflight/model/request.hpp"
#include "preflight/view/cluster.hpp"

namespace preflight {

/// Throws UsageError for a rule or family that does not exist.
void validate(const Policy& policy);

/// Runs the operation's rules on one node, folds consequences into their cause, and gives the
/// verdict. Throws UsageError where no rule would run.
[[nodiscard]] Report judge_node(const Request& request, const Facts& facts,
                                const Evidence& evidence);
/// The same for each of the peers, and the rules across them. REQUIRES: there is one, or a host
/// that failed.
[[nodiscard]] Report judge_cluster(const Request& request, const Evidence& evidence);

/// Whether these facts may take the place of the node's state, which is the one baseline if there
/// is any. They may unless they are incomplete, or show a loss that nobody has accepted.
[[nodiscard]] bool may_become_the_state(const Request& request, const Facts& facts,
                                        const Evidence& evidence);

/// The question that `format` really is before an image's entry point, with that image's cluster id
/// unless the caller gave one.
[[nodiscard]] Request as_the_image_does(Request request, const Facts& facts, bool has_cluster_id);

/// Judges the request's edit, and on `go` lists the changes that it would make.
[[nodiscard]] EditReport plan_edit(const Request& request, const Facts& facts,
                                   const Evidence& evidence);

}  // namespace preflight
