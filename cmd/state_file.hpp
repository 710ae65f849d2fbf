// --state: the node's memory of its storage.
#pragma once

#include "commands.hpp"
#include "preflight/model/request.hpp"
#include "preflight/probes/worker.hpp"
#include "preflight/view/cluster.hpp"

namespace preflight {

/// Makes what the file holds the baseline. A file that cannot be used is noted in the evidence.
void recall_state(const Arguments& arguments, const Patience& patience, Evidence& evidence);
/// Replaces the file, unless that would forget a loss. The evidence keeps the earlier facts.
void renew_state(const Request& request, const Facts& facts, const Patience& patience,
                 Evidence& evidence);

}  // namespace preflight
