// What the brokers' disks hold of a partition.
#pragma once

#include "preflight/view/context.hpp"

namespace preflight {

/// Where two logs of one partition stop being the same, at the latest.
[[nodiscard]] std::int64_t common_end(const LogPosition& left, const LogPosition& right);
/// How many committed offsets of `other` a log does not have.
[[nodiscard]] std::int64_t offsets_lacking(const LogPosition& log, const LogPosition& other);

/// The broker's log up to its first damage; an empty one where it has none. Nothing where the
/// broker's facts are not there, or do not show it.
[[nodiscard]] std::optional<LogPosition> sound_part(const Node* broker, const Replica& replica);
/// The same, where the broker's copy has been looked up already.
[[nodiscard]] std::optional<LogPosition> sound_part(const Node& broker, const Replica& replica,
                                                    const std::optional<Copy>& copy);
/// The first damage that the broker's facts list in the records of this partition, or null.
[[nodiscard]] const Damage* damage_to(const Node& broker, const Replica& replica);

}  // namespace preflight
