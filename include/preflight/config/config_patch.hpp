#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "preflight/model/report.hpp"

namespace preflight {

/// The file is fine for Kafka, but no patch can make these edits safely.
class Unpatchable : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

/// A unified diff that makes the edits in the text of a properties file. It has no context, so it
/// shows only the lines of the edited keys. REQUIRES: every value is known. Throws Unpatchable.
[[nodiscard]] std::string config_patch(std::string_view path, std::string_view text,
                                       std::span<const ConfigEdit> edits);

}  // namespace preflight
