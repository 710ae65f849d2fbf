#pragma once

#include <functional>

#include "commands.hpp"
#include "preflight/model/request.hpp"

namespace preflight {

/// Calls `judge` until its report is final: once, or for up to --wait while only findings that may
/// pass by waiting stand in the way. It must take fresh facts each time, and set `now_ms`.
[[nodiscard]] Report judge_patiently(const Arguments& arguments, Request& request,
                                     const std::function<Report()>& judge);

}  // namespace preflight
