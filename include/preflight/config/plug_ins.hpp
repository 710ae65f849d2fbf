#pragma once

#include <string_view>

#include "preflight/model/facts.hpp"

namespace preflight {

/// Whether every start loads the classes that this key names. Others are loaded only where their
/// feature is on.
[[nodiscard]] bool names_needed_classes(std::string_view key, const Settings& values);

}  // namespace preflight
