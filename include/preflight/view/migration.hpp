#pragma once

#include "preflight/config/listeners.hpp"
#include "preflight/view/context.hpp"

// What the migration's rules and its list of steps both derive.
namespace preflight {

inline constexpr const char* protocol_key = "inter.broker.protocol.version";

[[nodiscard]] constexpr bool leads_forward(const Operation& it) {
  return it.starts && !it.formats && !it.rolls_back && !it.finalizes;
}

/// A ZooKeeper-mode broker that is about to run with the flag, now or at its next step.
[[nodiscard]] bool will_run_flagged(const Context& c);
/// A ZooKeeper-mode broker's protocol, as a metadata.version level.
[[nodiscard]] int protocol_level(const Node& node);
/// The level that a controller which has not run yet will give its quorum.
[[nodiscard]] int planned_level(const Context& c);
/// The level of the migration's quorum, where something reliable shows it.
[[nodiscard]] Stated quorum_level(const Context& c);
/// The ids of the migration's controllers, as far as they are known.
[[nodiscard]] Ids planned_voters(const Context& c);
[[nodiscard]] const MetadataFacts* freshest_metadata(const Context& c);
/// KafkaConfig.effectiveListenerSecurityProtocolMap. "" where the node has none for that name.
[[nodiscard]] std::string protocol_of(const Node& node, std::string_view listener);

}  // namespace preflight
