#pragma once

#include "preflight/view/cluster.hpp"

namespace preflight {

/// A dead machine has no facts, and must be retired all the same. For each of these names that is
/// --absent and has none, this gives a stopped node with no directory, and the roles that the
/// cluster knows it in.
[[nodiscard]] std::vector<Facts> stand_ins_for(const Strings& names, const Evidence& evidence);

}  // namespace preflight
