#pragma once

#include <string>
#include <string_view>

#include "preflight/probes/worker.hpp"

namespace preflight {

/// Replaces the file atomically, or writes in place where it is a mount point or no regular file.
/// Throws UsageError, also where the filesystem does not answer in time.
void write_output_file(const std::string& path, std::string_view text, const Patience& patience);
/// Replaces a file that root and the service's user take turns to write, so both can read it
/// whatever their umask. It makes the folders above it. Throws std::runtime_error.
void write_shared_file(const std::string& path, std::string_view text, const Patience& patience);
/// Makes the folder unless it is there. Throws UsageError.
void make_output_folder(const std::string& path, const Patience& patience);

}  // namespace preflight
