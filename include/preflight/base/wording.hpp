// Pieces of messages for people.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace preflight {

/// With a full stop, and with a capital unless it begins with a name such as log.dirs or orders-0.
[[nodiscard]] std::string as_sentence(std::string_view clause);
/// Puts a remark such as " (from …)" before the last full stop.
[[nodiscard]] std::string with_source(std::string_view sentences, std::string_view source);
/// "1 file", "3 files".
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);
/// "node 1", "nodes 1, 2", or only their number where they are many.
[[nodiscard]] std::string name_all(std::span<const std::string> names, std::string_view noun);
[[nodiscard]] std::string byte_size(std::int64_t bytes);
[[nodiscard]] std::string duration_text(std::int64_t milliseconds);
/// The candidate within `most_edits` of the word, whatever the case, or "".
[[nodiscard]] std::string_view nearest(std::string_view word,
                                       std::span<const std::string_view> candidates,
                                       std::size_t most_edits);
/// "; did you mean X?" for the candidate nearest to a mistyped word, or "" if none is near.
[[nodiscard]] std::string suggestion(std::string_view word,
                                     std::span<const std::string_view> candidates);

}  // namespace preflight
