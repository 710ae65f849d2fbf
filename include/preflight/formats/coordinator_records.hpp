#pragma once

#include <optional>
#include <set>
#include <string_view>

#include "preflight/formats/segment.hpp"
#include "preflight/releases/features.hpp"

namespace preflight {

/// A log with more kinds than this is not one that Kafka wrote.
inline constexpr std::size_t most_record_kinds = 256;

/// Of a partition's directory; nothing unless a coordinator loads it.
[[nodiscard]] std::optional<InternalLog> coordinator_log_in(std::string_view directory);

/// Adds the kinds of the batch's records. False where the batch is compressed or malformed, or the
/// kinds become too many.
[[nodiscard]] bool add_record_kinds(InternalLog log, const Batch& batch,
                                    std::set<RecordKind>& kinds);

}  // namespace preflight
