#pragma once

namespace preflight {

/// Whether this process is part of a systemd unit that filters system calls. SystemCallFilter=
/// kills where a container's filter gives an error, so a call outside @system-service must not be
/// tried.
[[nodiscard]] bool is_in_a_filtered_unit();

}  // namespace preflight
