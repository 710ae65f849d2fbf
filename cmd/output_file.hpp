#pragma once

#include <string>
#include <string_view>

namespace preflight {

/// Replaces the file atomically, or writes in place where it is a mount point or no regular file.
/// Throws UsageError.
void write_output_file(const std::string& path, std::string_view text);

}  // namespace preflight
