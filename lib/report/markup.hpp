#pragma once

#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/model/report.hpp"

// What the formats for documents and machines share.
namespace preflight {

/// Text that is safe in XML or HTML, in an attribute too.
[[nodiscard]] inline std::string escaped(std::string_view text) {
  auto safe = replace_all(printable(text), "&", "&amp;");
  for (const auto& [letter, entity] :
       {std::pair("<", "&lt;"), {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}})
    safe = replace_all(safe, letter, entity);
  return safe;
}

/// The level's name, or "waived".
[[nodiscard]] inline std::string_view standing_of(const Finding& finding) {
  return finding.waived ? "waived" : name_of(finding.level);
}

[[nodiscard]] inline Strings subjects_of(const Finding& finding) {
  auto subjects = finding.also;
  if (!finding.subject.empty()) subjects.insert(subjects.begin(), finding.subject);
  return subjects;
}

/// "nodes 1, 2", or just their number where they are many.
[[nodiscard]] std::string name_nodes(const Strings& names);

inline constexpr std::string_view batches_title =
    "Safe batches, in order. Ask again before each, and wait until its nodes are ready:";
/// Each batch as the option that asks about it, with the rack that its nodes share.
[[nodiscard]] Strings batch_lines(const Report& report);

/// ISO 8601, in UTC.
[[nodiscard]] std::string timestamp_text(std::int64_t milliseconds);

}  // namespace preflight
