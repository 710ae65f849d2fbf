// Facts that an older or a newer release wrote.
#pragma once

#include <set>

#include "preflight/model/facts.hpp"

namespace preflight {

/// Takes the probes of the fields that could not be read out of `probed`. Release 1.0 did not list
/// its probes, so for its files they are worked out first.
void forget_unread(DirFacts& dir, const std::set<std::string>& fields);
void forget_unread(Facts& facts, const std::set<std::string>& fields);

}  // namespace preflight
