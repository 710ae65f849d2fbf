// Whether the cause of a logged error is still on the node.
#pragma once

#include "preflight/gate/diagnose.hpp"

namespace preflight {

/// Gives each symptom its findings and `still_there`, or else its `why_unknown`.
void recheck(std::span<Sighting> sightings, const NodeNow& now);

}  // namespace preflight
