// The options that say which release, or which feature levels, a gate is asked about.
#pragma once

#include "options.hpp"

namespace preflight {

/// Reads --to and --release-version into the request. Returns the jars that --to names, if it does.
Installation read_release_options(const Arguments& arguments, Request& request);

}  // namespace preflight
