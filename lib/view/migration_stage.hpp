// The one step of a migration, or of a rollback, that the whole cluster has to take next.
#pragma once

#include "preflight/view/context.hpp"

namespace preflight {

enum class Mode : std::uint8_t { zookeeper, migration, kraft };

/// Nothing for a node that is no broker.
[[nodiscard]] std::optional<Mode> mode_of(const Node& node);

enum class Forward : std::uint8_t { controllers, migration_mode, copy, kraft_mode, finalize, done };
enum class Back : std::uint8_t { migration_mode, controllers, zookeeper_mode, done };

/// Each is the earliest step that any known node has still to take.
[[nodiscard]] Forward next_forward(const Context& c);
[[nodiscard]] Back next_back(const Context& c);

}  // namespace preflight
