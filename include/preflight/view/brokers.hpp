// The cluster's brokers, as places that replicas can leave or go to.
#pragma once

#include "preflight/view/context.hpp"

namespace preflight {

/// By the newest evidence. Null where nothing shows it.
[[nodiscard]] const Placement* placement_of(const Context& c);
/// Null unless the partition is on its way to other brokers.
[[nodiscard]] const Reassignment* reassignment_of(const Context& c, const Replica& replica);

/// It retires in this call, or is --absent.
[[nodiscard]] bool is_leaving(const Context& c, std::int32_t broker);
/// A broker or a controller that is --absent, or whose facts show it stopped.
[[nodiscard]] bool is_stopped(const Context& c, std::int32_t id);
/// It is admitted to the cluster, and nothing shows it stopped. One that is to retire may be.
[[nodiscard]] bool is_live(const Context& c, std::int32_t broker);
/// All that the cluster knows and that are not leaving, live or not. In order of id.
[[nodiscard]] Ids remaining_brokers(const Context& c);
/// "" where it has none, or none is known.
[[nodiscard]] std::string rack_of(const Context& c, std::int32_t broker);

/// Null where the broker has no dynamic cordoned.log.dirs.
[[nodiscard]] const Cordon* dynamic_cordon(const Context& c, std::optional<std::int32_t> broker);
/// The entries that are in effect: the dynamic ones, else the file's.
[[nodiscard]] Strings cordoned_paths(const Context& c, std::int32_t broker);
inline constexpr const char* every_directory = "*";
[[nodiscard]] bool is_cordoned(const Context& c, const Node& broker, const Dir& dir);
/// Gives this broker's dynamic cordoned.log.dirs these entries. Only a running broker can gain one.
[[nodiscard]] std::string cordon_command(const Context& c, const Strings& paths);

[[nodiscard]] std::string unregister_broker_command(std::int32_t broker);

}  // namespace preflight
