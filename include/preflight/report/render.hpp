#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "preflight/model/diagnosis.hpp"
#include "preflight/model/edit_report.hpp"
#include "preflight/model/facts.hpp"
#include "preflight/model/report.hpp"

namespace preflight {

struct Terminal {
  bool colour = false;
  /// 0: do not wrap, as suits a pipe or a journal.
  std::size_t width = 0;
};

/// How much of a report for people is printed.
struct Detail {
  /// Text has only what blocks and the verdict line, and nothing on a go.
  bool quiet = false;
  /// Findings of one kind are not folded.
  bool all_findings = false;
};

enum class Tint : std::uint8_t { bold, dim, red, green, yellow, magenta };
[[nodiscard]] std::string painted(std::string_view text, Tint tint, const Terminal& terminal);
/// `lead` and the text as one line, or wrapped under the lead's end. Long paths, and commands
/// between backticks, are never broken.
[[nodiscard]] std::string paragraph(std::string_view lead, std::string_view text,
                                    const Terminal& terminal);
/// A term with its text from `column` on, or below it where that would leave the text too little
/// room.
[[nodiscard]] std::string definition(std::string_view term, std::size_t column,
                                     std::string_view text, const Terminal& terminal);

/// "refuse: rollback of node 4 is not safe (1 refusal)", and what matters and was not examined.
[[nodiscard]] std::string verdict_line(const Report& report);
/// "23 of 23 replicas in sync", or "" where the report counts none.
[[nodiscard]] std::string replica_counts(const Report& report);

[[nodiscard]] std::string render_text(const Report& report, const Terminal& terminal,
                                      Detail detail = {});
[[nodiscard]] std::string render_edit(const EditReport& report, const Terminal& terminal,
                                      Detail detail = {});
[[nodiscard]] std::string render_markdown(const Report& report, Detail detail = {});
[[nodiscard]] std::string render_html(const Report& report);
[[nodiscard]] std::string render_junit(const Report& report);
[[nodiscard]] std::string render_prometheus(const Report& report);
/// One object of strings, as the `external` data source needs.
[[nodiscard]] std::string render_terraform(const Report& report);
[[nodiscard]] std::string render_diagnosis(const Diagnosis& diagnosis, const Terminal& terminal);
[[nodiscard]] std::string render_facts(const Facts& facts, const Terminal& terminal);

[[nodiscard]] std::string render_rule(const RulePage& page, const Terminal& terminal);
[[nodiscard]] std::string render_rule_list(std::span<const RulePage> pages,
                                           const Terminal& terminal);

}  // namespace preflight
