// Whether a broker has tiered storage, and which topics use it.
#pragma once

#include "preflight/view/context.hpp"

namespace preflight {

inline constexpr const char* tiering_flag = "remote.log.storage.system.enable";
inline constexpr std::string_view remote_metadata_topic = "__remote_log_metadata";

/// The value of a key beyond the allow-list, or its stand-in. Nothing where it is not set, or not
/// known.
[[nodiscard]] std::optional<std::string> other_setting(const Node& node, const std::string& key);

/// It has run with tiered storage on these disks.
[[nodiscard]] bool has_had_tiering(const Node& node);
/// It is a broker that will run with tiered storage. Where its facts do not show the flag, its
/// disks decide.
[[nodiscard]] bool has_tiering(const Node& node);

/// As the newest evidence shows it; null unless some partition of it is assigned to this broker.
[[nodiscard]] const AssignedTopic* assigned_topic(const Context& c, std::string_view topic);
/// Nothing where the broker has tiered storage, and no evidence shows the topic's settings.
[[nodiscard]] std::optional<bool> is_tiered(const Context& c, std::string_view topic);

/// How large a partition of that topic may grow on the disk; not positive where there is no limit,
/// or none is known.
[[nodiscard]] std::int64_t local_retention_bytes(const Context& c, std::string_view topic);

}  // namespace preflight
