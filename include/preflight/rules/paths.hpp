// Findings about the paths that a server needs besides its data.
#pragma once

#include "preflight/rules/rule.hpp"

namespace preflight {

/// The directory that the server writes into, with no links in it. For a path that is only read,
/// the path itself.
[[nodiscard]] std::string folder_of(const NeededPath& needed);
/// Several settings may name one place, and that is one cause.
[[nodiscard]] std::vector<const NeededPath*> gravest_for_each_folder(
    std::span<const NeededPath> paths);
/// `fault` says what is wrong, as the start of a sentence. The level follows from the harm.
Finding& add_path_finding(Outcome& out, const NeededPath& needed, const std::string& subject,
                          std::string_view fault);

}  // namespace preflight
