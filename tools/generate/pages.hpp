#pragma once

#include <map>
#include <string>

// Files that follow from the program's own definitions, by their path in the repository.
namespace preflight {

using Files = std::map<std::string, std::string>;

[[nodiscard]] Files manual_pages();
[[nodiscard]] Files completions();
[[nodiscard]] Files references();

}  // namespace preflight
