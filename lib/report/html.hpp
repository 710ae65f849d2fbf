// The parts of the HTML page. Each returns markup in which all text is escaped.
#pragma once

#include "folding.hpp"
#include "markup.hpp"

namespace preflight::html {

/// Escaped, with what stands between backticks as code.
[[nodiscard]] std::string prose(std::string_view text);
[[nodiscard]] std::string command_block(std::string_view command);
/// "" where the body is.
[[nodiscard]] std::string section(std::string_view title, std::string_view body);
/// The symbol of a level, of a verdict or of "waived".
[[nodiscard]] std::string_view symbol_of(std::string_view standing);

/// Where the cluster or the node stands, and the steps ahead.
[[nodiscard]] std::string position(const Report& report);
[[nodiscard]] std::string releases(const Report& report);
[[nodiscard]] std::string quorums(const Report& report);
[[nodiscard]] std::string batches(const Report& report);

/// Each kind has its place in `kinds` as its anchor, such as "f0".
[[nodiscard]] std::string findings(std::span<const Kind> kinds, bool blocking);
[[nodiscard]] std::string gaps(const Report& report);

/// How each family of rules did on each node.
[[nodiscard]] std::string matrix(const Report& report, std::span<const Kind> kinds);
[[nodiscard]] std::string hosts(const Report& report);

}  // namespace preflight::html
