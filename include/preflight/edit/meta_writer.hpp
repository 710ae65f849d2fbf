#pragma once

#include <span>

#include "preflight/model/edit_report.hpp"
#include "preflight/model/facts.hpp"
#include "preflight/probes/worker.hpp"

namespace preflight {

/// In a worker, as the service's user: locks every directory as Kafka would, and makes the
/// changes. Whatever stops it, each directory keeps a whole old or a whole new file, and another
/// run finishes. Throws std::runtime_error, naming the file and the cause.
void apply_changes(std::span<const MetaChange> changes, const Facts& facts,
                   const Patience& patience);

}  // namespace preflight
