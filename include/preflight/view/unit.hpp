// What the service's unit means for a path.
#pragma once

#include "preflight/view/node.hpp"

namespace preflight {

/// The entry of the sandbox that decides what the server finds at a path with no links in it. Null
/// where it finds what the host has.
[[nodiscard]] const SandboxEntry* sandbox_at(const ServiceFacts& service, std::string_view path);
/// Whether the path lies in a directory that systemd creates for the service at each start.
[[nodiscard]] bool is_made_by_systemd(const ServiceFacts& service, std::string_view path);

/// A command that adds one line to the unit, in a drop-in of its own, and reloads systemd.
[[nodiscard]] std::string command_to_extend(const UnitFacts& unit, std::string_view section,
                                            std::string_view key, std::string_view path);

}  // namespace preflight
