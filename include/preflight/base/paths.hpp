// Paths as text. Nothing here asks the filesystem.
#pragma once

#include <string>
#include <string_view>

namespace preflight {

/// Whether `path` is `directory` or lies under it, going by the text alone.
[[nodiscard]] bool is_within(std::string_view path, std::string_view directory);
[[nodiscard]] std::string path_join(std::string_view directory, std::string_view name);
[[nodiscard]] std::string parent_path(std::string_view path);
[[nodiscard]] std::string_view file_name(std::string_view path);
/// An absolute path without `.`, doubled or trailing slashes. `..` stays: links may precede it.
[[nodiscard]] std::string absolute_path(std::string_view path, std::string_view working_dir);

}  // namespace preflight
