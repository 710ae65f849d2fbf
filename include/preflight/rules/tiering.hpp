// The steps that keep a remedy from costing a tiered topic its remote segments.
#pragma once

#include "preflight/view/tiering.hpp"

namespace preflight {

/// How a tiered partition gets its leader epochs back. `partition` is the path of its directory.
[[nodiscard]] std::string restore_epochs(const Context& c, const std::string& partition);

/// Puts what remote storage can give back before a remedy that gives up records of the topic's
/// last copy. The remedy of a topic that has nothing to do with tiering stays as it is.
[[nodiscard]] std::string sparing_remote_data(const Context& c, std::string_view topic,
                                              std::string remedy);

}  // namespace preflight
