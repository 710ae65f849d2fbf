// The command lines of kafka-storage and kafka-features, after the program's name.
#pragma once

#include <span>

#include "preflight/config/launch.hpp"

namespace preflight {

void read_storage_tool(std::span<const std::string> words, Launch& launch);
void read_feature_tool(std::span<const std::string> words, Launch& launch);

}  // namespace preflight
