// Numbers in options, from the command line or the policy. Each throws UsageError.
#pragma once

#include "commands.hpp"
#include "preflight/probes/worker.hpp"

namespace preflight {

[[nodiscard]] Patience patience_of(const Arguments& arguments);
[[nodiscard]] std::chrono::milliseconds wait_of(const Arguments& arguments);
/// 0 where the option is not given, as ScanOptions takes it.
[[nodiscard]] std::int64_t rate_limit_of(const Arguments& arguments);
[[nodiscard]] unsigned threads_of(const Arguments& arguments);

}  // namespace preflight
