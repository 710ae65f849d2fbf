#pragma once

#include "preflight/config/host_list.hpp"
#include "preflight/model/asked_host.hpp"
#include "preflight/probes/worker.hpp"

namespace preflight {

struct HostAnswer {
  AskedHost host;
  /// Nothing where the host failed.
  std::optional<Facts> facts;
};

/// Told each host's facts file as it came, with the fields that only a newer release knows.
using FactsReceiver = std::function<void(const Host&, std::string_view text)>;

/// Runs this program on the hosts through the operator's own command, on several at once. The
/// answers are in the hosts' order.
[[nodiscard]] std::vector<HostAnswer> ask_hosts(std::span<const Host> hosts, std::string_view via,
                                                const Patience& patience,
                                                const FactsReceiver& receive = {});

}  // namespace preflight
