// How Java and Kafka read numbers, and the few values that have a syntax of their own.
#pragma once

#include <vector>

#include "preflight/releases/settings.hpp"

namespace preflight {

/// As ConfigDef splits a list: empty items stay.
[[nodiscard]] std::vector<std::string_view> trimmed_items(std::string_view value);

/// Each is like unmet_demand, for a value that is trimmed.
[[nodiscard]] std::string demand_on_number(const Setting& setting, std::string_view value);
[[nodiscard]] std::string demand_on_syntax(const Setting& setting, KafkaVersion version,
                                           std::string_view value);

/// A number stays, and so does one with a unit, such as 1GB.
[[nodiscard]] std::string harmless_number(std::string_view value);

}  // namespace preflight
