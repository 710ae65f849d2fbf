// What goes into `kafka-storage info`, and what comes out of it.
#pragma once

#include <string>
#include <string_view>

#include "preflight/model/facts.hpp"

namespace preflight {

/// A file from which Java loads exactly these settings.
[[nodiscard]] std::string properties_text(const Settings& settings);

/// Keeps at most 1,000 bytes of the output, and nothing that may have come from a value in
/// `effective` which facts do not carry.
[[nodiscard]] KafkaAnswer parse_kafka_answer(std::string_view output, const Settings& effective);

}  // namespace preflight
