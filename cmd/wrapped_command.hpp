#pragma once

#include "commands.hpp"
#include "preflight/model/request.hpp"
#include "preflight/probes/node.hpp"

// The command after `--`.
namespace preflight {

inline constexpr int command_not_run = 125;

/// Takes the config, ids and flags from a Kafka command, so that what is checked is what runs.
/// Throws UsageError where the options say otherwise, or nothing names the node.
void adopt_command(const Arguments& arguments, NodeQuery& query, Request& request);

/// Replaces this process, with no shell between. Throws UsageError if that fails.
[[noreturn]] void execute(Strings command);

}  // namespace preflight
